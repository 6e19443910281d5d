"""Finds the current streams and dtypes of PyTorch and CuPy, without importing either."""

from __future__ import annotations

import ctypes
import functools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from ...abi.dtypes import DType, dtype_named
from .host_arrays import interned

# Takes a device, and gives the stream that a library now uses on it. The default stream is 0.
StreamSource = Callable[[int], int]

_MOST_IMPLEMENTATION_BYTES = 208  # PyTorch asserts that a TensorImpl has no more.


class _ExchangeApi(ctypes.Structure):
    """The start of a `DLPackExchangeAPI`."""

    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("others", ctypes.c_void_p * 4),
        ("describe_tensor", ctypes.c_void_p),
        ("current_stream", ctypes.c_void_p),
    )


class TensorLayout(NamedTuple):
    """What C code needs to read a tensor.

    `describe` is the function of DLPack's exchange API. It does not tell of a lazy negation, which
    shows as one of the `lazy_keys` among the dispatch keys of the tensor's `TensorImpl`. That also
    holds how many elements of its storage are skipped, which `has_memory` needs.
    """

    describe: int
    implementation_offset: int
    keys_offset: int
    skipped_offset: int
    lazy_keys: int


class Framework:
    """A library that puts its work in a current stream. There is one instance for each library."""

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

    @property
    def plain_classes(self) -> tuple[type, type]:
        return self._torch.Tensor, self._torch.nn.Parameter

    @functools.cached_property
    def tensor_layout(self) -> TensorLayout | None:
        """Finds the layout in two known tensors, or gives None if they do not show it."""
        torch = self._torch
        try:
            plain = torch.empty(64, dtype=torch.float32, device="cpu")[37:]
            probes = plain, torch._neg_view(plain[4:])
            keys = [torch._C._dispatch_keys(each).raw_repr() for each in probes]
            lazy = torch._C.DispatchKeySet(torch._C.DispatchKey.Negative).raw_repr()
            implementations = [each._cdata for each in probes]
        except (AttributeError, RuntimeError, TypeError):
            return None
        describe = self.exchange_api and self.exchange_api.describe_tensor
        if not describe or [each & lazy for each in keys] != [0, lazy]:
            return None
        implementation_at = _offset_of(
            implementations, [*map(id, probes)], type(plain).__basicsize__
        )
        keys_at = _offset_of(keys, implementations, _MOST_IMPLEMENTATION_BYTES)
        skipped = [each.storage_offset() for each in probes]
        skipped_at = _offset_of(skipped, implementations, _MOST_IMPLEMENTATION_BYTES)
        if implementation_at is None or keys_at is None or skipped_at is None:
            return None
        return TensorLayout(describe, implementation_at, keys_at, skipped_at, lazy)

    @functools.cached_property
    def exchange_api(self) -> _ExchangeApi | None:
        """The C functions of DLPack's exchange API, if PyTorch has version 1 of that."""
        capsule = getattr(self._torch.Tensor, "__dlpack_c_exchange_api__", None)
        if capsule is None:
            return None
        prototype = ctypes.PYFUNCTYPE(
            ctypes.POINTER(_ExchangeApi), ctypes.py_object, ctypes.c_char_p
        )
        api = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dlpack_exchange_api")
        return api.contents if api.contents.major == 1 else None

    def stream_if_started(self, device: int) -> int:
        return self.stream(device) if self._torch.cuda.is_initialized() else 0

    def dtype_of(self, tensor: Any) -> DType:
        """A tensor's NumPy dtype. It raises ValueError unless the memory holds the plain values."""
        if tensor.layout != self._torch.strided or tensor.is_nested:
            raise ValueError("it is not dense. Use to_dense()")
        if tensor.is_conj() or tensor.is_neg():
            raise ValueError("its conjugation is lazy. Use resolve_conj().resolve_neg()")
        name = str(tensor.dtype).removeprefix("torch.")
        try:
            dtype = interned(dtype_named(name))
        except TypeError:
            raise ValueError(f"NumPy has no {name}. Use view(torch.uint8)") from None
        if dtype.kind != "c":  # The fast path does not look for lazy conjugation.
            PLAIN_DTYPES[tensor.dtype] = dtype
        return dtype

    def _public_stream(self, device: int) -> int:
        return int(self._torch.cuda.current_stream(device).cuda_stream)


class CuPy(Framework):
    def __init__(self) -> None:
        cupy = sys.modules["cupy"]
        current = cupy.cuda.get_current_stream

        def on_its_device(device: int) -> int:
            with cupy.cuda.Device(device):
                return int(current().ptr)

        # Before CuPy 13, the function takes no device.
        takes_device = int(cupy.__version__.partition(".")[0]) >= 13
        self.stream = (lambda device: current(device).ptr) if takes_device else on_its_device


# The exact classes, and PyTorch's dtypes, that the fast path takes. Each is added when first seen.
PLAIN_ARRAYS: dict[type, Framework] = {}
PLAIN_DTYPES: dict[object, DType] = {}

_ARRAY_CLASSES = {"torch": ("Tensor", Torch), "cupy": ("ndarray", CuPy)}


def framework_of(value: object) -> Framework | None:
    kind: type = type(value)
    return framework_for_class(kind)


@functools.lru_cache(maxsize=256)
def framework_for_class(kind: type) -> Framework | None:
    for package, (name, _) in _ARRAY_CLASSES.items():
        if issubclass(kind, getattr(sys.modules.get(package), name, ())):
            if package_of(kind) == package and kind.__name__ in (name, "Parameter"):
                PLAIN_ARRAYS[kind] = _named(package)
            return _named(package)
    return None


def has_memory(tensor: Any, address: int, itemsize: int) -> bool:
    """A view of a storage that was freed, or never had memory, has its offset for an address."""
    return address not in (0, tensor.storage_offset() * itemsize)


def package_of(kind: type) -> str:
    return kind.__module__.partition(".")[0]


def loaded_sources() -> tuple[StreamSource, ...]:
    """A StreamSource for each framework that the program has imported."""
    if sys.modules.keys().isdisjoint(_ARRAY_CLASSES):  # Each fill asks, so this is for speed.
        return ()
    return tuple(_named(each).stream_if_started for each in _ARRAY_CLASSES if sys.modules.get(each))


def _offset_of(words: list[int], objects: list[int], size: int) -> int | None:
    """The first offset at which each of the objects, given by address, holds its own word."""
    for offset in range(0, size, 8):
        if [ctypes.c_uint64.from_address(each + offset).value for each in objects] == words:
            return offset
    return None


@functools.cache
def _named(package: str) -> Framework:
    return _ARRAY_CLASSES[package][1]()
