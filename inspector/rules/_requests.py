"""What the rules about a loss know of the request."""

from ...parsers.model import Level
from ...parsers.sentences import FilePath, sentence
from ..model.image import DeviceImage, RequestedLevel, user_level
from ..wording import listed
from .rule import Subject


def request_seen(image: DeviceImage, request: RequestedLevel) -> str:
    if request.tool:
        return sentence("{} asks for {}", request.evidence, request.level)
    sources = (unit.source for unit in image.host_units if unit.level is request.level)
    names = listed(FilePath(source) if source else "without a name" for source in sources)
    return sentence("the host unit {} has {} DWARF", names, request.level)


def host_is_unknown(image: DeviceImage, subject: Subject) -> str | None:
    if not image.host or user_level(image.content) is not Level.NONE or any(unit.level for unit in image.host_units):
        return None
    return None if image.host.has_debug_info is False else "the level of its host unit cannot be told"
