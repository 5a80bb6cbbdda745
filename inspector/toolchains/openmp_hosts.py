"""Explains OpenMP target regions that were built for the host alone."""

from ...parsers.model import Host, OpenMpRuntime
from ..model.fix import Fix
from .fixes import doing


def why_regions_run_on_the_cpu(host: Host) -> tuple[str, Fix]:
    """Return the cause, and how to build the regions for a GPU."""
    cause = "-fopenmp alone names no GPU, so the regions run on the CPU"
    if host.target_regions_by is OpenMpRuntime.GNU:
        step = "install GCC's offload compiler, and build with -foffload=nvptx-none or -foffload=amdgcn-amdhsa"
        return "GCC had no offload target, so the regions run on the CPU", doing(step).when("to run them on a GPU")
    fix = doing("compile and link with --offload-arch=GPU, such as gfx90a or sm_80")
    return cause, fix.when("to run them on a GPU").or_else(doing("with icx or icpx, use -fopenmp-targets=spir64"))
