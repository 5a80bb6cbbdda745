"""From an address, a function or a log to the source, and from a source line to the code."""
