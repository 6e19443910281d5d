"""What a linker is told, and the compiler's dependency lists."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path

# guard.cpp stands in for these within a library.
GUARDED_FUNCTIONS = ("exit", "_exit", "_Exit", "quick_exit", "abort", "__assert_fail")
LIBRARY_PATTERNS = ("lib{}.so", "lib{}.so.*", "lib{}.a")


def linker_flags(wrapped: Iterable[str]) -> list[str]:
    return [
        "-Wl,-Bsymbolic",  # A user's `step` or `read` is their own, whatever the process has.
        "-Wl,--no-undefined",  # A missing definition fails the build, and not a later load.
        "-Wl,--gc-sections",  # Drops the descriptions that the manifest was made from.
        *(f"-Wl,--wrap={name}" for name in wrapped),
    ]


def initializer(content: bytes) -> bytes:
    """What `manifest.c` includes."""
    return b",".join(b"%d" % byte for byte in content) + b"\n"


def definition_file(library: str, exports: Iterable[str]) -> bytes:
    """A `.def` file, which names a DLL and lists what it exports."""
    lines = [f'LIBRARY "{library}"', "EXPORTS", *(f'  "{name}"' for name in exports), ""]
    return "\n".join(lines).encode()


def find_library(
    name: str, folders: Iterable[Path], patterns: Iterable[str] = LIBRARY_PATTERNS
) -> Path | None:
    """A library's file. NVIDIA's wheels have `libcublas.so.13` with no `libcublas.so` beside it."""
    if os.path.isabs(name):
        return Path(name)
    for folder in folders:
        for pattern in patterns:
            if found := sorted(folder.glob(pattern.format(name))):
                return found[0]
    return None


def trace_flags(arguments: Iterable[str]) -> list[str]:
    """If the arguments name a library, have the linker say which file it takes."""
    names_one = re.compile(r"(^|[,= ])(-l|--library\b)|\.a\b")
    return ["-Wl,-t"] * any(map(names_one.search, arguments))


def traced_archives(log: str, folder: Path) -> set[Path]:
    """The static libraries in the log of a link with `trace_flags` that ran in `folder`."""
    # Linkers write `PATH`, `PATH(member)`, `(PATH)member` or `-lNAME (PATH)`.
    names = re.findall(r"^(?:-l\S+ )?\(?(.+?\.a)(?:[()].*)?$", log, re.MULTILINE)
    return set(filter(os.path.isfile, (folder / name for name in names)))


def shared_library_flags(library: Path) -> list[str]:
    """Link a library, and find it again at load time. Stubs stand in for the driver."""
    where = [] if library.parent.name == "stubs" else ["-Xlinker", f"-rpath={library.parent}"]
    return ["-Wl,--no-as-needed", "-Xlinker", str(library), *where]


def read_dependencies(rule: bytes) -> list[str]:
    """The files in a make rule, as compilers write one."""
    prerequisites = re.split(r":\s", os.fsdecode(rule), maxsplit=1)[-1].replace("\\\n", " ")
    names = re.findall(r"(?:\\ |\S)+", prerequisites, re.ASCII)
    return [re.sub(r"\\([ #])", r"\1", name).replace("$$", "$") for name in names]
