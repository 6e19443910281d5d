"""Traces each address to the arrays that it may derive from.

An address is a sum. A pointer that counts once in it is its origin, however the rest comes
about, so `a + (b - a)` is traced to `b`. PTX has no pointer types: an argument counts as a pointer
if some address has nothing else in it that could be one.

An address is left alone if it may have no origin, as when a pointer is unpacked from a tagged word,
or if it scales one, as `a[k * (b - a)]` does.
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from ....abi.twins import MOST_TARGETS
from ..syntax import Address, Name, Operand
from .accesses import LEAST_ADDRESS
from .module import bits_of
from .program import Argument, Choice, Program
from .routine import Step, base_and_offset, constant_of

Origin = Argument | Choice | str  # A string is a variable's name.

# The terms that one step adds up, each with its sign. That is 0 for one that it uses otherwise.
_Terms = tuple[tuple[Origin, int], ...]
# Origins, each with how often it counts.
_Sum = frozenset[tuple[Origin, int]]
_State = TypeVar("_State")

# Values that may be pointers or integers, such as those from memory, added or subtracted.
_ADDED, _SUBTRACTED = "+?", "-?"
_TOO_MANY: _Sum = frozenset({("many", 2)})
# A literal 0, or a register that nothing writes. Where it merges with a pointer, it is dropped.
_ZERO = "0"
_NULL: _Sum = frozenset({(_ZERO, 1)})
_SIGNS = {"add": (1, 1), "or": (1, 1), "sub": (1, -1), "neg": (-1,), "not": (-1,), "mad": (0, 0, 1)}
_SCALE = frozenset({"mul", "shl", "shr", "div", "abs", "brev"})
_GIVE_SMALL_INTEGERS = frozenset({"rem", "bfe", "set", "setp"})


class Origins:
    """`names` are those that `of` will be asked about."""

    def __init__(self, program: Program, names: Iterable[str]) -> None:
        self._program = program
        registers = (name for each in program.routines.values() for name in each.types)
        self._unwritten = set(registers) - program.definitions.keys()
        casts = (step for step in program.homes if step.opcode == "cvta")
        addresses = [*names, *(name for step in casts for name in step.writes)]
        self._terms: dict[str, list[_Terms]] = {}
        pending = list(addresses)
        for name in pending:  # The list grows as terms are found.
            if name in program.definitions and name not in self._terms:
                steps = program.definitions[name]
                self._terms[name] = [each for step in steps for each in self._sums(step, name)]
                terms = (term for each in self._terms[name] for term, _ in each)
                pending += (term for term in terms if isinstance(term, str))

        alone = self._solve(self._sole_terms)
        self._pointers = {origin for name in addresses for origin in alone.get(name, ())}
        in_global_memory = set(filter(self._is_global, self._pointers))
        self._nullable = {name for name, origins in alone.items() if origins & in_global_memory}
        self._values = self._solve(self._add)

    def of(self, name: str) -> list[Origin] | None:
        """The arrays that an address may belong to, or None if it may belong to another."""
        found: set[Origin] = set()
        for each in self._value(name, self._values):
            counts = dict(each)
            doubts = counts.pop(_ADDED, 0) + counts.pop(_SUBTRACTED, 0)
            if each == _NULL or doubts > 1 or list(counts.values()) != [1]:
                return None
            found.update(counts)
        most = 1 if any(isinstance(each, Choice) for each in found) else MOST_TARGETS
        return sorted(found, key=str) if 0 < len(found) <= most else None

    def _sums(self, step: Step, name: str) -> Iterator[_Terms]:
        """What a step may give a register."""
        program, instruction, opcode = self._program, step.instruction, step.opcode
        operands, bits = instruction.operands[1:], program.homes[step][0].bits_of(name)
        masks = [constant_of(each) for each in operands if constant_of(each) is not None]
        is_whole = (
            isinstance(instruction.operands[0], Name) and len(step.reads) <= len(operands) + 1
        )
        if argument := program.arguments.get((step, name)):
            yield ((argument, 1),) * (argument.size == 8)
        elif choice := program.choices.get(step):
            yield ((choice, 1),)
        elif stores := program.passed.get((step, name)):
            yield from (_terms([Name(value)], [1]) for _, value in stores)
        elif opcode in _GIVE_SMALL_INTEGERS or any(m[0] == "f" for m in instruction.modifiers[-2:]):
            yield ()
        elif opcode in _SCALE:
            yield _factors(step)
        elif opcode in _SIGNS and "cc" not in instruction.modifiers:
            yield _terms(operands, _SIGNS[opcode])
        elif opcode == "cvta" and not {"to", "global"} & {*instruction.modifiers}:
            yield (*_terms(operands, [1]), (_ADDED, 1))  # An argument in it is no pointer.
        elif opcode in ("mov", "cvt", "cvta") and is_whole and len(step.reads) < 2:
            yield _terms(operands, [1])
        elif opcode in ("selp", "min", "max"):
            yield from (_terms([each], [1]) for each in operands[:2])
        elif opcode == "and" and masks and bits:
            rounds_down = (masks[0] or 0) >> bits_of(instruction.modifiers) - 1 & 1
            yield _terms(operands, [1, 1]) if rounds_down else ()
        else:
            is_load = any(isinstance(each, Address) for each in operands)
            yield ((_ADDED, 1),) * (bits == 64) + _factors(step) * (not is_load)

    def _solve(
        self, combine: Callable[[str, _Terms, dict[str, frozenset[_State]]], Iterable[_State]]
    ) -> dict[str, frozenset[_State]]:
        """For each name, all that `combine` makes of its definitions, to a fixed point."""
        values: dict[str, frozenset[_State]] = dict.fromkeys(self._terms, frozenset())
        order = [name for name in self._program.definitions if name in self._terms]
        is_changing = True
        while is_changing:
            is_changing = False
            for name in order:
                new = values[name].union(
                    *(combine(name, each, values) for each in self._terms[name])
                )
                is_changing |= len(new) > len(values[name])
                values[name] = new
        return values

    def _sole_terms(
        self, _: str, terms: _Terms, values: dict[str, frozenset[Origin | None]]
    ) -> set[Origin | None]:
        """The origins that may be a sum's only one. None stands for a sum that has none."""
        found: set[Origin | None] = {None}
        for term in (term for term, sign in terms if sign > 0):
            own = frozenset([term if self._is_origin(term) else None])
            own = values.get(term, own) if isinstance(term, str) else own
            found = {*(own if None in found else ()), *(found if None in own else ())}
        return found

    def _is_origin(self, term: Origin) -> bool:
        return not isinstance(term, str) or term == _ADDED or term in self._program.variables

    def _is_global(self, origin: Origin | None) -> bool:
        """In the other spaces, 0 is a valid address."""
        if not isinstance(origin, str):
            return origin is not None
        return origin != _ADDED and "global" in self._program.variables[origin].qualifiers

    def _value(self, term: Origin, values: dict[str, frozenset[_Sum]]) -> frozenset[_Sum]:
        if isinstance(term, str) and term in values:
            return values[term] if len(values[term]) <= 4 * MOST_TARGETS else frozenset([_TOO_MANY])
        if term == _ZERO or term in self._unwritten:
            return frozenset([_NULL])
        if not isinstance(term, str) and term not in self._pointers:
            term = _ADDED
        return frozenset([frozenset([(term, 1)] if self._is_origin(term) else [])])

    def _add(self, name: str, terms: _Terms, values: dict[str, frozenset[_Sum]]) -> Iterable[_Sum]:
        choices = [self._value(term, values) for term, _ in terms]
        signs = [sign for _, sign in terms]
        if len(self._program.definitions[name]) > 1:
            # It may keep a pointer from an earlier turn of a loop, whose bounds are gone.
            choices = [frozenset(map(_without_repeats, each)) for each in choices]
        if signs == [1]:
            return choices[0] - {_NULL} if name in self._nullable else choices[0]
        return (_total(zip(parts, signs, strict=True)) for parts in itertools.product(*choices))


def _terms(operands: Iterable[Operand], signs: Iterable[int]) -> _Terms:
    parts = zip(map(_term, operands), signs, strict=False)
    return tuple((term, sign) for term, sign in parts if term)


def _term(operand: Operand) -> str:
    if (literal := constant_of(operand)) is None:
        return (base_and_offset(operand) or ("", 0))[0]
    return _ZERO if not literal else _ADDED * (literal >= LEAST_ADDRESS)


def _factors(step: Step) -> _Terms:
    return tuple((name, 0) for name in step.reads)


def _without_repeats(part: _Sum) -> _Sum:
    repeats = any(isinstance(origin, Choice) and origin.may_repeat for origin, _ in part)
    return _TOO_MANY if repeats else part


def _total(parts: Iterable[tuple[_Sum, int]]) -> _Sum:
    counts: Counter[Origin] = Counter()
    for part, sign in parts:
        if part == _TOO_MANY:
            return part
        for origin, count in part - _NULL:
            if origin not in (_ADDED, _SUBTRACTED):
                if not sign:
                    return _TOO_MANY
                counts[origin] += sign * count
            elif sign:
                counts[_ADDED if (origin == _ADDED) == (sign > 0) else _SUBTRACTED] = 1
    if any(abs(count) > 2 for count in counts.values()):
        return _TOO_MANY
    return frozenset(each for each in counts.items() if each[1])
