"""Finds programs on PATH, and tells them apart, without starting any."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from .files import stamp

# GCC and clang read these.
_SEARCH_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "LD_RUN_PATH")


def is_program(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def path_folders() -> list[Path]:
    return [Path(folder) for folder in os.environ.get("PATH", "").split(os.pathsep) if folder]


def on_path(name: str) -> Path | None:
    file_name = name + ".exe" * (os.name == "nt" and not name.endswith(".exe"))
    return next(
        filter(is_program, (folder.absolute() / file_name for folder in path_folders())), None
    )


def identity_of(programs: Iterable[Path | None], variables: Iterable[str] = ()) -> object:
    """Changes when a program is replaced, or a variable that it reads is."""
    files = [os.path.realpath(program) for program in programs if program]
    settings = [os.environ.get(variable) for variable in (*variables, *_SEARCH_VARIABLES)]
    return [(file, (stamp(file) or [])[:2]) for file in files], settings
