"""What nvcc's commands look like with GCC or clang behind it."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ...abi.systems import System
from .. import linking
from ..programs import is_program, path_folders
from ..workshop import Workshop

# gpu.cpp stands in for these within a library.
_WRAPPED = ("cudaDeviceReset", "cudaThreadExit", "cudaSetDevice", "__cudaPushCallConfiguration")


class GnuHost:
    system: System = "linux"
    object_suffix = ".o"
    library_patterns: tuple[str, ...] = linking.LIBRARY_PATTERNS
    prelude = ""

    def __init__(self, workshop: Workshop) -> None:
        self.workshop = workshop
        self.nvcc_flags: list[str] = []
        self.system_dirs: list[Path] = []  # The preprocessor marks their files itself.
        self.library_dirs: list[Path] = []  # The linker names the files that it finds itself.

    def compile_flags(
        self, name: str, plan: str, folders: Sequence[Path], first_header: str | None = None
    ) -> list[str]:
        """`plan` is nvcc's dry run, which shows the compiler that it has chosen."""
        flags = ["-include", first_header] if first_header else []
        flags += [*(f"-I{folder}" for folder in folders), "-fPIC", "-fdata-sections", "-fno-lto"]
        if "clang" not in plan.splitlines()[-1].split(" -")[0]:
            flags.append("-fno-gnu-unique")  # Or libraries would share their inline statics.
        return ["-Xcompiler", self.workshop.response_file(name, flags)]

    def link_flags(
        self,
        folders: Sequence[Path],
        shared: Sequence[Path],
        definition_file: str,
        given: list[str],
    ) -> list[str]:
        """`given` is the rest of the command."""
        flags = linking.linker_flags([*linking.GUARDED_FUNCTIONS, *_WRAPPED])
        flags += linking.trace_flags(given)
        flags += [f"-L{folder}" for folder in folders]
        flags += [flag for library in shared for flag in linking.shared_library_flags(library)]
        return ["-Xcompiler", self.workshop.response_file("link.rsp", flags)]


def newest_gcc(at_most: int) -> Path | None:
    """The newest g++-N on PATH that is not past a version."""
    found = [
        (int(match[1]), path.absolute())
        for folder in filter(os.path.isdir, path_folders())
        for path in folder.glob("g++-*")
        if (match := re.fullmatch(r"g\+\+-(\d+)", path.name)) and is_program(path)
    ]
    suitable = [each for each in found if each[0] <= at_most]
    return max(suitable, key=lambda each: each[0])[1] if suitable else None
