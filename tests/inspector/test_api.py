import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor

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


def test_images_and_findings_are_iterators_that_start_anew():
    report = audit(sample("host_g.o"))
    images, findings = report.images, report.findings
    assert (next(images), next(findings)) == (next(report.images), next(report.findings))
    assert len(list(images)) == len(list(report.images)) - 1


def verdict_on_own_kernels(path):
    """One of 100 kernels lacks lines, and only the demangler's child can tell that the glob selects it."""
    names = (f"kern_{path.stem}{number}" for number in range(100))
    entries = [f".visible .entry _Z{len(name)}{name}Pf{'S_' * 12}()\n{{\n.loc 1 3 1\nret;\n}}\n" for name in names]
    entries[50] = entries[50].replace(".loc 1 3 1\n", "")
    write(path, '.version 8.0\n.target sm_80\n.address_size 64\n.file 1 "a.cu"\n' + "".join(entries))
    return audit(path, require="lines", kernel=f"kern_{path.stem}*(*", jobs=2).summary


FAILURE = "FAIL: 1 of 100 kernels is below line-directives"


def test_audits_in_threads(tmp_path):
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(verdict_on_own_kernels, [tmp_path / f"{tag}.ptx" for tag in "abcd"])) == [FAILURE] * 4


@pytest.mark.skipif(os.name == "nt", reason="forks")
def test_audits_in_children_forked_after_an_audit(tmp_path):
    assert verdict_on_own_kernels(tmp_path / "z.ptx") == FAILURE
    paths = [tmp_path / f"{tag}.ptx" for tag in "efg"]
    context = multiprocessing.get_context("fork")
    children = [context.Process(target=lambda p=p: os._exit(verdict_on_own_kernels(p) != FAILURE)) for p in paths]
    for child in children:
        child.start()
    for child in children:
        child.join(60)
    assert [child.exitcode for child in children] == [0, 0, 0]
