"""The types of a kernel's values, and NumPy's rules for mixing them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..abi.dtypes import DType

_C_NAMES = {"float16": "__half", "float32": "float", "float64": "double"}
_KIND_RANKS = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}
_PYTHON_NAMES = ("bool", "int", "float", "complex")
DTYPES = frozenset(map(np.dtype, "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split()))  # noqa: SIM905


class Refusal(Exception):
    """Why some code cannot be translated. Whoever knows its line sets that."""

    line: int | None = None
    wants_constant = False


class CalleeRefusal(Refusal):
    """The whole report of a refusal in a device function. Its line is that of the call."""


@dataclass(frozen=True)
class Scalar:
    """A weak type is Python's own `int`, `float` or `complex`, which yields to a NumPy type."""

    dtype: DType
    is_weak: bool = False

    def __str__(self) -> str:
        return _PYTHON_NAMES[self.rank] if self.is_weak else self.dtype.name

    @property
    def cpp(self) -> str:
        return _C_NAMES.get(self.dtype.name, self.dtype.name)

    @property
    def kind(self) -> str:
        return self.dtype.kind

    @property
    def rank(self) -> int:
        return _KIND_RANKS[self.kind]

    @property
    def bits(self) -> int:
        return 8 * self.dtype.itemsize

    @property
    def is_integer(self) -> bool:
        return self.kind in "iu"

    @property
    def part(self) -> Scalar:
        """The type of a complex number's real part."""
        return Scalar(np.dtype(f"f{self.bits // 16}"), self.is_weak) if self.kind == "c" else self


@dataclass(frozen=True)
class Array:
    element: Scalar
    ndim: int
    is_contiguous: bool = True

    def __str__(self) -> str:
        axes = [":"] * (self.ndim - 1) + ["::1" if self.is_contiguous else ":"]
        return f"{self.element.dtype}[{', '.join(axes) if self.ndim else '()'}]"

    @property
    def cpp(self) -> str:
        return f"py::Array<{self.element.cpp}, {self.ndim}>"


@dataclass(frozen=True)
class Tuple:
    """It exists only while translating. In C++, each item is on its own."""

    items: tuple[Type, ...]
    fields: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"({', '.join(map(str, self.items))}{',' * (len(self.items) == 1)})"


@dataclass(frozen=True, eq=False)
class Static:
    """A Python object that is known while translating: a module, function, dtype, str or None."""

    value: Any

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Static) or type(self.value) is not type(other.value):
            return False
        is_plain = isinstance(self.value, (str, int, np.dtype))
        return self.value is other.value or (is_plain and self.value == other.value)

    def __hash__(self) -> int:
        return hash(type(self.value))

    def __str__(self) -> str:
        return "None" if self.value is None else type(self.value).__name__


@dataclass(frozen=True)
class Clash:
    """What a variable holds after paths that disagree. Only reading it is an error."""

    reason: str = field(compare=False)


Type = Scalar | Array | Tuple | Static | Clash


def scalar(dtype: Any) -> Scalar:
    dtype = np.dtype(dtype)
    if dtype not in DTYPES:
        raise Refusal(
            f"a Python kernel cannot use dtype {dtype}. Use bool, integers, float16 to float64, or "
            "complex numbers, with an array of its own for each field of a record."
        )
    return Scalar(dtype, dtype.kind == "b")


BOOL = scalar(bool)
INT = Scalar(np.dtype(np.int64), is_weak=True)
FLOAT = Scalar(np.dtype(np.float64), is_weak=True)
COMPLEX = Scalar(np.dtype(np.complex128), is_weak=True)
INT32, INT64, UINT32, UINT64 = map(scalar, ("i4", "i8", "u4", "u8"))
FLOAT16, FLOAT32, FLOAT64 = map(scalar, ("f2", "f4", "f8"))
PYTHON_TYPES: dict[type, Scalar] = {bool: BOOL, int: INT, float: FLOAT, complex: COMPLEX}


def promoted(a: Scalar, b: Scalar) -> Scalar:
    """The type of `a + b` in NumPy 2."""
    if a.is_weak == b.is_weak:
        return Scalar(np.promote_types(a.dtype, b.dtype), a.is_weak)
    weak, strong = (a, b) if a.is_weak else (b, a)
    if weak.rank <= strong.rank:
        return strong
    if strong.kind == "f":
        return Scalar(np.promote_types(strong.dtype, np.complex64))
    return Scalar(weak.dtype)


def described(kind: Type) -> str:
    """A type, for use in a sentence."""
    if isinstance(kind, Array):
        return f"an array {kind}"
    if isinstance(kind, Tuple):
        return f"a tuple {kind}"
    name = str(kind)
    return name if name == "None" else f"{'an' if name[0] in 'aeioAEIO' else 'a'} {name}"
