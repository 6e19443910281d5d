"""CUDA's thread indices, barriers, warp operations and bit intrinsics, in Numba's spelling."""

from __future__ import annotations

from dataclasses import replace
from types import SimpleNamespace

from ..binding.geometry import MAX_BLOCK, MAX_GRID
from .body import Body
from .intervals import Interval
from .intrinsic import Intrinsic, intrinsic
from .mathematics import real_call
from .operators import binary
from .types import BOOL, FLOAT16, FLOAT32, INT, INT32, UINT32, UINT64, Refusal, described
from .unions import checked_union
from .values import (
    NONE,
    Binding,
    Value,
    call,
    cast,
    constant_int,
    index,
    literal,
    mixed_as,
    static,
    truth,
    tuple_of,
)


def _vector(name: str, limits: tuple[int, int, int], is_size: bool) -> SimpleNamespace:
    parts = {
        axis: Value(
            f"int64({name}.{axis})",
            INT,
            bounds=Interval(+is_size, limit - 1 + is_size),
            is_stable=True,
        )
        for axis, limit in zip("xyz", limits, strict=True)
    }
    return SimpleNamespace(**parts)


threadIdx = _vector("threadIdx", MAX_BLOCK, is_size=False)
blockIdx = _vector("blockIdx", MAX_GRID, is_size=False)
blockDim = _vector("blockDim", MAX_BLOCK, is_size=True)
gridDim = _vector("gridDim", MAX_GRID, is_size=True)
warpsize = 32
laneid = Value(
    "int64((threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % 32)",
    INT,
    bounds=Interval(0, 31),
    is_stable=True,
)


def _per_axis(ndim: Value, values: list[Value]) -> Value:
    count = constant_int(ndim, "the number of axes")
    if count not in (1, 2, 3):
        raise Refusal(f"a grid has 1, 2 or 3 axes, got {count}.")
    return values[0] if count == 1 else tuple_of(values[:count])


@Intrinsic
def grid(body: Body, ndim: Value) -> Value:
    """The thread's place in the whole grid: an int, or a tuple for 2 or 3 axes."""
    parts = zip(*(vars(each).values() for each in (blockIdx, blockDim, threadIdx)), strict=True)
    return _per_axis(
        ndim, [binary("+", binary("*", block, size), own) for block, size, own in parts]
    )


@Intrinsic
def gridsize(body: Body, ndim: Value) -> Value:
    """The number of threads in the whole grid: an int, or a tuple for 2 or 3 axes."""
    parts = zip(vars(gridDim).values(), vars(blockDim).values(), strict=True)
    return _per_axis(ndim, [binary("*", *each) for each in parts])


def _statement(name: str) -> Intrinsic:
    def translate(body: Body) -> Value:
        body.act(f"__{name}()")
        return NONE

    return Intrinsic(translate, f"cuda.{name}")


def _counting_barrier(name: str, most: int) -> Intrinsic:
    def translate(body: Body, predicate: Value) -> Value:
        counted = call(f"__{name}", INT32, truth(predicate), bounds=Interval(0, most))
        return body.effect(cast(counted, INT))

    return Intrinsic(translate, f"cuda.{name}")


syncthreads = _statement("syncthreads")
threadfence = _statement("threadfence")
threadfence_block = _statement("threadfence_block")
threadfence_system = _statement("threadfence_system")
syncthreads_count = _counting_barrier("syncthreads_count", 1024)
syncthreads_and = _counting_barrier("syncthreads_and", 1)
syncthreads_or = _counting_barrier("syncthreads_or", 1)


def _mask(mask: Value) -> Value:
    index(mask, "a mask of lanes")
    return cast(mask, UINT32)


@Intrinsic
def syncwarp(body: Body, mask: Value | None = None) -> Value:
    body.act(f"__syncwarp({_mask(mask).code if mask else ''})")
    return NONE


@Intrinsic
def nanosleep(body: Body, ns: Value) -> Value:
    body.act(f"__nanosleep({cast(ns, UINT32).code})")
    return NONE


def _exchanged(value: Value) -> Value:
    """Lanes exchange 32 or 64 bits."""
    kind = value.scalar
    if kind.kind == "c":
        raise Refusal("lanes cannot exchange a complex number. Send its .real and .imag apart.")
    return value if kind.bits >= 32 else cast(value, FLOAT32 if kind == FLOAT16 else INT32)


def _shuffle(name: str) -> Intrinsic:
    def translate(body: Body, mask: Value, value: Value, lane: Value, /) -> Value:
        sent, place = _exchanged(value), cast(index(lane, "a lane"), INT32)
        received = body.effect(call(f"__{name}", sent.type, _mask(mask), sent, place))
        return cast(received, value.scalar)

    return Intrinsic(translate, f"cuda.{name}")


def _vote(name: str, function: str) -> Intrinsic:
    def translate(body: Body, mask: Value, predicate: Value) -> Value:
        return body.effect(truth(call(function, INT32, _mask(mask), truth(predicate))))

    return Intrinsic(translate, f"cuda.{name}")


shfl_sync = _shuffle("shfl_sync")
shfl_up_sync = _shuffle("shfl_up_sync")
shfl_down_sync = _shuffle("shfl_down_sync")
shfl_xor_sync = _shuffle("shfl_xor_sync")
all_sync = _vote("all_sync", "__all_sync")
any_sync = _vote("any_sync", "__any_sync")
eq_sync = _vote("eq_sync", "__uni_sync")


@Intrinsic
def ballot_sync(body: Body, mask: Value, predicate: Value) -> Value:
    return body.effect(call("__ballot_sync", UINT32, _mask(mask), truth(predicate)))


@Intrinsic
def match_any_sync(body: Body, mask: Value, value: Value) -> Value:
    return body.effect(call("__match_any_sync", UINT32, _mask(mask), _exchanged(value)))


@Intrinsic
def match_all_sync(body: Body, mask: Value, value: Value) -> Value:
    """The mask and True if all its lanes have one value, or else 0 and False."""
    flag = body.temporary()
    body.emit(f"int {flag};")
    operands = _mask(mask), _exchanged(value), Value(f"&{flag}", INT32)
    lanes = body.effect(call("__match_all_sync", UINT32, *operands))
    return tuple_of([lanes, truth(Value(flag, INT32, is_stable=True))])


@Intrinsic
def activemask(body: Body) -> Value:
    return body.effect(call("__activemask", UINT32))


@Intrinsic
def lanemask_lt(body: Body) -> Value:
    return cast(binary("-", binary("<<", literal(1), laneid), literal(1)), UINT32)


def _of_bits(function: str, x: Value, bounds: Interval) -> Value:
    """Call the 32-bit or 64-bit form of an intrinsic, on an integer's own bits."""
    kind = x.scalar
    if not kind.is_integer:
        raise Refusal(f"this counts the bits of an integer, got {described(kind)}.")
    if kind.bits == 64:
        return call(f"::__{function}ll", INT32, cast(x, UINT64), bounds=bounds)
    unsigned = binary("&", cast(x, UINT32), literal((1 << kind.bits) - 1)) if kind.bits < 32 else x
    return call(f"::__{function}", INT32, cast(unsigned, UINT32), bounds=bounds)


@Intrinsic
def popc(body: Body, x: Value) -> Value:
    """The number of bits that are set."""
    return cast(_of_bits("popc", x, Interval(0, 64)), INT)


@Intrinsic
def ffs(body: Body, x: Value) -> Value:
    """The place of the lowest bit that is set, counted from 1, or 0 if there is none."""
    return cast(_of_bits("ffs", x, Interval(0, 64)), INT)


@Intrinsic
def clz(body: Body, x: Value) -> Value:
    """The number of zeros above the highest bit that is set."""
    padding = max(32 - x.scalar.bits, 0)
    zeros = cast(_of_bits("clz", x, Interval(padding, 64)), INT)
    return binary("-", zeros, literal(padding)) if padding else zeros


@Intrinsic
def brev(body: Body, x: Value) -> Value:
    """The bits in reverse order."""
    bits = x.scalar.bits
    word = UINT64 if bits == 64 else UINT32
    turned = replace(_of_bits("brev", x, Interval(0, 0)), type=word, bounds=None)
    return cast(binary(">>", turned, literal(32 - bits)) if bits < 32 else turned, x.scalar)


@Intrinsic
def fma(body: Body, a: Value, b: Value, c: Value) -> Value:
    """a * b + c, rounded once."""
    return real_call("::fma", [a, b, c])


@Intrinsic
def cbrt(body: Body, x: Value) -> Value:
    return real_call("::cbrt", [x])


@Intrinsic
def selp(body: Body, test: Value, a: Value, b: Value) -> Value:
    """`a if test else b`, with both evaluated."""
    kind = checked_union([a, b], "the result").scalar
    chosen = " : ".join(mixed_as(each, kind).exact for each in (a, b))
    return Value(f"{cast(test, BOOL).within(Binding.LOGIC)} ? {chosen}", kind, Binding.CHOICE)


@intrinsic("sync")
def _sync_grid(body: Body) -> Value:
    body.needs.is_cooperative = True
    body.act("cooperative_groups::this_grid().sync()")
    return NONE


_WHOLE_GRID = SimpleNamespace(sync=_sync_grid)
cg = SimpleNamespace(this_grid=Intrinsic(lambda body: static(_WHOLE_GRID), "cuda.cg.this_grid"))
