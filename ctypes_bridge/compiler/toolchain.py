"""What a build needs from a compiler. Each backend has one implementation."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ..abi.systems import System
from .recipe import Recipe

if TYPE_CHECKING:
    from .sources import Staged
    from .workshop import Workshop


class Steps(Protocol):
    """The commands of one build. File names are relative to its workshop.

    `notices` are warnings for the user, gathered as files compile.
    """

    architectures: tuple[str, ...]
    toolkit: str
    is_checked: bool
    system: System
    system_dirs: tuple[str, ...]
    notices: list[str]

    def preprocess(self, source: str) -> str:
        """The text that the host compiler would see, with annotations kept."""

    def compile(self, source: str) -> str:
        """Compile a user's code, and return the name of the object file."""

    def compile_support(self) -> list[str]:
        """The object files that every library contains."""

    def link(self, objects: Sequence[str], exports: Sequence[str]) -> str:
        """Link, with the manifest in `manifest.inc`, and return the name of the library.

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
