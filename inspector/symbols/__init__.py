"""Demangles, matches and compares symbol names."""
