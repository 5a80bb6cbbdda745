"""Finds the payloads inside a file, through containers of any depth."""
