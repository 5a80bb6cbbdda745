"""Implements the commands other than the audit: `where`, `compare` and `extract`."""
