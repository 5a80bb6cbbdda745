"""A pass means that everything was accounted for."""

import functools
import itertools
import random

import pytest

from support import containers as build
from support import embedding, packages
from support.command import run
from support.elf_writer import Section, Symbol, build_elf
from support.samples import ANSWERS, SAMPLES, sample, write

HOST = build_elf([Section(".text", bytes(64))], [Symbol("main", ".text")])
ARCHIVES = {
    "ar": build.ar,
    "zip": build.zip_file,
    "stored zip": lambda members: build.zip_file(members, 0),
    "tar": build.tar,
    "cpio": packages.cpio,
    "rpm": packages.rpm,
    "sqlite": packages.sqlite,
    "kpack": lambda members: packages.kpack({(name, "gfx90a"): data for name, data in members.items()}),
    "installer": lambda members: packages.script(build.zstd(build.tar(members))),
    "base64 installer": lambda members: packages.base64_script(build.zstd(build.tar(members))),
    "program and zip": lambda members: HOST + build.zip_file(members),
}
STREAMS = {
    **build.COMPRESSORS,
    **packages.MORE_COMPRESSORS,
    "skippable": lambda data: packages.skippable_frame(15, b"index") + build.zstd(data),
    "fatbin": lambda data: build.fatbin(build.fatbin_entry(data, codec="lz4")),
    "bundle": lambda data: build.compressed_bundle(build.bundle({build.GFX90A_ID: data})),
    "offload binary": build.offload_binary,
    "core dump": packages.cuda_core,
}
WRAPPERS = [*ARCHIVES, *STREAMS]
# Each with a neighbour that meets it. Without one, losing the sample would end in "no device code", which is no pass.
POLICIES = {("--max", "none"): build.ptx("clean"), ("--require", "lines"): build.ptx("clean", lines=True)}
CODE_IN_OTHER_FILES = ("amd/bin/libthin.a", "packages/split/lib/libk.so")


@functools.cache
def breaking_samples(policy):
    return [name for name in ANSWERS if run(SAMPLES / name, *policy).status == 1]


def wrapped(data, stack, neighbour):
    for name in stack:
        data = STREAMS[name](data) if name in STREAMS else ARCHIVES[name]({"neighbour": neighbour, "inner": data})
    return data


def placed(here, data, steps):
    """Puts a file below the folder `top`, through folders and links."""
    path = write(here / "store/0/file", data)
    for number, step in enumerate(steps, 1):
        folder = here / f"store/{number}"
        folder.mkdir()
        if step == "hard link" and path.is_file():
            (folder / "name").hardlink_to(path)
        else:
            (folder / ".name").symlink_to(path)
        path = folder if step == "folder" else next(folder.iterdir())
    (here / "top").mkdir()
    (here / "top/way").symlink_to(path)


@pytest.mark.parametrize(("policy", "neighbour"), POLICIES.items(), ids=[" ".join(policy) for policy in POLICIES])
def test_a_sample_that_breaks_a_policy_never_passes_however_it_is_wrapped(tmp_path, policy, neighbour):
    breaking = breaking_samples(policy)
    assert len(breaking) > 30
    for number, name in enumerate(breaking):
        chance, folder = random.Random(name + policy[0]), tmp_path / str(number)
        stack = chance.choices(WRAPPERS, k=chance.randint(1, 4))
        steps = chance.choices(["folder", "link", "hard link"], k=chance.randint(0, 3))
        placed(folder, wrapped((SAMPLES / name).read_bytes(), stack, neighbour), steps)
        write(folder / "top/neighbour", neighbour)
        assert run(folder / "top", *policy).status in (1, 3), (name, stack, steps)


@pytest.mark.parametrize(("policy", "neighbour"), POLICIES.items(), ids=[" ".join(policy) for policy in POLICIES])
def test_a_sample_that_breaks_a_policy_never_passes_as_data_of_a_host(tmp_path, policy, neighbour):
    breaking = [name for name in breaking_samples(policy) if name not in CODE_IN_OTHER_FILES]
    assert len(breaking) > 30
    for name, layers in itertools.product(breaking, (0, 1, 2)):
        chance, folder = random.Random(f"{name} {policy[0]} {layers}"), tmp_path / name / str(layers)
        data, codecs = (SAMPLES / name).read_bytes(), chance.choices(list(embedding.CODECS), k=layers)
        for codec in codecs:
            data = embedding.CODECS[codec](embedding.among_neighbours(data, chance, neighbour))
        place, stack = chance.choice(list(embedding.PLACES)), chance.choices(list(ARCHIVES), k=chance.randint(0, 1))
        host = embedding.PLACES[place](embedding.among_neighbours(data, chance, neighbour), neighbour)
        write(folder / "host", wrapped(host, stack, neighbour))
        write(folder / "neighbour", neighbour)
        assert run(folder, *policy).status in (1, 3), (name, codecs, place, stack)


@pytest.mark.parametrize("outer", WRAPPERS)
def test_every_pair_of_containers_is_read_to_the_bottom(here, outer):
    for inner in WRAPPERS:
        path = write(here / inner, wrapped(sample("twice.cubin").read_bytes(), [inner, outer], build.ptx()))
        result = run(path, "--max", "none")
        assert (result.status, result.err) == (1, ""), inner


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_what_is_not_read_is_undecided_inside_any_container(here, wrapper):
    write(here / "top/file", wrapped(sample("twice.7z").read_bytes(), [wrapper], build.ptx()))
    write(here / "top/neighbour", build.ptx())
    assert run("top", "--max", "none").status == 3


UNREAD = {
    "vendor/hidden.7z": sample("twice.7z").read_bytes(),
    "libcut.so": b"",
    "bad.fatbin": build.ptx_fatbin("a")[:40],
}


@pytest.fixture(params=["folder", "wheel"])
def release(request, here):
    files = UNREAD | {"clean.ptx": build.ptx()}
    for name, data in files.items():
        write(here / "folder" / name, data)
    write(here / "wheel", build.zip_file(files))
    return request.param


@pytest.mark.parametrize("output_format", ["table", "json", "markdown", "html", "sarif"])
def test_every_format_names_what_was_not_read_and_why(release, output_format):
    result = run(release, "--max", "none", "--format", output_format)
    text = " ".join(result.out.replace("\\", "").split())
    assert result.status == 3
    for words in (*UNREAD, "7z archive", "is empty", "fatbin entry"):
        assert words in text


def test_it_takes_an_exemption_for_each(here, release):
    exemptions = ['path = "vendor/*"', 'path = "libcut.so"', 'path = "bad.fatbin"\nrule = ["damaged-input"]']
    for kept in itertools.chain(itertools.combinations(exemptions, 2), [exemptions]):
        tables = "".join(f'[[exempt]]\n{selector}\nreason = "known"\n' for selector in kept)
        write(here / "debugaudit.toml", f'max = "none"\n{tables}')
        assert run(release).status == (0 if len(kept) == 3 else 3), kept


def test_an_exempt_member_that_uses_up_a_limit_does_not_excuse_the_rest(here):
    members = {"clean": build.ptx(), "vendor.a": build.ar({str(n): b"x" for n in range(20)})}
    write(here / "a.tar", build.tar(members | {"last": build.ptx(lines=True)}))
    write(
        here / "debugaudit.toml", 'max = "none"\n[[exempt]]\npath = "vendor.a"\nrule = ["damaged-input"]\nreason = "x"'
    )
    assert run("a.tar", "--max-entries", "10").status == 3
