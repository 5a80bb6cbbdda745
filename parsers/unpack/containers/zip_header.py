"""Defines the header before each zip member, which the zip reader and the scan for streams both read."""

from typing import Annotated, NamedTuple

from ...binary.layout import U16, U32, Layout

LOCAL_MAGIC = b"PK\x03\x04"


class LocalFileHeader(NamedTuple):
    """The local file header of APPNOTE.TXT, section 4.3.7. The name, the extra field and the data follow it."""

    signature: Annotated[bytes, "4s"]
    version_needed: U16
    flags: U16
    compression_method: U16
    last_mod_time: U16
    last_mod_date: U16
    crc32: U32
    compressed_size: U32
    uncompressed_size: U32
    file_name_length: U16
    extra_field_length: U16

    @property
    def data_offset(self) -> int:
        """The offset of the member's data from the start of this header."""
        return LOCAL_HEADER.size + self.file_name_length + self.extra_field_length


LOCAL_HEADER = Layout(LocalFileHeader, "<")
