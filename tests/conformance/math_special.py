"""Special functions to 60 digits: what CUDA's own math functions are compared with."""

import decimal
import functools
import math
import statistics
from decimal import Decimal

PI = Decimal("3.14159265358979323846264338327950288419716939937510582097494459")


def precise(function):
    """Give a function of decimals floats for arguments and result. Any NaN gives NaN."""

    @functools.wraps(function)
    def on_floats(*arguments):
        if any(map(math.isnan, arguments)):
            return math.nan
        with decimal.localcontext(decimal.Context(prec=60, traps=[])):
            return float(function(*map(Decimal, arguments)))

    return on_floats


def _series(term, ratio):
    total, k = term, 0
    while abs(term) > abs(total) * Decimal("1e-60"):
        k += 1
        term *= ratio(k)
        total += term
    return total


def _erf(x):
    return 2 / PI.sqrt() * _series(x, lambda k: -x * x * (2 * k - 1) / (k * (2 * k + 1)))


def _erfcx(x):
    if x < 0:
        return 2 * (x * x).exp() - _erfcx(-x)
    if x < 4:
        return (x * x).exp() * (1 - _erf(x))
    tail = x  # Laplace's continued fraction.
    for k in range(100, 0, -1):
        tail = x + Decimal(k) / 2 / tail
    return 1 / (PI.sqrt() * tail)


def _erfc(x):
    return 2 - _erfc(-x) if x < 0 else _erfcx(x) * (-x * x).exp()


def _erfcinv(y):
    if not 0 < y < 2:
        return Decimal({0: "inf", 2: "-inf"}.get(y, "nan"))
    if y >= 1:
        return -_erfcinv(2 - y) if y > 1 else Decimal(0)
    x = Decimal(-statistics.NormalDist().inv_cdf(max(float(y / 2), 5e-324)) / math.sqrt(2))
    for _ in range(8):
        x += (_erfc(x) - y) * PI.sqrt() / 2 * (x * x).exp()
    return x


def _sinpi(x):
    if x.is_infinite():
        return Decimal("nan")
    if x == int(x):
        return 0
    angle = PI * (x % 2)
    return _series(angle, lambda k: -angle * angle / (2 * k * (2 * k + 1)))


def _bessel(order, x, sign):
    first = (x / 2) ** order / math.factorial(order) if order else Decimal(1)
    if abs(x) > 1000:
        return first * Decimal("inf")
    return _series(first, lambda k: sign * x * x / (4 * k * (k + order)))


def length(*coordinates, power=1):
    if any(map(math.isinf, coordinates)):
        return math.inf**power
    return precise(lambda *xs: sum(x * x for x in xs).sqrt() ** power)(*coordinates)


def bessel_j(order, x):
    return precise(lambda x: _bessel(order, x, -1))(x)


rsqrt = precise(lambda x: 1 / x.sqrt())
rcbrt = precise(lambda x: (abs(x) ** (Decimal(-1) / 3)).copy_sign(x))
exp10 = precise(lambda x: 10**x)
sinpi = precise(_sinpi)
cospi = precise(lambda x: 1 if x.is_finite() and abs(x) > 2**60 else _sinpi(x + Decimal("0.5")))
erf = precise(lambda x: _erf(x) if abs(x) < 4 else 1 - _erfc(x))
erfcx = precise(_erfcx)
erfc = precise(_erfc)
erfcinv = precise(_erfcinv)
erfinv = precise(lambda y: y * PI.sqrt() / 2 if abs(y) < Decimal("1e-20") else _erfcinv(1 - y))
normcdf = precise(lambda x: _erfc(-x / Decimal(2).sqrt()) / 2)
normcdfinv = precise(lambda p: -Decimal(2).sqrt() * _erfcinv(2 * p))
cyl_bessel_i0 = precise(lambda x: _bessel(0, x, 1))
cyl_bessel_i1 = precise(lambda x: _bessel(1, x, 1))
