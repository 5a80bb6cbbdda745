"""What redaction does to each kind of field, shown on records that it has never heard of."""

from typing import NamedTuple

import pytest

from debugaudit.inspector import audit
from debugaudit.inspector.redaction import redacted
from debugaudit.parsers.model import Level
from debugaudit.parsers.privacy import Argument, Folder, Foreign, Producer, Public, Sentence, Symbol
from debugaudit.parsers.provenance import split_arguments
from support.samples import sample


class Command(NamedTuple):
    arguments: tuple[Argument, ...]


class Said(NamedTuple):
    sentence: Foreign
    paths: tuple[str, ...] = ("my dir/se cret.cu", "C:\\Users\\Ann Lee\\x64\\k.cu", "a, b/c (d)/e.cu", "solver")
    folder: Folder = "/home/ann/secret project"
    symbols: tuple[Symbol, ...] = ("add", "_ZN5vault5saxpyI6RecipeEEvPT_")


class Advised(NamedTuple):
    fix: Sentence
    sibling_formats: Said


class Forgetful(NamedTuple):
    """Nobody classified these."""

    report: object
    path: str
    nested: dict[str, list[tuple[str, int]] | None]
    partly: dict[Public, str]
    anything: object


def command_line(options, names=False):
    return " ".join(redacted(Command(split_arguments(options)), True, names).arguments)


def test_a_new_field_is_private_until_it_is_classified():
    secret = "/home/ann/vault/recipe.cu"
    result = Forgetful(audit(sample("G.o")), secret, {secret: [(secret, 3)]}, {"id": secret}, {secret, Level.FULL})
    cut = redacted(result, paths=True, names=False)
    assert cut[1:] == ("recipe.cu", {"recipe.cu": [("recipe.cu", 3)]}, {"id": "recipe.cu"}, {"recipe.cu", Level.FULL})
    assert cut.report.files[0].path == "G.o"
    assert "recipe" not in repr(redacted(result, paths=False, names=True))
    assert redacted(result, paths=False, names=False) is result


@pytest.mark.parametrize("value", [b"/home/ann", ValueError("/home/ann")])
def test_what_cannot_be_looked_into_is_not_passed_on(value):
    with pytest.raises(TypeError, match="cannot look for text"):
        redacted(Forgetful(None, "", {}, {}, value), paths=True, names=False)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("/opt/llvm/bin/clang -g -c src/a.c -o /tmp/b/a.o", "clang -g -c a.c -o a.o"),
        ("-I/home/ann/inc -Iinc/sub -isystem /usr/inc/x -L/a/b/", "-I<folder> -I<folder> -isystem <folder> -L<folder>"),
        ("--cuda-path=/home/ann/cuda -Wl,-rpath,/home/ann/lib", "--cuda-path=<folder> -Wl,-rpath,<folder>"),
        ("-L /home/ann/a,/home/ann/b -m 64", "-L <folder>,<folder> -m 64"),
        ("-o /home/Ann B Lee/my work/a.cubin -arch sm_80", "-o a.cubin -arch sm_80"),
        ("-o /ann/OneDrive - Acme/a.o -g", "-o a.o -g"),
        ("-o /ann/old\\ -copy/a.o my\\ work,\\ v2/a.c", "-o a.o a.c"),
        ("clang /home/Ann\\ Lee/a.c", "clang a.c"),
        ("-o C:\\Users\\Ann Lee\\a.obj -g", "-o a.obj -g"),
        ("-ffile-prefix-map=/home/ann/p=. -g", "-ffile-prefix-map=<folder>=. -g"),
        ("'-o' '/home/ann/a.o' '-I/home/ann/i'", "'-o' 'a.o' '-I<folder>'"),
        ("-DKEY=s3cret -DFLAG -D N=4 a.cu", "-DKEY -DFLAG -D N a.cu"),
        ('-DKEY="two -words" -g', "-DKEY -g"),
        ("-DKEY=two\\ -words -g", "-DKEY -g"),
        ("-D KEY=two words -g", "-D KEY -g"),
        ("-DKEY=secret.cu -DF(x)=x+1 -g", "-DKEY -DF(x) -g"),
        ("-Wp,-DKEY=s3cret -Xcompiler=-DK=1 --define-macro=J=2", "-Wp,-DKEY -Xcompiler=-DK --define-macro=J"),
        ("-O2 -Xarch_device -g --offload-arch=gfx90a:xnack+", "-O2 -Xarch_device -g --offload-arch=gfx90a:xnack+"),
        (
            "-I/home/ann -I /Users/ann/ -IC:\\Users\\ann -L/mnt/c/Users/ann",
            "-I<folder> -I <folder> -I<folder> -L<folder>",
        ),
        ("-I/home/Ann Lee -I/home/Ann\\ Lee -I/home/ann.lee x.cu", "-I<folder> -I<folder> -I<folder> x.cu"),
        ("-ffile-prefix-map=/home/ann=. /home/k.cu src/users/list.txt", "-ffile-prefix-map=<folder>=. k.cu list.txt"),
    ],
)
def test_command_lines(options, expected):
    assert command_line(options) == expected


def test_a_command_line_inside_one_argument():
    shown = redacted(Command(("-Xcompiler", "-g -DKEY=s3cret", "-O2 -I/home/ann")), True, False)
    assert shown.arguments[1] == "-g -DKEY" and "ann" not in shown.arguments[2]


def test_names_go_from_command_lines_and_debug_options_stay():
    shown = command_line("-g -lineinfo -arch sm_80 -e secret -lsecret -o secret --entry=secret secret.cu", names=True)
    assert "secret" not in shown and shown.startswith("-g -lineinfo -arch sm_80 -e ")


@pytest.mark.parametrize(
    ("producer", "expected"),
    [
        ("clang version 19 (/home/ann/llvm-project 846d5eb2)", "clang version 19 (llvm-project 846d5eb2)"),
        ("Intel(R) oneAPI DPC++/C++ Compiler", "Intel(R) oneAPI DPC++/C++ Compiler"),
        ("GNU C17 12.2.0 -I/home/ann -DK=1 -g", "GNU C17 12.2.0 -I<folder> -DK -g"),
    ],
)
def test_producers(producer, expected):
    class Made(NamedTuple):
        by: Producer

    assert redacted(Made(producer), True, False).by == expected


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("add -G to my dir/se cret.cu and C:\\Users\\Ann Lee\\x64\\k.cu", "add -G to se cret.cu and k.cu"),
        ("a, b/c (d)/e.cu: host full", "e.cu: host full"),
        ("it names /home/ann/secret project and /home/bob", "it names <folder> and ~"),
        ("/home/ann/secret project/sub/z.cu is gone", "z.cu is gone"),
        ("/in no/field at all/z.cu differs from io/k.cu", "z.cu differs from k.cu"),
        ("see 'D:\\Pro gram\\a.h', src\\b.h (../c.h)", "see 'a.h', b.h (c.h)"),
        ("set substitute-path /ci/build /home/ann", "set substitute-path build ~"),
        ("it has -I/opt/inc -DKEY=s3cret", "it has -Iinc -DKEY"),
    ],
)
def test_paths_in_another_programs_message(sentence, expected):
    assert redacted(Said(sentence), True, False).sentence == expected


def test_a_name_has_the_same_token_in_a_sentence_as_in_its_field():
    shown = redacted(Said("void vault::saxpy<Recipe>(Recipe*) of se cret.cu (target solver)"), True, True)
    assert shown.sentence == f"{shown.symbols[1]} of {shown.paths[0]} (target {shown.paths[3]})"


def test_parts_of_names_go_too_and_so_do_names_that_are_in_no_field():
    sentence = "saxpy and vault::saxpy<Reci... call _Z6hiddenv in .text.hidden of hidden.cu, libhidden.so.1, /a/hidden"
    shown = redacted(Said(sentence), True, True).sentence
    assert not any(word in shown for word in ("saxpy", "vault", "hidden"))


@pytest.mark.parametrize(
    "sentence",
    [
        "add -G, or -ffile-prefix-map=FOLDER=. in debugaudit.toml",
        "set wp.config.lineinfo; see .note.nv.tkinfo, llvm.cmdline and NonSemantic.Shader.DebugInfo.100",
        "target_compile_options(all PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-G>)",
    ],
)
def test_advice_can_still_be_followed(sentence):
    assert redacted(Advised(sentence, Said("")), True, True).fix == sentence
