"""Has the system load a library with its dependencies, and says why if it will not."""

from __future__ import annotations

import contextlib
import ctypes
import filecmp
import mmap
import os
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from ...abi.file.binary import Binary
from ...abi.file.identification import Identified, headers_of
from ...abi.manifest import FORMAT
from ...compiler.cache.space import make_room, note_use
from ...compiler.files import digest, read_if_present, stamp, write_whole
from ...compiler.locations import private_folder, why_nothing_loads_from
from ...compiler.nvcc.toolkit import library_folders
from ...errors import BuildError, LoadError
from ...runtime.device.simulator import prefer_own_runtime

# The stamp of each file when it was loaded where it lies, and the files that were loaded as copies.
_in_place: dict[Path, object] = {}
_copied: set[str] = set()


def open_library(path: Path, content: bytes, identified: Identified) -> ctypes.CDLL:
    """Load a copy of our own libraries, so that the file may be replaced and loaded again.

    Someone else's may look for files beside itself, or share its state with others that link it,
    so it gets a copy only once the file has changed.
    """
    troubles = _load_what_it_needs(path, identified)
    if path not in _in_place and _was_replaced_while_loaded(path):
        _in_place[path] = None
    has_changed = _in_place.get(path, stamp(path)) != stamp(path)
    if has_changed or (identified.manifest and path not in _in_place):
        # With no usable cache, or dependencies that only its own folder leads to, load it in place.
        with contextlib.suppress(BuildError, OSError):
            handle = ctypes.CDLL(str(_private_copy(digest(content) + path.suffix, content)))
            _copied.add(os.path.realpath(path))
            return handle
    if has_changed:
        raise LoadError(
            f"{path} has changed, and this process can load it only once, since a copy of it in "
            "the cache does not load. Restart Python, or give the new file another name."
        )
    return _open_in_place(path, identified.binary, troubles)


def open_copy(path: Path, content: bytes, identified: Identified, identity: str) -> ctypes.CDLL:
    """Load a library that lay at `path`, perhaps on another machine. Each identity loads anew."""
    troubles = _load_what_it_needs(path, identified)
    return _open_in_place(
        _private_copy(identity + path.suffix, content), identified.binary, troubles
    )


def _load_what_it_needs(path: Path, identified: Identified) -> dict[str, str]:
    manifest = identified.manifest
    if manifest and manifest.backend == "sim" and manifest.format < FORMAT:
        prefer_own_runtime()
    return _load_dependencies(path, identified.binary, {path})


def _open_in_place(path: Path, binary: Binary, troubles: dict[str, str]) -> ctypes.CDLL:
    try:
        handle = ctypes.CDLL(str(path))
    except OSError as error:
        complaint = str(error).removeprefix(f"{path}: ")
        raise LoadError(_why_not(path, binary, complaint, troubles)) from error
    _in_place.setdefault(path, stamp(path))
    return handle


def _private_copy(name: str, content: bytes) -> Path:
    """A copy in the cache: the loader rereads no path, and crashes if a mapped file changes."""
    copy = private_folder("loaded") / name
    if read_if_present(copy) == content:
        note_use(copy)
    else:
        write_whole(copy, content, 0o700)
        make_room()
    return copy


def _was_replaced_while_loaded(path: Path) -> bool:
    """Whether other code has loaded an earlier file of this name. Only Linux can tell."""
    mapped = read_if_present("/proc/self/maps") or b""
    return b" %s (deleted)\n" % os.fsencode(os.path.realpath(path)) in mapped


def _load_dependencies(path: Path, binary: Binary, seen: set[Path]) -> dict[str, str]:
    """Load first what lies beside the file, or in the CUDA toolkit, as the system would not.

    For each one that is there, returns what to say if the system still misses it.
    """
    troubles: dict[str, str] = {}
    for name in map(os.path.basename, binary.needs):
        for found in _files_for(name, path, binary):
            if found in seen:
                break
            _warn_if_another_is_loaded(path, found)
            if _is_loaded(name):
                break
            needed = _headers_in(found)
            deeper = _load_dependencies(found, needed, seen | {found})
            try:
                _open_in_place(found, needed, deeper)
            except LoadError as error:
                troubles.setdefault(name, f"{path} needs {name}, which does not load. {error}")
                continue
            troubles[name] = (
                f"{path} needs {name}. The system does not look for it in {found.parent}, and "
                f"knows it by no such soname. Add that folder to LD_LIBRARY_PATH, or link {name} "
                f"with -Wl,-soname,{name}."
            )
            break
    return troubles


def _headers_in(path: Path) -> Binary:
    """A library's headers. It is mapped, not read, as NVIDIA's have hundreds of megabytes."""
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as view:
            return headers_of(view, str(path))
    except (OSError, ValueError) as error:
        raise LoadError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from error


def _files_for(name: str, path: Path, binary: Binary) -> Iterator[Path]:
    own = [
        Path(re.sub(r"\$\{?ORIGIN\}?", lambda _: str(path.parent), each)) for each in binary.search
    ]
    folders = [*filter(Path.is_absolute, own), path.parent]
    is_cudas = re.match("(lib)?(cu|nv|npp)", name) and not name.startswith(("libcuda.", "nvcuda."))
    if is_cudas and not _is_loaded(name):
        folders += library_folders()
    return filter(os.path.isfile, (folder / name for folder in folders))


def _warn_if_another_is_loaded(path: Path, wanted: Path) -> None:
    rivals = [
        each
        for each, known in _in_place.items()
        if each.name == wanted.name
        and (each == wanted or _is_loaded(wanted.name))
        and (known != stamp(each) or not (each.samefile(wanted) or filecmp.cmp(each, wanted)))
    ]
    if rivals:
        problem = (
            f"gets the {wanted.name} that was loaded from {rivals[0].parent}, which differs: a "
            "process has one library of each name. Restart Python, or rename one of them"
        )
    elif os.path.realpath(wanted) in _copied and wanted not in _in_place:
        problem = (
            f"does not share its variables with the copy of {wanted.name} that cb.load() made. "
            f"Load {path.name} first"
        )
    else:
        return
    warnings.warn(f"{path} needs {wanted}, but {problem}.", stacklevel=6)


def _is_loaded(name: str) -> bool:
    if os.name == "nt":
        return bool(vars(ctypes)["windll"].kernel32.GetModuleHandleW(name))
    try:
        return bool(ctypes.CDLL(name, os.RTLD_NOLOAD))
    except OSError:
        return False


def _why_not(path: Path, binary: Binary, complaint: str, troubles: dict[str, str]) -> str:
    if reason := why_nothing_loads_from(path.parent):
        return reason
    if match := re.search(r"version `(\S+)' not found", complaint):
        return (
            f"{path} needs {match[1]}, and this system's C or C++ library is older. Build it on "
            "a system that is no newer than this one."
        )
    missing = list(_missing(binary, complaint))
    if explained := [troubles[name] for name in missing if name in troubles]:
        return explained[0]
    if missing:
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
