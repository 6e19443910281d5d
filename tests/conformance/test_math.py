"""CUDA's math library, its fast intrinsics, min and max, and its named constants."""

import math
from functools import partial

import numpy as np
import pytest
from conformance import math_special as special
from conformance.math_exact import (
    both_signs,
    divide,
    edges,
    fma,
    limits,
    pick,
    representable,
    root,
    saturate,
    wrapped,
)
from conformance.tabulate_kernels import Case, Table, call, combinations

# The largest errors that CUDA documents, in units of the last place of a float and of a double.
ADDED_BY_CUDA = {
    "rsqrt": (2, 1), "rcbrt": (1, 1), "exp10": (2, 1), "sinpi": (1, 2), "cospi": (1, 2),
    "erfinv": (2, 5), "erfcinv": (4, 6), "erfcx": (4, 4), "normcdf": (5, 5), "normcdfinv": (5, 8),
    "cyl_bessel_i0": (6, 6), "cyl_bessel_i1": (6, 6), "erf": (2, 2), "erfc": (4, 5),
}  # fmt: skip
STANDARD = {
    "sin": (2, 2), "cos": (2, 2), "tan": (4, 2), "asin": (2, 2), "acos": (2, 2), "atan": (2, 2),
    "sinh": (3, 2), "cosh": (2, 1), "tanh": (2, 1), "asinh": (3, 3), "acosh": (4, 3),
    "atanh": (3, 2), "exp": (2, 1), "exp2": (2, 1), "expm1": (1, 1), "log": (1, 1), "log2": (1, 1),
    "log10": (2, 1), "log1p": (1, 1), "cbrt": (1, 1),
}  # fmt: skip
# Y0, Y1 and Y2 at 1 and at 5, as tabulated.
SECOND_KIND = {
    1.0: (0.08825696421567696, -0.7812128213002887, -1.6506826068162543),
    5.0: (-0.3085176252490338, 0.14786314339122683, 0.36766288260552452),
}

PREAMBLE = """
#include <algorithm>
#include <math_constants.h>
"""


def arguments(kind):
    ulp = 2.0 ** -limits(kind)[0]
    ordinary = [1e-10, 0.01, 0.25, 0.49, 0.51, 0.75, 0.9, 0.999, 1.25, 1.5, 1.9, 2, 2.5, 4.7, 9]
    large = [12.3, 24.9, 25.1, 26.5, 37, 80, 700, 1e6 + 0.25]
    return edges(kind) + both_signs(representable([*ordinary, *large, 1 - ulp, 2 - ulp], kind))


def extended(name):
    function = getattr(np, "arc" + name[1:] if name[0] == "a" else name)
    return lambda *values: function(*map(np.longdouble, values))


def library_cases(kind, column, suffix):
    """With no suffix, the float cases check that CUDA's overloads exist and return float."""
    rows = combinations(arguments(kind))
    pairs = combinations(edges(kind), edges(kind))

    def case(name, expect, rows=rows, **tolerance):
        return call(name + suffix, kind, [kind] * len(rows[0]), expect, rows, **tolerance)

    for name, ulps in ADDED_BY_CUDA.items():
        yield case(name, getattr(special, name), ulps=ulps[column])
    for name, ulps in STANDARD.items():
        # The simulator takes these from the C library, whose bounds are up to two units looser.
        yield case(name, extended(name), ulps=ulps[column] + 2)
    for name, expect in {"pow": "power", "atan2": "atan2"}.items():
        yield case(name, extended(expect), pairs, ulps=4)
    # At the largest double, a GPU's last bit of error can make the result infinite.
    modest = [row for row in pairs if np.finfo(float).max not in map(abs, row)]
    yield case("hypot", extended("hypot"), modest, ulps=4)
    for name in ("floor", "ceil", "trunc", "rint", "fabs"):
        yield case(name, getattr(np, name))
    yield case("sqrt", partial(root, kind=kind))
    yield case("fma", partial(fma, kind=kind), combinations(*[edges(kind)] * 3, limit=300))
    yield case("fmin", partial(pick, min), pairs, ulps=0)
    yield case("fmax", partial(pick, max), pairs, ulps=0)

    both = {
        "sincos": (extended("sin"), extended("cos")),
        "sincospi": (special.sinpi, special.cospi),
    }
    for name, (sine, cosine) in both.items():
        setup = f"{kind}2 both; {name}{suffix}(a, &both.x, &both.y);"
        expect = partial(lambda f, g, x: (f(x), g(x)), sine, cosine)
        yield Case("both", f"{kind}2", [kind], expect, rows, ulps=2, setup=setup)

    near = {"ulps": 9, "absolute": (2.2e-6, 5e-12)[column]}
    for order, call_as in enumerate(["0{}(a)", "1{}(a)", "n{}(2, a)"]):
        text = call_as.format(suffix)
        first, second = partial(special.bessel_j, order), lambda x, n=order: SECOND_KIND[x][n]
        points = [0.5, -3.0, 11.0] + [0.0] * ("n" not in text)  # A GPU's jn(2, 0) is NaN.
        yield Case("j" + text, kind, [kind], first, combinations(points), **near)
        yield Case("y" + text, kind, [kind], second, combinations(list(SECOND_KIND)), **near)


def norm_cases(kind, column, suffix):
    values = [*representable([0, -0.1, 3, 4, 2e-30, -1e30, -math.inf], kind), math.nan]
    values += [1e300, 1e-300] if kind == "double" else []
    inverse = partial(special.length, power=-1)
    rows = {count: combinations(*[values] * count, limit=200) for count in (2, 3, 4)}
    yield call(f"rhypot{suffix}", kind, [kind] * 2, inverse, rows[2], ulps=2 - column)
    for prefix, expect, ulps in [("", special.length, 3 - column), ("r", inverse, 2 - column)]:
        for count in (3, 4):
            name = f"{prefix}norm{count}d{suffix}"
            yield call(name, kind, [kind] * count, expect, rows[count], ulps=ulps)
        text, setup = f"{prefix}norm{suffix}(3, all)", f"{kind} all[] = {{a, b, c}};"
        yield Case(text, kind, [kind] * 3, expect, rows[3], ulps=4, setup=setup)


def fast_divide(a, b):
    return a * math.copysign(0, b) if abs(b) > 2.0**126 else divide(a, b, "float")


def fast_cases():
    def case(name, expect, *columns, **tolerance):
        rows = combinations(*(representable(column, "float") for column in columns))
        return call(name, "float", ["float"] * len(columns), expect, rows, **tolerance)

    inf, nan = math.inf, math.nan
    angles = [*np.linspace(-3.14, 3.14, 21), 0, inf, nan]
    powers = [*np.linspace(-8, 8, 23), 0, -inf, inf, 200, -200, nan]
    positive = [0, 1e-30, 0.1, 0.5, 0.99, 1, 1.7, 2, 1e30, inf, -1, nan]
    yield case("__sinf", np.sin, angles, absolute=2**-21)
    yield case("__cosf", np.cos, angles, absolute=2**-21)
    yield case("__tanf", np.tan, np.linspace(-1, 1, 9), absolute=2**-18)
    yield case("__tanhf", np.tanh, powers, ulps=2**13)
    yield case("__expf", np.exp, powers, ulps=12)
    yield case("__exp10f", special.exp10, powers, ulps=26)
    for name in ("log", "log2", "log10"):
        yield case(f"__{name}f", getattr(np, name), positive, ulps=3, absolute=2**-21)
    yield case(
        "__powf", lambda a, b: np.exp2(b * np.log2(a)), [-2, 0, 0.3, 1, 7], [-1.5, 2, 3], ulps=64
    )
    yield case("__saturatef", saturate, edges("float"), ulps=0)
    yield case("__fdividef", fast_divide, [0, 1, -7, inf, nan], [0, 3, -0.1, 2.0**127, inf], ulps=2)
    yield case("fdividef", partial(divide, kind="float"), edges("float"), edges("float"), ulps=2)
    pairs = combinations(edges("double"), edges("double"))
    yield call("fdivide", "double", ["double"] * 2, partial(divide, kind="double"), pairs)
    yield Case(
        "both",
        "float2",
        ["float"],
        lambda x: (np.sin(x), np.cos(x)),
        combinations(representable(angles, "float")),
        absolute=2**-21,
        setup="float2 both; __sincosf(a, &both.x, &both.y);",
    )


def classifying_cases():
    for kind in ("float", "double"):
        numbers = [x for x in edges(kind) if not math.isnan(x)]
        for name in ("isnan", "isinf", "isfinite", "signbit"):
            rows = combinations(numbers if name == "signbit" else edges(kind))
            yield Case(f"bool({name}(a))", "bool", [kind], getattr(np, name), rows)


def min_max_cases(choose):
    def integers(name, result, left, right):
        rows = combinations(edges(left), edges(right), limit=300)
        return call(
            name,
            result,
            [left, right],
            lambda *pair: choose(wrapped(x, result) for x in pair),
            rows,
        )

    name = choose.__name__
    for signed, unsigned in [
        ("int", "unsigned"),
        ("long", "unsigned long"),
        ("long long", "unsigned long long"),
    ]:
        for left, right in combinations([signed, unsigned], [signed, unsigned]):
            yield integers(name, signed if left == right == signed else unsigned, left, right)
    for prefix, kind in {"u": "unsigned", "ll": "long long", "ull": "unsigned long long"}.items():
        yield integers(prefix + name, kind, kind, kind)
    yield integers(name, "int", "short", "unsigned char")
    for left, right in combinations(["float", "double"], ["float", "double"]):
        result = "float" if left == right == "float" else "double"
        rows = combinations(edges(left), edges(right))
        yield call(name, result, [left, right], partial(pick, choose), rows)
    yield call(name, "int", ["int", "int"], choose, [(1, -2)], setup="using namespace std;")


def constant_cases():
    pi, log, sqrt = math.pi, math.log, math.sqrt
    values = {
        "PI": pi, "PIO2": pi / 2, "PIO4": pi / 4, "3PIO4": 3 * pi / 4, "2_OVER_PI": 2 / pi,
        "SQRT_TWO": sqrt(2), "SQRT_HALF": sqrt(0.5), "THIRD": 1 / 3, "L2E": 1 / log(2),
        "L2T": math.log2(10), "LG2": math.log10(2), "LGE": 1 / log(10), "LN2": log(2),
        "LNT": log(10), "LNPI": log(pi), "TWO_TO_23": 2**23, "ONE": 1, "ZERO": 0,
    }  # fmt: skip
    for kind, suffix in {"float": "_F", "double": ""}.items():
        bits, least, _ = limits(kind)
        exact = {
            "INF": math.inf,
            "NAN": math.nan,
            "NEG_ZERO": -0.0,
            "MIN_DENORM": 2.0 ** (least - bits),
        }
        for name, value in (values | exact).items():
            ulps = 1 if name in values and kind == "double" else None
            yield Case(f"CUDART_{name}{suffix}", kind, [], lambda value=value: value, [()], ulps)


TABLE = Table(
    [
        *library_cases("float", 0, "f"),
        *library_cases("float", 0, ""),
        *library_cases("double", 1, ""),
        *norm_cases("float", 0, "f"),
        *norm_cases("double", 1, ""),
        *fast_cases(),
        *classifying_cases(),
        *min_max_cases(min),
        *min_max_cases(max),
        *constant_cases(),
    ],
    PREAMBLE,
)


@pytest.mark.parametrize("index", TABLE.indices)
def test_math(backend, index):
    TABLE.check(index, backend)
