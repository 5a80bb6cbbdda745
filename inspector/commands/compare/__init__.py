"""Compares the debug levels of two builds, or of the stages of one build."""
