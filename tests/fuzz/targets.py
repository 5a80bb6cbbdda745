"""The fuzz targets, and the seeds of each: every payload of its kind in the built files, at any depth."""

import tempfile
import zipfile
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from debugaudit.parsers.errors import ReadError
from debugaudit.parsers.limits import Limits
from debugaudit.parsers.unpack.kinds import HOSTS, IMAGES, Kind, identify
from debugaudit.parsers.unpack.loader import Loader
from debugaudit.parsers.unpack.payload import ByteSource, Payload
from debugaudit.parsers.unpack.walk import ContainerWalk
from support import containers, packages
from support.samples import ROOT, SAMPLES, sample

LARGEST_SEED = 128 << 10
MOVED = ROOT / "tests/parsers/host/moved"
# Files that hold DWARF for an input, which stays as it is: that input, and the seeds.
BESIDE = {
    "dwp": ("dwp-5/lib.so", "dwp-*/lib.so.dwp"),
    "dwz": ("dwz-gnu/lib.so", "dwz-*/shared.debug"),
    "dwo": ("type-units/first.o", "type-units/first.dwo"),
}


class Target(NamedTuple):
    kind: Kind | str  # for the group "beside", a key of BESIDE
    group: str  # a "container" is only unpacked, so that mutations are not spent on the images inside


def _named(group, kinds):
    names = {
        kind: (kind.row.module if group == "container" else kind.name.lower()).removeprefix("host_").replace("_", "-")
        for kind in kinds
    }
    return {f"{group}-{names[kind]}": Target(kind, group) for kind in sorted(kinds, key=names.get)}


# One for each module: kinds that share a module share its target.
CONTAINERS = {kind.row.module: kind for kind in reversed(Kind) if kind not in IMAGES}.values()
TARGETS = _named("container", CONTAINERS) | _named("host", HOSTS) | _named("image", IMAGES)
TARGETS |= {f"beside-{name}": Target(name, "beside") for name in BESIDE}
TARGETS["where-dump"] = Target(Kind.CUDA_CORE, "dump")


def _target_kind(kind):
    return kind if kind in IMAGES else next(other for other in CONTAINERS if other.row.module == kind.row.module)


def seeds_by_kind():
    seeds = defaultdict(set)
    for name, (_, pattern) in BESIDE.items():
        seeds[name] = {path.read_bytes() for path in MOVED.glob(pattern)}
    with tempfile.TemporaryDirectory() as folder:
        for number, data in enumerate(_built()):
            Path(folder, str(number)).write_bytes(data)
        for path in [*SAMPLES.glob("*/bin/*"), *ROOT.glob("tests/parsers/host/bin/*"), *Path(folder).iterdir()]:
            for kind, data in _payloads(path):
                if len(data) <= LARGEST_SEED:
                    seeds[_target_kind(kind)].add(data)
    return seeds


def _payloads(path):
    root = Payload(ByteSource(str(path)))
    payloads = [root]
    list(ContainerWalk(Loader(Limits()), path.stat().st_size, hold=payloads.append)(root))
    loader = Loader(Limits())
    for payload in payloads:
        with suppress(ReadError):
            data = loader.load(payload.source)
            yield payload.kind or identify(data, in_device_container=payload.label is not None), bytes(data)


def _built():
    yield b"\0header" + containers.zstd(b"\0header" + containers.ptx())
    """Small inputs, and the formats that no sample has."""
    text = containers.ptx(lines=True)
    fatbin = containers.fatbin(*(containers.fatbin_entry(text, codec=codec) for codec in (None, "lz4", "zstd")))
    bundle = containers.bundle({containers.GFX90A_ID: text})
    devices = [fatbin, bundle, containers.offload_binary(text), containers.offload_binary(text, text, version=2)]
    devices += [containers.compressed_bundle(bundle, version, method) for version in (1, 2, 3) for method in (0, 1)]
    run = b"".join(containers.padded(data, 8) for data in devices)
    hidden = b"\0\1" + run + sample("debuginfo-set.spv").read_bytes() + sample("bare.hsaco").read_bytes()
    members = {"a.ptx": text, "a_folder_with_a_long_name/" * 5 + "b.fatbin": fatbin}
    yield from (*devices, run, hidden)
    yield from (compress(text) for compress in containers.COMPRESSORS.values())
    yield from (containers.ar(members, style) for style in ("gnu", "bsd", "lib"))
    yield from (containers.tar(members, tar_format) for tar_format in range(3))
    for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
        yield containers.zip_file(members, method)
    yield from (compress(text) for compress in packages.MORE_COMPRESSORS.values())
    yield from (pack(members) for pack in (packages.cpio, packages.rpm, packages.sqlite))
    yield b"# __CLANG_OFFLOAD_BUNDLE____START__ hip-nvptx64-nvidia-cuda--sm_80\n" + text
    yield packages.rpm6_of({"/usr/a.ptx": text})
    yield from (packages.kpack({("a#0", "gfx90a"): text}, scheme) for scheme in ("none", "zstd-per-kernel"))
    yield containers.zip_file({"a.so": packages.split_library("a", "*.kpack", "@GFXARCH@"), "b": packages.kpack({})})
    yield from (wrap(containers.zstd(run)) for wrap in (packages.script, packages.base64_script))
    yield from (packages.nvvm_ir(2, {1: 800, 4: 2}), packages.cuda_core(text), packages.metallib())
    for kind in ("object", "bigobj", "dll"):
        yield containers.coff({".nv_fatbin": fatbin, ".rdata": b"\0" + text + b"\0"}, kind)
