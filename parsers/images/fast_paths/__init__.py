"""Fast paths. Each gives the plain reader's answer, or None when its assumption fails. `--no-shortcuts` takes none."""
