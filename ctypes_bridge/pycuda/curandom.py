"""`pycuda.curandom`: random GPUArrays.

The distributions are PyCUDA's, and pseudorandom numbers come from Philox. PyCUDA's own sequences
depend on the card's number of multiprocessors, so a program cannot rely on them.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..abi.dtypes import DType
from ..random import Generator
from .arrays.array import GPUArray, to_gpu
from .arrays.c_types import dtype_to_ctype
from .arrays.generators import GeneratorBase
from .arrays.maps import mapped
from .arrays.sobol import (  # noqa: F401
    ScrambledSobol32RandomNumberGenerator,
    ScrambledSobol64RandomNumberGenerator,
    Sobol32RandomNumberGenerator,
    Sobol64RandomNumberGenerator,
    direction_vector_set,
    generate_direction_vectors,
    generate_scramble_constants32,
    generate_scramble_constants64,
)
from .compiler import SourceModule
from .device.errors import lacking
from .device.memory import DeviceAllocation, mem_alloc
from .elementwise import ElementwiseKernel

__getattr__ = lacking("pycuda.curandom")


def get_curand_version() -> tuple[int, int, int]:
    """The version of cuRAND whose distributions are here."""
    return 10, 0, 0


def rand(shape: Any, dtype: DTypeLike = np.float32, stream: object = None) -> GPUArray:
    """Floats from 0 up to 1, or integers of any value. `np.random.seed` makes them repeat."""
    array = GPUArray(shape, dtype)
    _fill_uniform(Generator(_random_seeds(4)), array, stream)
    return array


def seed_getter_uniform(N: int) -> GPUArray:
    return GPUArray(N, np.int32).fill(_random_seeds(1)[0])


def seed_getter_unique(N: int) -> GPUArray:
    return to_gpu(_random_seeds(N))


class XORWOWRandomNumberGenerator(GeneratorBase):
    """`seed_getter(count)` gives a GPUArray of seeds. Equal seeds give equal numbers."""

    _state_type = "curandStateXORWOW"

    def __init__(self, seed_getter: Callable[[int], Any] | None = None, offset: int = 0) -> None:
        super().__init__()
        count = self.generators_per_block
        self._seeds = (seed_getter or seed_getter_unique)(count).get().astype(np.int32).ravel()
        self._generator = Generator([*self._seeds.view(np.uint32).tolist(), offset])
        self._offset = offset

    @functools.cached_property
    def state(self) -> DeviceAllocation:
        """cuRAND's own states for a user's kernel, one for each thread of `block_count` blocks."""
        source = f"#define STATE {self._state_type}\n#include <curand_states.cuh>"
        module, threads = SourceModule(source), self.generators_per_block
        states = mem_alloc(self.block_count * threads * module.get_global("state_bytes")[1])
        start = module.get_function("start").prepare("PPQ")
        start.prepared_call(self.block_count, threads, states, to_gpu(self._seeds), self._offset)
        return states

    def fill_uniform(self, data: GPUArray, stream: object = None) -> None:
        _fill_uniform(self._generator, data, stream)
        if data.dtype.kind == "f":  # cuRAND gives 1 and never 0, so programs take its logarithm.
            mapped("1 - x", [data], data.dtype, data, stream)

    def fill_normal(self, data: GPUArray, stream: object = None) -> None:
        data._check_contiguous()
        self._generator.standard_normal(out=data._data, stream=stream)

    def fill_log_normal(
        self, data: GPUArray, mean: float, stddev: float, stream: object = None
    ) -> None:
        data._check_contiguous()
        self._generator.normal(mean, stddev, out=data._data, stream=stream)
        mapped("exp(x)", [data], data.dtype, data, stream)

    def fill_poisson(
        self, data: GPUArray, lambda_value: float | None = None, stream: object = None
    ) -> None:
        """With no `lambda_value`, each element is its own mean."""
        kernel = _poisson(data.dtype, "data[i]" if lambda_value is None else "mean")
        kernel(data, lambda_value or 0, self._generator.spawn_key(), stream=stream)


class MRG32k3aRandomNumberGenerator(XORWOWRandomNumberGenerator):
    _state_type = "curandStateMRG32k3a"


def _random_seeds(count: int) -> Any:
    return np.random.randint(2**31 - 1, size=count, dtype=np.int32)


def _fill_uniform(generator: Generator, array: GPUArray, stream: object) -> None:
    array._check_contiguous()
    if array.dtype.kind not in "iu":
        generator.random(out=array._data, stream=stream)
    else:
        bits = array._data.reshape(-1).view(np.uint8)
        generator.integers(0, 256, out=bits, stream=stream)


@functools.cache
def _poisson(dtype: DType, mean: str) -> ElementwiseKernel:
    return ElementwiseKernel(
        f"{dtype_to_ctype(dtype)} *data, double mean, unsigned long long key",
        f"data[i] = poisson(ctypes_bridge::Random(key, i), {mean})",
        "fill_poisson",
        preamble="#include <poisson.cuh>",
    )
