"""What an extension's C++ code asks of PyTorch, and the table through which it asks."""

from __future__ import annotations

import builtins
import ctypes
import functools
import importlib
import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

from ...errors import ArgumentError, LoadError
from ...runtime.interop.frameworks import Torch, framework_for_class, has_memory

# By their numbers in `cuda_src/include/ctypes_bridge/torch/dtypes.h`, which are PyTorch's.
DTYPES = {
    **dict(
        enumerate(["uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"])
    ),
    9: "complex64",
    10: "complex128",
    11: "bool",
    15: "bfloat16",
    23: "float8_e5m2",
    24: "float8_e4m3fn",
    27: "uint16",
    28: "uint32",
    29: "uint64",
}
_FORMATS = ("contiguous_format", "preserve_format", "channels_last", "channels_last_3d")
_FINDER = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)

_Function = TypeVar("_Function", bound=Callable[..., Any])


class _Connection(ctypes.Structure):
    """`Connection` of `cuda_src/torch/interpreter.h`."""

    _fields_ = (
        ("find_function", _FINDER),
        *((name, ctypes.py_object) for name in ("operations", "dtypes", "none")),
        ("is_simulated", ctypes.c_bool),
        ("empty_strided_cuda", ctypes.py_object),
        ("describe", ctypes.c_void_p),
        ("current_stream", ctypes.c_void_p),
        *((name, ctypes.c_size_t) for name in ("implementation_offset", "skipped_offset")),
    )


def pytorch() -> Any:
    try:
        return importlib.import_module("torch")
    except ImportError as error:
        raise LoadError(f"This needs PyTorch ({error}). Run `pip install torch`.") from None


def untraced(function: _Function) -> _Function:
    """Keep torch.compile out of a function. PyTorch's own way would import its whole compiler."""

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        compiler: Any = getattr(sys.modules.get("torch"), "compiler", None)
        if getattr(compiler, "is_dynamo_compiling", bool)():
            return compiler.disable(function)(*arguments, **keywords)
        return function(*arguments, **keywords)

    return cast(_Function, call)


class Operations:
    """C++ calls these methods by name. A `format` is the number of a `c10::MemoryFormat`."""

    def __init__(self) -> None:
        self.torch = torch = pytorch()
        self.device = torch.device
        self.dtypes = tuple(getattr(torch, DTYPES.get(n, ""), None) for n in range(max(DTYPES) + 1))
        self.formats = [getattr(torch, name) for name in _FORMATS]
        self.lock = threading.RLock()  # For the calls that must not overlap.
        if hasattr(os, "register_at_fork"):  # The thread that holds it does not exist in a child.
            os.register_at_fork(after_in_child=lambda: setattr(self, "lock", threading.RLock()))

    def connect(self, library: Any) -> None:
        """Make a loaded library's tensors those of these operations."""
        library["cb_connect_torch"](ctypes.c_void_p(self.connection_address()))

    def connection_address(self) -> int:
        return ctypes.addressof(self._connection)

    @functools.cached_property
    def _connection(self) -> _Connection:
        finder = _FINDER(lambda name: _address_of(name.decode()))
        return _Connection(finder, self, self.dtypes, None, **self.shortcuts())

    def shortcuts(self) -> dict[str, Any]:
        """The optional fields of a connection: the quicker ways that this PyTorch has."""
        found: dict[str, Any] = {}
        if api := self.framework.exchange_api:
            found["current_stream"] = api.current_stream
        if layout := self.framework.tensor_layout:
            names = "describe", "implementation_offset", "skipped_offset"
            found |= {name: getattr(layout, name) for name in names}
        guards = getattr(getattr(self.torch._C, "_dynamo", None), "guards", None)
        if self.torch.version.cuda and hasattr(guards, "_empty_strided_cuda"):
            found["empty_strided_cuda"] = guards._empty_strided_cuda  # type: ignore[union-attr]
        return found

    @functools.cached_property
    def framework(self) -> Torch:
        framework = framework_for_class(self.torch.Tensor)
        assert isinstance(framework, Torch)
        return framework

    @untraced
    def describe(self, tensor: Any) -> tuple[int, ...]:
        """Its address, dtype and CUDA device (or -1), then its sizes, and then its strides."""
        if problem := self.problem_with(tensor):
            raise ArgumentError(f"An extension cannot use this tensor: {problem}.")
        head = self.address(tensor), self.dtypes.index(tensor.dtype), self.device_index(tensor)
        return (*head, *tensor.shape, *tensor.stride())

    def problem_with(self, tensor: Any) -> str | None:
        if tensor.layout != self.torch.strided or tensor.is_nested:
            return "it is not dense. Use to_dense()"
        if tensor.is_conj() or tensor.is_neg():
            return "its conjugation is lazy. Use resolve_conj().resolve_neg()"
        if tensor.dtype not in self.dtypes:
            return f"C++ code has no {tensor.dtype} here. Use view(torch.uint8)"
        if type(tensor).__torch_dispatch__ is not self.torch.Tensor.__torch_dispatch__:
            return f"a {type(tensor).__name__} has no memory of its own. Use cb.torch.operator"
        if tensor.device.type not in ("cpu", "cuda"):
            return f"it is on the device {tensor.device}. Move it to the CPU or a GPU"
        if tensor.numel() and not has_memory(tensor, tensor.data_ptr(), tensor.element_size()):
            return "it has no memory, as its storage was freed. Resize that first"
        return None

    def address(self, tensor: Any) -> int:
        return int(tensor.data_ptr())

    def extent(self, tensor: Any) -> int:
        """The number of bytes from a tensor's first element to the end of its last."""
        steps = zip(tensor.shape, tensor.stride(), strict=True)
        last = sum((size - 1) * stride for size, stride in steps)
        return int((last + 1) * tensor.element_size()) if tensor.numel() else 0

    def spans(self, value: Any) -> list[tuple[int, int]]:
        """The start and size of the bytes that each tensor in a checked argument reaches."""
        tensors = instances_in(self.torch.Tensor, value)
        return [(self.address(each), self.extent(each)) for each in tensors if each.numel()]

    def device_index(self, tensor: Any) -> int:
        return int(tensor.get_device())

    def stream(self, device: int) -> int:
        return self.framework.stream(device)

    def warn(self, text: str) -> None:
        warnings.warn(text, stacklevel=3)

    def fail(self, class_name: str, text: str) -> None:
        raise getattr(builtins, class_name)(text)

    def set_grad_mode(self, is_on: bool) -> bool:
        """Return the mode that it replaces."""
        return bool(self.torch.set_grad_enabled(is_on).prev)

    def is_deterministic(self) -> bool:
        return bool(self.torch.are_deterministic_algorithms_enabled())

    @untraced
    def empty(
        self, sizes: tuple[int, ...], like: Any, dtype: Any, device: Any, format: int, pinned: bool
    ) -> Any:
        options = {"dtype": dtype, "device": device, "memory_format": self.formats[format]}
        if like is None:
            return self.torch.empty(sizes, pin_memory=pinned, **options)
        return self.torch.empty_like(like, pin_memory=pinned, **options)

    @untraced
    def copy(self, tensor: Any, dtype: Any, device: Any, format: int, non_blocking: bool) -> Any:
        return tensor.to(device, dtype, non_blocking, True, memory_format=self.formats[format])

    @untraced
    def slice(self, tensor: Any, axis: int, start: int | None, end: int | None, step: int) -> Any:
        return tensor[(*[slice(None)] * axis, slice(start, end, step))]


@functools.cache
def operations() -> Operations:
    return Operations()


def instances_in(kind: type, value: Any) -> Iterator[Any]:
    """The value if it is an instance of `kind`, or else those within its lists and tuples."""
    if isinstance(value, (list, tuple)):
        for each in value:
            yield from instances_in(kind, each)
    elif isinstance(value, kind):
        yield value


def _address_of(name: str) -> int | None:
    return ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value
