"""What all generators of `pycuda.curandom` have."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from numpy.typing import DTypeLike

from ..device.contexts import Context
from ..device.errors import lacking
from .array import GPUArray


def _new(fill: str) -> Callable[..., GPUArray]:
    """The method that makes an array, and calls the method `fill` on it."""

    def generate(self: Any, shape: Any, dtype: DTypeLike, *more: Any, **named: Any) -> GPUArray:
        array = GPUArray(shape, dtype)
        getattr(self, fill)(array, *more, **named)
        return array

    return generate


class GeneratorBase:
    """A subclass has the `fill_` methods, which the `gen_` ones call on a new array."""

    generators_per_block = 1024

    def __init__(self) -> None:
        self.block_count = Context.get_device().multiprocessor_count

    def __getattr__(self, name: str) -> Any:
        return lacking(type(self).__name__)(name)

    gen_uniform, gen_normal = _new("fill_uniform"), _new("fill_normal")
    gen_log_normal, gen_poisson = _new("fill_log_normal"), _new("fill_poisson")
