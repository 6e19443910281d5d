"""What PyTorch and CuPy do not say through the array protocols. Neither is ever imported here."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ..abi.dtypes import DType, bfloat16
from .host_arrays import interned

# Gives the stream that some work is now put in, on a device. The default one is 0.
StreamSource = Callable[[int], int]


class Framework:
    """A library that puts its work in a current stream. One instance stands for it."""

    stream: StreamSource
    is_torch = False

    def stream_if_started(self, device: int) -> int:
        return self.stream(device)


class Torch(Framework):
    is_torch = True

    def __init__(self) -> None:
        self._torch = torch = sys.modules["torch"]
        # The public function makes an object, which takes as long as the rest of a launch's checks.
        self.stream = getattr(torch._C, "_cuda_getCurrentRawStream", self._public_stream)

    def stream_if_started(self, device: int) -> int:
        return self.stream(device) if self._torch.cuda.is_initialized() else 0

    def dtype_of(self, tensor: Any) -> DType:
        """It raises ValueError for a tensor whose memory does not hold its values as they are."""
        if tensor.layout != self._torch.strided or tensor.is_nested:
            raise ValueError("it is not dense. Use to_dense()")
        if tensor.is_conj() or tensor.is_neg():
            raise ValueError("its conjugation is lazy. Use resolve_conj().resolve_neg()")
        name = str(tensor.dtype).removeprefix("torch.")
        try:
            dtype = interned(bfloat16() if name == "bfloat16" else np.dtype(name))
        except TypeError:
            raise ValueError(f"NumPy has no {name}. Use view(torch.uint8)") from None
        if dtype.kind != "c":  # The hot path does not look for lazy conjugation.
            TENSOR_DTYPES[tensor.dtype] = dtype
        return dtype

    def _public_stream(self, device: int) -> int:
        return int(self._torch.cuda.current_stream(device).cuda_stream)


class CuPy(Framework):
    def __init__(self) -> None:
        current = sys.modules["cupy"].cuda.get_current_stream
        self.stream = lambda device: current(device).ptr


# The exact classes, and PyTorch's dtypes, that the hot path takes. They join as they are met.
PLAIN_ARRAYS: dict[type, Framework] = {}
TENSOR_DTYPES: dict[object, DType] = {}

_ARRAY_CLASSES = {"torch": ("Tensor", Torch), "cupy": ("ndarray", CuPy)}


def framework_of(value: object) -> Framework | None:
    kind: type = type(value)
    return _framework_with(kind)


@functools.lru_cache(maxsize=256)
def _framework_with(kind: type) -> Framework | None:
    for package, (name, _) in _ARRAY_CLASSES.items():
        if issubclass(kind, getattr(sys.modules.get(package), name, ())):
            if package_of(kind) == package and kind.__name__ in (name, "Parameter"):
                PLAIN_ARRAYS[kind] = _named(package)
            return _named(package)
    return None


def package_of(kind: type) -> str:
    return kind.__module__.partition(".")[0]


def loaded_sources() -> tuple[StreamSource, ...]:
    """The current stream of each framework that the program has imported."""
    return tuple(_named(each).stream_if_started for each in _ARRAY_CLASSES if sys.modules.get(each))


@functools.cache
def _named(package: str) -> Framework:
    return _ARRAY_CLASSES[package][1]()
