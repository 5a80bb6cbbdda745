"""Tells which files somebody other than the packager built: bundled libraries, and other packages of an environment."""

import csv
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..model.supplier import Supplier
from .files import InputFile

# auditwheel and delvewheel copy libraries to `NAME.libs`, and delocate to `.dylibs`. A bare `.libs` is libtool's.
_BUNDLED = r"(?:^|/)(?:[^/]+\.libs|\.dylibs)/([^/]+?)(?:-[0-9a-f]{8,32})*(?:-[\d.]+)?\.(?:so|dll|dylib)[^/]*$"


class _Package(NamedTuple):
    """A package that is installed in an environment."""

    name: str
    is_local: bool = False  # pip installed it from a file or a folder, as one does with a build of one's own.


class Suppliers:
    """Finds the supplier of each program in one audit."""

    def __init__(self, arguments: Sequence[str], files: Sequence[InputFile]) -> None:
        self._arguments, self._files = arguments, files
        self._installed_in = cache(_installed_in)
        self._only_package_of = cache(self._only_package)

    def of(self, file: InputFile, members: Sequence[str]) -> Supplier | None:
        """Return where a file or a member of it comes from, or None if it may be the user's own."""
        if file.named and not members:
            return None
        package = None if file.named else self._package_of(file.path)
        if package and not package.is_local and package not in map(self._only_package_of, file.arguments):
            return Supplier(package.name, is_bundled=False)
        bundled = re.search(_BUNDLED, members[-1] if members else file.path.replace(os.sep, "/"))
        return Supplier(bundled[1], is_bundled=True) if bundled else None

    def _only_package(self, argument: int) -> _Package | None:
        """Return the package that an argument stands for, which is the user's. A whole environment stands for none."""
        top = Path(os.path.abspath(self._arguments[argument]))
        inside = (file for file in self._files if Path(os.path.abspath(file.path)).is_relative_to(top))
        packages = set(filter(None, (self._package_of(file.path) for file in inside)))
        return packages.pop() if len(packages) == 1 else None

    def _package_of(self, path: str) -> _Package | None:
        whole = os.path.abspath(path)
        owners = (self._installed_in(folder).get(whole) for folder in Path(whole).parents)
        return next(filter(None, owners), None)


def _installed_in(folder: Path) -> dict[str, _Package]:
    """Return the package of each file that pip or conda installed in `folder`, by the file's absolute path."""
    return {
        os.path.normpath(os.path.join(folder, file)): package
        for package, files in (*_conda_packages(folder), *_pip_packages(folder))
        for file in files
    }


def _pip_packages(folder: Path) -> Iterator[tuple[_Package, list[str]]]:
    for record in sorted(folder.glob("*.dist-info/RECORD")):
        with suppress(OSError, ValueError, csv.Error), open(record, encoding="utf-8", newline="") as lines:
            name = record.parent.stem.replace("-", " ")
            # conda also builds its Python packages from a folder, and leaves this file in them.
            is_local = record.with_name("direct_url.json").exists() and not _is_from_conda(record)
            yield _Package(name, is_local), [row[0] for row in csv.reader(lines) if row]


def _is_from_conda(record: Path) -> bool:
    installer = record.with_name("INSTALLER")
    return installer.is_file() and installer.read_bytes().strip() == b"conda"


def _conda_packages(folder: Path) -> Iterator[tuple[_Package, list[str]]]:
    for record in sorted(folder.glob("conda-meta/*.json")):
        with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
            fields = json.loads(record.read_bytes())
            yield _Package(f"{fields['name']} {fields['version']}"), list(map(str, fields["files"]))
