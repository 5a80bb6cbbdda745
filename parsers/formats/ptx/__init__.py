"""PTX, NVIDIA's assembly text."""
