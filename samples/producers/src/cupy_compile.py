"""usage: cupy_compile.py SOURCE OUT [OPTION...]  Compiles as a RawKernel does, and copies the entry of the cache."""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from unittest import mock

cache = os.environ["CUPY_CACHE_DIR"] = tempfile.mkdtemp()

from cupy.cuda import compiler

# Two steps would need a GPU: asking for its architecture, and loading the module once the cache is written.
compiler._get_arch_for_options_for_nvrtc = lambda arch: (f"-arch=sm_{arch}", "cubin")
compiler.function = mock.Mock()

source, out, *options = sys.argv[1:]
compiler._compile_with_cache_cuda(Path(source).read_text(), tuple(options), "90")
(entry,) = Path(cache).glob("*.cubin")
shutil.move(entry, out)
for saved_source in Path(cache).glob("*.cu"):
    shutil.move(saved_source, Path(out).with_name(saved_source.name))
shutil.rmtree(cache)
