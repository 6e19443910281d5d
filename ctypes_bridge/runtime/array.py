"""A typed buffer in device memory."""

from __future__ import annotations

import math
import operator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ..abi.dtypes import DType
from ..errors import ArgumentError
from . import sharing, transfer
from .block import Block
from .context import Context
from .host_arrays import HostArray, Shape, checked_dtype, checked_shape, host_array, interned


class Form(NamedTuple):
    """What a new array is to be like. Working this out once makes allocations quick."""

    shape: Shape
    dtype: DType
    size: int
    nbytes: int


def form_of(shape: Shape, dtype: DType) -> Form:
    shape, dtype = shape + dtype.shape, interned(dtype.base)
    size = math.prod(shape)
    return Form(shape, dtype, size, size * dtype.itemsize)


def new_array(context: Context, form: Form) -> DeviceArray:
    array = object.__new__(DeviceArray)
    array._shape, array._dtype, array._size, nbytes = form
    array._block = block = context.pool.take(nbytes)
    array._address, array._key, array._readonly = block.address, array._dtype, False
    return array


class IndexingError(ArgumentError, IndexError):
    """An index that a DeviceArray cannot follow."""


class DeviceArray:
    """A C-ordered array on a device. Make one with `to_device`, `empty`, `zeros` or `full`.

    It does no arithmetic. PyTorch, CuPy, JAX, Numba and PyCUDA take it without a copy.
    """

    __slots__ = (
        "__weakref__",
        "_address",
        "_block",
        "_dtype",
        "_key",
        "_readonly",
        "_shape",
        "_size",
    )
    __array_ufunc__ = None

    def __init__(
        self, block: Block, address: int, shape: Shape, dtype: DType, readonly: bool = False
    ) -> None:
        self._block = block
        self._address = address
        self._shape: Shape = shape + dtype.shape
        self._dtype: DType = dtype.base
        self._size: int = math.prod(self._shape)
        self._readonly = readonly
        # A launch trusts an array whose key is the dtype that it wants, with no further checks.
        itemsize = self._dtype.itemsize
        is_plain = not readonly and address % (itemsize & -itemsize) == 0
        self._key = interned(self._dtype) if is_plain else None

    @staticmethod
    def _allocate(context: Context, shape: Shape, dtype: DType) -> DeviceArray:
        return new_array(context, form_of(shape, dtype))

    @property
    def shape(self) -> Shape:
        return self._shape

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def size(self) -> int:
        return self._size

    @property
    def nbytes(self) -> int:
        return self._size * self._dtype.itemsize

    @property
    def device(self) -> int:
        """The number of the device that holds it."""
        return self._block.context.device

    @property
    def ptr(self) -> int:
        """The device address. It is valid for as long as this array lives."""
        self._block.export()
        return self._address

    @property
    def gpudata(self) -> Any:
        """PyCUDA's allocation. For a slice, or without PyCUDA, the address as an int."""
        block = self._block
        is_whole = self._address == block.address and self.nbytes == block.size
        owner = block.hand_out() if is_whole else None
        return self.ptr if owner is None else owner

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return sharing.cuda_interface(self)

    def __dlpack_device__(self) -> tuple[int, int]:
        return sharing.dlpack_device(self)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        return sharing.dlpack_capsule(self, stream, max_version, dl_device, copy)

    def get(self, out: HostArray | None = None, *, stream: object = None) -> HostArray:
        """Copy to the host, into `out` or a new array, after the work that came before."""
        if out is not None:
            if not isinstance(out, np.ndarray) or not out.flags.writeable:
                raise ArgumentError("get() needs a writable NumPy array as out.")
            self._check_matches(out, "out")
        is_direct = out is not None and out.flags.c_contiguous
        host = out if out is not None and is_direct else np.empty(self._shape, self._dtype)
        transfer.download(self._block, self._address, host, stream)
        if out is None or is_direct:
            return host
        out[...] = host.reshape(out.shape)
        return out

    copy_to_host = get

    def set(self, source: Any, *, stream: object = None) -> None:
        """Overwrite with any array of this dtype, or with Python numbers.

        When this returns, a host `source` may be changed again.
        """
        if self._readonly:
            raise ArgumentError("This array is read-only. Change a copy() of it.")
        if type(source) not in (DeviceArray, np.ndarray):
            from .adoption import as_array

            source = as_array(source)
        if isinstance(source, DeviceArray):
            self._check_matches(source, "the source")
            transfer.copy(
                self._block, self._address, source._block, source._address, self.nbytes, stream
            )
        else:
            host = host_array(source, None if isinstance(source, np.ndarray) else self._dtype)
            self._check_matches(host, "the source")
            transfer.upload(self._block, self._address, host, stream)

    def copy(self, *, stream: object = None) -> DeviceArray:
        copy = DeviceArray._allocate(self._block.context, self._shape, self._dtype)
        copy.set(self, stream=stream)
        return copy

    def item(self) -> Any:
        """The one element, as a Python number."""
        if self.size != 1:
            raise ArgumentError(
                f"item() needs one element, and this array has shape {self._shape}."
            )
        return self.get().item()

    def reshape(self, *shape: Any) -> DeviceArray:
        """The same memory in another shape. One size may be -1."""
        sizes = checked_shape(shape[0] if len(shape) == 1 else shape, may_infer=True)
        known = math.prod(size for size in sizes if size != -1)
        if sizes.count(-1) == 1 and known and self.size % known == 0:
            sizes = tuple(self.size // known if size == -1 else size for size in sizes)
        if -1 in sizes or math.prod(sizes) != self.size:
            raise ArgumentError(f"Cannot reshape {self._shape} to {sizes}: the sizes differ.")
        return self._part(0, sizes, self._dtype)

    def view(self, dtype: DTypeLike | None = None) -> DeviceArray:
        """The same bytes as another dtype. The last axis changes length to fit."""
        other = self._dtype if dtype is None else checked_dtype(dtype)
        if other.itemsize == self._dtype.itemsize:
            return self._part(0, self._shape, other)
        row_bytes = math.prod(self._shape[-1:]) * self._dtype.itemsize
        if row_bytes % other.itemsize:
            raise ArgumentError(
                f"Cannot view {self._dtype} with shape {self._shape} as {other}: the last axis "
                f"has {row_bytes} bytes, which is no multiple of {other.itemsize}."
            )
        return self._part(0, (*self._shape[:-1], row_bytes // other.itemsize), other)

    def __getitem__(self, index: int | slice) -> DeviceArray:
        """A row, or a run of rows, that shares this array's memory."""
        try:
            rows = range(self._shape[0])[index if isinstance(index, slice) else _row(index)]
        except (TypeError, ValueError):
            rows = None
        except IndexError:
            raise IndexingError(
                f"Cannot take [{index!r}] of shape {self._shape}: it has no such row."
            ) from None
        if rows is None or (isinstance(rows, range) and len(rows) > 1 and rows.step != 1):
            raise IndexingError(
                f"Cannot take [{index!r}] of shape {self._shape}. A DeviceArray takes one row, or "
                "a slice with step 1, of its first axis. For more, use get()."
            )
        row = self._shape[1:]
        first, shape = (rows, row) if isinstance(rows, int) else (rows.start, (len(rows), *row))
        return self._part(max(first, 0) * math.prod(row) * self._dtype.itemsize, shape, self._dtype)

    def __setitem__(self, index: int | slice, source: Any) -> None:
        self[index].set(source)

    def __len__(self) -> int:
        if not self._shape:
            raise ArgumentError("An array with shape () has no length.")
        return self._shape[0]

    def __int__(self) -> int:
        if not self._shape:
            raise ArgumentError("int(x) is ambiguous for shape (). Use x.item() or x.ptr.")
        return self.ptr

    def __float__(self) -> float:
        return float(self.item())

    def __bool__(self) -> bool:
        raise ArgumentError("A DeviceArray has no truth value. Test x.size, or x.item().")

    def __eq__(self, other: object) -> bool:
        if other is None or other is self:
            return other is self
        raise ArgumentError("A DeviceArray does not compare values. Use get(), or cb.test_close.")

    __hash__ = object.__hash__

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> HostArray:
        if copy is False:
            raise ValueError("A DeviceArray reaches the host only as a copy.")
        return np.asarray(self.get(), dtype)

    def __copy__(self) -> DeviceArray:
        return self.copy()

    def __deepcopy__(self, memo: object) -> DeviceArray:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        from .adoption import unpickled

        return unpickled, (self._block.context.backend, self.get())

    def __repr__(self) -> str:
        context = self._block.context
        place = f"{context.backend.name}:{context.device}"
        return f"<DeviceArray {self._dtype} {self._shape} on {place}>"

    def _part(self, offset: int, shape: Shape, dtype: DType) -> DeviceArray:
        return DeviceArray(self._block, self._address + offset, shape, dtype, self._readonly)

    def _check_matches(self, other: HostArray | DeviceArray, role: str) -> None:
        if other.dtype != self._dtype:
            raise ArgumentError(
                f"This array holds {self._dtype}, and {role} holds {other.dtype}. "
                "Convert with astype()."
            )
        if other.shape != self._shape and (
            other.size != self._size or min(other.ndim, self.ndim) > 1
        ):
            raise ArgumentError(f"This array has shape {self._shape}, and {role} {other.shape}.")


def _row(index: Any) -> int:
    if isinstance(index, bool):
        raise TypeError
    return operator.index(index)
