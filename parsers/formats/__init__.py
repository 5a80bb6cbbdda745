"""Decodes file formats as their specifications define them. Nothing here decides a debug level."""
