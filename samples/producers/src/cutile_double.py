"""usage: cutile_double.py OUT [KEYWORD=VALUE...]  The keywords are export_kernel's. OUT ends in .cubin or .tilebc."""

import ast
import sys

import cuda.tile as ct
from cuda.tile import compilation


@ct.kernel
def double(source, result):
    tile = ct.load(source, index=(ct.bid(0),), shape=(16,))
    ct.store(result, index=(ct.bid(0),), tile=tile + tile)


out = sys.argv[1]
keywords = {name: ast.literal_eval(value) for name, value in (word.split("=") for word in sys.argv[2:])}
if out.endswith(".cubin"):
    keywords["output_format"] = "cubin"
else:
    keywords |= {"output_format": "tileir_bytecode", "bytecode_version": "13.3"}
array = compilation.ArrayConstraint(
    ct.float32, 1, index_dtype=ct.int32, stride_lower_bound_incl=0, alias_groups=(), may_alias_internally=False
)
signature = compilation.KernelSignature([array, array], compilation.CallingConvention.cutile_python_v1())
compilation.export_kernel(double, [signature], out, gpu_code="sm_100", **keywords)
