"""The simulator's own code: compiled once for each compiler, and linked into every library."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock

from ...abi.container import seal_is_intact, sealed, unsealed
from ..cache_space import note_use
from ..files import digest, read_if_present, write_whole
from ..locations import INCLUDE, SIMULATOR, SUPPORT, private_folder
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
    contents = [digest(path.read_bytes()) for path in source_files()]
    key = digest(ascii((cxx.identity(), flags, contents)).encode())
    folder = private_folder("simulator")

    def provide(part: str) -> str:
        name, cached = f"{part}.o", folder / f"{part}-{key}.o"
        with FileLock(f"{cached}.lock"):
            content = read_if_present(cached) or b""
            if seal_is_intact(content):
                note_use(cached)
                return workshop.write(name, unsealed(content))
            source = workshop.write(f"{part}.cpp", b"".join(map(include_only, parts[part])))
            own = ["-std=c++17", "-O2", "-fvisibility=hidden", f"-I{INCLUDE}"]
            workshop.run([*cxx.command, *flags, *own, "-c", source, "-o", name])
            write_whole(cached, sealed(workshop.read(name)))
        return name

    with ThreadPoolExecutor() as workers:
        return list(workers.map(provide, parts))
