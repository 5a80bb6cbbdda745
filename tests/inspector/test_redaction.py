import re

import pytest

from debugaudit.inspector.redact import NameRedactor, PathRedactor
from support.command import run, run_json
from support.containers import ar, zip_file
from support.samples import SAMPLES, sample, write

FORMATS = ["table", "json", "markdown", "html", "sarif"]


@pytest.mark.parametrize(
    ("options", "redacted"),
    [
        ("/opt/llvm/bin/clang -g -c src/a.c -o /tmp/b/a.o", "clang -g -c a.c -o a.o"),
        ("-I/home/ann/inc -Iinc/sub -isystem /usr/inc/x -L/a/b/", "-Iinc -Isub -isystem x -Lb"),
        ("--cuda-path=/home/ann/cuda -Wl,-rpath,/home/ann/lib", "--cuda-path=cuda -Wl,-rpath,lib"),
        ("-L /home/ann/a,/home/ann/b -m 64", "-L a,b -m 64"),
        ("-o /home/Ann B Lee/my work/a.cubin -arch sm_80", "-o a.cubin -arch sm_80"),
        ("clang /home/Ann\\ Lee/a.c", "clang a.c"),
        ("-o C:\\Users\\Ann Lee\\a.obj -g", "-o a.obj -g"),
        ("-ffile-prefix-map=/home/ann/p=. -g", "-ffile-prefix-map=p=. -g"),
        ("'-o' '/home/ann/a.o' '-I/home/ann/i'", "'-o' 'a.o' '-Ii'"),
        ("-DKEY=s3cret -DFLAG -D N=4 a.cu", "-DKEY -DFLAG -D N a.cu"),
        ('-DKEY="two -words" -g', "-DKEY -g"),
        ("-DKEY=two\\ -words -g", "-DKEY -g"),
        ("-D KEY=two words -g", "-D KEY -g"),
        ("-DKEY=secret.cu -DF(x)=x+1 -g", "-DKEY -DF(x) -g"),
        ("-Wp,-DKEY=s3cret -Xcompiler=-DK=1 --define-macro=J=2", "-Wp,-DKEY -Xcompiler=-DK --define-macro=J"),
        ("-O2 -Xarch_device -g --offload-arch=gfx90a:xnack+", "-O2 -Xarch_device -g --offload-arch=gfx90a:xnack+"),
    ],
)
def test_command_lines(options, redacted):
    assert PathRedactor().options(options) == redacted


def test_names_go_from_command_lines_and_debug_options_stay():
    redacted = NameRedactor().options("-g -lineinfo -arch sm_80 -e secret -lsecret -o secret --entry=secret secret.cu")
    assert "secret" not in redacted and redacted.startswith("-g -lineinfo -arch sm_80 -e ")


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
    thin = ar({"/home/private/secret.o": b"absent"}, style="thin")
    members = {"private/secret.so": sample("G.o").read_bytes()[:3000], "private/secret.a": thin}
    paths = [write(here / "private/secret.whl", zip_file(members)), write(here / "private/secret.a", thin)]
    paths += [write(here / "private/secret.txt", "text"), write(here / "private/secret.o", sample("no_device_code.o"))]
    config = write(here / "private/secret.toml", 'max = "none"\n[[exempt]]\npath = "private/secret"\nreason = "r"')
    for flag, word in (("--redact", "private"), ("--redact-names", "secret")):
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
