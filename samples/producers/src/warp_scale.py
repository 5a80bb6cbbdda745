"""usage: warp_scale.py OUT [SETTING=VALUE...]  The settings are those of wp.config. OUT ends in .ptx or .cubin."""

import ast
import shutil
import sys

import warp as wp

for name, value in (word.split("=") for word in sys.argv[2:]):
    setattr(wp.config, name, ast.literal_eval(value))


@wp.kernel(enable_backward=False)
def scale(values: wp.array(dtype=float), factor: float):
    i = wp.tid()
    values[i] = values[i] * factor


(built,) = wp.compile_aot_module(scale.module, arch=90, use_ptx=sys.argv[1].endswith(".ptx"))
shutil.copy(built, sys.argv[1])
