"""Reads DWARF for every ELF image and for PTX."""
