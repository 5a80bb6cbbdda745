"""A lean DWARF reader, shared by every ELF image and by PTX."""
