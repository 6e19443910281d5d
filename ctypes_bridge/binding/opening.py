"""Has the system load a library with its dependencies, and says why if it will not."""

from __future__ import annotations

import contextlib
import ctypes
import os
import re
from collections.abc import Iterator
from pathlib import Path

from ..abi.binary import Binary
from ..compiler.cache_space import make_room, note_use
from ..compiler.files import digest, read_if_present, write_whole
from ..compiler.gpu.toolkit import library_folders
from ..compiler.locations import private_folder
from ..errors import BuildError, LoadError

_opened_in_place: dict[Path, str] = {}


def open_library(path: Path, content: bytes, binary: Binary) -> ctypes.CDLL:
    """Load a copy where possible, so that the file may be replaced and loaded again."""
    _load_dependencies(path, binary)
    version = digest(content)
    # With no usable cache, or dependencies that only its own folder leads to, the file must do.
    with contextlib.suppress(BuildError, OSError):
        return ctypes.CDLL(str(_private_copy(version + path.suffix, content)))
    try:
        handle = ctypes.CDLL(str(path))
    except OSError as error:
        raise LoadError(_why_not(path, binary, str(error).removeprefix(f"{path}: "))) from error
    if _opened_in_place.setdefault(path, version) != version:
        raise LoadError(
            f"{path} has changed, and this process can load it only once, since a copy of it in "
            "the cache does not load. Restart Python, or give the new file another name."
        )
    return handle


def _private_copy(name: str, content: bytes) -> Path:
    """A loader never reads a path twice, and a file that changes while mapped crashes it."""
    copy = private_folder("loaded") / name
    if read_if_present(copy) == content:
        note_use(copy)
    else:
        write_whole(copy, content, 0o700)
        make_room()
    return copy


def _load_dependencies(path: Path, binary: Binary) -> None:
    """The copy is elsewhere, so load first what lies beside the file, or in the CUDA toolkit."""
    own = [
        Path(re.sub(r"\$\{?ORIGIN\}?", lambda _: str(path.parent), each)) for each in binary.search
    ]
    for name in map(os.path.basename, binary.needs):
        if _is_loaded(name):
            continue
        folders = [*filter(Path.is_absolute, own), path.parent]
        if re.match("(lib)?(cu|nv|npp)", name) and not name.startswith(("libcuda.", "nvcuda.")):
            folders += library_folders()
        for found in filter(os.path.isfile, (folder / name for folder in folders)):
            with contextlib.suppress(OSError):
                ctypes.CDLL(str(found))
                break


def _is_loaded(name: str) -> bool:
    if os.name == "nt":
        return bool(vars(ctypes)["windll"].kernel32.GetModuleHandleW(name))
    try:
        return bool(ctypes.CDLL(name, os.RTLD_NOLOAD))
    except OSError:
        return False


def _why_not(path: Path, binary: Binary, complaint: str) -> str:
    if match := re.search(r"version `(\S+)' not found", complaint):
        return (
            f"{path} needs {match[1]}, and this system's C or C++ library is older. Build it on "
            "a system that is no newer than this one."
        )
    if missing := list(_missing(binary, complaint)):
        return (
            f"{path} needs {' and '.join(missing)}, which cannot be found. Install it, or put it "
            "in the library's folder."
        )
    return f"Cannot load {path}: {complaint}. Build it again for this machine."


def _missing(binary: Binary, complaint: str) -> Iterator[str]:
    if match := re.match(r"(.+): cannot open shared object file", complaint):
        yield match[1]
    for name in binary.needs if os.name == "nt" else ():  # Windows does not say which.
        try:
            ctypes.CDLL(name)
        except OSError:
            yield name
