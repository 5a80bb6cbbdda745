"""Runs the `debugaudit` program, which is `cli.main` in a process that does nothing else."""

import gc
import sys


def run() -> None:
    """Run the command line, and exit with its status."""
    # Modules and reports are many objects without cycles. Collecting among them, while they are made and again at exit,
    # would take a sixth of a small audit.
    gc.set_threshold(200_000)
    from .cli import main

    status = main()
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    run()
