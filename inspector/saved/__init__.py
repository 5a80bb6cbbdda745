"""Writes the facts behind a report into its JSON, and reads a saved report back as an input."""
