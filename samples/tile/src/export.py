"""usage: export.py OUT FORMAT DEBUG_INFO [BYTECODE_VERSION]. Writes one kernel for two element types."""

import sys

import cuda.tile as ct
from cuda.tile import compilation


def twice(tile):
    return tile + tile


@ct.kernel(occupancy=2)
def double(a, b):
    tile = ct.load(a, index=(ct.bid(0),), shape=(16,))
    ct.store(b, index=(ct.bid(0),), tile=twice(tile))


def signature(element):
    array = compilation.ArrayConstraint(
        element, 1, index_dtype=ct.int32, stride_lower_bound_incl=0, alias_groups=(), may_alias_internally=False
    )
    return compilation.KernelSignature([array, array], compilation.CallingConvention.cutile_python_v1())


out, output_format, debug_info, *version = sys.argv[1:]
compilation.export_kernel(
    double,
    [signature(ct.float32), signature(ct.int32)],
    out,
    gpu_code="sm_100",
    output_format=output_format,
    bytecode_version=version[0] if version else None,
    debug_info=debug_info,
)
