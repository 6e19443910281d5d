"""The simulator's toolchain, as far as a cached build needs to know it."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import BuildError
from ..programs import identity_of, is_program, on_path
from ..recipe import Recipe
from ..toolchain import Steps

if TYPE_CHECKING:
    from ..sources import Staged
    from ..workshop import Workshop

CXX_VARIABLE = "CTYPES_BRIDGE_CXX"
_USUAL_NAMES = ("g++", "clang++", "c++")


@dataclass(frozen=True)
class Cxx:
    program: Path
    backend: str = "sim"

    @property
    def command(self) -> list[str]:
        return [str(self.program), *["c++"] * (self.program.stem == "zig")]

    def identity(self) -> object:
        return identity_of([self.program])

    def steps(self, recipe: Recipe, staged: Staged, workshop: Workshop) -> Steps:
        from .steps import CxxSteps

        return CxxSteps(self, recipe, staged, workshop)

    def amend(self, recipe: Recipe, log: str) -> Recipe | None:
        return None


def find_cxx() -> Cxx:
    if chosen := os.environ.get(CXX_VARIABLE):
        given = Path(os.path.expanduser(chosen)).absolute()
        path = given if os.path.dirname(chosen) else on_path(chosen)
        if path is None or not is_program(path):
            raise BuildError(
                f"{CXX_VARIABLE} is set to {chosen}, which is no program. Set it to g++ or "
                "clang++, or unset it."
            )
        return Cxx(path)
    for name in _USUAL_NAMES:
        if path := on_path(name):
            return Cxx(path)
    for site in sys.path:
        if is_program(path := Path(site, "ziglang", "zig.exe" if os.name == "nt" else "zig")):
            return Cxx(path.absolute())
    raise BuildError(
        f"The simulator needs a C++ compiler, and PATH has none of {', '.join(_USUAL_NAMES)}. "
        f"Install one, as with `pip install ziglang`, or set {CXX_VARIABLE} to its path."
    )
