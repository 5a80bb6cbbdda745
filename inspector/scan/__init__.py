"""Finds the images in the input files, with the role of each and the level that its build requested."""
