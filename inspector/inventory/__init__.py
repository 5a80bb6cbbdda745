"""Which images are in these files, and what each is to its program."""
