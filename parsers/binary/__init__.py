"""Opens files, decompresses data, and reads bytes with bounds checks."""
