"""The simulator's own code: compiled once for each compiler, and linked into every library."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..locations import INCLUDE, SIMULATOR, SUPPORT
from ..objects import kept_object, objects_key
from ..workshop import Workshop
from ..wrapper import include_only
from .cxx import Cxx


def source_files() -> list[Path]:
    """All that the objects can depend on."""
    folders = [
        SIMULATOR / name
        for name in ("platform", "runtime", "library", "checker", "unchecked", "include")
    ]
    folders += [SIMULATOR / "include" / "sim", SUPPORT, INCLUDE / "ctypes_bridge"]
    return sorted(path for folder in folders for path in folder.glob("*.*"))


def runtime_objects(cxx: Cxx, flags: list[str], is_checked: bool, workshop: Workshop) -> list[str]:
    """Put the object files in the workshop, from the cache if they are there."""
    parts = {
        "platform": sorted((SIMULATOR / "platform").glob("*.cpp")),
        "runtime": sorted((SIMULATOR / "runtime").glob("*.cpp")),
        "library": [
            *sorted((SIMULATOR / "library").glob("*.cpp")),
            SUPPORT / "guard.cpp",
            SUPPORT / "sim.cpp",
        ],
    }
    checks = "checker" if is_checked else "unchecked"
    parts[checks] = sorted((SIMULATOR / checks).glob("*.cpp"))
    key = objects_key((cxx.identity(), flags), source_files())

    def make(part: str) -> None:
        source = workshop.write(f"{part}.cpp", b"".join(map(include_only, parts[part])))
        own = ["-std=c++17", "-O2", "-fvisibility=hidden", f"-I{INCLUDE}"]
        workshop.run([*cxx.command, *flags, *own, "-c", source, "-o", f"{part}.o"])

    def provide(part: str) -> str:
        return kept_object(f"{part}.o", key, workshop, lambda: make(part))

    with ThreadPoolExecutor() as workers:
        return list(workers.map(provide, parts))
