"""GPUArray, whose arithmetic is that of a DeviceArray, with PyCUDA's dtypes where those differ."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ...abi.dtypes import DType
from ...errors import ArgumentError
from ...ops import arithmetic, assignment
from ...ops.operators import OPERATIONS, update
from ...pickles import reduced
from ...runtime.device.selection import current_context
from ...runtime.interop.host_arrays import checked_dtype
from ...runtime.memory import transfer
from ...runtime.memory.array import DeviceArray, new_array
from ..device.errors import lacks
from ..device.memory import mem_alloc
from .c_types import dtype_to_ctype
from .layout import layout_like, layout_of
from .maps import leader_of, mapped
from .strided import Allocator, StridedMemory

_SCALARS = (int, float, complex, np.number, np.bool_)
_PREBUILT = frozenset(map(np.dtype, ("f8", "i8")))


def _operand(value: Any) -> Any:
    """What a built-in takes for a GPUArray or a scalar, or None for anything else."""
    if isinstance(value, StridedMemory):
        return value._data
    if isinstance(value, np.ndarray) and not value.shape:
        return value[()]
    return value if isinstance(value, _SCALARS) else None


def _binary(name: str, is_reflected: bool = False) -> Callable[[Any, Any], Any]:
    operate = OPERATIONS[name]

    def method(self: GPUArray, other: Any) -> Any:
        if (operand := _operand(other)) is None:
            return NotImplemented
        is_alike = type(operand) is not DeviceArray or other._layout is self._layout
        leader = self if is_alike and self._layout.flags.forc else leader_of([self, other])
        data = operate(operand, self._data) if is_reflected else operate(self._data, operand)
        return leader._result(data)

    return method


def _methods(name: str) -> tuple[Callable[[Any, Any], Any], ...]:
    """The methods for `x + y`, `y + x` and `x += y`. The last keeps the dtype of `x`."""

    def in_place(self: GPUArray, other: Any) -> Any:
        if (operand := _operand(other)) is None:
            return NotImplemented
        is_number = type(operand) is not DeviceArray
        if not ((is_number or other._layout is self._layout) and self._layout.flags.forc):
            leader_of([self, other])
        if is_number and name != "power":
            operand = _element_of(operand, self.dtype)
        update(name, self._data, operand, "unsafe")
        return self

    return _binary(name), _binary(name, is_reflected=True), in_place


def _comparison(symbol: str) -> Callable[[Any, Any], Any]:
    """As in PyCUDA, the result has ones and zeros of the operands' dtype, and not bools."""

    plain, of_complex = f"x {symbol} y", f"Result(x) {symbol} Result(y)"

    def compare(self: GPUArray, other: Any) -> Any:
        if isinstance(other, GPUArray) and other._layout is self._layout:
            return mapped(plain, (self, other), self._layout.dtype)
        if _operand(other) is None:
            return NotImplemented
        # A number is compared in its own type, so that no float32 equals 0.1.
        other = other if isinstance(other, GPUArray) else np.asarray(other)[()]
        if "c" in (self.dtype.kind, other.dtype.kind):
            *operands, dtype = promoted(
                self, other if isinstance(other, GPUArray) else other.item()
            )
            return mapped(of_complex, operands, dtype)
        widest = other.dtype if isinstance(other, GPUArray) else self.dtype
        return mapped(plain, (self, other), np.promote_types(self.dtype, widest))

    return compare


def _quotient(x: Any, y: Any, out: GPUArray | None = None) -> Any:
    """Divide integers as PyCUDA does, which is as in C: the result drops its fraction."""
    if not isinstance(y, GPUArray) and y != 1:
        raise ArgumentError(
            f"PyCUDA would multiply by 1 / {y}, which is no {x.dtype}, and so refuses this. "
            "Convert the array first, as with astype(np.float32)."
        )
    *operands, dtype = promoted(x, y)
    a, b = (f"({dtype_to_ctype(dtype)}){name}" for name in "xy")
    # A CPU traps on a division by 0, and on that of the lowest integer by -1.
    return mapped(f"y == 0 ? 0 : double(y) == -1 ? 0ull - {a} : {a} / {b}", operands, dtype, out)


def _element_of(number: Any, dtype: DType) -> Any:
    """A number as an element of `dtype`. Like PyCUDA, this rounds none to an integer."""
    element = np.asarray(number, dtype).reshape(())[()]
    if dtype.kind in "iu" and element != number:
        raise ArgumentError(
            f"{number} is no {dtype}, which the array holds. Round the number, or convert the "
            "array with astype()."
        )
    return element


def promoted(*operands: Any) -> tuple[Any, ...]:
    """The operands, with each number as a NumPy scalar of their common dtype, and then that."""
    dtype = np.result_type(*(x.dtype if isinstance(x, StridedMemory) else x for x in operands))
    return (*(x if isinstance(x, StridedMemory) else dtype.type(x) for x in operands), dtype)


@lacks("bind_to_texref", "bind_to_texref_ext")
class GPUArray(StridedMemory):
    """PyCUDA's array, with any strides. It computes where it is contiguous, in either order."""

    __array_ufunc__ = None  # NumPy then leaves `np.float32(2) * x` to us.

    __add__, __radd__, __iadd__ = _methods("add")
    __sub__, __rsub__, __isub__ = _methods("subtract")
    __mul__, __rmul__, __imul__ = _methods("multiply")
    _divide, _divide_reflected, _divide_in_place = _methods("divide")
    __pow__, __rpow__, __ipow__ = _methods("power")
    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = map(
        _comparison, ("==", "!=", "<", "<=", ">", ">=")
    )
    __hash__ = None  # type: ignore[assignment]

    def __truediv__(self, other: Any) -> Any:
        return _quotient(self, other) if self._is_whole_with(other) else self._divide(other)

    def __rtruediv__(self, other: Any) -> Any:
        if self._is_whole_with(other):
            return _quotient(other, self)
        return self._divide_reflected(other)

    def __itruediv__(self, other: Any) -> Any:
        if self._is_whole_with(other if isinstance(other, GPUArray) else 1):
            return _quotient(self, other, out=self)
        return self._divide_in_place(other)

    def _is_whole_with(self, other: Any) -> bool:
        """Whether arithmetic with `other` is on integers."""
        if self._layout.dtype.kind not in "biu" or _operand(other) is None:
            return False
        return np.result_type(self.dtype, getattr(other, "dtype", other)).kind in "biu"

    def __pos__(self) -> GPUArray:
        return self

    def __neg__(self) -> GPUArray:
        self._check_contiguous()
        return self._result(-self._data)

    def __abs__(self) -> GPUArray:
        self._check_contiguous()
        return self._result(abs(self._data))

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(
                f"An array of shape {self.shape} has no truth value. Use any() or all()."
            )
        return bool(self.get())

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("gpuarray", self.get())

    def __setitem__(self, index: Any, value: Any) -> None:
        part = self[index]
        if isinstance(value, (*_SCALARS, np.void)):
            part.fill(value)
        else:
            part.set(value)

    def fill(self, value: Any, stream: object = None) -> GPUArray:
        data, layout = self._data, self._layout
        if not layout.flags.forc:
            dense = GPUArray(self.shape, self.dtype).fill(value, stream)
            self._assign(dense, stream)
            return self
        element = _element_of(value, layout.dtype)
        pattern = np.asarray(element, layout.dtype).tobytes()
        # A memset loads no kernel, and so works in a device that the program has filled.
        if layout.dtype in _PREBUILT and not transfer.memset_for(pattern):
            assignment.fill(data, element, stream=stream)
        else:
            transfer.fill(data._block, data._address, layout.form.nbytes, pattern, stream)
        return self

    def _zeroed(self) -> GPUArray:
        """Zero a new array, which has no gaps."""
        data = self._data
        transfer.fill(data._block, data._address, self._layout.form.nbytes, b"\0", None)
        return self

    def mul_add(
        self,
        selffac: Any,
        other: GPUArray,
        otherfac: Any,
        add_timer: object = None,
        stream: object = None,
        out: GPUArray | None = None,
    ) -> GPUArray:
        """`selffac * self + otherfac * other`, whose factors take the arrays' dtype."""
        dtype = np.result_type(self.dtype, other.dtype)
        selffac, otherfac = _element_of(selffac, dtype), _element_of(otherfac, dtype)
        leader = leader_of([self, other] if out is None else [out, self, other])
        scaled = arithmetic.multiply(other._data, otherfac, stream=stream)
        target = None if out is None else out._data
        data = arithmetic.axpy(selffac, self._data, scaled, target, stream=stream)
        return leader._result(data) if out is None else out

    def astype(self, dtype: DTypeLike, stream: object = None) -> GPUArray:
        self._check_contiguous()
        return self._result(assignment.astype(self._data, dtype, stream=stream))

    def reverse(self, stream: object = None) -> GPUArray:
        """A copy with the elements in the opposite order of memory."""
        flat = self.ravel()
        result = GPUArray(flat.shape, self.dtype)
        result._assign(flat[::-1], stream)
        return result._view(self._layout)

    def any(self, stream: object = None, allocator: Allocator | None = None) -> GPUArray:
        return self._truth("max", stream)

    def all(self, stream: object = None, allocator: Allocator | None = None) -> GPUArray:
        return self._truth("min", stream)

    def _truth(self, extreme: str, stream: object) -> GPUArray:
        if not self.size:
            return to_gpu(np.array(extreme == "min"))
        flags = mapped("bool(x)", [self], np.dtype(np.uint8), None, stream)._data
        return holding(getattr(flags, extreme)(stream=stream).view(bool))

    @property
    def real(self) -> Any:
        return mapped("x.real", [self], self._real_dtype) if self.dtype.kind == "c" else self

    @property
    def imag(self) -> Any:
        if self.dtype.kind == "c":
            return mapped("x.imag", [self], self._real_dtype)
        return empty_like(self).fill(0)

    def conj(self, out: GPUArray | None = None) -> Any:
        if self.dtype.kind != "c" and out is None:
            return self
        return mapped("x.conjugate()" if self.dtype.kind == "c" else "x", [self], self.dtype, out)

    conjugate = conj

    @property
    def _real_dtype(self) -> Any:
        return np.finfo(self.dtype).dtype


def holding(data: DeviceArray) -> GPUArray:
    """The GPUArray over a DeviceArray."""
    array = object.__new__(GPUArray)
    array._hold(data, layout_of(data._shape, data._dtype, "C"))
    return array


def empty_like(other_ary: Any, dtype: DTypeLike | None = None, order: str = "K") -> GPUArray:
    allocator = getattr(other_ary, "allocator", None)
    element = checked_dtype(other_ary.dtype if dtype is None else dtype)
    strides = layout_like(other_ary, element, order).strides
    return GPUArray(other_ary.shape, element, allocator, strides=strides)


def to_gpu_async(
    ary: Any, allocator: Allocator | None = mem_alloc, stream: object = None
) -> GPUArray:
    array = _to_hold(ary, allocator)
    array.set_async(ary, stream)
    return array


def to_gpu(ary: Any, allocator: Allocator | None = mem_alloc) -> GPUArray:
    if allocator is mem_alloc and type(ary) is np.ndarray and ary.flags.c_contiguous:
        layout = layout_of(ary.shape, checked_dtype(ary.dtype), "C")  # The usual case, for speed.
        data = new_array(current_context(), layout.form)
        transfer.upload(data._block, data._address, ary, None)
        return holding(data)
    array = _to_hold(ary, allocator)
    array.set(ary)
    return array


def _to_hold(ary: Any, allocator: Allocator | None) -> GPUArray:
    host = ary if isinstance(ary, GPUArray) else np.asarray(ary)
    strides = layout_like(host, checked_dtype(host.dtype)).strides
    return GPUArray(host.shape, host.dtype, allocator, strides=strides)
