"""Every sample against the answer that the vendors' tools gave, through the command line."""

import json
from importlib.resources import files

import jsonschema
import pytest

from support.command import run, run_json
from support.samples import ANSWERS, SAMPLES
from support.widths import too_wide

SCHEMA = json.loads(files("debugaudit.inspector").joinpath("report.schema.json").read_text())
VERDICTS = [line for line in (SAMPLES / "verdicts.txt").read_text().splitlines() if line and line[0] != "#"]

# These have the level that was asked for, and a debugger or the line table shows that it does not work.
OF_NO_USE = {
    **dict.fromkeys(("line_directives.o", "chain_directives.hsaco", "amd22-directives"), "lines-unreachable"),
    **dict.fromkeys(("nv22-O0-gmlt.o", "partly_ranged.cubin"), "lines-unreachable"),
    **dict.fromkeys(("lto_one_row.so", "lto_only_one_row.so"), "coarse-lines"),
}


def closed(schema):
    """The shipped schema allows later keys. Here, a key that it does not describe is a mistake."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    extra = {"additionalProperties": False} if schema.get("type") == "object" and "properties" in schema else {}
    return {key: closed(value) for key, value in schema.items()} | extra


VALIDATOR = jsonschema.Draft202012Validator(closed(SCHEMA))


def fits(wanted, image):
    levels = {function["name"]: function["level"] for function in image["functions"]}
    kernels = {function["name"]: function["level"] for function in image["functions"] if function["kernel"]}
    flagged = [role for role in ("empty", "embedded") if wanted.get(role)]
    return (
        all(image[key] == wanted[key] for key in ("format", "arch", "level"))
        and kernels == wanted["kernels"]
        and wanted.get("functions", {}).items() <= levels.items()
        and (image["role"] in flagged or image["role"] == "vendor" or not flagged)
    )


@pytest.mark.parametrize("name", ANSWERS)
def test_sample_has_its_answer(name):
    result = run_json(SAMPLES / name, "--functions")
    assert (result.status, result.err) == (0, "")
    VALIDATOR.validate(result.json)
    images = result.images
    assert len({image["id"] for image in images}) == len(images)
    for wanted in sorted(ANSWERS[name]["images"], key=lambda image: -len(image.get("functions", {}))):
        match = next((image for image in images if fits(wanted, image)), None)
        assert match, f"no image fits {wanted} among {images}"
        images.remove(match)
    assert images == []


@pytest.mark.parametrize("line", VERDICTS)
def test_verdict(line, monkeypatch):
    monkeypatch.chdir(SAMPLES)
    arguments, status, claims = (part.split() for part in line.split("|"))
    result = run_json(*arguments)
    assert result.status == int(*status)
    for claim in claims:
        if claim == "quiet":
            assert not result.loud_rules
        else:
            assert (claim[1:] in result.rules) == (claim[0] == "+"), claim
    is_audit = arguments[0] not in ("compare", "where")
    if is_audit and result.status != 2:
        VALIDATOR.validate(result.json)
    for output_format in ("table", "markdown", "html", "sarif") if is_audit else ("table",):
        assert run(*arguments, "--format", output_format).status == result.status


def test_the_schema_is_one_and_covers_deep_reports_of_folders():
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    folder = SAMPLES / "amd/bin"
    result = run_json(*folder.glob("full_*"), folder / "rdc_clang15.o", SAMPLES / "amd/src", "--deep", "--functions")
    VALIDATOR.validate(result.json)
    assert any("llvm_check" in image for image in result.images)
    assert not VALIDATOR.is_valid(result.json | {"verdict": "fine"})


@pytest.mark.parametrize("name", ANSWERS)
def test_shortcuts_change_no_report(name):
    assert run_json(SAMPLES / name).out == run_json(SAMPLES / name, "--no-shortcuts").out
    listing = (SAMPLES / name, "--verbose", "--functions")  # JSON of a small input takes fewer shortcuts than this.
    assert run(*listing).out == run(*listing, "--no-shortcuts").out


@pytest.mark.parametrize("name", ANSWERS)
def test_the_table_fits_100_columns(name):
    assert not too_wide(run(SAMPLES / name, "--require", "full").out)


@pytest.mark.parametrize("name", ANSWERS)
def test_a_build_that_got_what_it_asked_for_has_no_warning_of_a_loss(name):
    answer = ANSWERS[name]
    levels = {level for image in answer["images"] for level in image["kernels"].values()}
    loud = run_json(SAMPLES / name).loud_rules - {"debug-survives-strip", OF_NO_USE.get(name.rpartition("/")[2])}
    is_host_only_on_purpose = name.endswith("nv22-host-only-g.o")  # which the host's DWARF cannot tell from a slip
    if levels == {answer["asked"]} and not is_host_only_on_purpose:
        assert not loud
    else:
        assert "damaged-input" not in loud
