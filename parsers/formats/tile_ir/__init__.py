"""CUDA Tile IR bytecode. docs/formats/images.md has the layout."""
