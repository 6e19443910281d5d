"""Computes GPUArrays from short expressions, each built once for its dtypes by `cb.elementwise`."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from ...abi.dtypes import DType
from ...binding.launch.fast_path import Launcher
from ...ops.fused import Elementwise, elementwise
from ...ops.job import MAP_THREADS, map_blocks
from ...runtime.device.context import Backend
from ...runtime.memory.array import DeviceArray, new_array
from ...runtime.memory.unwritten import unwritten_elements
from .c_types import dtype_to_ctype
from .layout import Layout, layout_like
from .strided import StridedMemory

_Array = TypeVar("_Array", bound=StridedMemory)
_Kinds = tuple[tuple[DType, bool], ...]  # Each operand's dtype, and whether it is an array.
_OWN_TYPES = {"complex64": "py::Complex<float>", "complex128": "py::Complex<double>"}


def leader_of(operands: Sequence[Any]) -> Any:
    """The array whose layout a result takes. It raises unless the others line up with it."""
    arrays = [each for each in operands if isinstance(each, StridedMemory)]
    leader = next((each for each in arrays if each.shape), arrays[0])
    for each in arrays:
        each._check_contiguous()
        if each.shape and each.shape != leader.shape:
            raise ValueError(
                f"The shapes {leader.shape} and {each.shape} differ. A GPUArray broadcasts only "
                "scalars."
            )
        if each.shape:
            leader._check_order(each)
    return leader


def mapped(
    expression: str,
    operands: Sequence[Any],
    dtype: DType,
    out: _Array | None = None,
    stream: object = None,
) -> Any:
    """Evaluate C++ in `x`, `y` and `z`, which are GPUArrays' elements or NumPy scalars.

    The result has `dtype`, or goes into `out`.
    """
    first = operands[0]
    if out is None and stream is None and isinstance(first, StridedMemory):
        # The usual case is one launch: arrays with one layout, and a result that overlaps nothing.
        layout, block, values = first._layout, first._data._block, [first._data]
        key = [expression, dtype, block.context.backend, layout]
        for each in operands[1:]:
            is_array = isinstance(each, StridedMemory)
            values.append(each._data if is_array else each)
            key.append(each._layout if is_array else each.dtype)
        plan = _plan(*key)
        if plan and not (block.tracks_writes and _has_unwritten(values)):
            launch, result = plan
            target = new_array(block.context, result.form)
            launch(*values, target, layout.size)
            return first._over(target, result)
    return _mapped_anyhow(expression, operands, dtype, out, stream)


def _mapped_anyhow(
    expression: str, operands: Sequence[Any], dtype: DType, out: Any, stream: object
) -> Any:
    leader = leader_of(operands if out is None else [out, *operands])
    if out is None:
        layout = layout_like(leader, dtype)
        out = leader._over(new_array(leader._data._block.context, layout.form), layout)
    values, kinds = [], []
    for each in operands:
        is_array = isinstance(each, StridedMemory)
        if is_array and each.shape != leader.shape:
            each, is_array = each.get(stream=stream)[()], False
        values.append(each._data if is_array else each)
        kinds.append((each.dtype, is_array))
    _fused(expression, tuple(kinds), out.dtype)(*values, out._data, stream=stream)
    return out


def _has_unwritten(values: Sequence[Any]) -> bool:
    return any(isinstance(x, DeviceArray) and unwritten_elements(x) is not None for x in values)


@functools.lru_cache(maxsize=1024)
def _plan(
    expression: str, result: DType, backend: Backend, first: Layout, *others: Layout | DType
) -> tuple[Launcher, Layout] | None:
    """The launcher and the result's layout, for arrays' layouts and scalars' dtypes, if usual."""
    if not (first.size and first.flags.forc):
        return None
    if any(isinstance(each, Layout) and each is not first for each in others):
        return None
    kinds = tuple((first.dtype, True) if x is first else (x, False) for x in (first, *others))
    kernel = _fused(expression, kinds, result)._main(backend)
    widest = max(result.itemsize, first.dtype.itemsize)
    return kernel[map_blocks(first.size * widest), MAP_THREADS], layout_like(first, result)


@functools.cache
def _fused(expression: str, kinds: _Kinds, result: DType) -> Elementwise:
    parameters = [
        f"const {_type_of(dtype)}* {name}" if is_array else f"{_type_of(dtype)} {name}"
        for name, (dtype, is_array) in zip("xyz", kinds, strict=False)
    ]
    is_complex = any(dtype.kind == "c" for dtype in (result, *(each for each, _ in kinds)))
    return elementwise(
        ", ".join([*parameters, f"{_type_of(result)}* result"]),
        f"using Result = {_type_of(result)}; result = Result({expression})",
        preamble="#include <ctypes_bridge/lang/complex_functions.h>" * is_complex,
    )


def _type_of(dtype: DType) -> str:
    return "__half" if dtype == np.float16 else _OWN_TYPES.get(dtype.name) or dtype_to_ctype(dtype)
