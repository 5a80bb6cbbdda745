"""Reads CUDA Tile IR bytecode. docs/formats/images.md describes the layout."""
