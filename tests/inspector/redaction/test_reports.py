import re

import pytest

from support.command import run, run_json
from support.containers import ar, ptx, zip_file
from support.samples import SAMPLES, sample, write

FORMATS = ["table", "json", "markdown", "html", "sarif"]


@pytest.mark.parametrize("output_format", FORMATS)
def test_no_folder_of_any_sample_survives(output_format):
    arguments = [*SAMPLES.glob("*/bin"), "--format", output_format, "--functions", "--require", "full"]
    folders = r"/src/|/opt/|/usr/|/tmp/|samples/|bin/|build/|src/|\bt/"
    assert re.search(folders, run(*arguments).out)
    result = run(*arguments, "--redact")
    assert not re.findall(rf".{{0,40}}(?:{folders}).{{0,20}}", result.out + result.err)


@pytest.mark.parametrize("output_format", FORMATS)
def test_no_name_of_any_sample_survives(output_format):
    arguments = [*SAMPLES.glob("*/bin"), "--format", output_format, "--functions", "--require", "full"]
    names = r"saxpy|axpy|basic\.|bump|tally|caller|callee|libmixed|split_missing|app_stripped|pair\.cpp"
    assert re.search(names, run(*arguments).out)
    result = run(*arguments, "--redact-names")
    assert not re.findall(rf".{{0,40}}(?:{names}).{{0,20}}", result.out + result.err)


@pytest.mark.parametrize("output_format", FORMATS)
def test_archives_damage_and_the_configuration_are_covered(here, output_format):
    thin = ar({"/home/vault/secret.o": b"absent"}, style="thin")
    members = {"vault/secret.so": sample("G.o").read_bytes()[:3000], "vault/secret.a": thin}
    paths = [write(here / "vault/secret.whl", zip_file(members)), write(here / "vault/secret.a", thin)]
    paths += [write(here / "vault/secret.txt", "text"), write(here / "vault/secret.o", sample("no_device_code.o"))]
    config = write(here / "vault/secret.toml", 'max = "none"\n[[exempt]]\npath = "vault/secret"\nreason = "r"')
    for flag, word in (("--redact", "vault"), ("--redact-names", "secret")):
        result = run(*paths, "--config", config, "--format", output_format, flag)
        assert result.status == 3 and word not in result.out + result.err


def test_redaction_keeps_the_verdict_and_tokens_are_stable(tmp_path):
    for name in ("G.o", "lineinfo.o"):
        write(tmp_path / name, run_json(sample(name), "--functions", "--redact-names").out)
    assert len(run_json("compare", tmp_path / "G.o", tmp_path / "lineinfo.o").json["fell"]) == 2
    result = run_json(
        sample("rdc_mixed_exe"), "--require", "full", "--kernel", "tally", "--redact-names", "--functions"
    )
    assert result.finding("below-required")["kernels"] == [result.images[0]["functions"][0]["name"]]


@pytest.mark.parametrize("output_format", FORMATS)
def test_a_windows_folder_that_reads_like_an_escape(tmp_path, output_format):
    path = write(tmp_path / "w.ptx", ptx("k", lines=True).replace(b"k.cu", rb"C:\\Users\\ann\\vault\\x64\\kernel.cu"))
    arguments = [path, "--format", output_format, "--functions", "--fail-on", "absolute-paths"]
    assert "vault" in run(*arguments).out
    out = run(*arguments, "--redact").out
    assert "kernel.cu" in out and not re.search(r"vault|x64|\bann\b", out)


def test_a_named_folder_with_nothing_in_it(here):
    (here / "my vault/top secret").mkdir(parents=True)
    assert "vault" not in run("my vault/top secret", "--max", "none", "--redact").out
    out = run("my vault/top secret", "--max", "none", "--redact-names").out
    assert "nothing to judge" in out and not re.search("vault|top|secret", out)


def test_names_are_taken_without_harm_to_our_own_words():
    def wording(*flags):
        result = run_json(*SAMPLES.glob("*/bin"), "--require", "full", *flags)
        facts = [[image[key] for key in ("id", "arch", "target_id", "compiler", "asked")] for image in result.images]
        sentences = [finding[key] for finding in result.findings for key in ("rule", "message", "cause", "fix")]
        return facts, [re.sub(r"such as [/<].*|[\w-]+\.(?:cu|hip|c|o)\b", "a name", sentence) for sentence in sentences]

    assert wording("--redact-names") == wording()
