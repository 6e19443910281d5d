"""Kernels in Python syntax, spelled as for Numba: `from ctypes_bridge import lang as cuda`."""

from typing import TYPE_CHECKING

from ..runtime.selection import synchronize
from .device_arrays import (
    as_cuda_array,
    device_array,
    device_array_like,
    is_cuda_array,
    pinned_array,
    pinned_array_like,
    to_device,
)
from .dispatcher import jit
from .host import (
    close,
    detect,
    event,
    event_elapsed_time,
    get_current_device,
    is_available,
    select_device,
    stream,
)
from .host import missing as _missing
from .memory import atomic, const, local, shared
from .signatures import NumberType, void
from .threads import (
    activemask,
    all_sync,
    any_sync,
    ballot_sync,
    blockDim,
    blockIdx,
    brev,
    cbrt,
    cg,
    clz,
    eq_sync,
    ffs,
    fma,
    grid,
    gridDim,
    gridsize,
    laneid,
    lanemask_lt,
    match_all_sync,
    match_any_sync,
    nanosleep,
    popc,
    selp,
    shfl_down_sync,
    shfl_sync,
    shfl_up_sync,
    shfl_xor_sync,
    syncthreads,
    syncthreads_and,
    syncthreads_count,
    syncthreads_or,
    syncwarp,
    threadfence,
    threadfence_block,
    threadfence_system,
    threadIdx,
    warpsize,
)

boolean = NumberType("bool")
int8 = NumberType("int8")
int16 = NumberType("int16")
int32 = NumberType("int32")
int64 = NumberType("int64")
uint8 = NumberType("uint8")
uint16 = NumberType("uint16")
uint32 = NumberType("uint32")
uint64 = NumberType("uint64")
float16 = NumberType("float16")
float32 = NumberType("float32")
float64 = NumberType("float64")
complex64 = NumberType("complex64")
complex128 = NumberType("complex128")

if not TYPE_CHECKING:  # With this in sight, a type checker would accept any name.
    __getattr__ = _missing

__all__ = [
    "activemask",
    "all_sync",
    "any_sync",
    "as_cuda_array",
    "atomic",
    "ballot_sync",
    "blockDim",
    "blockIdx",
    "boolean",
    "brev",
    "cbrt",
    "cg",
    "close",
    "clz",
    "complex64",
    "complex128",
    "const",
    "detect",
    "device_array",
    "device_array_like",
    "eq_sync",
    "event",
    "event_elapsed_time",
    "ffs",
    "float16",
    "float32",
    "float64",
    "fma",
    "get_current_device",
    "grid",
    "gridDim",
    "gridsize",
    "int8",
    "int16",
    "int32",
    "int64",
    "is_available",
    "is_cuda_array",
    "jit",
    "laneid",
    "lanemask_lt",
    "local",
    "match_all_sync",
    "match_any_sync",
    "nanosleep",
    "pinned_array",
    "pinned_array_like",
    "popc",
    "select_device",
    "selp",
    "shared",
    "shfl_down_sync",
    "shfl_sync",
    "shfl_up_sync",
    "shfl_xor_sync",
    "stream",
    "synchronize",
    "syncthreads",
    "syncthreads_and",
    "syncthreads_count",
    "syncthreads_or",
    "syncwarp",
    "threadIdx",
    "threadfence",
    "threadfence_block",
    "threadfence_system",
    "to_device",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "void",
    "warpsize",
]
