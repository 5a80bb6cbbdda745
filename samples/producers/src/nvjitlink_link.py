"""usage: nvjitlink_link.py INPUT OUT [OPTION...]"""

import sys
from pathlib import Path

from cuda.bindings import nvjitlink

source, out, *options = sys.argv[1:]
linker = nvjitlink.create(1 + len(options), ["-arch=sm_90", *options])
nvjitlink.add_file(linker, nvjitlink.InputType.ANY, source)
nvjitlink.complete(linker)
code = bytearray(nvjitlink.get_linked_cubin_size(linker))
nvjitlink.get_linked_cubin(linker, code)
Path(out).write_bytes(code)
