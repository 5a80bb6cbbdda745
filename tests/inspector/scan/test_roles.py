from debugaudit.inspector import audit
from support.containers import fatbin, fatbin_entry, ptx
from support.elf_writer import ET_EXEC, ET_REL, Section, build_elf
from support.samples import sample, write

CURAND_KERNEL = "_Z13gen_sequencedI17curandStateXORWOWjiEvPT_PT0_"
USERS_KERNEL = "_Z5setupP17curandStateXORWOW"


def roles(tmp_path, sections, file_type=ET_EXEC):
    built = [
        Section(name, b"".join(fatbin(fatbin_entry(ptx(k))) for k in kernels)) for name, kernels in sections.items()
    ]
    return [image.role for image in audit(write(tmp_path / "a", build_elf(built, file_type=file_type))).images]


def test_a_library_is_vendor_only_in_a_linked_file_and_by_its_exact_names(tmp_path):
    assert roles(tmp_path, {".nv_fatbin": [USERS_KERNEL, CURAND_KERNEL]}) == ["code", "vendor"]
    assert roles(tmp_path, {".nv_fatbin": [CURAND_KERNEL]}) == ["vendor"]
    assert roles(tmp_path, {".nv_fatbin": [USERS_KERNEL, "_Z16gen_quasi_pointsPf"]}) == ["code", "code"]
    assert roles(tmp_path, {".nv_fatbin": [USERS_KERNEL, CURAND_KERNEL]}, ET_REL) == ["code", "code"]


def test_relocatable_ptx_is_code_until_a_linked_image_stands_for_it(tmp_path):
    assert roles(tmp_path, {"__nv_relfatbin": ["step"]}) == ["code"]
    assert [image.role for image in audit(sample("rdc_mixed_exe")).images] == ["code", *["prelink"] * 4]
    assert {image.role for image in audit(sample("rdc_G.o")).images} == {"code"}


def test_gccs_library_ptx_is_vendor_with_its_evidence():
    code, *libraries = audit(sample("gcc-omp-ptx-g")).images
    assert code.role == "code"
    assert {(image.role, image.vendor.name) for image in libraries} == {("vendor", "GCC's libraries")}
