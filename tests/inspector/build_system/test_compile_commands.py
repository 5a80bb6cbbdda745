"""-p, on samples and databases written to fit them. tests/toolchains/test_build_edits.py applies the edits."""

import json
import os
import shlex
import zipfile

import jsonschema
import pytest

from debugaudit.inspector import audit
from support.command import run, run_json
from support.samples import ROOT, sample, write

LINE = 'target_compile_options(io PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-G>")'
SLOWER = "kernels then run unoptimised, often many times slower"
ADD_G = f"{LINE}\n# {SLOWER}"
CLEAN = "with make, then rebuild from clean"


@pytest.fixture
def build(here):
    """Writes `b/compile_commands.json` from (source, command, output, sample), and each sample as that output."""

    def build(*entries):
        listed = [
            {"directory": str(here / "b"), "file": f"../{source}", "command": f"{command} -c ../{source} -o {output}"}
            for source, command, output, _ in entries
        ]
        os.utime(write(here / "b/compile_commands.json", json.dumps(listed)), (1, 1))
        for _, _, output, name in entries:
            if name:
                write(here / "b" / output, sample(name))

    return build


def of_target(target, source, command, name=None):
    return f"{target}/{source}", command, f"{target}/CMakeFiles/{target}.dir/{source}.o", name


def finding_of(rule, *arguments):
    """Return the finding, with its fix cut off before the first alternative."""
    finding = run_json(*arguments, "-p", "b").finding(rule)
    return finding | {"fix": finding["fix"].split("\nor ")[0]}


def test_the_source_the_target_the_difference_and_the_edit(build):
    build(
        of_target("io", "basic.cu", "nvcc -g"),
        of_target("core", "eos.cu", "nvcc -G"),
        of_target("core", "flux.cu", "ccache /opt/bin/nvcc -G"),
        of_target("core", "host.cpp", "g++ -g"),
    )
    finding = finding_of("below-required", sample("plain.o"), "--require", "full")
    assert finding["seen"] == ["io/basic.cu (CMake target io) has no device debug flag; the other 2 sources have -G"]
    assert (finding["fix"], finding["flags"]) == (ADD_G, ["-G"])


def test_the_command_is_the_evidence_for_asked(build):
    build(of_target("io", "basic.cu", "nvcc -Xcompiler -G"))
    assert {image["asked"]["level"] for image in run_json(sample("plain.o"), "-p", "b").images} == {"none"}
    build(of_target("io", "basic.cu", "nvcc -G -dopt on"))
    (asked, _) = (image["asked"] for image in run_json(sample("G_dopt.o"), "-p", "b").images)
    assert asked == {"level": "line-directives", "evidence": "nvcc -G in compile_commands.json"}
    fix = finding_of("below-required", sample("G_dopt.o"), "--require", "full")["fix"]
    assert fix.startswith("remove -dopt on from the compile options of the CMake target io")


def test_a_host_only_flag_stays_a_warning(build):
    build(of_target("io", "basic.cu", "nvcc -g"))
    finding = finding_of("host-only-debug", sample("host_g.o"))
    assert (finding["severity"], finding["fix"]) == ("warning", ADD_G)


def test_namesakes_are_told_apart_by_their_objects(build):
    build(of_target("core", "basic.cu", "nvcc -G", "G.o"), of_target("io", "basic.cu", "nvcc", "plain.o"))
    assert finding_of("below-required", sample("plain.o"), "--require", "full")["fix"] == ADD_G


def test_namesakes_without_objects_are_not_guessed_at(build):
    build(of_target("core", "basic.cu", "nvcc"), of_target("io", "basic.cu", "nvcc"))
    result = run(sample("plain.o"), "--require", "full", "-p", "b")
    assert "target_compile_options" not in result.out and "matches nothing" in result.out


def test_a_namesake_with_other_functions_is_not_blamed(build):
    build(of_target("io", "basic.cu", "nvcc", "rdc_G.o"))
    assert run_json(sample("plain.o"), "-p", "b").json["build"]["matched"] == 0


def test_each_kernel_of_a_linked_image_has_its_own_command(build):
    build(of_target("core", "caller.cu", "nvcc -G"), of_target("io", "callee.cu", "nvcc"))
    finding = finding_of("below-required", sample("rdc_mixed_exe"), "--require", "full")
    assert finding["fix"] == ADD_G and "_Z5tallyPi" in finding["kernels"] and "_Z4stepPff" not in finding["kernels"]


def test_one_source_in_two_targets_goes_by_the_name_of_the_file(build, here):
    build(*(("basic.cu", "nvcc", f"CMakeFiles/{target}.dir/basic.cu.o", "plain.o") for target in ("core", "io")))
    assert (
        finding_of("below-required", write(here / "libio.so.1", sample("plain.o")), "--require", "full")["fix"] == ADD_G
    )


def test_only_the_same_configuration_is_compared(build):
    def entry(source, kind, flag, name=None):
        return source, f'nvcc -DCMAKE_INTDIR=\\"{kind}\\" {flag}', f"CMakeFiles/io.dir/{kind}/{source}.o", name

    build(
        *(entry("basic.cu", "Debug", "-lineinfo", "lineinfo.o"), entry("eos.cu", "Debug", "-G")),
        *(entry("basic.cu", "Release", "", "plain.o"), entry("eos.cu", "Release", "")),
    )
    seen = finding_of("below-required", sample("lineinfo.o"), "--require", "full")["seen"]
    assert seen == ["basic.cu (CMake target io) has -lineinfo; the other source has -G"]


@pytest.mark.parametrize(
    ("entry", "fix"),
    [
        (
            ("basic.cu", "nvcc", "basic.o", None),
            f"add -G at the end of the command that compiles basic.cu ({CLEAN}; {SLOWER})",
        ),
        (
            ("basic.cu", "nvcc", "libio.a.p/basic.cu.o", None),
            f"add cuda_args: ['-G'] to the Meson target io in meson.build ({SLOWER})",
        ),
    ],
    ids=["plain", "meson"],
)
def test_other_build_systems(build, here, entry, fix):
    build(entry)
    write(here / "b/meson-info/intro-targets.json", json.dumps([{"name": "io", "filename": ["/b/libio.a"]}]))
    assert finding_of("below-required", sample("plain.o"), "--require", "full")["fix"] == fix


def test_a_flag_is_removed_where_it_was_set(build, here):
    build(of_target("io", "basic.cu", "nvcc -O2 -G"))
    write(here / "b/CMakeCache.txt", "CMAKE_BUILD_TYPE:STRING=Release\nCMAKE_CUDA_FLAGS_RELEASE:STRING=-O2 -G\n")
    assert (
        finding_of("above-maximum", sample("G.o"), "--max", "none")["fix"] == "remove -G from CMAKE_CUDA_FLAGS_RELEASE"
    )


CMAKE_CODE = {
    "CMakeLists.txt": '#[[ -G\n]] # -G\nmessage("no -G")\nstring(REPLACE "-G" "" x "")\ninclude(my\\ dir/flags.cmake)',
    "core/CMakeLists.txt": "target_compile_options(core PRIVATE -G)\nadd_compile_options(-Gx)",
    "my dir/flags.cmake": "\ufeff\r\ntarget_compile_options(usual\r\n INTERFACE $<$<CONFIG:Debug>:-G>)",
    "io/CMakeLists.txt": "",
}


def configure(here, code, generator="ninja", cache=""):
    paths = [str(write(here / name, text.encode())) for name, text in code.items()]
    folders = f"CMAKE_HOME_DIRECTORY:INTERNAL={here}\nCMAKE_CACHEFILE_DIR:INTERNAL={here / 'b'}\n"
    write(here / "b/CMakeCache.txt", folders + cache)
    write(here / "unused.cmake", "add_compile_options(-G)")
    if generator == "ninja":
        escaped = " ".join(path.replace(" ", "$ ").replace(":", "$:") for path in paths)
        write(here / "b/build.ninja", f"build build.ninja: RERUN_CMAKE | {escaped} CMakeCache.txt\n")
    else:
        quoted = "".join(f'  "{path}"\n' for path in paths)
        write(here / "b/CMakeFiles/Makefile.cmake", f"set(CMAKE_MAKEFILE_DEPENDS\n{quoted}  )\n")


@pytest.mark.parametrize("generator", ["ninja", "make"])
def test_the_line_that_sets_a_flag_is_named(build, here, generator):
    build(of_target("io", "basic.cu", "nvcc -G"))
    configure(here, CMAKE_CODE, generator)
    gate = ("above-maximum", sample("G.o"), "--max")
    assert finding_of(*gate, "none")["fix"] == "remove -G from my dir/flags.cmake:3"
    assert finding_of(*gate, "none", "--redact")["fix"] == "remove -G from flags.cmake:3"
    configure(here, CMAKE_CODE | {"io/CMakeLists.txt": 'target_compile_options(io PRIVATE "-G")'}, generator)
    assert finding_of(*gate, "lines")["fix"] == "replace -G with -lineinfo in io/CMakeLists.txt:1"
    build(of_target("io", "basic.cu", "nvcc -G -O2 -G"))
    assert finding_of(*gate, "none")["fix"] == "remove -G from both my dir/flags.cmake:3 and io/CMakeLists.txt:1"


@pytest.mark.parametrize(
    ("compilers", "language"), [({"CXX": "hipcc"}, "CXX"), ({"CXX": "g++", "HIP": "hipcc"}, "HIP")]
)
@pytest.mark.parametrize("source", ["a.hip", "a.cpp"])
def test_the_language_is_the_one_whose_compiler_ran(build, here, compilers, language, source):
    build(of_target("io", source, "hipcc -x hip -g -O0", "full_O0.o"))
    for name, program in compilers.items():
        write(here / f"b/CMakeFiles/3.25.1/CMake{name}Compiler.cmake", f'set(CMAKE_{name}_COMPILER "{program}")')
    version = zip(("MAJOR", "MINOR", "PATCH"), (3, 25, 1), strict=True)
    write(here / "b/CMakeCache.txt", "".join(f"CMAKE_CACHE_{part}_VERSION:INTERNAL={n}\n" for part, n in version))
    assert f"$<COMPILE_LANGUAGE:{language}>" in finding_of("above-maximum", sample("full_O0.o"), "--max", "none")["fix"]


def test_lines_to_paste_come_together_and_whole(build):
    names = ("a_target_with_a_name_that_is_too_long_for_one_line_of_the_table", "io")
    build(*(("basic.cu", "nvcc", f"CMakeFiles/{name}.dir/basic.cu.o", "plain.o") for name in names))
    arguments = (sample("plain.o"), "--require", "full", "-p", "b")
    lines = [LINE.replace("(io ", f"({name} ") for name in names]
    assert sorted(run_json(*arguments).finding("below-required")["fix"].split("\n")[:2]) == lines
    for line in lines:
        assert f" {line}\n" in run(*arguments).out
        assert f"\n      {line}\n" in run(*arguments, "--format", "markdown").out


def test_plain_commands_with_one_edit_share_a_finding(build):
    build(("basic.cu", "nvcc -G", "basic.o", None), ("caller.cu", "nvcc -G", "caller.o", None))
    with zipfile.ZipFile("both.zip", "w") as archive:
        for name in ("G.o", "rdc_G.o"):
            archive.write(sample(name), name)
    fix = finding_of("above-maximum", "both.zip", "--max", "lines")["fix"]
    assert fix == f"replace -G with -lineinfo in the command that compiles basic.cu and caller.cu ({CLEAN})"


def test_flags_of_several_words_stay_together(build):
    build(of_target("io", "a.hip", "clang++ -x hip --offload-arch=gfx90a -g -O0"))
    fix = finding_of("above-maximum", sample("full_O0.o"), "--max", "none")["fix"]
    assert (
        fix.split("\n")[0] == 'target_compile_options(io PRIVATE "$<$<COMPILE_LANGUAGE:HIP>:SHELL:-Xarch_device -g0>")'
    )


@pytest.mark.parametrize("spelling", ["@outer.rsp", "--options-file outer.rsp", "-optf=empty.rsp,outer.rsp"])
def test_response_files(build, here, spelling):
    build(of_target("io", "basic.cu", f"nvcc {spelling}"))
    write(here / "b/empty.rsp", "")
    write(here / "b/outer.rsp", b'\xef\xbb\xbf"-I/a b"\r\n@inner.rsp\r\n')
    write(here / "b/inner.rsp", "-lineinfo")
    image = run_json(sample("lineinfo.o"), "-p", "b").images[0]
    assert image["asked"]["evidence"] == "nvcc -lineinfo in compile_commands.json"


@pytest.mark.parametrize(
    ("name", "says"), [("gone.rsp", "cannot be read"), ("loop.rsp", "more than"), (".", "regular")]
)
def test_a_command_that_is_not_known_in_full_is_left_out(build, here, name, says):
    build(of_target("io", "basic.cu", f"nvcc @{name}"))
    write(here / "b/loop.rsp", "@loop.rsp")
    used = run_json(sample("plain.o"), "-p", "b").json["build"]
    assert used["matched"] == 0 and says in used["left_out"][0]


def test_a_newer_database_is_pointed_out_and_the_fix_is_to_build(build, here):
    build(of_target("io", "basic.cu", "nvcc -G"))
    os.utime(write(here / "k.o", sample("plain.o")), (0, 0))
    assert "compile_commands.json is newer than k.o" in run("k.o", "-p", "b").out
    assert finding_of("below-required", "k.o", "--require", "full")["fix"] == "build again"
    os.utime(here / "k.o")
    assert "newer" not in run("k.o", "-p", "b").out


@pytest.mark.parametrize(("flags", "name"), [("", "plain.o"), ("-g", "host_g.o"), ("-G -dopt on", "G_dopt.o")])
def test_a_newer_database_that_fits_the_file_is_not_pointed_out(build, here, flags, name):
    build(of_target("io", "basic.cu", f"nvcc {flags}"))
    os.utime(write(here / "k.o", sample(name)), (0, 0))
    assert "newer" not in run("k.o", "-p", "b", "--require", "full").out


@pytest.mark.parametrize(
    "program", ["/k/nvcc_wrapper", "kokkos_launch_compiler /k/nvcc_wrapper /bin/c++ /bin/c++", "c++", "mpicxx"]
)
def test_a_command_is_joined_whatever_compiler_it_names(build, program):
    build(of_target("io", "basic.cpp", f"{program} -lineinfo", "lineinfo.o"), of_target("io", "main.cpp", "c++"))
    assert "remove -lineinfo from the compile options of the CMake target io" in top_fix("lineinfo.o", "--max", "none")


def test_a_host_file_of_the_same_stem_is_not_joined(build):
    build(of_target("io", "basic.cpp", "c++ -g"))
    assert run_json(sample("plain.o"), "-p", "b").json["build"]["matched"] == 0


@pytest.mark.parametrize(("side", "level"), [("amdgcn", "none"), ("nvptx64", "full")])
def test_xarch_takes_the_architecture_of_a_triple(build, side, level):
    build(of_target("io", "a.hip", f"clang++ -x hip -g -Xarch_{side} -g0"))
    assert {image["asked"]["level"] for image in run_json(sample("full_O0.o"), "-p", "b").images} == {level}


def top_fix(name, *policy):
    return run_json(sample(name), "-p", "b", *policy).json["diagnoses"][0]["fix"]["text"]


IO = "add_library(io basic.cu)\n"
OWN = "target_compile_options(io PRIVATE -G)\n"
FLAGS = 'string(APPEND CMAKE_CUDA_FLAGS " -G")\n'


@pytest.mark.parametrize(
    ("code", "lines"),
    [
        (
            {"io": FLAGS + 'string(REPLACE "-G" "" CMAKE_CUDA_FLAGS "${CMAKE_CUDA_FLAGS}")\n' + OWN},
            "io/CMakeLists.txt:3",
        ),
        ({"io": 'string(REPLACE "-O3" "-G" CMAKE_CUDA_FLAGS "${CMAKE_CUDA_FLAGS}")'}, "io/CMakeLists.txt:1"),
        ({"core": FLAGS, "io": IO + OWN}, "io/CMakeLists.txt:2"),
        ({".": "add_subdirectory(io)\n" + FLAGS, "io": FLAGS}, "io/CMakeLists.txt:1"),
        ({"io": IO + OWN + "add_compile_options(-G)"}, "io/CMakeLists.txt:2"),
        ({"io": "add_compile_options(-G)\n" + IO + OWN}, "both io/CMakeLists.txt:1 and io/CMakeLists.txt:3"),
        ({"io": FLAGS.replace("CUDA", "CXX") + FLAGS.replace("FLAGS", "FLAGS_DEBUG") + OWN}, "io/CMakeLists.txt:3"),
        ({"io": f"if(OFF_OPTION)\n{OWN}else()\n{OWN}endif()"}, "io/CMakeLists.txt:4"),
        ({"io": "set(UNUSED -G)\nset(USED -G)\ntarget_compile_options(io PRIVATE ${USED})"}, "io/CMakeLists.txt:2"),
        ({"io": "target_compile_options(io PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-G>)\n" + OWN}, "io/CMakeLists.txt:2"),
        (
            {
                "core": "target_compile_options(core PUBLIC -G)\ntarget_compile_options(other PUBLIC -G)",
                "io": "target_link_libraries(io PRIVATE core)",
            },
            "core/CMakeLists.txt:1",
        ),
    ],
)
def test_only_lines_that_reach_the_target_are_named(build, here, code, lines):
    build(of_target("io", "basic.cu", "nvcc -G"))
    configure(here, {f"{folder}/CMakeLists.txt": text for folder, text in code.items()}, cache="OFF_OPTION:BOOL=OFF")
    assert top_fix("G.o", "--max", "none") == f"remove -G from {lines}"


@pytest.mark.parametrize(
    ("option", "fix"),
    [
        ("$<$<CONFIG:Debug>:-G>", "remove -G from CMakeLists.txt:1"),
        ("$<IF:$<CONFIG:Debug>,-G,-O2>", "remove -G from CMakeLists.txt:1"),
        ("$<IF:$<CONFIG:Release>,-O2,-G>", "replace -G with $<$<NOT:$<CONFIG:Debug>>:-G> in CMakeLists.txt:1"),
        ("$<$<CONFIG:Debug,Release>:-G>", "replace -G with $<$<NOT:$<CONFIG:Debug>>:-G> in CMakeLists.txt:1"),
        ("$<$<BOOL:${SLOW}>:-G>", "cmake b -DSLOW=OFF"),
        ("$<$<AND:$<BOOL:${SLOW}>,$<COMPILE_LANGUAGE:CUDA>>:-G>", "cmake b -DSLOW=OFF"),
        ("$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${SLOW}>>:-G>", "cmake b -DSLOW=OFF"),
        ("$<$<BOOL:${SLOW}>:-O0> -G", "replace -G with $<$<NOT:$<CONFIG:Debug>>:-G> in CMakeLists.txt:1"),
    ],
)
def test_a_flag_in_a_generator_expression(build, here, option, fix):
    build(of_target("io", "basic.cu", "nvcc -G"))
    code = {"CMakeLists.txt": f"target_compile_options(io PRIVATE {option})"}
    configure(here, code, cache="CMAKE_BUILD_TYPE:STRING=Debug\nSLOW:BOOL=ON")
    assert top_fix("G.o", "--max", "none").split("\n")[-1] == fix


@pytest.mark.parametrize(("body", "is_offered"), [("", True), ("add_subdirectory(io)\n", False)])
def test_an_option_that_builds_the_target_is_not_turned_off(build, here, body, is_offered):
    build(of_target("io", "basic.cu", "nvcc -G"))
    configure(here, {"CMakeLists.txt": f"if(GPU)\n{FLAGS}{body}endif()"}, cache="GPU:BOOL=ON")
    assert ("cmake b -DGPU=OFF" in top_fix("G.o", "--max", "none")) == is_offered


@pytest.mark.parametrize(
    ("code", "other", "is_offered"),
    [("", "", True), ('set(CMAKE_CUDA_FLAGS_DEBUG "-g")', "", False), ("", "-lineinfo", False), ("", "-dlto", False)],
)
def test_the_cmake_command_is_offered_only_where_it_works(build, here, code, other, is_offered):
    build(of_target("io", "basic.cu", "nvcc -g"), of_target("core", "eos.cu", f"nvcc -g {other}"))
    configure(here, {"CMakeLists.txt": code}, cache="CMAKE_BUILD_TYPE:STRING=Debug\nCMAKE_CUDA_FLAGS_DEBUG:STRING=-g")
    assert ("cmake b -DCMAKE_CUDA_FLAGS_DEBUG='-g -G'" in top_fix("plain.o", "--require", "full")) == is_offered


@pytest.mark.parametrize(("other", "is_offered"), [("", True), ("-lineinfo", False)])
def test_without_such_a_command_the_environment_variable_stays(build, other, is_offered):
    build(of_target("io", "basic.cu", "nvcc"), of_target("core", "eos.cu", f"nvcc {other}"))
    assert ("NVCC_APPEND_FLAGS=-G" in top_fix("plain.o", "--require", "full")) == is_offered


def test_the_cached_flags_are_redacted(build, here):
    flags = "-DKEY=hunter2 -I/home/ann/include"
    build(of_target("io", "basic.cu", f"nvcc {flags}"))
    configure(here, {}, cache=f"CMAKE_BUILD_TYPE:STRING=Debug\nCMAKE_CUDA_FLAGS_DEBUG:STRING={flags}")
    out = run(sample("plain.o"), "--require", "full", "-p", here / "b", "--redact").out
    assert "-DCMAKE_CUDA_FLAGS_DEBUG=" in out and not [word for word in ("hunter2", "/ann", here.name) if word in out]


def test_nothing_is_run(build, here):
    build(of_target("io", "basic.cu", "nvcc $(touch ran) `touch ran` ; touch ran"))
    assert run_json(sample("plain.o"), "-p", "b").json["build"]["matched"] == 1
    assert not list(here.rglob("ran"))


def test_arguments_a_byte_order_mark_and_the_file_itself(here):
    entry = {"directory": ".", "file": "basic.cu", "arguments": shlex.split("nvcc -c basic.cu"), "output": "k.o"}
    write(here / "db.json", b"\xef\xbb\xbf" + json.dumps([entry]).encode())
    assert audit(sample("plain.o"), build="db.json").build.matched == 1


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (None, "CMAKE_EXPORT_COMPILE_COMMANDS"),
        ("[{", "is not JSON"),
        ("{}", "expected a list"),
        ("[1]", "entry 1: expected an object"),
        ('[{"directory": ".", "file": "a.cu"}]', 'expected a "command"'),
        ('[{"directory": ".", "file": "a.cu", "command": "nvcc \'"}]', "quotation"),
        ('[{"directory": ".", "file": "a.cu", "command": "nvcc", "output": "a\\u0000"}]', None),
    ],
)
def test_a_bad_database_is_named(here, text, says):
    if text:
        write(here / "compile_commands.json", text)
    result = run(sample("plain.o"), "-p", ".")
    assert (result.status, says in result.err) == (2, True) if says else result.status == 0


def test_the_database_is_never_overwritten(build):
    build(of_target("io", "basic.cu", "nvcc"))
    assert run(sample("plain.o"), "-p", "b", "-o", "b/compile_commands.json").status == 2


def test_redaction_and_the_schema(build, here):
    build(of_target("secretlib", "basic.cu", "nvcc -DKEY=hunter2 -I/home/ann/include"), of_target("b", "c.cu", "nvcc"))
    arguments = (sample("plain.o"), "--require", "full", "-p", here / "b")
    for form in ("json", "markdown"):
        out = run(*arguments, "--redact-names", "--format", form).out
        assert not [word for word in ("secretlib", "hunter2", "/ann", here.name) if word in out]
    schema = json.loads((ROOT / "inspector/report.schema.json").read_text(encoding="utf-8"))
    jsonschema.validate(run_json(*arguments).json, schema)


@pytest.mark.parametrize(("name", "ceiling"), [("G.o", "none"), ("G.o", "lines"), ("lineinfo.o", "none")])
def test_a_flag_that_the_command_lacks_needs_a_clean_rebuild(build, name, ceiling):
    build(of_target("io", "basic.cu", "nvcc -O3"))
    findings = run_json(sample(name), "--max", ceiling, "-p", "b").json["files"][0]["findings"]
    assert not any("remove -" in finding["fix"] for finding in findings)
    fix = finding_of("above-maximum", sample(name), "--max", ceiling)["fix"]
    assert "NVCC_APPEND_FLAGS" in fix and fix.endswith("rebuild from clean")


def test_a_source_without_its_ending_is_not_listed_beside_its_whole_name(build):
    build(of_target("io", "basic.cu", "nvcc -O3"))
    assert run_json(sample("plain.o")).images[0]["sources"] == ["basic.*"]
    for image in run_json(sample("plain.o"), "-p", "b").images:
        assert [os.path.basename(source) for source in image["sources"]] == ["basic.cu"]
