"""Turns the paths that the user gave into the files to read."""
