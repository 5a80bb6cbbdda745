import pytest

import debugaudit.inspector
from debugaudit.inspector import Level, Role, UsageError, Verdict, audit
from support.command import run_json
from support.containers import ptx
from support.samples import sample, write


def test_the_report_is_typed_and_agrees_with_the_command():
    report = audit(sample("both19-O2-g.o"), require="full")
    assert (report.verdict, report.exit_status) == (Verdict.FAIL, 1)
    levels = {image.arch: set(image.kernels.values()) for image in report.images if image.role is Role.CODE}
    assert levels == {"gfx90a": {Level.FULL}, "sm_80": {Level.LINE_DIRECTIVES}}
    assert {f.rule for f in report.findings} == run_json(sample("both19-O2-g.o"), "--require", "full").rules


def test_paths_and_filters_may_be_one_or_many():
    report = audit([sample("G.o"), str(sample("plain.o"))], sample("none.o"), arch="sm_*", kernel=["fill"])
    assert [len(file.images) for file in report.files] == [2, 2, 0]
    assert {function.name for image in report.images for function in image.functions} == {"_Z4fillIiEvPT_S0_"}


def test_it_prints_nothing_and_reads_only_the_configuration_that_it_is_given(here, capfd):
    config = write(here / "debugaudit.toml", 'require = "full"')
    assert audit(sample("plain.o")).verdict is None
    assert audit(sample("plain.o"), config=config).verdict is Verdict.FAIL
    assert audit(config).exit_status == 3
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("options", [{"require": "most"}, {"fail_on": "all"}, {"jobs": 0}, {"config": "absent"}])
def test_bad_usage_raises(options):
    with pytest.raises(UsageError):
        audit(sample("G.o"), **options)


def test_bytes_that_are_not_utf8_are_spelled_out(tmp_path):
    (image,) = audit(write(tmp_path / "k.ptx", ptx("k", lines=True).replace(b"k.cu", b"k\xff.cu"))).images
    assert image.functions[0].source.endswith("k\\xff.cu")


def test_levels_compare_by_rank_and_unknown_with_nothing():
    assert Level.NONE < Level.LINE_DIRECTIVES < Level.LINE_TABLES < Level.FULL
    assert not (Level.UNKNOWN >= Level.NONE or Level.UNKNOWN <= Level.FULL)
    assert all(hasattr(debugaudit.inspector, name) for name in debugaudit.inspector.__all__)
