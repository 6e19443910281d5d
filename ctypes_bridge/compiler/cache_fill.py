"""Builds a library into its cache entry, one process at a time."""

from __future__ import annotations

import json
import re
import shutil
import tempfile
import time
from pathlib import Path

from filelock import FileLock

from .cache import RECORD, Built, built_from, look_up
from .cache_space import make_room
from .files import digest, read_if_present, stamp, write_whole
from .pipeline import Product, build_library
from .progress import progress
from .recipe import Recipe
from .sources import Sources, gather
from .toolchain import Toolchain

# A file system may give two edits this close together the same time.
_CLOCK_TICK_NS = 3_000_000_000
_LARGEST_DIGESTED = 4 << 20

_Seen = tuple[list[int] | None, str | None]


def fill(entry: Path, recipe: Recipe, toolchain: Toolchain) -> Built:
    with progress(f"Building {recipe.name}"), FileLock(f"{entry}.lock"):
        if built := look_up(entry):
            return built
        entry.mkdir(exist_ok=True)
        for leftover in entry.glob("work-*"):
            shutil.rmtree(leftover, ignore_errors=True)
        # nvcc puts the path of its working folder into shell commands.
        parent = None if re.search(r"""[$`"',;]""", str(entry)) else entry
        work = Path(tempfile.mkdtemp(prefix="work-", dir=parent)).resolve()
        try:
            start = time.time_ns()
            sources = gather(recipe)
            product = build_library(recipe, sources, toolchain, work)
        finally:
            shutil.rmtree(work, ignore_errors=True)
            if not any(entry.iterdir()):
                entry.rmdir()
        entry.mkdir(exist_ok=True)
        built = _store(entry, product, sources, start)
    make_room()
    return built


def _store(entry: Path, product: Product, sources: Sources, start: int) -> Built:
    files = {
        str(path): _observe(path, sources.contents.get(path), start)
        for path in sorted(product.dependencies | sources.contents.keys())
    }
    library = entry / (digest(product.library) + product.suffix)
    inputs = digest(ascii([entry.name, [seen[1] or seen[0] for seen in files.values()]]).encode())
    record = {
        "library": library.name,
        "inputs": inputs,
        "files": files,
        "shadows": sorted(map(str, sources.shadows)),
    }
    write_whole(library, product.library, 0o777)
    for name, content in product.notes.items():
        write_whole(entry / name, content)
    text = json.dumps(record, indent=1).encode()
    write_whole(entry / RECORD, b"%s\n%s" % (digest(text).encode(), text))
    return built_from(library, product.library, record)


def _observe(path: Path, before: bytes | None, start: int) -> _Seen:
    """How to know a file again. One that changed during the build will never be recognized."""
    seen = stamp(path)
    if seen is None:
        return None, None
    size, _, changed = seen
    content = read_if_present(path) if before is not None or size <= _LARGEST_DIGESTED else None
    if (changed >= start) if before is None else (content != before):
        return None, None
    if content is None:
        return seen, None
    return seen if changed < start - _CLOCK_TICK_NS else None, digest(content)
