"""Intrinsics with exact results: rounding modes, conversions, bits, integers and packed lanes."""

import math
import operator
import struct
from fractions import Fraction
from functools import partial

import pytest
from conformance import math_exact as exact
from conformance.math_exact import INTEGERS, MODES, edges, integer_range, wrapped
from conformance.tabulate_kernels import Case, Table, call, combinations

INT, UINT, LL, ULL = INTEGERS.values()
RELATIONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
WORDS = [
    0, 1, 0xFFFFFFFF, 0x80808080, 0x7F7F7F7F, 0x80008000, 0x7FFF7FFF, 0x80007FFF,
    0x00FF807F, 0x0102FEFD, 0x12345678, 0xDEADBEEF, 0xFFFE0003,
]  # fmt: skip


def rounding_cases(kind, prefix, fused):
    singles = combinations(edges(kind)) + exact.scattered(kind, 40, 1)
    pairs = combinations(edges(kind), edges(kind)) + exact.scattered(kind, 40, 2)
    triples = combinations(*[edges(kind)] * 3) + exact.scattered(kind, 40, 3)
    triples += [(a, b, -exact.multiply(a, b, kind)) for a, b in pairs[::3]]
    operations = {
        prefix + "add": (exact.add, pairs),
        prefix + "sub": (exact.subtract, pairs),
        prefix + "mul": (exact.multiply, pairs),
        prefix + "div": (exact.divide, pairs),
        prefix + "rcp": (partial(exact.divide, 1.0), singles),
        prefix + "sqrt": (exact.root, singles),
    } | dict.fromkeys(fused, (exact.fma, triples))
    for name, (operation, rows) in operations.items():
        for mode in MODES:
            expect = partial(operation, kind=kind, mode=mode)
            yield call(f"{name}_{mode}", kind, [kind] * len(rows[0]), expect, rows)
    if kind == "float":
        yield call("__frsqrt_rn", kind, [kind], reciprocal_root, singles)


def reciprocal_root(a):
    if 0 < a < math.inf:
        return exact.root(1 / Fraction(a), "float")
    return exact.divide(1.0, exact.root(a, "float"), "float")


def recast(source, target, *values):
    return struct.unpack("<" + target, struct.pack("<" + source, *values))


def conversion_cases():
    for mode in MODES:
        for real in ("float", "double"):
            for name, integer in INTEGERS.items():
                expect = partial(exact.to_integer, kind=integer, mode=mode, source=real)
                rows = combinations(exact.near_integers(real))
                yield call(f"__{real}2{name}_{mode}", integer, [real], expect, rows)
                if real == "float" or "ll" in name or mode == "rn":
                    expect = partial(exact.rounded, kind=real, mode=mode)
                    rows = combinations(edges(integer))
                    yield call(f"__{name}2{real}_{mode}", real, [integer], expect, rows)
        expect = partial(exact.rounded, kind="float", mode=mode)
        rows = combinations(exact.near_ties("double", "float"))
        yield call(f"__double2float_{mode}", "float", ["double"], expect, rows)

    for real, name, integer, codes in [
        ("float", "int", INT, "fi"),
        ("float", "uint", UINT, "fI"),
        ("double", "longlong", LL, "dq"),
    ]:
        rows = combinations([x for x in edges(real) if not math.isnan(x)])
        yield call(f"__{real}_as_{name}", integer, [real], partial(recast, *codes), rows)
        bits = [recast(*codes, *row) for row in rows]
        yield call(f"__{name}_as_{real}", real, [integer], partial(recast, *codes[::-1]), bits)
    doubles = combinations([x for x in edges("double") if not math.isnan(x)])
    yield call("__double2loint", INT, ["double"], lambda x: recast("d", "ii", x)[0], doubles)
    yield call("__double2hiint", INT, ["double"], lambda x: recast("d", "ii", x)[1], doubles)
    halves = [recast("d", "ii", x)[::-1] for (x,) in doubles]
    yield call(
        "__hiloint2double", "double", [INT, INT], lambda a, b: recast("ii", "d", b, a), halves
    )


def on_integers(name, result, operands, expect, columns=None):
    rows = combinations(*(columns or map(edges, operands)))
    return call(name, result, operands, lambda *row: wrapped(expect(*row), result), rows)


def find_set_bit(mask, base, offset):
    places = range(base, 32) if offset > 0 else range(base, -1, -1) if offset else [base]
    found = [place for place in places if mask >> place & 1]
    return [*found[max(abs(offset) - 1, 0) :], -1][0]


def permute(a, b, selectors):
    source = struct.pack("<II", a, b)
    return int.from_bytes(bytes(source[selectors >> 4 * i & 7] for i in range(4)), "little")


def swap_bytes(size, a):
    return int.from_bytes(a.to_bytes(size, "little"), "big")


def bit_cases(suffix, bits, signed, unsigned):
    yield on_integers(f"__popc{suffix}", INT, [unsigned], int.bit_count)
    yield on_integers(f"__clz{suffix}", INT, [signed], lambda a: bits - (a % 2**bits).bit_length())
    yield on_integers(f"__ffs{suffix}", INT, [signed], lambda a: (a & -a).bit_length())
    yield on_integers(
        f"__brev{suffix}", unsigned, [unsigned], lambda a: int(f"{a:0{bits}b}"[::-1], 2)
    )
    yield on_integers(f"__nv_bswap{bits}", unsigned, [unsigned], partial(swap_bytes, bits // 8))


def integer_cases():
    yield on_integers("__nv_bswap16", "unsigned short", ["unsigned short"], partial(swap_bytes, 2))
    yield on_integers("__byte_perm", UINT, [UINT] * 3, permute, [WORDS] * 3)
    yield on_integers(
        "__fns",
        UINT,
        [UINT, UINT, INT],
        find_set_bit,
        [WORDS, [0, 1, 15, 30, 31], [0, 1, -1, 2, -3, 16, 31, -31]],
    )
    shifts = [WORDS[-4:], WORDS[-4:], [0, 1, 13, 31, 32, 33, 64, 2**32 - 1]]
    for name, expect in {
        "l": lambda a, b, c: (b << 32 | a) << c % 32 >> 32,
        "lc": lambda a, b, c: (b << 32 | a) << min(c, 32) >> 32,
        "r": lambda a, b, c: (b << 32 | a) >> c % 32,
        "rc": lambda a, b, c: (b << 32 | a) >> min(c, 32),
    }.items():
        yield on_integers(f"__funnelshift_{name}", UINT, [UINT] * 3, expect, shifts)
    for u, kind, wide in [("", INT, LL), ("u", UINT, ULL)]:
        low = 0 if u else -(2**23)
        for name, expect in {
            "mul24": lambda a, b, low=low: math.prod((x - low) % 2**24 + low for x in (a, b)),
            "mulhi": lambda a, b: a * b >> 32,
            "hadd": lambda a, b: (a + b) >> 1,
            "rhadd": lambda a, b: (a + b + 1) >> 1,
        }.items():
            yield on_integers(f"__{u}{name}", kind, [kind] * 2, expect)
        yield on_integers(f"__{u}mul64hi", wide, [wide] * 2, lambda a, b: a * b >> 64)
        yield on_integers(f"__{u}sad", UINT, [kind, kind, UINT], lambda a, b, c: abs(a - b) + c)


def split(word, code):
    """The lanes of a word, where `code` is the struct module's name for one of them."""
    return recast("I", code * (4 // struct.calcsize(code)), word % 2**32)


def dot_product_cases(name, code, vector, first):
    def dot(a, b, c):
        return c + sum(map(operator.mul, a, b[first:]))

    for u, kind, (wide, byte) in [("", INT, code + "b"), ("u", UINT, code.upper() + "B")]:
        words = [wrapped(word, kind) for word in WORDS]
        sums = [0, integer_range(kind)[1]]
        yield on_integers(
            name,
            kind,
            [kind] * 3,
            lambda a, b, c, wide=wide, byte=byte: dot(split(a, wide), split(b, byte), c),
            [words, words, sums],
        )
        columns = [[split(word, lane) for word in WORDS] for lane in (wide, byte)]
        yield on_integers(name, kind, [u + vector, f"{u}char4", kind], dot, [*columns, sums])


def each_lane(name, code, operation, arity=2):
    bits = 8 * struct.calcsize(code)

    def expect(*words):
        results = map(operation, *(split(word, code) for word in words))
        return sum(result % 2**bits << bits * i for i, result in enumerate(results))

    return on_integers(name, UINT, [UINT] * arity, expect, [WORDS] * arity)


def lane_cases(count, letter, code):
    bits = 32 // count
    low = -(2 ** (bits - 1)) if letter == "s" else 0

    def clamp(x):
        return min(max(x, low), low + 2**bits - 1)

    binary = {
        f"add{letter}s": lambda a, b: clamp(a + b),
        f"sub{letter}s": lambda a, b: clamp(a - b),
        f"absdiff{letter}": lambda a, b: abs(a - b),
        f"avg{letter}": lambda a, b: int(math.copysign((abs(a + b) + 1) // 2, a + b)),
        f"min{letter}": min,
        f"max{letter}": max,
    }
    for name, holds in RELATIONS.items():
        full = name if name in ("eq", "ne") else name + letter
        if full != name or letter == "u":
            binary |= {f"set{full}": holds, f"cmp{full}": lambda a, b, holds=holds: -holds(a, b)}
    if letter == "u":
        binary |= {"add": operator.add, "sub": operator.sub, "haddu": lambda a, b: (a + b) // 2}
    else:
        unary = {
            "abs": abs,
            "neg": operator.neg,
            "absss": lambda a: clamp(abs(a)),
            "negss": lambda a: clamp(-a),
        }
        yield from (each_lane(f"__v{name}{count}", code, f, 1) for name, f in unary.items())
    yield from (each_lane(f"__v{name}{count}", code, f) for name, f in binary.items())

    def distance(a, b):
        return sum(map(abs, map(operator.sub, split(a, code), split(b, code))))

    yield on_integers(f"__vsad{letter}{count}", UINT, [UINT] * 2, distance, [WORDS] * 2)


def dynamic_programming_cases(choose, letter, word, lane, code):
    name = choose.__name__

    def formulas(kind):
        yield f"{name}3", "", 3, choose
        yield f"add{name}", "", 3, lambda a, b, c: choose(wrapped(a + b, kind), c)
        if letter == "s":
            yield name, "_relu", 2, lambda a, b: max(choose(a, b), 0)
            yield f"{name}3", "_relu", 3, lambda a, b, c: max(choose(a, b, c), 0)
            yield f"add{name}", "_relu", 3, lambda a, b, c: max(choose(wrapped(a + b, kind), c), 0)

    for stem, relu, arity, expect in formulas(word):
        yield on_integers(f"__vi{stem}_{letter}32{relu}", word, [word] * arity, expect)
    for stem, relu, arity, expect in formulas(lane):
        yield each_lane(f"__vi{stem}_{letter}16x2{relu}", code, expect, arity)

    def with_flags(a, b):
        """The two chosen lanes, and above them whether each came from `a`."""
        lanes = list(zip(split(a, code), split(b, code), strict=True))
        return sum(
            choose(pair) % 2**16 << 16 * i | (choose(pair) == pair[0]) << 32 + i
            for i, pair in enumerate(lanes)
        )

    setup = f"bool high, low; unsigned both = __vib{name}_{letter}16x2(a, b, &high, &low);"
    yield Case(
        "both + ((2ll * high + low) << 32)",
        LL,
        [UINT] * 2,
        with_flags,
        combinations(WORDS, WORDS),
        setup=setup,
    )
    setup = f"bool first; auto chosen = __vib{name}_{letter}32(a, b, &first);"
    yield Case(
        "2ll * chosen + first",
        LL,
        [word] * 2,
        lambda a, b: 2 * choose(a, b) + (choose(a, b) == a),
        combinations(edges(word), edges(word)),
        setup=setup,
    )


def all_cases():
    yield from rounding_cases("float", "__f", ["__fmaf", "__fmaf_ieee"])
    yield from rounding_cases("double", "__d", ["__fma"])
    yield from conversion_cases()
    yield from bit_cases("", 32, INT, UINT)
    yield from bit_cases("ll", 64, LL, ULL)
    yield from integer_cases()
    yield from dot_product_cases("__dp4a", "b", "char4", 0)
    yield from dot_product_cases("__dp2a_lo", "h", "short2", 0)
    yield from dot_product_cases("__dp2a_hi", "h", "short2", 2)
    for lanes in [(2, "s", "h"), (2, "u", "H"), (4, "s", "b"), (4, "u", "B")]:
        yield from lane_cases(*lanes)
    for choose in (min, max):
        yield from dynamic_programming_cases(choose, "s", INT, "short", "h")
        yield from dynamic_programming_cases(choose, "u", UINT, "unsigned short", "H")


TABLE = Table(all_cases())


@pytest.mark.parametrize("index", TABLE.indices)
def test_intrinsic(backend, index):
    TABLE.check(index, backend)
