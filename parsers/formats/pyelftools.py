"""Opens an ELF file with pyelftools, for the parts of a host that few audits read.

Importing the library takes half as long as a whole small audit, so nothing that every audit needs may come here.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..binary.view_file import file_over
from ..errors import ReadError
from ..sentences import ForeignText, sentence
from .elf import Elf

if TYPE_CHECKING:
    from elftools.elf.elffile import ELFFile


@contextmanager
def opened(file: Elf, part: str) -> Iterator["ELFFile"]:
    """Yield pyelftools' view of `file`. Whatever it rejects inside the block is raised as a `ReadError` in `part`."""
    from elftools.common.exceptions import ELFError
    from elftools.elf.elffile import ELFFile

    try:
        yield ELFFile(file_over(file.data))
    # It asserts that it has found a string table, and seeks to whatever offset a table holds.
    except (ELFError, AssertionError, OSError, UnicodeDecodeError) as error:
        reason = ForeignText(error) or "expected a string table"
        raise ReadError(sentence("cannot be read: {}", reason), part=part) from error
