"""From the paths that the user gave to the files to read."""
