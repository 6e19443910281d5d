"""Keeps the object files of our own code, which are the same in every library of one compiler."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path

from filelock import FileLock

from ..abi.container import seal_is_intact, sealed, unsealed
from .cache_space import note_use
from .files import digest, read_if_present, write_whole
from .locations import private_folder
from .workshop import Workshop


def objects_key(settings: object, sources: Iterable[Path]) -> str:
    """`settings` is all about the compiler and its flags, as plain data."""
    return digest(ascii((settings, [digest(path.read_bytes()) for path in sources])).encode())


def kept_object(name: str, key: str, workshop: Workshop, make: Callable[[], object]) -> str:
    """Put the file `name` in the workshop: from the cache, or else by calling `make`."""
    kept = private_folder("objects") / f"{Path(name).stem}-{key}.o"
    with FileLock(f"{kept}.lock"):
        content = read_if_present(kept) or b""
        if seal_is_intact(content):
            note_use(kept)
            return workshop.write(name, unsealed(content))
        make()
        write_whole(kept, sealed(workshop.read(name)))
    return name
