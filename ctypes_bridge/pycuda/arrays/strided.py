"""The part of GPUArray that does not compute: its memory, its views and its copies."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from ...abi.types import CType
from ...lang.array_views import NumbaArray, view_of
from ...runtime.device.selection import current_context
from ...runtime.interop.host_arrays import HostArray, checked_dtype, checked_shape
from ...runtime.memory import transfer
from ...runtime.memory.array import DeviceArray, new_array
from ..device.element_types import suits
from ..device.host_memory import order_of, pagelocked_empty
from ..device.memory import DeviceAllocation, Memory, mem_alloc, memory_at
from .layout import Layout, layout_like, layout_of, layout_of_rows, model_of

Allocator = Callable[[int], Any]
_Self = TypeVar("_Self", bound="StridedMemory")
_INDICES = (int, np.integer, slice, type(None), type(...))


class StridedMemory(Memory):
    """`_data` runs from the lowest element to the highest, in the form that `_layout` gives it."""

    allocator: Any = staticmethod(mem_alloc)
    base: object = None
    _gpudata: Any = None

    def __init__(
        self,
        shape: Any,
        dtype: DTypeLike,
        allocator: Allocator | None = mem_alloc,
        base: object = None,
        gpudata: Any = None,
        strides: Any = None,
        order: str = "C",
    ) -> None:
        steps = order if strides is None else tuple(map(operator.index, strides))
        layout = layout_of(checked_shape(shape), checked_dtype(dtype), steps)
        self.allocator, self.base = allocator or mem_alloc, base
        if gpudata is None and self.allocator is not mem_alloc and layout.size:
            gpudata = self.allocator(layout.form.nbytes)
        if gpudata is None:
            self._hold(new_array(current_context(), layout.form), layout)
        else:
            self._adopt(gpudata, layout)

    def _hold(self, data: DeviceArray, layout: Layout) -> None:
        self._data, self._layout = data, layout
        self._views = {} if layout.first else {layout.dtype: data}

    def _adopt(self, gpudata: Any, layout: Layout) -> None:
        block, address = memory_at(gpudata, layout.form.nbytes, "gpudata", -layout.first)
        self._hold(DeviceArray(block, address, layout.form.shape, layout.dtype), layout)
        self._gpudata = gpudata
        if isinstance(gpudata, DeviceAllocation):
            gpudata._note_array(layout.dtype)

    def _over(self: _Self, data: DeviceArray, layout: Layout) -> _Self:
        """A new array of this class over `data`. For speed, it makes no further call."""
        array = object.__new__(type(self))
        array.allocator, array._data, array._layout = self.allocator, data, layout
        array._views = {} if layout.first else {layout.dtype: data}
        return array

    def _result(self: _Self, data: DeviceArray) -> _Self:
        """An array of new `data`, whose elements lie in the order of our contiguous ones."""
        ours, dtype = self._layout, data._dtype
        return self._over(data, ours if dtype is ours.dtype else layout_like(ours, dtype))

    def _view(self: _Self, layout: Layout, offset: int = 0) -> _Self:
        """A view whose first element lies `offset` bytes past ours."""
        lowest = self._layout.first + offset - layout.first if layout.size else 0
        view = self._over(self._data._part(lowest, layout.form.shape, layout.dtype), layout)
        view.base = self
        return view

    def _view_as_model(self: _Self, change: Callable[[HostArray], HostArray]) -> _Self:
        whole, address = model_of(self._layout)
        part = change(whole)
        layout = layout_of(part.shape, self.dtype, part.strides)
        return self._view(layout, part.ctypes.data - address)

    def _shaped(self) -> DeviceArray | NumbaArray:
        """One of our own arrays with this shape and these strides."""
        if self._layout.flags.c_contiguous:
            return self._data
        return view_of(self._data, self.shape, self.strides)

    def _argument_for(self, pointee: CType) -> DeviceArray | int:
        if self._layout.first and suits(pointee, self.dtype):
            return self.ptr  # A stride is negative, so the pointer is not to the lowest element.
        return super()._argument_for(pointee)

    @property
    def gpudata(self) -> Any:
        """The allocation, or for a part of one its address."""
        if self._gpudata is None and self.size:
            data, block = self._data, self._data._block
            is_whole = data.nbytes == block.size and not self._layout.first
            self._gpudata = DeviceAllocation(data, is_typed=True) if is_whole else self.ptr
        return self._gpudata

    @gpudata.setter
    def gpudata(self, gpudata: Any) -> None:
        self._adopt(gpudata, self._layout)

    def _set_shape(self, shape: Any) -> None:
        view = self.reshape(shape, order=order_of(self))
        self._hold(view._data, view._layout)

    shape: Any = property(operator.attrgetter("_layout.shape"), _set_shape)
    strides: Any = property(operator.attrgetter("_layout.strides"))
    dtype: Any = property(operator.attrgetter("_layout.dtype"))
    flags: Any = property(operator.attrgetter("_layout.flags"))
    size: Any = property(operator.attrgetter("_layout.size"))
    mem_size = size

    @property
    def ptr(self) -> int:
        return self._data.ptr + self._layout.first

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def nbytes(self) -> int:
        return self._layout.size * self.itemsize

    @property
    def itemsize(self) -> int:
        return self._layout.dtype.itemsize

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        self._data._block.check_alive()
        return {
            "version": 3,
            "shape": self.shape,
            "strides": self.strides,
            "typestr": self.dtype.str,
            "data": (self.ptr if self.size else 0, False),
            "stream": None,
        }

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("An array with shape () has no length.")
        return self._layout.shape[0]

    def __str__(self) -> str:
        return str(self.get())

    def __repr__(self) -> str:
        return repr(self.get())

    def set(self, ary: Any, async_: bool = False, stream: object = None) -> None:
        source = ary if isinstance(ary, StridedMemory) else np.asarray(ary)
        source = self._matching(source, "the source")
        if isinstance(source, StridedMemory):
            self._assign(source, stream)
        elif async_ and self._lies_like(source):
            data = self._data
            transfer.queue_with_host(data._block, data._address, source, stream, is_upload=True)
        else:
            self._shaped().set(source, stream=stream)

    def set_async(self, ary: Any, stream: object = None) -> None:
        self.set(ary, True, stream)

    def get(
        self,
        ary: HostArray | None = None,
        pagelocked: bool = False,
        async_: bool = False,
        stream: object = None,
    ) -> HostArray:
        if ary is None and not pagelocked:
            return self._shaped().get(stream=stream)
        if ary is None:
            ary = pagelocked_empty(self.shape, self.dtype, order_of(self))
        target = self._matching(ary, "ary")
        if not np.may_share_memory(target, ary):  # No view of it has our shape.
            ary[...] = self.get(stream=stream).reshape(ary.shape)
        elif async_ and self._lies_like(target) and target.flags.writeable:
            data = self._data
            transfer.queue_with_host(data._block, data._address, target, stream, is_upload=False)
        else:
            self._shaped().get(target, stream=stream)
        return ary

    def get_async(self, stream: object = None, ary: HostArray | None = None) -> HostArray:
        return self.get(ary, async_=True, stream=stream)

    def copy(self: _Self) -> _Self:
        layout = layout_like(self._layout, self.dtype)
        copy = self._over(new_array(self._data._block.context, layout.form), layout)
        copy._assign(self, None)
        return copy

    def _assign(self, source: StridedMemory, stream: object) -> None:
        """Copy from an array of our shape and dtype."""
        if self._lies_like(source):
            self._data.set(source._data, stream=stream)
        else:
            target, given = (view_of(x._data, x.shape, x.strides) for x in (self, source))
            target.set(given, stream=stream)

    def _lies_like(self, other: Any) -> bool:
        """Whether both arrays are contiguous in one order."""
        ours, theirs = self.flags, other.flags
        return bool(
            (ours.c_contiguous and theirs.c_contiguous)
            or (ours.f_contiguous and theirs.f_contiguous)
        )

    def _matching(self, other: Any, role: str) -> Any:
        """`other` in our shape, to copy from or to. A flat one is taken to lie as we do."""
        ours = self._layout
        if other.size != ours.size or other.dtype != ours.dtype:
            raise ValueError(
                f"This array holds {self.dtype} with shape {self.shape}, and {role} {other.dtype} "
                f"with shape {other.shape}. They need the same dtype and size."
            )
        if other.shape != ours.shape:
            other = other.reshape(ours.shape, order=order_of(ours) if other.ndim == 1 else "C")
        if len(ours.shape) > 1 and ours.flags.forc and other.flags.forc:
            self._check_order(other)
        return other

    def __getitem__(self: _Self, index: Any) -> _Self:
        if type(index) is slice and (whole := self._layout).shape:  # The usual case, for speed.
            rows = range(whole.shape[0])[index]
            layout = layout_of_rows(whole, len(rows), rows.step)
            return self._view(layout, rows.start * whole.strides[0])
        indices = index if isinstance(index, tuple) else (index,)
        if not all(isinstance(each, _INDICES) and type(each) is not bool for each in indices):
            raise IndexError("A GPUArray takes integers and slices. For other indices, use get().")
        # With an ellipsis, NumPy gives a view even of one element.
        return self._view_as_model(lambda x: x[indices if ... in indices else (*indices, ...)])

    def transpose(self: _Self, axes: Any = None) -> _Self:
        return self._view_as_model(lambda x: x.transpose(axes))

    T = property(transpose)

    def squeeze(self: _Self) -> _Self:
        return self._view_as_model(np.squeeze)

    def reshape(self: _Self, *shape: Any, order: str = "C") -> _Self:
        """View the memory, as it lies, in another shape. Unlike NumPy's, this never copies."""
        self._check_contiguous()
        sizes = np.empty(self.size, []).reshape(*shape).shape
        return self._view(layout_of(sizes, self.dtype, order))

    def ravel(self: _Self) -> _Self:
        return self.reshape(self.size)

    def view(self: _Self, dtype: DTypeLike | None = None) -> _Self:
        other = self.dtype if dtype is None else checked_dtype(dtype)
        shape, strides = list(self.shape), list(self.strides)
        if other.itemsize != self.itemsize:
            axis = 0 if order_of(self) == "F" else -1
            is_adjacent = shape and (strides[axis] == self.itemsize or shape[axis] == 1)
            if not is_adjacent or shape[axis] * self.itemsize % other.itemsize:
                raise ValueError(f"Cannot view {self.dtype} with shape {self.shape} as {other}.")
            shape[axis], strides[axis] = (
                shape[axis] * self.itemsize // other.itemsize,
                other.itemsize,
            )
        return self._view(layout_of(tuple(shape), other, tuple(strides)))

    def _check_contiguous(self) -> None:
        if not self._layout.flags.forc:
            raise RuntimeError(
                f"This operation needs a contiguous array, and got shape {self.shape} with strides "
                f"{self.strides}. Pass its copy()."
            )

    def _check_order(self, other: Any) -> None:
        if not self._lies_like(other):
            raise ValueError(
                "One array is in C order and another in Fortran order, and PyCUDA would pair their "
                "elements wrongly. Give both one order."
            )
