"""A kernel that came prebuilt in this package's wheel."""

import functools
from pathlib import Path
from typing import Any

import ctypes_bridge as cb


@functools.cache
def _library(is_sim: bool) -> cb.Library:
    # A path with no suffix gets the one for this system and the active backend.
    return cb.load(Path(__file__).parent / "lib" / "saxpy")


def saxpy(a: float, x: Any, y: Any) -> None:
    """Add `a * x` to `y`. The arrays hold float32, on the host or on the device."""
    _library(cb.is_sim()).saxpy(a, x, y, y.size, threads=y.size)
