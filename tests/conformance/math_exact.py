"""Edge values, and IEEE 754 arithmetic in fractions: what exact intrinsics are compared with."""

import functools
import math
import random
from fractions import Fraction

import ml_dtypes
import numpy as np
from conformance.tabulate_kernels import TYPES

MODES = {"rn": round, "rz": math.trunc, "ru": math.ceil, "rd": math.floor}
INTEGERS = {"int": "int", "uint": "unsigned", "ll": "long long", "ull": "unsigned long long"}


@functools.cache
def limits(kind):
    """The bits of fraction, the least normal exponent and the largest value of a real type."""
    info = ml_dtypes.finfo(TYPES[kind][0])
    return info.nmant, info.minexp, float(info.max)


@functools.cache
def integer_range(kind):
    info = np.iinfo(TYPES[kind][0])
    return int(info.min), int(info.max)


def wrapped(value, kind):
    low, high = integer_range(kind)
    return (value - low) % (high - low + 1) + low


def rounded(value, kind, mode="rn"):
    """An exact number as a value of a real type."""
    if isinstance(value, float) and (value == 0 or not math.isfinite(value)):
        return value
    value = Fraction(value)
    bits, least, largest = limits(kind)
    top, bottom = abs(value.numerator), value.denominator
    exponent = top.bit_length() - bottom.bit_length()
    exponent -= top << max(-exponent, 0) < bottom << max(exponent, 0)
    scale = max(exponent, least) - bits
    units = abs(MODES[mode](Fraction(value.numerator << max(-scale, 0), bottom << max(scale, 0))))
    sign = -1.0 if value.numerator < 0 else 1.0
    if units.bit_length() + scale > 2 - least:
        return sign * (math.inf if mode in ("rn", "rd" if sign < 0 else "ru") else largest)
    return sign * math.ldexp(units, scale)


def to_integer(value, kind, mode, source):
    low, high = integer_range(kind)
    if math.isnan(value):
        wide = source == "double" or high >= 2**32
        return (low or (high + 1) // 2) if wide else 0
    return min(max(MODES[mode](value) if math.isfinite(value) else value, low), high)


@functools.cache
def _multiply_add(a, b, c):
    return Fraction(a) * Fraction(b) + Fraction(c)


def fma(a, b, c, kind, mode="rn"):
    if not (math.isfinite(a) and math.isfinite(b)):
        return a * b + c
    if not math.isfinite(c):
        return c
    if exact := _multiply_add(a, b, c):
        return rounded(exact, kind, mode)
    return -(-a * b - c) if mode == "rd" else a * b + c


def add(a, b, kind, mode="rn"):
    return fma(a, 1.0, b, kind, mode)


def subtract(a, b, kind, mode="rn"):
    return fma(a, 1.0, -b, kind, mode)


def multiply(a, b, kind, mode="rn"):
    return fma(a, b, 0.0 if mode == "rd" else -0.0, kind, mode)


def divide(a, b, kind, mode="rn"):
    if a and b and math.isfinite(a) and math.isfinite(b):
        return rounded(Fraction(a) / Fraction(b), kind, mode)
    return float(np.divide(a, b))


def root(a, kind, mode="rn"):
    if not 0 < a < math.inf:
        return float(np.sqrt(float(a)))
    scaled = Fraction(a) * 4**700
    whole = math.isqrt(int(scaled))
    # Any value strictly between two neighbours on so fine a grid rounds as the true root does.
    return rounded(Fraction(2 * whole + (whole**2 != scaled), 2**701), kind, mode)


def pick(choose, a, b):
    """min or max as on a GPU: NaN loses, and -0 is below +0."""
    numbers = [x for x in (a, b) if not math.isnan(x)]
    return choose(numbers, key=lambda x: (x, math.copysign(1, x)), default=math.nan)


def saturate(x):
    return 0.0 if math.isnan(x) else min(max(x, 0.0), 1.0)


def representable(values, kind):
    return [rounded(float(value), kind) for value in values]


def both_signs(values):
    return [sign * value for value in values for sign in (1, -1)]


@functools.cache
def edges(kind):
    """Values at which arithmetic on a type tends to go wrong."""
    if np.dtype(TYPES[kind][0]).kind in "iu":
        low, high = integer_range(kind)
        generator = random.Random(1)
        ties = [2**n + k for n in (8, 11, 24, 53) for k in (1, 3)]
        false_ties = [2**n + 2 ** (n - kept) + 1 for n in (30, 62) for kept in (8, 24)]
        values = [*both_signs([1, 7, 65519, 65520, *ties, *false_ties]), 0, low, high, high - 1]
        values += [high // 2 + 1, *(generator.randint(low, high) for _ in range(6))]
        return sorted({value for value in values if low <= value <= high})
    bits, least, largest = limits(kind)
    ulp, normal = 2.0**-bits, 2.0**least
    small = [0, normal * ulp, 3 * normal * ulp, normal * (1 - ulp), normal, ulp / 2]
    return [
        *both_signs(representable([*small, 0.1, 0.5, 1, 1 + ulp, 3, largest, math.inf], kind)),
        math.nan,
    ]


@functools.cache
def near_integers(kind):
    """Ties, and both sides of the limit of each integer type."""
    below = 1 - 2.0 ** -(limits(kind)[0] + 1)
    ends = [2.0**n for n in (7, 8, 15, 16, 31, 32, 63, 64)]
    values = [0.75, 1.5, 2.5, *ends, *(end * below for end in ends), *(end - 0.5 for end in ends)]
    return edges(kind) + both_signs(representable(values, kind))


def near_ties(source, target):
    """Values of `source` on and beside the midpoints of `target`, down to its subnormals."""
    bits, least, largest = limits(target)
    ulp, nudge = 2.0**-bits, 2.0 ** -limits(source)[0]
    ties = [1 + ulp / 2, 1 + 3 * ulp / 2, 2 - ulp / 2, largest + 2.0 ** (1 - least) * ulp / 2]
    ties += [2.0**least * x for x in (ulp / 4, ulp / 2, 3 * ulp / 2, 1 - ulp / 2)]
    values = [tie * (1 + step * nudge) for tie in ties for step in (-1, 0, 1)]
    return edges(source) + edges(target) + both_signs(representable(values, source))


def scattered(kind, count, width):
    """Rows of ordinary values with full significands, whose results are hardly ever exact."""
    draw = random.Random(2).uniform
    return [tuple(representable([draw(-9, 9) for _ in range(width)], kind)) for _ in range(count)]
