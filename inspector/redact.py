"""Takes paths, macro values and, if wanted, names out of a report."""

import re

from ..parsers.errors import Problem
from ..parsers.model import FunctionGroup, Host, HostUnit, Image
from ..parsers.paths import base_name
from ..parsers.provenance import Recorded, split_arguments
from .inventory.assemble import location_of
from .model.image import DeviceImage
from .symbols.names import stable_name

# Some tools record their arguments without quoting, so a value or a path runs on until the next option.
_MACRO_VALUE = (
    r"""((?:^|(?<=[\s,='"]))(?:-D|--define-macro[= ]|/D(?=[A-Z_]+=))'?\s*['"]?[\w$]+(?:\([\w, .]*\))?)="""
    r"""(?:\\?"[^"]*"|\\.|(?!\s+'?-[-A-Za-z]|\s+\S+\.(?:c|cc|cpp|cxx|cu|hip|cl|f90)(?:\s|$)).)*"""
)
_OPTION = r"""'?(?:--?[\w+-]+[=,](?:-[ILBF])?|-(?:isystem|iquote|idirafter|include|[ILBFo]))?"""
_NEXT_ARGUMENT = r"""\s+'?-|[\s,=:;]'?(?:[/\\]|[A-Za-z]:[/\\])"""
_PATH = rf"""(?:[A-Za-z]:)?[^\s,=:;'"/\\]*+[/\\](?:(?:(?!{_NEXT_ARGUMENT}).)*[/\\])?[^\s,;:'"]*"""
_ABSOLUTE = r"(?<![\w+.])(?:[\w+]+://|\w+@[\w.-]+:|/|[A-Za-z]:\\)[^()]*?(?=\s+[0-9a-f]{7,}|\)|$)"
_HARMLESS_VALUE = r"(?:sm|compute|lto)_\d+[af]?|gfx\w+(?::\w+[+-])*|[\d.]+|(?:nvptx|amdgcn|spirv?|x86_|aarch)[\w-]*"
_NAME_IN_TEXT = r"(?<![\w.])_Z\w+|(?<=\.text\.)\S+|__omp_offloading_\S+|(?<![\w.])\w[\w.+-]*\.[A-Za-z]\w*"


class Redactor:
    """Changes nothing. Whatever writes a path or a name into a report passes it through one of these."""

    def path(self, path: str) -> str:
        return path

    def symbol(self, name: str) -> str:
        return name

    def options(self, command_line: str) -> str:
        return command_line

    def text(self, sentence: str) -> str:
        return sentence

    def image(self, image: DeviceImage, file_path: str) -> DeviceImage:
        return image


class PathRedactor(Redactor):
    def path(self, path: str) -> str:
        return base_name(path) or path

    def options(self, command_line: str) -> str:
        return self._cut_paths(re.sub(_MACRO_VALUE, r"\1", command_line))

    def text(self, sentence: str) -> str:
        return self._cut_paths(sentence)

    def image(self, image: DeviceImage, file_path: str) -> DeviceImage:
        members = tuple(map(self.path, image.members))
        place = re.sub(r"(?<=\()[^()]*/[^()]*(?=\))", lambda found: self.path(found[0]), image.place)
        return image._replace(
            location=location_of(self.path(file_path), members, place),
            members=members,
            place=place,
            content=self._content(image.content),
            host=image.host and self._host(image.host),
            host_units=tuple(map(self._unit, image.host_units)),
            llvm_check=image.llvm_check and image.llvm_check._replace(reason=self.text(image.llvm_check.reason)),
        )

    def _cut_paths(self, text: str) -> str:
        pattern = rf"(?:^|(?<=[\s,=:;\"]))({_OPTION})({_PATH})"
        return re.sub(pattern, lambda found: found[1] + (base_name(found[2]) or "/"), text)

    def _content(self, image: Image) -> Image:
        return image._replace(
            groups=tuple(map(self._group, image.groups)),
            producers=tuple(map(self._producer, image.producers)),
            recorded=tuple(map(self._recorded, image.recorded)),
            sources=self._paths(image.sources),
            absolute_paths=self._paths(image.absolute_paths),
            missing_dwo=self._paths(image.missing_dwo),
            line_files=self._paths(image.line_files),
            remarks=tuple(map(self.text, image.remarks)),
            problem=image.problem and Problem(image.problem.trouble, self.text(image.problem.reason)),
            details=image.details and {self.symbol(name): detail for name, detail in image.details.items()},
        )

    def _group(self, group: FunctionGroup) -> FunctionGroup:
        return group._replace(
            source=group.source and self.path(group.source), names=tuple(map(self.symbol, group.names))
        )

    def _host(self, host: Host) -> Host:
        return host._replace(
            soname=host.soname and self.path(host.soname),
            producers=tuple(map(self._producer, host.producers)),
            elsewhere=host.elsewhere and host.elsewhere._replace(places=self._paths(host.elsewhere.places)),
        )

    def _unit(self, unit: HostUnit) -> HostUnit:
        return unit._replace(
            source=self.path(unit.source),
            producer=unit.producer and self._producer(unit.producer),
            recorded=unit.recorded and self._recorded(unit.recorded),
        )

    def _recorded(self, recorded: Recorded) -> Recorded:
        return recorded._replace(arguments=split_arguments(self.options(recorded.options)))

    def _producer(self, producer: str) -> str:
        """A compiler built from source names its repository. Other slashes, as in `DPC++/C++`, are not paths."""
        name, dash, options = producer.partition(" -")
        return re.sub(_ABSOLUTE, lambda found: self.path(found[0]), name) + self.options(dash + options)

    def _paths(self, paths: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(self.path, paths)))


class NameRedactor(PathRedactor):
    """A name gives the same token in every report, so that two reports can be compared."""

    def path(self, path: str) -> str:
        stem, dot, ending = (name := super().path(path)).rpartition(".")
        is_plain_ending = bool(stem) and len(ending) <= 6 and ending.isalnum()
        return name if name in ("", "-") else _token("file", name) + (dot + ending if is_plain_ending else "")

    def symbol(self, name: str) -> str:
        return _token("fn", stable_name(name))

    def options(self, command_line: str) -> str:
        return " ".join(map(self._argument, super().options(command_line).split(" ")))

    def text(self, sentence: str) -> str:
        return re.sub(_NAME_IN_TEXT, lambda found: self.path(found[0]), super().text(sentence))

    def _argument(self, word: str) -> str:
        """Any word but an option's name, a number or a target may name something."""
        option = re.match(
            r"'?(?:-(?:march|mtune|mcpu|std)=.*|--?[\w+-]+[=,]|-(?:isystem|iquote|idirafter|include|[ILBFo]|l(?!ineinfo))|-.*)?",
            word,
        )
        prefix = option[0] if option else ""
        value = word[len(prefix) :].rstrip("'")
        if value.startswith("-"):
            return prefix + self._argument(value)
        return word if not value or re.fullmatch(_HARMLESS_VALUE, value) else prefix + self.path(value)


def redactor(paths: bool, names: bool) -> Redactor:
    return NameRedactor() if names else PathRedactor() if paths else Redactor()


def _token(kind: str, name: str) -> str:
    import hashlib

    return f"{kind}-{hashlib.sha256(name.encode(errors='backslashreplace')).hexdigest()[:10]}"
