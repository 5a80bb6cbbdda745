"""Bytes: opening files, decompressing, and reading with bounds."""
