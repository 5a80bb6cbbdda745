"""Defines what a rule reports, which is one observation about one image, without a cause or a fix."""

from enum import Enum, Flag, auto
from typing import NamedTuple

from ...parsers.model import DefectKind, Host, Level
from ..model.fix import Goal
from ..model.image import DeviceImage, Groups
from ..model.image_details import SourceCheck
from ..model.report import Severity


class Fault(Enum):
    """The kind of thing that a rule saw. The package `diagnosis` has a cause and a fix for each kind."""

    # The code has less debug info than it should.
    BELOW_FLOOR = auto()
    DWO_MISSING = auto()
    SPLIT_OFF = auto()
    DROPPED_BY_TOOLCHAIN = auto()
    LOWERED_BY_OPTIMIZATION = auto()
    REQUEST_LOST = auto()
    HOST_ONLY = auto()
    LINES_WITHOUT_UNIT = auto()
    LTO_INPUT_WITHOUT_LINES = auto()
    FUNCTION_BELOW_KERNELS = auto()
    VARIABLES_OPTIMIZED_OUT = auto()

    # The code has more debug info than it should.
    ABOVE_CEILING = auto()
    SURVIVES_STRIP = auto()

    # Parts of one program were compiled with different debug options.
    ODD_KERNELS = auto()
    ODD_SOURCE = auto()
    ODD_TARGET = auto()
    STALE_COPY = auto()
    LINES_BESIDE_UNITS = auto()
    UNIT_WITHOUT_RANGE = auto()

    # These usually come with debug info, and matter in a release.
    UNOPTIMIZED = auto()
    EMBEDDED_TEXT = auto()
    BUILD_PATHS = auto()
    FILE_TIMES = auto()

    # The level is right, and something else limits its use.
    ONE_LINE = auto()
    LINE_ON_A_SLIVER = auto()
    RUNTIME_WITHOUT_LINES = auto()
    LINK_MAY_FAIL = auto()
    OTHER_SPIRV_SET = auto()
    REJECTED_BY_LLVM = auto()
    DEFECT = auto()
    SOURCE_MISSING = auto()
    SOURCE_CHANGED = auto()

    # Some of the device code could not be seen.
    DAMAGED = auto()
    OPAQUE = auto()
    NO_IMAGE = auto()
    CODE_ELSEWHERE = auto()


class Counted(Enum):
    """What the headline of a finding counts."""

    FUNCTIONS = auto()
    IMAGES = auto()
    TARGETS = auto()
    SOURCE_FILES = auto()
    PARTS = auto()
    DEBUG_BYTES = auto()
    HOSTS = auto()


class Claim(NamedTuple):
    """A headline without its count: `Claim(Counted.FUNCTIONS, "is", "below full")` may read "2 kernels are below full".

    It holds no text from the binary, so that equal claims about many images make one headline.
    """

    subject: Counted
    verb: str  # This is "is", "has", or a verb that is the same in the plural.
    rest: str


class Capability(Flag):
    """What people want debug info for."""

    NOTHING = 0
    PROFILE = auto()
    BREAKPOINTS = auto()
    VARIABLES = auto()
    DEBUGGER = BREAKPOINTS | VARIABLES
    ALL = PROFILE | DEBUGGER


class Symptom(NamedTuple):
    """One thing that a rule saw."""

    image: DeviceImage | None
    """The image that has the symptom, or None if it is about a host file."""
    fault: Fault
    claim: Claim
    seen: str
    """The evidence. It does not name the image, so that equal evidence from many images can share a line."""
    groups: Groups = ()
    """The functions that have the symptom, if it is not about the image as a whole."""
    expected: Goal = Goal()
    """The level that the code would have without the fault, as the policy, the build or its other code shows."""
    severity: Severity | None = None
    """Set where this case is milder than the rule's usual severity."""
    breaks: Capability | None = None
    """Set where this case breaks other capabilities than the rule usually does."""
    advice_for: Level | None = None
    """Set where this case is only a note for a policy that requires this level. It never fails a gate."""
    example: str = ""
    """Words from the binary that end the headline, if this is the first symptom of its finding."""
    source_file: SourceCheck | None = None
    """The source file that is missing or has changed."""
    host: Host | None = None
    """The host file, for a symptom without an image."""
    peer: DeviceImage | None = None
    """An image that has the usual level, where this one stands out from the others."""
    defect: DefectKind | None = None
    """The kind of flaw in the debug info."""
