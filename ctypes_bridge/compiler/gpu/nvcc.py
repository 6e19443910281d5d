"""The GPU toolchain, as far as a cached build needs to know it."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..programs import identity_of, on_path
from ..recipe import Recipe
from ..toolchain import Steps

if TYPE_CHECKING:
    from ..sources import Staged
    from ..workshop import Workshop

_VARIABLES = ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN")
_NEEDS_RELOCATION = re.compile(
    r"Unresolved extern function|requires separate compilation|treated as a static definition"
    r"|requires relocatable device code|undefined reference to .__(cudaRegisterLinked|fatbinwrap)"
)


@dataclass(frozen=True)
class Nvcc:
    """`cards` holds the architecture of each GPU present."""

    program: Path
    cards: tuple[str, ...]
    backend: str = "gpu"

    def identity(self) -> object:
        return identity_of([self.program, on_path("gcc"), on_path("g++")], _VARIABLES), self.cards

    def steps(self, recipe: Recipe, staged: Staged, workshop: Workshop) -> Steps:
        from .steps import NvccSteps

        return NvccSteps(self.program, self.cards, recipe, staged, workshop)

    def amend(self, recipe: Recipe, log: str) -> Recipe | None:
        if _NEEDS_RELOCATION.search(log) and not is_relocatable(recipe):
            return replace(recipe, options=(*recipe.options, "-rdc=true"))
        return None


def is_relocatable(recipe: Recipe) -> bool:
    return bool(re.search(r"-(rdc|relocatable-device-code)[= ]true", " ".join(recipe.options)))
