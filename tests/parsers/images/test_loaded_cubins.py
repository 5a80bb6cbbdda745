"""A cubin as the driver loaded it says what the same cubin said as it was built."""

import io

import pytest
from elftools.elf.elffile import ELFFile

from debugaudit.parsers.model import Level
from debugaudit.parsers.unpack.kinds import Kind
from support import mock_core
from support.command import run, run_json
from support.images import sample_images, view_of
from support.samples import SAMPLES, sample, write

FORMS = {
    "applied-and-kept": {"kept": True},
    "applied-and-emptied": {},
    "kept-and-not-applied": {"applied": False, "kept": True},
}
# The driver loads only linked code.
CUBINS = [path for path in sorted(SAMPLES.glob("*/bin/*.cubin")) if path.read_bytes()[:17:16] == b"\x7f\x02"]


def described(cubin, **read_options):
    view = view_of(Kind.CUBIN, cubin, **read_options)
    return {f.name: (f, list(view.scopes(f)), view.extent(f).size, view.variables(f)) for f in view.functions()}


def has_code_at_an_address(cubin):
    sections = ELFFile(io.BytesIO(cubin)).iter_sections()
    return any(section["sh_addr"] for section in sections if section.name.startswith(".text."))


def section_owners(cubin):
    view = view_of(Kind.CUBIN, cubin)
    return [function.name for function in view.functions() if not view.extent(function).start]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("path", CUBINS, ids=lambda path: path.name)
def test_levels_and_frames_are_those_of_the_cubin_as_built(path, form):
    cubin = path.read_bytes()
    loaded = mock_core.loaded(cubin, **FORMS[form])
    assert described(loaded) == described(loaded, shortcuts=False) == described(cubin)


@pytest.mark.parametrize("applied", [True, False])
@pytest.mark.parametrize("path", CUBINS, ids=lambda path: path.name)
def test_functions_left_at_address_0_keep_their_levels_and_frames(path, applied):
    cubin = path.read_bytes()
    for only in (section_owners(cubin)[::2], ()):
        assert described(mock_core.loaded(cubin, applied, kept=True, only=only)) == described(cubin)


@pytest.mark.parametrize("name", ["chain_G", "chain_sm80", "chain_sm100", "math_G", "lineinfo_beside_none", "G_sm100a"])
@pytest.mark.parametrize("loaded_count", [0, 1])
def test_functions_with_neither_address_nor_relocation_keep_their_levels_and_get_no_wrong_line(name, loaded_count):
    cubin = sample(f"{name}.cubin").read_bytes()
    built, loaded = described(cubin), described(mock_core.loaded(cubin, only=section_owners(cubin)[:loaded_count]))
    assert any(stretches for _, stretches, *_ in loaded.values()) or name == "lineinfo_beside_none"
    for symbol, (function, stretches, *_) in loaded.items():
        assert function.level is built[symbol][0].level
        places = {(stretch.offset, stretch.frames[0][1:]) for stretch in built[symbol][1]}
        assert {(stretch.offset, stretch.frames[0][1:]) for stretch in stretches} <= places


def test_no_cubin_as_built_is_taken_for_a_loaded_one():
    """Only a core dump has loaded cubins. In one of those, pyelftools finds a code section with an address."""
    loaded = 0
    for image in sample_images(Kind.CUBIN):
        view = view_of(image.kind, image.data)
        if ".nvcudmp:" in image.name and has_code_at_an_address(image.data):
            assert view.has_addresses(), image.name
            loaded += 1
        else:
            assert not view.has_addresses(), image.name
            assert not (view.dwarf and view.dwarf.sections.matched_by_size), image.name
    assert loaded


@pytest.mark.parametrize("form", FORMS)
def test_a_dump_without_the_original_is_audited_and_looked_up(form, tmp_path):
    path = sample("chain_sm80.cubin")
    dump = write(tmp_path / "k.core", mock_core.core_dump(path.read_bytes(), original=False, **FORMS[form]))
    audit = run_json(dump, "--require", "lines")
    assert (audit.status, audit.images[0]["level"], audit.loud_rules) == (0, Level.LINE_DIRECTIVES, set())

    def frames(file, location):
        return [place["frames"] for place in run_json("where", file, location).json["places"]]

    first = section_owners(path.read_bytes())[0]
    expected = frames(path, f"{first}+0x40")
    assert expected[0][0]["line"]
    assert frames(dump, f"{first}+0x40") == frames(dump, hex(mock_core.FIRST_ADDRESS + 0x40)) == expected


def test_a_wild_address_is_not_in_a_function_that_was_never_loaded(tmp_path):
    cubin = sample("chain_sm80.cubin").read_bytes()
    dump = mock_core.core_dump(cubin, original=False, kept=True, only=section_owners(cubin)[:1])
    assert run("where", write(tmp_path / "k.core", dump), "0x10").status == 1
