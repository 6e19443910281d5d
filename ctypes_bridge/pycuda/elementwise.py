"""`pycuda.elementwise`: a kernel from statements in `i`."""

from __future__ import annotations

import builtins
import functools
import operator
from collections.abc import Iterable, Sequence
from typing import Any

from ..errors import ArgumentError
from .arrays.templates import ScalarArg, Template, VectorArg, parameter_list
from .device.errors import lacking, lacks
from .device.fast_calls import MAP_THREADS, CallOfInstance, map_blocks
from .device.modules import Function

__all__ = ["ElementwiseKernel", "ScalarArg", "VectorArg"]
__getattr__ = lacking("pycuda.elementwise")


@lacks("get_texref")
class ElementwiseKernel:
    """Runs `operation` for each index `i` of its first array, whose size is `n`.

    Call it with its arguments, and any of `range=`, `slice=` and `stream=`.
    """

    # After a first call, `_call` is the fast path of that call's backend.
    __call__ = CallOfInstance(operator.attrgetter("_call"))

    def __init__(
        self,
        arguments: str | Iterable[ScalarArg],
        operation: str,
        name: str = "kernel",
        keep: bool = False,
        options: Sequence[str] | None = None,
        preamble: str = "",
        loop_prep: str = "",
        after_loop: str = "",
    ) -> None:
        texts = {"arguments": parameter_list(arguments), "operation": operation}
        texts |= {"preamble": preamble, "loop_prep": loop_prep, "after_loop": after_loop}
        # As in PyCUDA, `i` is signed only for a range.
        self._whole, self._ranged = (
            Template("elementwise.cuh", name, options, index=index, **texts)
            for index in ("size_t", "long long")
        )
        self._latest: Function | None = None

    def _call(
        self,
        *args: Any,
        range: builtins.slice | None = None,
        slice: builtins.slice | None = None,
        stream: object = None,
    ) -> None:
        is_whole = range is None and slice is None
        function, first = (self._whole if is_whole else self._ranged).for_arguments(args, 3)
        count, start, step = first._layout.size, 0, 1
        if not is_whole:
            indices = _indices(range, slice, count)
            count, start, step = len(indices), indices.start, indices.step
        if count:
            blocks = map_blocks(count)
            function._converting_call(blocks, MAP_THREADS, stream, *args, count, start, step)
        if is_whole and function is not self._latest:
            slow_path = functools.partial(ElementwiseKernel._call, self)
            self._latest, vars(self)["_call"] = function, function._fast("elementwise", slow_path)


def _indices(given: slice | None, clipped: slice | None, size: int) -> range:
    if given is None:
        return range(size)[clipped or slice(None)]
    if clipped is not None or given.stop is None:
        raise ArgumentError("An ElementwiseKernel takes a range= that has a stop, or a slice=.")
    return range(given.start or 0, given.stop, given.step or 1)
