"""The host side: what kind of file it is, what its units asked for, and which image belongs to which unit."""

from collections.abc import Sequence

from ..context import Context
from ..model import Host
from ..unpack.payload import Kind
from .ties import Hosted, Units


def read_host(kind: Kind, data: memoryview, images: Sequence[Hosted], context: Context) -> tuple[Host, list[Units]]:
    """The host, and for each of its images the units that it certainly came from."""
    if kind is Kind.HOST_ELF:
        from .elf_host import read
    elif kind is Kind.HOST_BITCODE:
        from .bitcode_host import read
    else:
        from ..formats.coff import read_coff

        coff = read_coff(data)
        return Host(coff.description, coff.is_linked), [() for _ in images]
    return read(data, images, context)
