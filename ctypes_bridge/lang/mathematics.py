"""Python's built-in functions, `math`, `cmath` and NumPy's functions of single numbers."""

from __future__ import annotations

import cmath
import contextlib
import functools
import math
import operator
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

import numpy as np

from . import indexing
from .body import Body
from .intervals import Interval, limits
from .intrinsic import Translate, translates
from .operators import binary, compare, unary
from .types import (
    BOOL,
    COMPLEX,
    FLOAT,
    INT,
    INT64,
    UINT64,
    Refusal,
    Scalar,
    Tuple,
    described,
    promoted,
    scalar,
)
from .unions import checked_union
from .values import Value, call, cast, index, literal, mixed_as, static, tuple_of, widened

_OF_ONE = """
    acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor gamma
    lgamma log10 log1p log2 sin sinh sqrt tan tanh trunc rint log
"""
_OF_TWO = "atan2 copysign fmod hypot nextafter pow remainder fmin fmax"
_OF_COMPLEX = ("exp", "log", "sqrt", "sin", "cos")


def why_not_callable(name: str, function: object) -> str:
    if function in (range, enumerate, zip, reversed):
        return f"{name}() works only in the head of a `for` loop."
    module = getattr(function, "__module__", None) or ""
    if module.startswith("numpy") or isinstance(function, np.ufunc):
        return (
            f"a kernel cannot call {name}(). Of NumPy, it has arithmetic and what `math` has, for "
            "single numbers. Write it with those, `if` and loops, and make arrays with "
            "cuda.local.array() or cuda.shared.array()."
        )
    if module.startswith("numba.cuda"):
        return f"{name} is Numba's own. Import it from ctypes_bridge.lang, if that has it."
    if isinstance(function, FunctionType):
        return f"{name}() is a host function. Decorate it with @cuda.jit(device=True)."
    return (
        f"a kernel cannot call {name}(). Write it with operators and loops, or compute it on the "
        "host and pass the result."
    )


def real_call(function: str, arguments: Sequence[Value], is_numpys: bool = False) -> Value:
    """A function of the math library, in the precision of its arguments."""
    kind = _precision_of(arguments, is_numpys)
    operands = [widened(cast(each, kind)) for each in arguments]
    return cast(call(function, operands[0].type, *operands), kind)


def _precision_of(arguments: Sequence[Value], is_numpys: bool = False) -> Scalar:
    kinds = [each.scalar for each in arguments]
    if any(kind.kind == "c" for kind in kinds):
        raise Refusal("this takes no complex number. Use its .real, or a function of cmath.")
    if is_numpys:  # NumPy takes the smallest float that holds an integer type.
        return scalar(np.promote_types(functools.reduce(promoted, kinds).dtype, np.float16))
    return functools.reduce(promoted, [each if each.kind == "f" else FLOAT for each in kinds])


def _folded(function: Callable[..., Any], arguments: Sequence[Value]) -> Value | None:
    """Constants stay constants, so that `math.ceil(n / 32)` can be the length of an array."""
    if all(type(each.constant) in (int, float) for each in arguments):
        with contextlib.suppress(ArithmeticError, ValueError):
            return literal(function(*(each.constant for each in arguments)))
    return None


def _library_function(function: Any, name: str, count: int) -> Translate:
    is_numpys = isinstance(function, np.ufunc)

    def translate(body: Body, /, *arguments: Value) -> Value:
        if function is math.log and len(arguments) == 2:
            return binary("/", *(translate(body, each) for each in arguments))
        if len(arguments) != count:
            raise Refusal(
                f"in a kernel, {name}() takes {('one number', 'two numbers')[count - 1]}."
            )
        if is_numpys and name in _OF_COMPLEX and arguments[0].scalar.kind == "c":
            return call(f"py::cmath::{name}", scalar(arguments[0].scalar.dtype), *arguments)
        spelled = "::tgamma" if name == "gamma" else f"::{name}"
        return (
            _folded(function, arguments)
            or _of_integers(name, arguments, is_numpys)
            or real_call(spelled, arguments, is_numpys)
        )

    return translate


def _of_integers(name: str, arguments: Sequence[Value], is_numpys: bool) -> Value | None:
    """Some functions of floats keep integers as integers, and so keep all their bits."""
    kind = functools.reduce(promoted, [each.scalar for each in arguments])
    if not kind.is_integer:
        return None
    if name in ("floor", "ceil", "trunc"):
        return arguments[0] if is_numpys or kind == UINT64 else cast(arguments[0], INT)
    if name == "fmin":
        return _extreme(min, "py::smaller", arguments)
    if name == "fmax":
        return _extreme(max, "py::larger", arguments)
    if name == "fmod" and is_numpys:
        wide = UINT64 if kind == UINT64 else INT64
        rest = call("py::truncated_modulo", wide, *(mixed_as(each, wide) for each in arguments))
        return cast(rest, checked_union(arguments, "the result").scalar)
    return None


def _test(name: str) -> Translate:
    def translate(body: Body, x: Value, /) -> Value:
        if x.scalar.kind != "c":
            return call("bool", BOOL, call(f"::{name}", BOOL, widened(x)))
        parts = (translate(body, indexing.attribute(x, part)) for part in ("real", "imag"))
        return binary("&" if name == "isfinite" else "|", *parts)

    return translate


def _as_complex(z: Value) -> Value:
    return cast(z, promoted(widened(z).scalar, COMPLEX))


def _complex_function(name: str) -> Translate:
    return lambda body, z, /: call(f"py::cmath::{name}", _as_complex(z).type, _as_complex(z))


def _as_operator(symbol: str, translate: Callable[..., Value]) -> Translate:
    return lambda body, a, b, /: translate(symbol, a, b)


def _as_numpys(symbol: str) -> Translate:
    def translate(body: Body, a: Value, b: Value, /) -> Value:
        result = binary(symbol, a, b)
        return cast(result, scalar(result.scalar.dtype))

    return translate


def _register() -> None:
    for count, names in enumerate((_OF_ONE, _OF_TWO), 1):
        for name in names.split():
            numpys = name.replace("a", "arc", 1) if name.startswith("a") else name
            # np.remainder is %, and np.pow is **.
            numpys = "" if name in ("remainder", "pow") else numpys
            for function in filter(None, [getattr(math, name, None), getattr(np, numpys, None)]):
                translates(function)(_library_function(function, name, count))
    for name in ("isnan", "isinf", "isfinite"):
        translates(*(getattr(module, name) for module in (math, cmath, np)))(_test(name))
    for name in _OF_COMPLEX:
        translates(getattr(cmath, name))(_complex_function(name))
    for symbol, (pythons, numpys) in {
        "+": ("add", "add"),
        "-": ("sub", "subtract"),
        "*": ("mul", "multiply"),
        "/": ("truediv", "divide"),
        "//": ("floordiv", "floor_divide"),
        "%": ("mod", "mod"),
        "**": ("pow", "power"),
        "&": ("and_", "bitwise_and"),
        "|": ("or_", "bitwise_or"),
        "^": ("xor", "bitwise_xor"),
        "<<": ("lshift", "left_shift"),
        ">>": ("rshift", "right_shift"),
    }.items():
        translates(getattr(operator, pythons))(_as_operator(symbol, binary))
        translates(getattr(np, numpys))(_as_numpys(symbol))
    for symbol, name in {
        "<": "lt",
        "<=": "le",
        ">": "gt",
        ">=": "ge",
        "==": "eq",
        "!=": "ne",
    }.items():
        translates(getattr(operator, name))(_as_operator(symbol, compare))
    translates(pow)(_as_operator("**", binary))


_register()


@translates(abs, np.abs)
def _abs(body: Body, x: Value, /) -> Value:
    if folded := _folded(abs, [x]):
        return folded
    kind = x.scalar
    if kind.kind == "c":
        return call("py::cmath::abs", kind.part, x)
    if kind.kind == "f":
        return real_call("::fabs", [x])
    if x.span.low >= 0:
        return x
    bounds = Interval(0, max(-x.span.low, x.span.high))
    return call("py::absolute", kind, x, bounds=bounds if bounds.is_within(limits(kind)) else None)


def _extreme(pick: Callable[..., Any], function: str, values: Sequence[Value]) -> Value:
    if len(values) == 1 and isinstance(values[0].type, Tuple):
        values = values[0].items
    elif len(values) == 1:
        values = ()
    if not values:
        raise Refusal(f"{pick.__name__}() takes numbers, or a tuple. For an array, write a loop.")
    if any(each.scalar.kind == "c" for each in values):
        raise Refusal("complex numbers have no order. Compare their abs(), or their .real.")
    if folded := _folded(lambda *numbers: pick(numbers), values):
        return folded
    is_signed = any(each.type == INT and each.span.low < 0 for each in values)
    if is_signed and any(each.type == UINT64 for each in values):
        values = [_in_common_range(pick, each) for each in values]
    kind = checked_union(values, "the result").scalar
    result, *others = (cast(each, kind) for each in values)
    for other in others:
        if kind.kind == "f":
            result = cast(
                call(function, widened(other).type, widened(result), widened(other)), kind
            )
        else:
            bounds = Interval(*map(pick, result.span, other.span))
            result = call(function, kind, result, other, bounds=bounds)
    return result


def _in_common_range(pick: Callable[..., Any], value: Value) -> Value:
    """No type holds both an int and a uint64. But an int holds their min, and a uint64 the max."""
    if pick is max and value.type == INT:
        return cast(_extreme(max, "py::larger", [value, literal(0)]), UINT64)
    if pick is min and value.type == UINT64:
        return cast(_extreme(min, "py::smaller", [value, literal(limits(INT).high)]), INT)
    return value


translates(min)(lambda body, /, *values: _extreme(min, "py::smaller", values))
translates(max)(lambda body, /, *values: _extreme(max, "py::larger", values))
translates(np.minimum)(lambda body, a, b, /: _extreme(min, "py::minimum", [a, b]))
translates(np.maximum)(lambda body, a, b, /: _extreme(max, "py::maximum", [a, b]))
translates(np.conjugate)(indexing.conjugate)
translates(np.square)(lambda body, x, /: binary("*", x, x))
translates(operator.neg, np.negative)(lambda body, x, /: unary("-", x))
translates(divmod)(lambda body, a, b, /: tuple_of([binary("//", a, b), binary("%", a, b)]))
translates(math.degrees, np.degrees, np.rad2deg)(
    lambda body, x, /: binary("*", x, literal(180 / math.pi))
)
translates(math.radians, np.radians, np.deg2rad)(
    lambda body, x, /: binary("*", x, literal(math.pi / 180))
)


translates(np.finfo)(lambda body, dtype, /: _limits_of(np.finfo, dtype))
translates(np.iinfo)(lambda body, dtype, /: _limits_of(np.iinfo, dtype))


def _limits_of(describe: Callable[[Any], object], dtype: Value) -> Value:
    kind = indexing.element_type(dtype)
    try:
        return static(describe(kind.dtype))
    except ValueError:
        raise Refusal(
            f"np.{describe.__name__}() does not take {kind}. np.finfo() is for floats, and "
            "np.iinfo() for integers."
        ) from None


@translates(round)
def _round(body: Body, number: Value, ndigits: Value | None = None) -> Value:
    if ndigits is None:
        whole = number if number.scalar.rank <= 1 else real_call("::rint", [number])
        return _folded(round, [number]) or cast(whole, INT)
    if number.scalar.kind != "f":
        raise Refusal(f"round() with digits needs a float, got {described(number.type)}.")
    wide = widened(number)
    return cast(
        call("py::real::round_to", wide.type, wide, index(ndigits, "ndigits")), number.scalar
    )


@translates(len)
def _len(body: Body, sized: Value, /) -> Value:
    if isinstance(sized.type, Tuple):
        return literal(len(sized.items))
    if not sized.array.ndim:
        raise Refusal("an array with shape () has no length.")
    return indexing.length_of(sized, 0)


@translates(sum)
def _sum(body: Body, items: Value, /) -> Value:
    if not isinstance(items.type, Tuple):
        raise Refusal(f"sum() takes a tuple, got {described(items.type)}. Write a loop.")
    return functools.reduce(functools.partial(binary, "+"), items.items, literal(0))


@translates(complex)
def _complex(body: Body, real: Value, imag: Value | None = None) -> Value:
    if imag is None:
        return _as_complex(real)
    kind = promoted(_precision_of([real, imag]), COMPLEX)
    return call(kind.cpp, kind, cast(real, kind.part), cast(imag, kind.part))


@translates(cmath.phase)
def _phase(body: Body, z: Value, /) -> Value:
    return call("py::cmath::phase", _as_complex(z).scalar.part, _as_complex(z))


@translates(cmath.polar)
def _polar(body: Body, z: Value, /) -> Value:
    return tuple_of([_abs(body, _as_complex(z)), _phase(body, z)])


@translates(cmath.rect)
def _rect(body: Body, r: Value, phi: Value, /) -> Value:
    kind = _complex(body, r, phi).scalar
    return call("py::cmath::rect", kind, cast(r, kind.part), cast(phi, kind.part))


@translates(math.frexp)
def _frexp(body: Body, x: Value, /) -> Value:
    fraction = real_call("py::real::fraction_of", [x])
    return tuple_of([fraction, call("py::real::exponent_of", INT, widened(x))])


@translates(math.modf)
def _modf(body: Body, x: Value, /) -> Value:
    return tuple_of([real_call("py::real::after_point", [x]), real_call("::trunc", [x])])


@translates(math.ldexp)
def _ldexp(body: Body, x: Value, i: Value, /) -> Value:
    kind = _precision_of([x])
    return cast(
        call("py::real::scaled", widened(x).type, widened(x), index(i, "the exponent")), kind
    )
