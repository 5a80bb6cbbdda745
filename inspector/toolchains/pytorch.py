"""Says where the compile flags of a PyTorch extension go."""

from ..model.fix import Fix
from ..model.image import DeviceImage


def in_terms_of_pytorch(fix: Fix, image: DeviceImage) -> Fix:
    """Return the fix with the place where a PyTorch extension's flags go. ROCm builds use the key "nvcc" too."""
    is_extension = image.host and image.host.is_pytorch_extension and not image.is_prebuilt
    if not is_extension or fix.command_name:
        return fix
    return fix._replace(command_name='the compile flags (extra_compile_args["nvcc"] in setup.py)')
