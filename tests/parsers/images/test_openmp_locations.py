"""The file names in OpenMP's location strings are build paths."""

import pytest
from llvmlite import binding

from debugaudit.parsers.images.openmp_locations import build_folders
from debugaudit.parsers.unpack.kinds import Kind
from support import containers
from support.images import read_bytes, sample_images

LOCATION = b";/home/ann/my app/f.c;main;9;1;;"


@pytest.mark.parametrize(
    ("text", "folders"),
    [
        (LOCATION.decode(), ("/home/ann/my app",)),
        (";C:\\work\\f.c;main;9;1;;", ("C:\\work",)),
        (";x[0:n];/work/f.c;9;1;;", ("/work",)),
        (";unknown;unknown;0;0;;", ()),
        (";src/f.c;main;9;1;;", ()),
        (";/usr/lib;/lib;;", ()),
    ],
)
def test_only_absolute_files_of_locations_count(text, folders):
    assert build_folders([text]) == folders


@pytest.mark.parametrize("kind", [Kind.CUBIN, Kind.AMDGCN, Kind.CPU_ELF])
def test_in_the_data_of_an_elf_image(kind):
    images = [image for image in sample_images(kind) if b";saxpy.c;" in image.data]
    assert images
    for image in images:
        moved = image.data.replace(b";saxpy.c;", b";/an/s.c;")
        assert "/an" in read_bytes(kind, moved).absolute_paths, image.name


def test_in_ptx():
    numbers = ", ".join(map(str, LOCATION))
    variable = f".global .align 1 .b8 __unnamed_1[{len(LOCATION) + 1}] = {{{numbers}}};\n".encode()
    module = containers.ptx("__omp_offloading_1_2_main_l9")
    assert read_bytes(Kind.PTX, module + variable).absolute_paths == ("/home/ann/my app",)


def test_in_llvm_text_and_bitcode():
    text = f"""target triple = "amdgcn-amd-amdhsa"
@0 = private constant [{len(LOCATION) + 1} x i8] c"{LOCATION.decode()}\\00"
define amdgpu_kernel void @__omp_offloading_1_2_main_l9() {{
  ret void
}}
"""
    assert read_bytes(Kind.LLVM_TEXT, text.encode()).absolute_paths == ("/home/ann/my app",)
    bitcode = binding.parse_assembly(text).as_bitcode()
    assert read_bytes(Kind.BITCODE, bitcode).absolute_paths == ("/home/ann/my app",)
