"""A typed buffer in device memory."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ... import pickles
from ...abi.dtypes import DType
from ...errors import ArgumentError
from ..device.context import Context
from ..interop import dlpack
from ..interop.host_arrays import (
    HostArray,
    Shape,
    checked_dtype,
    checked_shape,
    host_array,
    interned,
)
from . import sharing, transfer, unwritten
from .operators import Operators


class Form(NamedTuple):
    """The shape, dtype and sizes of an array to allocate. Built-ins compute one once, for speed."""

    shape: Shape
    dtype: DType
    size: int
    nbytes: int


@functools.lru_cache(maxsize=1024)
def form_of(shape: Shape, dtype: DType) -> Form:
    shape, dtype = shape + dtype.shape, interned(dtype.base)
    size = math.prod(shape)
    return Form(shape, dtype, size, size * dtype.itemsize)


def new_array(context: Context, form: Form) -> DeviceArray:
    """Allocate an array. It skips `__init__`, as the pool's memory is aligned and writable."""
    array = object.__new__(DeviceArray)
    array._shape, array._dtype, array._size, nbytes = form
    array._block = block = context.pool.take(nbytes)
    array._address, array._key, array._readonly = block.address, array._dtype, False
    return array


class IndexingError(ArgumentError, IndexError):
    """An index is out of range, or of a kind that a DeviceArray does not support."""


class DeviceArray(Operators):
    """A typed, C-ordered array on a device. Make one with `to_device`, `empty`, `zeros` or `full`.

    `x[i]` and `x[i:j]` are views along the first axis, and can be assigned to. `int(x)` is the
    address, and `float(x)` the value of a single element. A pickle holds its values.

    Python's operators work between arrays of one shape, and with scalars.
    For broadcasting and linear algebra, hand it to PyTorch, CuPy or JAX, which make no copy.

    Example:
        >>> x = cb.zeros((2, 2), np.int32)
        >>> x[1] = [3, 4]
        >>> x.get().tolist()
        [[0, 0], [3, 4]]
    """

    __slots__ = ()

    @staticmethod
    def _allocate(context: Context, shape: Shape, dtype: DType) -> DeviceArray:
        return new_array(context, form_of(shape, dtype))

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
        if dl_device is None or tuple(dl_device) == self.__dlpack_device__():
            array = self.copy() if copy else self
            return sharing.dlpack_capsule(array, stream, max_version, is_copy=bool(copy))
        if tuple(dl_device) != dlpack.HOST or copy is False:
            raise BufferError(f"{self!r} cannot be shared with the DLPack device {dl_device}.")
        return dlpack.capsule_for_host_copy(self.get(), max_version)

    def get(self, out: HostArray | None = None, *, stream: object = None) -> HostArray:
        """Wait for the work that came before, and copy the array to the host.

        `copy_to_host` is another name for it, as in Numba. On the simulator, elements that nothing
        wrote come as NaN, or with all bits set, and with a `RuntimeWarning`.

        Args:
            out: A NumPy array of the same dtype and shape to copy into. Either may be flat.
            stream: The stream to run in. None is the default stream.

        Returns:
            `out`, or a new NumPy array.

        Raises:
            ArgumentError: `out` does not match or is read-only, or a graph is being captured.
            CudaError: Earlier work on the device failed.

        Example:
            >>> cb.full(2, 1.5).get()
            array([1.5, 1.5])
        """
        if out is None:
            out = np.empty(self._shape, self._dtype)
        elif not isinstance(out, np.ndarray) or not out.flags.writeable:
            raise ArgumentError("get() needs a writable NumPy array as out.")
        else:
            self._check_matches(out, "out")
            if not out.flags.c_contiguous:
                out[...] = DeviceArray.get(self, stream=stream).reshape(out.shape)
                return out
        transfer.download(self._block, self._address, out, stream)
        if self._block.tracks_writes:
            unwritten.poison(self, out)
        return out

    copy_to_host = get

    def set(self, source: Any, *, stream: object = None) -> None:
        """Overwrite the array. A host `source` may be changed as soon as this returns.

        Args:
            source: An array of any library with the same dtype and shape, or Python numbers.
                Either of the two arrays may be flat.
            stream: The stream to run in. None is the default stream.

        Raises:
            ArgumentError: `source` does not match, or this array is read-only.

        Example:
            >>> x = cb.empty(2, np.float32)
            >>> x.set([1, 2])
            >>> x.get().tolist()
            [1.0, 2.0]
        """
        if self._readonly:
            raise ArgumentError("This array is read-only. Change a copy() of it.")
        if type(source) not in (DeviceArray, np.ndarray):
            source = sharing.wrap_foreign(source, DeviceArray)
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
        """Copy the array on its device, without waiting.

        Args:
            stream: The stream to run in. None is the default stream.

        Returns:
            A new, writable `DeviceArray`.

        Raises:
            CudaError: The device is out of memory.

        Example:
            >>> x = cb.zeros(2)
            >>> x.copy().ptr == x.ptr
            False
        """
        copy = DeviceArray._allocate(self._block.context, self._shape, self._dtype)
        copy.set(self, stream=stream)
        return copy

    def item(self) -> Any:
        """Wait for the work that came before, and read the array's one element.

        Returns:
            A Python number.

        Raises:
            ArgumentError: The array does not have exactly one element.

        Example:
            >>> cb.to_device([4, 5, 6])[1].item()
            5
        """
        if self.size != 1:
            raise ArgumentError(
                f"item() needs one element, and this array has shape {self._shape}."
            )
        return self.get().item()

    def reshape(self, *shape: Any) -> DeviceArray:
        """View the same memory in another shape.

        Args:
            *shape: The sizes, or a tuple of them. One may be -1, and is then worked out.

        Returns:
            A `DeviceArray` that shares this one's memory.

        Raises:
            ArgumentError: The shape has another number of elements.

        Example:
            >>> cb.zeros(6).reshape(2, -1).shape
            (2, 3)
        """
        sizes = checked_shape(shape[0] if len(shape) == 1 else shape, may_infer=True)
        known = math.prod(size for size in sizes if size != -1)
        if sizes.count(-1) == 1 and known and self.size % known == 0:
            sizes = tuple(self.size // known if size == -1 else size for size in sizes)
        if -1 in sizes or math.prod(sizes) != self.size:
            raise ArgumentError(f"Cannot reshape {self._shape} to {sizes}: the sizes differ.")
        return self._part(0, sizes, self._dtype)

    def view(self, dtype: DTypeLike | None = None) -> DeviceArray:
        """View the same bytes as another dtype. The last axis changes its length to fit.

        Args:
            dtype: The new dtype. By default, the same one.

        Returns:
            A `DeviceArray` that shares this one's memory.

        Raises:
            ArgumentError: The bytes of the last axis are no whole number of new elements.

        Example:
            >>> hex(cb.full(1, 1, np.float32).view(np.uint32).item())
            '0x3f800000'
        """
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

    def __iter__(self) -> Iterator[DeviceArray]:
        """The rows. Python's own way would find none in shape (), and `all(x > 0)` would hold."""
        return map(self.__getitem__, range(len(self)))

    def __int__(self) -> int:
        if not self._shape:
            raise ArgumentError("int(x) is ambiguous for shape (). Use x.item() or x.ptr.")
        return self.ptr

    def __float__(self) -> float:
        return float(self.item())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> HostArray:
        if copy is False:
            raise ValueError("A DeviceArray reaches the host only as a copy.")
        return np.asarray(self.get(), dtype)

    def __copy__(self) -> DeviceArray:
        return self.copy()

    def __deepcopy__(self, memo: object) -> DeviceArray:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return pickles.reduced("array", self._block.context.backend, self.get())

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
