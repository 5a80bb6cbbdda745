"""Layouts, as their specifications give them. Nothing here knows of debug levels."""
