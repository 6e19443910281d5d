"""Decides which tests each block of a kernel needs, and where they go.

ptxas fuses a multiplication and an addition only within a basic block, so a branch between them
would change the result's last bit. Tests therefore go before their block if they can. The others
redirect their access, and the branch comes after the block.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ....abi.twins import Site
from .accesses import Access
from .module import size_of
from .origins import Origin, Origins
from .program import Program
from .routine import Block, Routine, Step
from .values import BlockValues, Value, values_in

_SPACES = ("global", "shared", "const", "local")
_ASSERTS = ("__assertfail", "__assert_fail")


class Region(NamedTuple):
    """An array, as the addresses of one state space see it. That is "" for generic ones."""

    origin: Origin
    space: str


class Test:
    """Accesses at fixed distances from one `address`, which has `bits` bits, under one guard.

    `address` is None if it, or the guard, is not known until the one access itself.
    """

    def __init__(
        self, regions: tuple[Region, ...], bits: int, address: Value | None, guard: Value | None
    ) -> None:
        self.regions, self.bits, self.address, self.guard = regions, bits, address, guard
        self.accesses: list[tuple[Access, int]] = []  # Each with its distance.

    @property
    def first(self) -> Access:
        return self.accesses[0][0]

    @property
    def lowest(self) -> int:
        return min(distance for _, distance in self.accesses)

    @property
    def span(self) -> int:
        return max(distance + each.width for each, distance in self.accesses) - self.lowest

    def sites(self) -> tuple[Site, ...]:
        lowest = self.lowest
        return tuple(
            Site(each.kind, *each.step.place, "", distance - lowest, each.width, each.element)
            for each, distance in self.accesses
        )


class Assertion(NamedTuple):
    """A call that reports a failed `assert`. The compiler may have merged several into one."""

    message: str
    messages: list[str]
    line: str


class Plan:
    """The tests of a kernel and its functions.

    Attributes:
        tests: For each block that has any, in order.
        final_values: What such a block's registers hold at its end.
        untraced: The plain accesses to global or generic addresses that have no test.
        stops: Each `trap`, and each call for a failed `assert`.
        accesses: How many addresses may be of global memory.
        covered: How many of those are tested, or are sure to be in bounds.
    """

    def __init__(self, program: Program) -> None:
        self.program = program
        self.tests: dict[Block, list[Test]] = {}
        self.final_values: dict[Block, BlockValues] = {}
        self.untraced: dict[Step, Access] = {}
        self.stops: dict[Step, Assertion | None] = {
            step: None for step in program.homes if step.opcode == "trap"
        }
        asserts = dict(_assert_arguments(program))
        bases = [each.base for accesses in program.accesses.values() for each in accesses]
        self._origins = Origins(program, [*bases, *(each[0] for each in asserts.values())])
        for step, (message, line) in asserts.items():
            texts = [each for each in self._origins.of(message) or () if isinstance(each, str)]
            self.stops[step] = Assertion(message, texts, line)

        unchecked = (each for each in program.uncopied_accesses if each.space in ("global", ""))
        self._is_covered = {(each.step, each.position): False for each in unchecked}
        for routine, block in dict.fromkeys(map(program.homes.__getitem__, program.accesses)):
            self._plan_block(routine, block)
        self.accesses, self.covered = len(self._is_covered), sum(self._is_covered.values())

    def space_of(self, origin: Origin) -> str:
        qualifiers = self.program.variables[origin].qualifiers if isinstance(origin, str) else ()
        return next((each for each in qualifiers if each in _SPACES), "global")

    def is_dynamic(self, origin: Origin) -> bool:
        return (
            isinstance(origin, str)
            and self.space_of(origin) == "shared"
            and not self.size_of(origin)
        )

    def size_of(self, origin: Origin) -> int:
        """A variable's size, or 0 for what has none until the launch."""
        return size_of(self.program.variables[origin]) if isinstance(origin, str) else 0

    def _plan_block(self, routine: Routine, block: Block) -> None:
        values, self.final_values[block] = values_in(self.program, routine, block)
        tests: dict[object, Test] = {}
        for access in (
            each for step in block.steps for each in self.program.accesses.get(step, ())
        ):
            if not (regions := self._regions(access)):
                if access.base and access.can_be_redirected and access.space in ("global", ""):
                    self.untraced[access.step] = access
                continue
            address, bits = values[access.step, access.base], routine.bits_of(access.base)
            guard = values.get((access.step, access.guard.lstrip("!")))
            if address is None or (access.guard and guard is None):
                test = tests[access] = Test(regions, bits, None, None)
                test.accesses.append((access, access.offset))
            elif not self._is_surely_inside(access, address):
                test = Test(regions, bits, Value(address.base), guard)
                test = tests.setdefault((regions, bits, address.base, guard, access.guard), test)
                test.accesses.append((access, address.constant + access.offset))
        if tests:
            self.tests[block] = list(tests.values())

    def _regions(self, access: Access) -> tuple[Region, ...]:
        """The arrays to test an access against, if they are known. This counts the access too."""
        origins = (self._origins.of(access.base) if access.base else None) or []
        if any(str(each).startswith("__cudart_") for each in origins):
            return ()  # The math library's tables would make each use of `sin` depend on data.
        spaces = set(map(self.space_of, origins))
        is_known = bool(origins) and "local" not in spaces
        is_known &= spaces <= {access.space} or not access.space
        is_known &= all(
            self.size_of(each) or self.is_dynamic(each) for each in origins if isinstance(each, str)
        )
        if access.space == "global" or not (access.space or (spaces and "global" not in spaces)):
            self._is_covered[access.step, access.position] = is_known
        return tuple(Region(each, access.space) for each in origins if is_known)

    def _is_surely_inside(self, access: Access, address: Value) -> bool:
        if not (isinstance(address.base, str) and address.base in self.program.variables):
            return False
        return 0 <= address.constant + access.offset <= self.size_of(address.base) - access.width


def _assert_arguments(program: Program) -> Iterator[tuple[Step, tuple[str, str]]]:
    """Each call for a failed assert, with the operands for its message and its line."""
    for call in (each for routine in program.routines.values() for each in routine.calls):
        if call.callee in _ASSERTS and len(call.arguments) >= 3:
            stores = (each for each in program.homes[call.step][1].steps if each.opcode == "st")
            values = {each.reads[0]: each.text.rpartition(",")[2].strip(" \t;") for each in stores}
            message, _, line = (values.get(each, "0") for each in call.arguments[:3])
            yield call.step, (message, line)
