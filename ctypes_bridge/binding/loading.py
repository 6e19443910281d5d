"""Finds a prebuilt library and loads it. No compiler is involved."""

from __future__ import annotations

import os
from pathlib import Path

from ..abi.container import read_manifest
from ..compiler.files import digest, read_if_present, write_whole
from ..compiler.locations import BUILT_LIBRARIES, library_file_name, private_folder
from ..compiler.recipe import PathLike
from ..errors import ArgumentError, BuildError, LoadError, suggestion
from ..runtime.selection import backend_named
from .library import Library
from .module import Module


def load(path_or_name: PathLike) -> Library:
    """Load a library that `build` wrote, by its path, or by its name in `ctypes_bridge/lib`."""
    if not isinstance(path_or_name, (str, os.PathLike)):
        raise ArgumentError(f"load() takes a path or a name, got {path_or_name!r}.")
    is_name = isinstance(path_or_name, str) and not set(path_or_name) & {".", "/", os.sep}
    path = _find(str(path_or_name)) if is_name else Path(path_or_name).expanduser().absolute()
    if path.suffix in (".cu", ".cuh", ".cpp"):
        raise LoadError(f"{path.name} is source code. Build and load it with cb.compile().")
    try:
        content = path.read_bytes()
    except (OSError, ValueError) as error:
        raise LoadError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from error
    manifest = read_manifest(content, str(path))
    return Library(Module(manifest, path, _private_copy(path, content)))


def _find(name: str) -> Path:
    path = BUILT_LIBRARIES / library_file_name(name, backend_named(None).name)
    if os.path.isfile(path):
        return path
    known = [each.name.partition(".")[0] for each in BUILT_LIBRARIES.glob(f"*{path.suffix}")]
    raise LoadError(
        f"There is no {path.name} in {BUILT_LIBRARIES}. {suggestion(name, known)} "
        "Run `make build` or `python build.py`, or give a library's path."
    )


def _private_copy(path: Path, content: bytes) -> Path:
    """A loader never reads a path twice, and a file that changes while mapped crashes it."""
    try:
        copy = private_folder("loaded") / f"{digest(content)}{path.suffix}"
        if read_if_present(copy) != content:
            write_whole(copy, content, 0o700)
    except (BuildError, OSError):
        return path  # With no usable cache, the library itself must do.
    return copy
