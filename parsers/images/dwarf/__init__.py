"""Works out what the DWARF of an image says about each function. The decoding itself is in `formats/dwarf`.

Start with `image_dwarf.py`. It gives a function its level in three steps: `line_attribution.py` finds the line program
that has rows for the function's code, DW_AT_stmt_list leads from that program to a compile unit, and `compile_units.py`
tells whether that unit describes variables or types.

Links and post-processing complicate those steps. See `discarded_copies.py` for nvlink, `shared_programs.py` for device
LTO, `split_units.py` for split DWARF, and `imported_units.py` and `debug_files.py` for dwz and objcopy.

`die_statistics.py` and `line_statistics.py` do the full decoding that `--deep` needs, and `inlining.py` finds the
inlined calls at an address.
"""
