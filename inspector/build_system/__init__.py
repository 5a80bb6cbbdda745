"""Joins images to the compile commands that `-p` names, and words a fix as an edit of the build. Nothing is run."""
