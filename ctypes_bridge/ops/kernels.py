"""Finds the built-in kernels, and builds those that have no prebuilt file."""

from __future__ import annotations

import functools

from ..abi.dtypes import DType, dtype_of
from ..binding.building import compile
from ..binding.kernel import Kernel
from ..binding.library import Library
from ..binding.loading import find, load
from ..errors import ArgumentError
from ..runtime.backend import Backend

DTYPES = ("float16", "bfloat16", "float32", "float64", "int32", "int64", "uint8")

MOST_BLOCKS = 2**31 - 1


@functools.cache
def library(family: str, backend: Backend, dtype: DType | None = None) -> Library:
    """The library of `cuda_src/kernels/ops_FAMILY.cu`, with at least the kernels for `dtype`."""
    path = find(f"ops_{family}", backend.name)
    if path.suffix == ".cu":
        only = {} if dtype is None else {"ONLY_DTYPE": dtype.name}
        return compile(path, defines=only, backend=backend.name, checked=False)
    return load(path) if dtype is None else library(family, backend)


@functools.cache
def kernel(family: str, name: str, backend: Backend, dtype: DType) -> Kernel:
    """`name` has {} where the dtype's name goes."""
    found: Kernel = library(family, backend, dtype)[name.format(dtype.name)]
    return found


@functools.cache
def result_dtype(function: Kernel) -> DType:
    """What a kernel's parameter `out` points to."""
    (out,) = (each for each in function._declared.parameters if each.name == "out")
    return dtype_of(out.type.inner)


@functools.cache
def supported(operation: str, dtype: DType) -> DType:
    if dtype.name not in DTYPES:
        raise ArgumentError(
            f"{operation}() takes {', '.join(DTYPES)}, and got {dtype}. Convert it on the host, "
            "or write the operation with cb.elementwise() or cb.reduction()."
        )
    return dtype
