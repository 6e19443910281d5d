"""Keeps built libraries, and serves one again while all that went into it is unchanged.

An entry is a folder, named after the recipe and the content of its files. In it, `record.json`
lists every other file that the build read. The record is written last, so an entry is whole or
is not seen. A library's name holds its checksum, because a loader never reads a path twice.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..abi.container import seal_is_intact
from ..abi.manifest import FORMAT
from ..errors import BuildError
from .files import digest, read_if_present, stamp
from .locations import CACHE_VARIABLE, private_folder
from .recipe import BINARY_SUFFIXES, Recipe
from .toolchain import Toolchain

RECORD = "record.json"


@dataclass(frozen=True)
class Built:
    """`inputs` is a digest of all the files that the library was built from.

    `linked` are the shared libraries among them.
    """

    path: Path
    content: bytes
    inputs: str
    linked: tuple[str, ...]


def built_from(path: Path, content: bytes, record: dict[str, Any]) -> Built:
    linked = (name for name in record["files"] if ".so" in name and re.search(r"\.so[\d.]*$", name))
    return Built(path, content, record["inputs"], tuple(linked))


def cached_build(recipe: Recipe, toolchain: Toolchain) -> Built:
    entry = _entry_for(recipe, toolchain)
    if built := look_up(entry):
        with contextlib.suppress(OSError):
            os.utime(entry)  # The entries that were used longest ago make room for new ones.
        return built
    from .cache_fill import fill

    try:
        return fill(entry, recipe, toolchain)
    except OSError as error:
        raise BuildError(
            f"Cannot write to the cache in {entry.parent}: {error.strerror}. Free some space or "
            f"mend its permissions, or set {CACHE_VARIABLE} to another folder."
        ) from error


def look_up(entry: Path) -> Built | None:
    try:
        checksum, _, text = (entry / RECORD).read_bytes().partition(b"\n")
        if checksum.decode() != digest(text):
            return None
        record = json.loads(text)
        content = (entry / record["library"]).read_bytes()
    except (OSError, ValueError):
        return None
    is_current = (
        seal_is_intact(content)
        and record["library"].startswith(digest(content))
        and not any(map(os.path.isfile, record["shadows"]))
        and all(_is_unchanged(path, *seen) for path, seen in record["files"].items())
    )
    return built_from(entry / record["library"], content, record) if is_current else None


def _is_unchanged(path: str, known_stamp: list[int] | None, known_digest: str | None) -> bool:
    if known_stamp is not None and stamp(path) == known_stamp:
        return True
    content = None if known_digest is None else read_if_present(path)
    return content is not None and digest(content) == known_digest


def _entry_for(recipe: Recipe, toolchain: Toolchain) -> Path:
    # The compiler package writes wrappers and manifests, so its own code is an input too.
    # Its place counts, as another copy of it has other headers.
    package, backend = Path(__file__).parent, toolchain.backend
    modules = sorted(
        (module.name, (stamp(module.path) or [])[:2])
        for folder in (package, package / backend, package / "headers", package.parent / "abi")
        for module in os.scandir(folder)
        if module.name.endswith(".py")
    )
    named = [
        digest(read_if_present(path) or b"")
        for path in recipe.paths
        if path.suffix.lower() not in BINARY_SUFFIXES and (stamp(path) or [0])[0] < 1 << 24
    ]
    key = ascii((FORMAT, package, modules, backend, toolchain.identity(), recipe, named))
    label = re.sub(r"[^\w-]", "_", recipe.name, flags=re.ASCII)[:40]
    return private_folder("builds") / f"{label}-{digest(key.encode())}"
