"""nvcc as a toolchain, as far as a cached build needs it, and the options that NVRTC shares."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import BuildError
from ..programs import identity_of, on_path
from ..recipe import Recipe
from ..toolchain import Steps, standard_flag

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
        return identity_of(
            [self.program, *map(on_path, ("gcc", "g++", "cl"))], _VARIABLES
        ), self.cards

    def steps(self, recipe: Recipe, staged: Staged, workshop: Workshop) -> Steps:
        from .steps import NvccSteps

        return NvccSteps(self, recipe, staged, workshop)

    def amend(self, recipe: Recipe, log: str) -> Recipe | None:
        if _NEEDS_RELOCATION.search(log) and not is_relocatable(recipe):
            return replace(recipe, options=(*recipe.options, "-rdc=true"))
        if match := re.search(r"gcc versions later than (\d+) are not supported", log):
            return _with_older_gcc(recipe, int(match[1]))
        return None


def _with_older_gcc(recipe: Recipe, at_most: int) -> Recipe:
    from .gnu_host import newest_gcc

    is_chosen = {"-ccbin", "--compiler-bindir"} & {*recipe.options} or os.environ.get("NVCC_CCBIN")
    if not is_chosen and (older := newest_gcc(at_most)):
        return replace(recipe, options=(*recipe.options, "-ccbin", str(older)))
    raise BuildError(
        f"This nvcc supports g++ up to version {at_most}, and the one that it was given is newer. "
        f"Install g++-{at_most}, which builds then use unless -ccbin or NVCC_CCBIN names another, "
        "or a newer CUDA toolkit."
    )


def with_one_standard(options: Sequence[str]) -> list[str]:
    """The options with a single `-std`, which is the last that was given, or C++17."""
    others, standard = [], "c++17"
    remaining = iter(options)
    for option in remaining:
        if match := re.fullmatch(r"--?std(?:=(.*))?", option):
            standard = match[1] or next(remaining, "")
        else:
            others.append(option)
    return [*others, standard_flag(standard)]


def as_directives(defines: Sequence[str]) -> str:
    """The blank line after each keeps one that ends in a backslash from taking the next."""
    pairs = (define.partition("=") for define in defines)
    return "".join(f"#define {name} {value if equals else 1}\n\n" for name, equals, value in pairs)


def is_relocatable(recipe: Recipe) -> bool:
    return bool(re.search(r"-(rdc|relocatable-device-code)[= ]true", " ".join(recipe.options)))
