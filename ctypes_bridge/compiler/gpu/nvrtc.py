"""NVRTC as a toolchain, as far as a cached build needs to know it."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ...abi.systems import THIS_SYSTEM
from ...errors import BuildError
from ..programs import identity_of
from ..recipe import Recipe
from ..toolchain import Steps
from .toolkit import NVCC_VARIABLE, find_nvcc, library_folders

if TYPE_CHECKING:
    from ..sources import Staged
    from ..workshop import Workshop

_FILES = "nvrtc64_*_0.dll" if THIS_SYSTEM == "windows" else "libnvrtc.so.1[0-9]"


@dataclass(frozen=True)
class Nvrtc:
    """`headers` are the toolkit's folders, and `cards` the architecture of each GPU present."""

    library: Path
    headers: tuple[Path, ...]
    cards: tuple[str, ...]
    backend: str = "gpu"

    def identity(self) -> object:
        versioned = (folder / "cuda_runtime_api.h" for folder in self.headers)
        return identity_of([self.library, *versioned]), self.cards

    def steps(self, recipe: Recipe, staged: Staged, workshop: Workshop) -> Steps:
        from .nvrtc_steps import NvrtcSteps

        return NvrtcSteps(self, recipe, staged, workshop)

    def amend(self, recipe: Recipe, log: str) -> Recipe | None:
        return None


def find_nvrtc(cards: tuple[str, ...]) -> Nvrtc:
    if os.environ.get(NVCC_VARIABLE):
        find_nvcc()  # It names the toolkit, so a wrong value must not lead to another.
    folders = list(filter(os.path.isdir, library_folders()))
    for folder in folders:
        if found := sorted(folder.glob(_FILES)):
            return Nvrtc(found[-1], _header_folders([folder, *folders]), cards)
    raise BuildError(
        "Cannot find NVRTC. Install the CUDA toolkit or the `toolkit` extra, or set CUDA_HOME. "
        f"Looked in: {', '.join(map(str, folders)) or 'no folder, as there is no toolkit'}."
    )


def _header_folders(library_dirs: list[Path]) -> tuple[Path, ...]:
    """Wheels and conda spread one toolkit's headers over several folders, so all of them count."""
    roots = dict.fromkeys(each.parents[each.parent.name == "bin"] for each in library_dirs)
    folders = [
        each for root in roots for each in (root / "include", *root.glob("targets/*/include"))
    ]
    # Any other folder, such as conda's own, may have a C library's headers, which NVRTC rejects.
    marks = ("cuda_runtime_api.h", "crt", "cccl", "nv")
    own = [each for each in folders if any(os.path.exists(each / mark) for mark in marks)]
    return tuple(filter(os.path.isdir, (each / inside for each in own for inside in ("", "cccl"))))
