"""Implements `--sources`, which looks on this machine for each file in the line tables, as a debugger would."""
