"""Turns an address in a dump into a place, decoding only the modules that a stack leads through."""

from .....parsers.errors import problem_of
from .....parsers.formats.cuda_core.addresses import LoadedFunction
from .....parsers.read import PayloadReader
from .....parsers.sentences import sentence
from ....scan.device_image import make_device_image
from ..answers import CandidateImage, LineSource, place_of
from ..image_lookup import ImageIndex
from ..queries import OffsetQuery
from ..results import Place
from .find_dump import FoundDump


class ModulePlaces:
    """The places in the modules of one dump. The reader's visitor must be `ImageIndex`."""

    def __init__(self, dump: FoundDump, reader: PayloadReader, second: LineSource | None) -> None:
        self._dump, self._reader, self._second = dump, reader, second
        self._opened: dict[int, tuple[CandidateImage, ImageIndex] | None] = {}
        self.troubles: list[str] = []

    def at(self, function: LoadedFunction, address: int, is_return: bool) -> Place | None:
        """Return the place at this address of the function, or None if its module cannot be read.

        A return address belongs to the statement after the call, so it gets the frames of the byte before it.
        """
        if function.module not in self._opened:
            self._opened[function.module] = self._open(function.module)
        if (opened := self._opened[function.module]) is None:
            return None
        candidate, index = opened
        offset = address - function.start
        try:
            matches = index.matches(OffsetQuery(function.name, offset - is_return, in_full=True))
        except Exception as error:  # The other frames are still worth showing, whatever is wrong with this image.
            self._give_up(function.module, candidate, problem_of(error).reason)
            return None
        named = [match for match in matches if match.function == function.name]
        if not named:
            self._give_up(function.module, candidate, "the cubin as built lacks a function of the loaded one")
            return None
        # Two static functions of a linked cubin can have one name.
        match = next((match for match in named if match.extent and match.extent.section == function.section), named[0])
        return place_of(f"{address:#x}", candidate, match, self._second)._replace(offset=offset, address=address)

    def _give_up(self, module: int, candidate: CandidateImage, reason: str) -> None:
        self._opened[module] = None
        self.troubles.append(sentence("{}: {}", candidate.image.location, reason))

    def _open(self, module: int) -> tuple[CandidateImage, ImageIndex] | None:
        image_id, payload = self._dump.modules[module]
        if payload.problem:  # It was reported when the dump was found.
            return None
        file = self._dump.file
        found = self._reader.read(payload, file.size).images[:1]
        (image,) = make_device_image(found, file.shown, 0)
        candidate, index = CandidateImage(file.shown, image._replace(id=image_id), payload, None), found[0].answer
        if problem := image.content.problem:
            self._give_up(module, candidate, problem.reason)
        return (candidate, index) if isinstance(index, ImageIndex) else None
