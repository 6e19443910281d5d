"""The quasirandom generators of `pycuda.curandom`, over cuRAND's own states and tables."""

from __future__ import annotations

import enum
import functools
from typing import Any

import numpy as np

from ...binding.load.library import Library
from ...errors import ArgumentError
from ...runtime.device.context import Backend
from ...runtime.device.selection import backend_named
from ..compiler import SourceModule, built
from ..device.memory import mem_alloc
from ..device.runtime_calls import SOURCES
from .array import GPUArray, to_gpu
from .c_types import dtype_to_ctype
from .generators import GeneratorBase

_DIMENSIONS = 20_000  # All that cuRAND has tables for.
_THREADS = 256
_UNIFORM, _NORMAL, _LOG_NORMAL, _POISSON, _POISSON_OF_ELEMENT = range(5)  # As in sobol.cuh.


class direction_vector_set(enum.IntEnum):
    VECTOR_32 = 101
    SCRAMBLED_VECTOR_32 = 102
    VECTOR_64 = 103
    SCRAMBLED_VECTOR_64 = 104


def generate_direction_vectors(count: int, direction: int | None = None) -> GPUArray:
    chosen = direction_vector_set(direction or direction_vector_set.VECTOR_32)
    bits = int(chosen.name[-2:])
    return _sobol_table("directions", count, (bits,), bits, int(chosen))


def generate_scramble_constants32(count: int) -> GPUArray:
    return _sobol_table("scrambles", count, (), 32)


def generate_scramble_constants64(count: int) -> GPUArray:
    return _sobol_table("scrambles", count, (), 64)


class _Sobol(GeneratorBase):
    """`state` has one dimension of the sequence for each thread of `block_count` blocks.

    As in PyCUDA, an array's elements take one number from each dimension in turn.
    """

    _bits: int

    def __init__(self, dir_vector: GPUArray | None = None, offset: int = 0) -> None:
        self._start("VECTOR", dir_vector, None, offset)

    def _start(self, kind: str, directions: Any, scrambles: Any, offset: int) -> None:
        GeneratorBase.__init__(self)
        bits, is_scrambled = self._bits, kind != "VECTOR"
        self._word = np.dtype(f"uint{bits}")
        self._count = count = self.block_count * self.generators_per_block
        if directions is None:
            directions = generate_direction_vectors(count, direction_vector_set[f"{kind}_{bits}"])
        self._check_table("dir_vector", directions, (count, bits))
        if is_scrambled:
            if scrambles is None:
                scrambles = _sobol_table("scrambles", count, (), bits)
            self._check_table("scramble_vector", scrambles, (count,))
        self._module = SourceModule(
            f"#define STATE curandState{'Scrambled' * is_scrambled}Sobol{bits}\n"
            f"#define WORD {_unsigned(bits)}\n#define IS_SCRAMBLED {int(is_scrambled)}\n"
            "#include <sobol.cuh>"
        )
        self.state = mem_alloc(count * self._module.get_global("state_bytes")[1])
        self._launch("start", None, directions, scrambles if is_scrambled else 0, offset)

    def fill_uniform(self, data: GPUArray, stream: object = None) -> None:
        self._fill(data, "fiu", _UNIFORM, stream)

    def fill_normal(self, data: GPUArray, stream: object = None) -> None:
        self._fill(data, "f", _NORMAL, stream)

    def fill_log_normal(
        self, data: GPUArray, mean: float, stddev: float, stream: object = None
    ) -> None:
        self._fill(data, "f", _LOG_NORMAL, stream, mean, stddev)

    def fill_poisson(
        self, data: GPUArray, lambda_value: float | None = None, stream: object = None
    ) -> None:
        """With no `lambda_value`, each element is its own mean."""
        kind = _POISSON_OF_ELEMENT if lambda_value is None else _POISSON
        self._fill(data, "fu", kind, stream, lambda_value or 0)

    def call_skip_ahead(self, i: int, stream: object = None) -> None:
        self.call_skip_ahead_array(GPUArray(self._count, self._word).fill(i), stream)

    def call_skip_ahead_array(self, i: GPUArray, stream: object = None) -> None:
        i._check_contiguous()
        self._launch("skip", stream, i, i.size)

    def _check_table(self, name: str, table: Any, shape: tuple[int, ...]) -> None:
        is_usable = isinstance(table, GPUArray) and table.flags.c_contiguous
        if not (is_usable and (table.shape, table.dtype) == (shape, self._word)):
            raise ArgumentError(
                f"{name} must be a GPUArray of {self._word} with shape {shape}, in C order."
            )

    def _fill(
        self, data: GPUArray, kinds: str, kind: int, stream: object, mean: float = 0, std: float = 0
    ) -> None:
        data._check_contiguous()
        dtype, bits = data.dtype, 8 * data.itemsize
        is_float = dtype.kind == "f"
        if dtype.kind not in kinds or bits not in (32, 64 if is_float else self._bits):
            raise ArgumentError(
                f"{type(self).__name__} draws no {dtype} from this distribution. Use float32."
            )
        name = f"fill<{dtype_to_ctype(dtype) if is_float else _unsigned(bits)}>"
        self._launch(name, stream, data, data.size, kind, mean, std)

    def _launch(self, name: str, stream: object, *arguments: Any) -> None:
        blocks, kernel = self._count // _THREADS, self._module.get_function(name)
        kernel._launch(blocks, _THREADS, stream, self.state, *arguments, shared_size=0)


class _ScrambledSobol(_Sobol):
    def __init__(
        self,
        dir_vector: GPUArray | None = None,
        scramble_vector: GPUArray | None = None,
        offset: int = 0,
    ) -> None:
        self._start("SCRAMBLED_VECTOR", dir_vector, scramble_vector, offset)


class Sobol32RandomNumberGenerator(_Sobol):
    _bits = 32


class Sobol64RandomNumberGenerator(_Sobol):
    _bits = 64


class ScrambledSobol32RandomNumberGenerator(_ScrambledSobol):
    _bits = 32


class ScrambledSobol64RandomNumberGenerator(_ScrambledSobol):
    _bits = 64


def _unsigned(bits: int) -> str:
    return "unsigned int" if bits == 32 else "unsigned long long"


def _sobol_table(name: str, count: int, row: tuple[int, ...], bits: int, *more: int) -> GPUArray:
    """A row for each of `count` dimensions. As in PyCUDA, they repeat when cuRAND's run out."""
    table = np.empty((_DIMENSIONS, *row), f"uint{bits}")
    _sobol_tables(backend_named(None))[name](table, table.nbytes, bits, *more)
    return to_gpu(np.resize(table, (count, *row)))


@functools.cache
def _sobol_tables(backend: Backend) -> Library:
    return built([], SOURCES / "sobol_tables.cu", backend=backend.name, libraries=["curand"])
