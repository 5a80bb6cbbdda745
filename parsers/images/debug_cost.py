"""Estimates what an image's debug data takes in a compressed input.

Debug data often shrinks several times more than the bytes around it, so its share of a stream says little. Samples of
each kind of it are therefore compressed again, through a stand-in for each layer of compression around the image.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from ..binary.codecs import Codec, zstd_module
from ..binary.cursor import Bytes
from ..model import Format, Image
from ..unpack.loader import Loader
from ..unpack.payload import ByteSource
from .debug_parts import DebugCost, DebugExtent, DebugPart

_WINDOW = 16 << 10
_WINDOWS_PER_INPUT = 64  # The images of an input share these by their size, and each part gets at least one.
_BYTES_PER_WINDOW = 48 << 10  # A part gets a further window only for so many bytes.
_NEGLIGIBLE = 0.03  # A part below this share of the debug data is taken to shrink like the others.
_GOLDEN_RATIO = 0.6180339887
_MOST_OF_STREAM = 0.8
_LOC = rb"\.loc[ \t][^\n]*\n"
_WITHOUT_ENTROPY_CODING = (Codec.LZ4, Codec.LZ4_FRAMES, Codec.SNAPPY)
_DEFLATE = (Codec.DEFLATE, Codec.GZIP, Codec.ZLIB)
# These find repeats far apart, as between the images for several targets, and no sample shows those.
_LONG_RANGE = (
    *(Codec.BROTLI, Codec.BZ2, Codec.RPM, Codec.ZSTD),
    *(Codec.LZIP, Codec.LZMA, Codec.XZ, Codec.ZIP_LZMA, Codec.ZIP_LZMA_UNMARKED),
)
_ELF_WITH_ONLY_DWARF = (Format.AMDGCN, Format.ZEBIN)

_Compressor = Callable[[Bytes], bytes]
_Run = tuple[int, int]  # This is an offset and a size.


def debug_cost(
    image: Image, extents: Sequence[DebugExtent], data: memoryview, source: ByteSource, loader: Loader
) -> DebugCost:
    """Return what the image's debug data consists of and takes. `extents` is empty if it lies among the code."""
    sizes: Counter[DebugPart] = Counter()
    for extent in extents:
        sizes[extent.part] += extent.debug_bytes
    if sizes.total() != image.debug_bytes:
        extents = ()
        sizes = Counter(
            {DebugPart.DWARF if image.format in _ELF_WITH_ONLY_DWARF else DebugPart.METADATA: image.debug_bytes}
        )
    parts = tuple((+sizes).most_common())
    layers = [
        (index, span.codec)
        for index, span in reversed(list(enumerate(source.spans)))
        if span.codec in (*_WITHOUT_ENTROPY_CODING, *_DEFLATE, *_LONG_RANGE)
    ]
    if not layers:
        return DebugCost(parts, image.debug_bytes)

    innermost = source.spans[layers[0][0]]
    stream_size = innermost.unpacked or len(loader.load(source.up_to(layers[0][0])))
    is_own_stream = len(data) >= _MOST_OF_STREAM * stream_size
    codecs = [codec for _, codec in layers]
    # What has been entropy-coded once does not shrink again.
    last = next((place for place, codec in enumerate(codecs) if codec not in _WITHOUT_ENTROPY_CODING), len(codecs) - 1)
    even_ratio = loader.compression_ratio(source)
    if codecs[last] in _LONG_RANGE and (last > 0 or not is_own_stream):
        return DebugCost(parts, round(image.debug_bytes * even_ratio), is_rough=True)

    windows = round(_WINDOWS_PER_INPUT * len(data) * even_ratio / max(1, loader.file_size))
    sampler = _Sampler(data, [_lz4 if c in _WITHOUT_ENTROPY_CODING else _zstd for c in codecs[: last + 1]], windows)
    is_small = extents and len(data) <= _BYTES_PER_WINDOW
    inner, stored = sampler.exact_sizes(extents) if is_small else sampler.debug_sizes(extents, image.debug_bytes)
    if is_own_stream:  # The real size of the whole image then corrects the stand-in and the samples.
        packed = innermost.size * len(data) / max(1, stream_size)
        stored *= packed / max(1, inner + sampler.size_of_rest(extents, image.debug_bytes))
    return DebugCost(parts, round(max(1, min(stored, image.debug_bytes, loader.file_size))))


def _lz4(data: Bytes) -> bytes:
    import cramjam

    return bytes(cramjam.lz4.compress_block(data, store_size=False))


def _zstd(data: Bytes) -> bytes:
    """Compress a window about as well as deflate compresses a whole stream, at five times its speed."""
    packed: bytes = zstd_module().compress(data, 1)
    return packed


class _Sampler:
    """Compresses samples of one image through a chain of compressors, the innermost first."""

    def __init__(self, data: memoryview, chain: Sequence[_Compressor], windows: int) -> None:
        self._data, self._chain, self._windows = data, chain, windows
        self._ratio_of_rest: float | None = None

    def debug_sizes(self, extents: Sequence[DebugExtent], debug_bytes: int) -> tuple[float, float]:
        """Return the size of the debug data after the first compressor and after the last."""
        if not extents:
            first, last = self._ratios([(0, len(self._data))], self._chain)
            return first * debug_bytes, last * debug_bytes
        by_part: dict[tuple[DebugPart, bool], list[DebugExtent]] = {}
        for extent in extents:
            by_part.setdefault((extent.part, extent.loc_bytes is not None), []).append(extent)
        inner = stored = measured = 0.0
        for (_, is_among_code), alike in by_part.items():
            if (size := sum(extent.debug_bytes for extent in alike)) >= _NEGLIGIBLE * debug_bytes:
                runs = [(extent.offset, extent.size) for extent in alike]
                first, last = self._ratios_of_locs(runs) if is_among_code else self._ratios(runs, self._chain)
                inner, stored, measured = inner + first * size, stored + last * size, measured + size
        return inner * debug_bytes / measured, stored * debug_bytes / measured

    def exact_sizes(self, extents: Sequence[DebugExtent]) -> tuple[float, float]:
        """Return what `debug_sizes` estimates, by compressing the whole image with and without its debug data."""
        kept, start = [], 0
        for extent in sorted(extents, key=lambda extent: extent.offset):
            kept.append(bytes(self._data[start : extent.offset]))
            start = max(start, extent.offset + (extent.size if extent.loc_bytes is None else 0))
        rest = b"".join([*kept, self._data[start:]])
        if any(extent.loc_bytes for extent in extents):
            rest = re.sub(_LOC, b"", rest)
        whole, bare = (_sizes([image], self._chain) for image in (bytes(self._data), rest))
        self._ratio_of_rest = bare[1] / max(1, bare[0])
        return whole[1] - bare[1], whole[2] - bare[2]

    def size_of_rest(self, extents: Sequence[DebugExtent], debug_bytes: int) -> float:
        """Return the size of everything but the debug data after the first compressor."""
        ratio = self._ratio_of_rest
        if ratio is None:
            runs, start = [], 0
            for offset, size in sorted((extent.offset, extent.size) for extent in extents):
                runs.append((start, max(0, offset - start)))
                start = max(start, offset + size)
            ratio, _ = self._ratios([*runs, (start, max(0, len(self._data) - start))], self._chain[:1])
        return ratio * max(0, len(self._data) - debug_bytes)

    def _ratios(self, runs: Sequence[_Run], chain: Sequence[_Compressor]) -> tuple[float, float]:
        plain, first, last = _sizes(self._samples(runs), chain)
        return first / max(1, plain), last / max(1, plain)

    def _ratios_of_locs(self, runs: Sequence[_Run]) -> tuple[float, float]:
        """Return what a byte of `.loc` directives adds to PTX code, after the first compressor and after the last."""
        samples = self._samples(runs)
        whole = _sizes(samples, self._chain)
        bare = _sizes([re.sub(_LOC, b"", sample) for sample in samples], self._chain)
        self._ratio_of_rest = bare[1] / max(1, bare[0])
        plain, first, last = (max(0, a - b) for a, b in zip(whole, bare, strict=True))
        return (first / plain, last / plain) if plain else self._ratios(runs, self._chain)

    def _samples(self, runs: Sequence[_Run]) -> list[bytes]:
        """Return evenly spaced windows of the runs, taken as one sequence of bytes."""
        total = sum(size for _, size in runs)
        count = max(1, min(self._windows, total // _BYTES_PER_WINDOW))
        stride = total // count
        # Similar images would all be sampled at the same kind of place if the phase did not vary.
        phase = int(max(0, stride - _WINDOW) * (total * _GOLDEN_RATIO % 1))
        return [b"".join(self._window(runs, number * stride + phase)) for number in range(count)]

    def _window(self, runs: Sequence[_Run], start: int) -> Iterator[memoryview]:
        left = _WINDOW
        for offset, size in runs:
            if start < size and left:
                piece = self._data[offset + start : offset + min(size, start + left)]
                left -= len(piece)
                yield piece
            start = max(0, start - size)


def _sizes(samples: Sequence[bytes], chain: Sequence[_Compressor]) -> tuple[int, int, int]:
    """Return the total size of the samples as they are, after the first compressor, and after the last."""
    totals = [sum(map(len, samples))]
    for compress in chain:
        samples = [min(sample, compress(sample), key=len) for sample in samples]
        totals.append(sum(map(len, samples)))
    return totals[0], totals[1], totals[-1]
