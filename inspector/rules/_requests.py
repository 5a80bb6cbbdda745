"""Compares an image with the level that its build asked for, for the rules about a lost level."""

from ...parsers.model import Level
from ...parsers.provenance import Tool
from ...parsers.sentences import sentence
from ..model.image import DeviceImage, RequestedLevel, user_level
from ..scan import requested_level
from .program import Program


def request_seen(request: RequestedLevel) -> str:
    """Return the evidence for a request, as the start of a sentence."""
    if request.tool:
        receiver = "the compile command" if request.tool is Tool.DRIVER else request.tool
        return sentence("{} was given {}, which asks for {}", receiver, request.flag, request.level)
    return f"the host code has {request.level} debug info"


def lost_requests(image: DeviceImage) -> list[RequestedLevel]:
    """Return the requests in the image's recorded options that ask for more than it has."""
    reached = user_level(image.content)
    requests = requested_level.image_requests(image.content.recorded, image.arch, reached)
    return [request for request in requests if reached < requested_level.lowest_satisfying_level(request)]


def host_is_unknown(image: DeviceImage, program: Program) -> str | None:
    """Return why a rule cannot be decided, if the image has no debug info and its host may have some."""
    if not image.host or user_level(image.content) is not Level.NONE or any(unit.level for unit in image.host_units):
        return None
    return None if image.host.has_debug_info is False else "the level of its host unit cannot be told"
