"""Which images are in these files, what each is to its program, and which level its build asked for."""
