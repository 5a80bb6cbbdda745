"""Holds faster readers for common cases, all of which `--no-shortcuts` turns off.

Each gives the same answer as the plain reader, or None when its assumption fails.
"""
