"""What the DWARF of an image says about its functions."""
