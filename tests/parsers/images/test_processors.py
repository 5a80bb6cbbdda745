"""A processor that is newer than our tables keeps its level, and gets a name from the image or its raw number."""

import msgpack
import pytest

from debugaudit.parsers.unpack.kinds import Kind
from support import dwarf_writer as dw
from support import elf_writer as elf
from support.images import read_bytes, refusal

LINE = dw.line_program(dw.sequence(dw.TEXT))
NEW_MACH, NT_AMDGPU_METADATA = 0xEE, 32


def amdgcn(flags, metadata=None):
    notes = [elf.Section(".note", elf.note("AMDGPU", NT_AMDGPU_METADATA, metadata), elf.SHT_NOTE)] if metadata else []
    image = read_bytes(Kind.AMDGCN, dw.code_object(flags=flags, extra=notes, line=LINE))
    assert image.level == "line-directives"
    return image


# EF_AMDGPU_MACH_* and the feature bits of LLVM's ELF.h.
@pytest.mark.parametrize(
    ("flags", "target_id"),
    [
        (0x020, "gfx600"),
        (0x02C, "gfx900"),
        (0x036, "gfx1030"),
        (0x54C, "gfx942"),
        (0x04F, "gfx950"),
        (0xB3F, "gfx90a:sramecc-:xnack+"),
        (0x0100005F, "gfx9-4-generic"),
    ],
)
def test_amd_flags(flags, target_id):
    assert amdgcn(flags).target_id == target_id


def test_a_new_amd_processor_is_named_by_its_note():
    image = amdgcn(NEW_MACH, msgpack.packb({"amdhsa.target": "amdgcn-amd-amdhsa--gfx9999:xnack+"}))
    assert (image.arch, image.target_id, image.remarks) == ("gfx9999", "gfx9999:xnack+", ())


@pytest.mark.parametrize("metadata", [None, b"\xc1", b"\x90", b"\x81\x90\x01", b"\xdd\xff\xff\xff\xff", b"\x91" * 5000])
def test_a_new_amd_processor_without_a_usable_note(metadata):
    image = amdgcn(NEW_MACH, metadata)
    assert (image.arch, image.remarks) == ("amdgcn-0xee", ("the processor number 0xee is not a known one",))


def cubin(abi_version, flags):
    text = elf.Section(".text.k", bytes(16), flags=elf.SHF_EXECINSTR)
    kernel = elf.Symbol("k", text.name, 0, 16, elf.STT_FUNC, other=0x10)
    data = elf.build_elf([text], [kernel], machine=elf.EM_CUDA, abi_version=abi_version, flags=flags)
    return read_bytes(Kind.CUBIN, data)


@pytest.mark.parametrize(
    ("abi_version", "flags", "arch"), [(7, 0x500550, "sm_80"), (7, 0x5A0D5A, "sm_90a"), (8, 0x0600FA04, "sm_250")]
)
def test_nvidia_flags(abi_version, flags, arch):
    assert cubin(abi_version, flags).arch == arch


def test_a_new_cubin_abi_is_unknown():
    assert refusal(cubin(9, 0)) == "opaque: cubin ABI version 9 is newer than 8, the last that can be read"


@pytest.mark.parametrize(
    ("note_type", "value", "arch"), [(1, 1271, "pvc"), (1, 9999, "intel-9999"), (6, 40 << 22 | 3 << 14 | 2, "40.3.2")]
)
def test_intel_notes(note_type, value, arch):
    note = elf.Section(".note.intelgt.compat", elf.note("IntelGT", note_type, dw.uint(value, 4)), elf.SHT_NOTE)
    assert read_bytes(Kind.ZEBIN, elf.build_elf([note], machine=elf.EM_INTELGT)).arch == arch


def test_function_descriptors_are_unknown():
    sections = [elf.Section(".opd", bytes(24)), elf.Section(".debug_line", LINE)]
    data = elf.build_elf(sections, [elf.Symbol("k", ".opd", type=elf.STT_FUNC)], machine=elf.EM_PPC64, order=">")
    assert refusal(read_bytes(Kind.CPU_ELF, data)).startswith("opaque: the symbols name function descriptors")
