"""Everything that names a compiler."""
