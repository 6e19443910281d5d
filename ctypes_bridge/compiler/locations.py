"""Where the package keeps its C++ sources, its built libraries and its cache."""

from __future__ import annotations

import os
import stat
import sys
from pathlib import Path

from ..abi.systems import THIS_SYSTEM, System
from ..errors import BuildError

_PACKAGE = Path(__file__).parent.parent

# A wheel carries cuda_src inside the package, and a checkout beside it.
CUDA_SRC = (_PACKAGE if (_PACKAGE / "cuda_src").is_dir() else _PACKAGE.parent) / "cuda_src"
INCLUDE = CUDA_SRC / "include"
SUPPORT = CUDA_SRC / "support"
SIMULATOR = CUDA_SRC / "simulator"
KERNELS = CUDA_SRC / "kernels"
BUILT_LIBRARIES = _PACKAGE / "lib"

CACHE_VARIABLE = "CTYPES_BRIDGE_CACHE"

# Importing platformdirs for this would add a third to the time of a cached build.
_USER_CACHES = {
    "win32": ("LOCALAPPDATA", "~/AppData/Local"),
    "darwin": ("XDG_CACHE_HOME", "~/Library/Caches"),
}


def include_dir() -> str:
    """The folder of `ctypes_bridge.h`, for builds that do not go through this package."""
    return str(INCLUDE)


def is_built_in(source: Path) -> bool:
    """Such a file of `cuda_src/kernels` is built unchecked. Any other there is the user's."""
    return source.stem == "vector_add" or source.stem.startswith("ops_")


def library_file_name(name: str, backend: str, system: System = THIS_SYSTEM) -> str:
    return f"{name}{'.sim' * (backend == 'sim')}{'.dll' if system == 'windows' else '.so'}"


def cache_root() -> Path:
    if chosen := os.environ.get(CACHE_VARIABLE):
        return Path(os.path.expanduser(chosen)).absolute()
    variable, usual = _USER_CACHES.get(sys.platform, ("XDG_CACHE_HOME", "~/.cache"))
    folder = os.environ.get(variable, "")
    return Path(folder if os.path.isabs(folder) else os.path.expanduser(usual), "ctypes_bridge")


def private_folder(name: str) -> Path:
    """A folder in the cache that no other user can write to, since its files are run."""
    root = cache_root()
    folder = root / name
    remedy = f"Set {CACHE_VARIABLE} to a folder of your own."
    try:
        root.mkdir(0o700, parents=True, exist_ok=True)
        folder.mkdir(0o700, exist_ok=True)
        status = folder.stat()
    except OSError as error:
        raise BuildError(f"Cannot use {root} as the cache: {error.strerror}. {remedy}") from error
    if os.name == "posix":
        if status.st_uid != os.geteuid():
            raise BuildError(f"The cache folder {folder} belongs to another user. {remedy}")
        if status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
            raise BuildError(
                f"Other users can write to the cache folder {folder}, so its libraries cannot be "
                f"trusted. Delete it, or set {CACHE_VARIABLE} to a folder of your own."
            )
    return folder
