"""`--sources`: looks on this machine for each file that has lines, as a debugger would."""
