"""Operators, casts and mathematical functions give NumPy's values and types."""

import cmath
import itertools
import math
import operator
import re

import numpy as np
import pytest
from lang.programs import FLOATS, INTEGERS, OURS, Expressions, module_from

import ctypes_bridge as cb
from ctypes_bridge import lang as cuda
from ctypes_bridge.lang import operators, types, values

needs_numpy_2 = pytest.mark.skipif(np.__version__ < "2", reason="compares with NumPy 2")
wraps = pytest.mark.filterwarnings("ignore:this .* arithmetic wraps")
LOWEST, HIGHEST = -(2**63), 2**63 - 1


def evaluated(folder, texts, dtype, **inputs):
    """Each text's value in a kernel, for each i, as one row."""
    lines = [OURS, "import cmath, math, numpy as np", "@cuda.jit"]
    lines += [f"def kernel(out, {', '.join(inputs)}):", "    i = cuda.grid(1)"]
    lines += [f"    out[{k}, i] = {text}" for k, text in enumerate(texts)]
    out = np.full((len(texts), len(next(iter(inputs.values())))), 77, dtype)
    module_from("\n".join(lines), folder)["kernel"][1, out.shape[1]](out, *inputs.values())
    return dict(zip(texts, out, strict=True))


@needs_numpy_2
def test_each_pair_of_types_mixes_as_in_numpy():
    dtypes = [*INTEGERS, *FLOATS, "complex64", "complex128"]
    samples = [np.dtype(each).type(3) for each in dtypes] + [3, 3.0, 3j]
    names = {"+": "add", "/": "truediv", "//": "floordiv", "%": "mod", "**": "pow", "<<": "lshift"}
    for a, b, symbol in itertools.product(samples, samples, names):
        if type(a) is complex and type(b) is np.float64:
            continue  # A float64 is also a float, so Python answers before NumPy is asked.
        operands = [values.Value("x", values.type_of_number(each)) for each in (a, b)]
        try:
            wanted = values.type_of_number(getattr(operator, names[symbol])(a, b))
        except TypeError:
            with pytest.raises(types.Refusal, match="is not defined for"):
                operators.binary(symbol, *operands)
        else:
            assert operators.binary(symbol, *operands).type == wanted, (a, symbol, b)


@needs_numpy_2
@wraps
def test_random_expressions(backend, tmp_path):
    assert Expressions(seed=1, count=250).check(tmp_path) > 12_000


@needs_numpy_2
def test_integers_where_cpp_has_no_answer(backend, tmp_path):
    edges = [LOWEST, LOWEST + 1, -7, -1, 0, 1, 3, 63, 64, 2**31, HIGHEST]
    a, b = (np.array(each) for each in zip(*itertools.product(edges, edges), strict=True))
    inputs = {"a": a, "b": b, "c": a.astype("i4"), "d": b.astype("i4"), "u": b.astype("u8")}
    texts = [
        f"{x}[i] {symbol} {y}[i]"
        for x, y in ("ab", "cd")
        for symbol in ("+", "-", "*", "//", "%", "<<", ">>")
    ]
    texts += ["-a[i]", "abs(a[i])", "a[i] < u[i]", "u[i] == c[i]", "a[i] ** (b[i] & 127)"]
    texts += [f"np.{name}(a[i], d[i])" for name in ("fmin", "fmax", "fmod")] + ["np.fmod(u[i], 7)"]
    beyond_numpy = {
        "int(a[i]) * int(b[i])": a * b,
        "c[i] & 0xFFFFFFFF": a & 0xFFFFFFFF,
        "np.uint8(a[i]) * 1000": a.astype("u1").astype("i8") * 1000,
        "np.uint8(a[i]) % (i + 200)": a.astype("u1") % (np.arange(a.size) + 200),
        "(0xCBF29CE484222325 ^ u[i]) >> 1": (np.uint64(0xCBF29CE484222325) ^ inputs["u"]) // 2,
        "(a[i] > 0) + (b[i] > 0)": (a > 0).astype(int) + (b > 0),
        "(1 << 70) >> 68": np.full(a.size, 4),
        f"a[i] == {LOWEST}": a == LOWEST,
        "min(int(a[i]), u[i])": np.where(b < 0, a, np.minimum(a, b)),
        "max(u[i], int(a[i]))": np.where(b < 0, b, np.maximum(a, b)),
        "math.floor(int(a[i])) ^ np.ceil(b[i]) ^ math.trunc(c[i])": a ^ b ^ inputs["c"],
        "np.iinfo(c.dtype).max + int(np.finfo(np.float16).max)": np.full(a.size, 2**31 + 65503),
    }
    got = evaluated(tmp_path, [*texts, *beyond_numpy], np.int64, **inputs)
    with np.errstate(all="ignore"):
        wanted = {text: eval(text, {"i": slice(None), "np": np, **inputs}) for text in texts}
    for text, row in (wanted | beyond_numpy).items():
        assert got[text].tolist() == row.astype(np.int64).tolist(), text


def test_the_checker_reports_a_negative_int_that_meets_a_uint64(sim):
    @cuda.jit
    def kernel(x, dividend, otherwise):
        x[1] = dividend % x[0]
        x[2] = x[0] if x[0] > 9 else otherwise

    x = np.array([7, 77, 77], np.uint64)
    kernel[1, 1](x, 12, 3)
    assert x.tolist() == [7, 5, 3]
    for numbers in [(-2, 3), (12, -2)]:
        with pytest.raises(cb.KernelFault, match="mixed -2 with a uint64, which cannot hold it"):
            kernel[1, 1](x, *numbers)


def test_mathematical_functions(backend, tmp_path):
    x = np.linspace(0.05, 0.95, 13)
    z = (x - 0.4) * 9 + 1j * (0.6 - x[::-1]) * 5
    inputs = {"x": x, "s": x.astype("f4"), "z": z, "w": z.astype("c8")[::-1]}
    of_one = "acos asin asinh atan atanh ceil cos cosh erf erfc exp expm1 fabs floor gamma lgamma "
    of_one += "log log10 log1p log2 sin sinh sqrt tan tanh degrees radians isnan isfinite"
    texts = [f"math.{name}({each}[i])" for name in of_one.split() for each in "xs"]
    of_two = ["atan2", "copysign", "fmod", "hypot", "pow", "remainder", "log"]
    texts += [f"math.{name}(x[i] * 7, s[i] + 1.5)" for name in of_two]
    texts += [f"cmath.{name}(z[i])" for name in ("exp", "log", "sqrt", "sin", "cos", "phase")]
    texts += [f"z[i] {symbol} w[i]" for symbol in ("+", "-", "*", "/", "**", "==")]
    texts += [f"math.{name}(x[i] * 9)[{k}]" for name in ("frexp", "modf") for k in (0, 1)]
    texts += ["math.acosh(1 + x[i])", "math.ldexp(s[i], i - 4)", "math.sqrt(i)", "math.pi * i"]
    texts += [
        "round(i / 2)",
        "round(x[i] * 99, 1)",
        "round(x[i] * 999, -1)",
        "divmod(x[i], 0.3)[0]",
    ]
    texts += ["x[i] ** 5", "s[i] ** -2", "2 ** x[i]", "(i + 1) ** -1", "pow(i, 2)", "sum((i, 2.5))"]
    texts += ["min(x[i], 0.5, i)", "max((s[i], 0.5))", "np.arctan2(s[i], 2)", "np.minimum(i, 4)"]
    texts += ["min(1.0, math.nan)", "np.isnan(np.maximum(x[i], np.nan))", "max(-math.inf, x[i])"]
    texts += ["abs(z[i])", "w[i].conjugate()", "z[i].imag", "z[i] ** 2", "complex(x[i], i) * 2j"]
    texts += ["cmath.rect(2, x[i])", "cmath.polar(z[i])[0]", "np.exp(w[i])", "1 / z[i]"]
    texts += ["s[i].view(np.int32) & 255", "math.trunc(-9 * x[i])", "min(float('inf'), x[i])"]
    got = evaluated(tmp_path, texts, complex, **inputs)
    for text in texts:
        names = {"cmath": cmath, "math": math, "np": np, **inputs}
        wanted = [eval(text, {"i": i, **names}) for i in range(x.size)]
        tolerance = 2e-5 if re.search(r"[sw]\[", text) else 1e-12
        np.testing.assert_allclose(got[text], wanted, tolerance, tolerance, err_msg=text)


def test_narrow_arithmetic_that_may_wrap_is_warned_of():
    @cuda.jit
    def kernel(pixels, out):
        out[0] = (pixels[0] + pixels[1]) / 2
        pixels[0] = (pixels[0] + pixels[1]) // 2
        total = 0
        for each in pixels:
            total += each
        out[1] = 255 - pixels[0] + int(pixels[1]) * 3.0 + np.uint8(pixels[0] * 3 + 1)
        pixels[1] = pixels[0] * 2 + pixels[1] ^ 1
        pixels[2] += 1
        out[2] = sum((pixels[0], pixels[1])) / 2
        out[3] = int(pixels[0]) + pixels[1]
        out[4] = np.int64(pixels[0]) + pixels[1] + np.uint8(np.square(pixels[2]))

    with pytest.warns(RuntimeWarning, match=r"uint8 .* wraps at 8 bits.*np.int64\(\)") as caught:
        kernel.cuda_source(cuda.uint8[::1], cuda.float32[::1])
    first = kernel.py_func.__code__.co_firstlineno
    assert [(each.filename, each.lineno - first) for each in caught] == [
        (__file__, line) for line in (2, 3, 6, 10, 11)
    ]


def test_float32_stays_float32():
    @cuda.jit
    def kernel(x, scale):
        total = 0
        for i in range(x.size):
            total += math.exp(-0.5 * x[i] ** 2) * scale / (i + 1)
        x[0] = max(total, 0.0)

    body = kernel.cuda_source(cuda.float32[::1], 2.0).partition(") {")[2]
    assert "::exp(-0.5f * " in body
    assert "double" not in body
