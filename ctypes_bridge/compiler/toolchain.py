"""What a build needs from a compiler. nvcc, NVRTC and the simulator each implement it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from .recipe import Recipe

if TYPE_CHECKING:
    from .sources import Staged
    from .workshop import Workshop


class Steps(Protocol):
    """The commands of one build. File names are relative to its workshop.

    `notices` are warnings for the user, gathered as files compile. `symbols` has the names that
    the compiler gave to entries, by their index, where the wrapper cannot choose them.
    """

    architectures: tuple[str, ...]
    toolkit: str
    is_checked: bool
    builds_host_code: bool
    system_dirs: tuple[str, ...]
    notices: list[str]
    symbols: dict[int, str]

    def preprocess(self, source: str) -> str:
        """The text that the host compiler would see, with annotations kept."""

    def compile(self, source: str) -> str:
        """Compile a user's code, and return the name of the object file."""

    def compile_support(self) -> list[str]:
        """The object files that every library contains."""

    def link(self, objects: Sequence[str], exports: Sequence[str], manifest: bytes) -> str:
        """Link, with the manifest's bytes, and return the name of the library.

        `exports` are the user's own functions, which a DLL shows only when they are listed.
        """

    def dependencies(self) -> set[Path]:
        """Every file that the commands so far have read."""


class Toolchain(Protocol):
    @property
    def backend(self) -> str: ...

    def identity(self) -> object:
        """All about the tools that shapes a binary, as plain data. It starts no process."""

    def steps(self, recipe: Recipe, staged: Staged, workshop: Workshop) -> Steps: ...

    def amend(self, recipe: Recipe, log: str) -> Recipe | None:
        """A recipe that would get past this failure, if the log calls for one."""


def standard_flag(standard: str) -> str:
    """The wrapper needs C++17, which also compiles code that was written for an older standard."""
    return "-std=" + re.sub(r"(98|03|0x|11|1y|14)$", "17", standard)
