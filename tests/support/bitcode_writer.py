"""Builds LLVM bitstreams, following LLVM's "Bitcode File Format" and LLVMBitCodes.h."""

from contextlib import contextmanager
from itertools import pairwise

FIXED, VBR, ARRAY, CHAR6, BLOB = range(1, 6)
BLOCKINFO, MODULE, FUNCTION, IDENTIFICATION, METADATA, ATTACHMENTS, USELIST, STRTAB = 0, 8, 12, 13, 15, 16, 18, 23
NO_DEBUG, FULL_DEBUG, LINE_TABLES_ONLY, DEBUG_DIRECTIVES_ONLY = range(4)
AMDGPU_KERNEL = 91


class Bitstream:
    def __init__(self):
        self.value, self.position, self.width = int.from_bytes(b"BC\xc0\xde", "little"), 32, 2

    def __bytes__(self):
        return self.value.to_bytes(-(-self.position // 8), "little")

    def fixed(self, value, width):
        self.value |= value << self.position
        self.position += width

    def vbr(self, value, width):
        more = 1 << width - 1
        while value >= more:
            self.fixed(value % more | more, width)
            value //= more
        self.fixed(value, width)

    def align(self):
        self.position += -self.position % 32

    @contextmanager
    def block(self, block_id, width=3):
        self.fixed(1, self.width)
        self.vbr(block_id, 8)
        self.vbr(width, 4)
        self.align()
        length_at, outer, self.width = self.position, self.width, width
        self.position += 32
        yield
        self.fixed(0, width)
        self.align()
        self.value |= (self.position - length_at - 32) // 32 << length_at
        self.width = outer

    def record(self, code, *operands):
        self.fixed(3, self.width)
        for value in (code, len(operands), *operands):
            self.vbr(value, 6)

    def define(self, *operands):
        """An operand is a literal, or a tuple of a kind and maybe a width."""
        self.fixed(2, self.width)
        self.vbr(len(operands), 5)
        for operand in operands:
            self.fixed(isinstance(operand, int), 1)
            if isinstance(operand, int):
                self.vbr(operand, 8)
            else:
                self.fixed(operand[0], 3)
                for width in operand[1:]:
                    self.vbr(width, 5)

    def blob(self, data):
        self.vbr(len(data), 6)
        self.align()
        self.fixed(int.from_bytes(data, "little"), 8 * len(data))
        self.align()


def module(functions, epoch=0, version=2, old_subprograms=False, after_attachments=(), index_error=None, copies=1):
    """`functions` pairs each kernel's name with its own unit's emission kind, or with None for no `!dbg`.

    `after_attachments` are the ids of blocks that end each body. With an `index_error` the metadata has an index,
    whose offset is wrong by that many bits.
    """
    stream = Bitstream()
    for _ in range(copies):
        with stream.block(IDENTIFICATION):
            stream.record(1, *b"LLVM99.0.0")
            stream.record(2, epoch)
        with stream.block(MODULE):
            stream.record(1, version)
            stream.record(2, *b"amdgcn-amd-amdhsa")
            offset = 0
            for name, _ in functions:
                stream.record(8, offset, len(name), 0, AMDGPU_KERNEL, 0, 0, 0)
                offset += len(name)
            _metadata(stream, [kind or 0 for _, kind in functions], old_subprograms, index_error)
            for number, (_, kind) in enumerate(functions):
                _body(stream, None if kind is None else _subprogram_id(number), after_attachments)
    with stream.block(STRTAB):
        stream.define(1, (BLOB,))
        stream.fixed(4, 3)
        stream.blob("".join(name for name, _ in functions).encode())
    return bytes(stream)


def _subprogram_id(number):
    """After the file's name and the file come a unit and a subprogram for each function."""
    return 3 + 2 * number


def _metadata(stream, kinds, old_subprograms, index_error):
    nodes = [(16, 0, 1, 0)]
    for number, kind in enumerate(kinds):
        unit = _subprogram_id(number)  # an operand is the id plus one
        first, between = (3, [0] * 10) if old_subprograms else (7, [0] * 7)
        nodes += [(20, 1, 12, 2, 0, 0, 0, 0, 0, kind), (21, first, 0, 0, 0, 2, *between, unit)]
    with stream.block(METADATA):
        stream.record(1, *b"a.hip")
        if index_error is not None:
            stream.define(38, (FIXED, 32), (FIXED, 32))
            stream.fixed(4, 3)
            stream.position += 64
        starts = [stream.position]
        for node in nodes:
            starts.append(stream.position)
            stream.record(*node)
        if index_error is not None:
            stream.value |= stream.position - starts[0] + index_error << starts[0] - 64
            stream.record(39, *(start - before for before, start in pairwise(starts)))
        stream.record(4, *b"llvm.dbg.cu")
        stream.record(10, *(_subprogram_id(number) - 1 for number in range(len(kinds))))


def _body(stream, subprogram, after_attachments):
    with stream.block(FUNCTION, 4):
        stream.record(1, 1)
        stream.record(10)  # ret void
        if subprogram is not None:
            stream.record(35, 7, 1, subprogram + 1, 0, 0)
            with stream.block(ATTACHMENTS):
                stream.record(11, 0, subprogram)
        for block_id in after_attachments:
            with stream.block(block_id):
                stream.record(1, 1, 0, 5)
