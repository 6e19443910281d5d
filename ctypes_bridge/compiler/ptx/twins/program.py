"""A kernel with the device functions that it calls, and where each of their values comes from."""

from __future__ import annotations

import itertools
from collections import defaultdict
from typing import NamedTuple

from ..syntax import Variable, Vector
from ..writer import operand_text
from .accesses import Access, find_accesses
from .module import Module, bits_of, size_of
from .products import cut_long_blocks, steps_to_round
from .routine import Block, Routine, Step, base_and_offset

_MOST_CHOICES = 64  # Each takes 16 bytes of the twin's parameters, and time at each launch.


class Argument(NamedTuple):
    """Bytes of one of the kernel's parameters."""

    parameter: int
    offset: int
    size: int


class Choice(NamedTuple):
    """A pointer that a step picks by index from some arguments, or from a local copy of them."""

    step: Step
    candidates: tuple[Argument, ...]
    may_repeat: bool


class Routines:
    """The routines of a module, each of which is read once.

    `rounded` has the new text of each function in which a product has been given a rounding.
    """

    def __init__(self, module: Module) -> None:
        self.module = module
        self.accesses: dict[Step, list[Access]] = {}
        self.rounded: dict[str, str] = {}
        self._read: dict[str, Routine] = {}
        self._reached: dict[str, set[str]] = {}
        self._scopes = itertools.count()

    def __getitem__(self, name: str) -> Routine:
        if name not in self._read:
            routine = Routine(self.module, name, self._scopes)
            self._round_products(routine)
            cut_long_blocks(routine)
            self.accesses |= find_accesses(routine)
            self._read[name] = routine
        return self._read[name]

    def reached_from(self, name: str) -> set[str]:
        """The module's functions that a routine calls, directly or not."""
        if name not in self._reached:
            found: set[str] = set()
            pending = [name]
            for caller in pending:  # The list grows as callees are found.
                callees = {x.callee for x in self[caller].calls if x.callee in self.module.texts}
                pending += sorted(callees - found)
                found |= callees
            self._reached[name] = found
        return self._reached[name]

    def can_be_copied(self, name: str) -> bool:
        """A copy has a larger frame, and the stack does not grow to fit a recursion."""
        if any(each in self.reached_from(each) for each in self.reached_from(name)):
            return False
        function = self[name]
        has_shared = any("shared" in each.qualifiers for each in function.variables)
        is_usual = all("param" in x.qualifiers for x in (*function.results, *function.parameters))
        return is_usual and not has_shared and not has_static_variables(function)

    def _round_products(self, routine: Routine) -> None:
        text = self.module.texts[routine.name]
        for step in reversed(steps_to_round(routine)):
            spellings = f"{step.opcode}.", f"{step.opcode}.rn."
            step.text = step.text.replace(*spellings, 1)
            start = step.instruction.span.start
            text = text[:start] + text[start:].replace(*spellings, 1)
            self.rounded[routine.name] = text


class Program:
    """The analyses take no account of order: a name has every value that any step gives it.

    Attributes:
        routines: By name, the kernel and each function that a twin can have a copy of.
        uncopied: The other functions that the kernel calls, which have the `uncopied_accesses`.
        variables: Those of the module and of the routines, but for registers.
        definitions: The steps that write each register.
        arguments: What each register that is loaded from the kernel's parameters gets, by step.
        indexed: The steps that load from a kernel's parameter at a computed offset.
        choices: Those of a pointer, and their like for local memory.
        passed: For a register that a step loads from a function's parameter or result, the
            operands that are stored there.
    """

    def __init__(self, routines: Routines, kernel: str) -> None:
        self.module = routines.module
        self.kernel = routines[kernel]
        self.routines = {kernel: self.kernel}
        pending = [self.kernel]
        for routine in pending:  # The list grows as callees are found.
            for name in (call.callee for call in routine.calls):
                is_new = name in self.module.texts and name not in self.routines
                if is_new and routines.can_be_copied(name):
                    self.routines[name] = routines[name]
                    pending.append(routines[name])
        self.uncopied = [routines[x] for x in routines.reached_from(kernel) - {*self.routines}]
        steps = (step for function in self.uncopied for step in function.steps())
        self.uncopied_accesses = [x for step in steps for x in routines.accesses.get(step, ())]

        self.variables: dict[str, Variable] = dict(self.module.variables)
        self.homes: dict[Step, tuple[Routine, Block]] = {}
        self.definitions: dict[str, list[Step]] = defaultdict(list)
        for routine in pending:
            self.variables |= {v.name: v for v in routine.variables if "reg" not in v.qualifiers}
            for block in routine.blocks:
                self.homes |= dict.fromkeys(block.steps, (routine, block))
        for step in self.homes:
            for name in step.writes:
                self.definitions[name].append(step)
        self.accesses = {s: routines.accesses[s] for s in self.homes if s in routines.accesses}

        self.positions = {each.name: i for i, each in enumerate(self.kernel.parameters)}
        self.parameter_sizes = tuple(map(size_of, self.kernel.parameters))
        self.arguments: dict[tuple[Step, str], Argument] = {}
        self.indexed: set[Step] = set()
        self.choices: dict[Step, Choice] = {}
        self.passed: dict[tuple[Step, str], list[tuple[Step, str]]] = {}
        self._follow_parameters()
        self._follow_local_copies()

    def fixed_address(self, name: str) -> tuple[str, int] | None:
        """The variable or parameter, and the offset, that a name stands for wherever it is used."""
        if name in self.variables or name in self.positions:
            return name, 0
        steps = self.definitions.get(name, [])
        if len(steps) != 1 or steps[0].opcode != "mov" or steps[0].instruction.guard:
            return None
        parts = base_and_offset(steps[0].instruction.operands[1])
        return parts if parts and parts[0] not in self.definitions else None

    def _follow_parameters(self) -> None:
        aliases: dict[str, str] = {}
        for call in (each for routine in self.routines.values() for each in routine.calls):
            if callee := self.routines.get(call.callee):
                own = (each.name for each in (*callee.results, *callee.parameters))
                aliases |= dict(zip((*call.results, *call.arguments), own, strict=False))
        stored: dict[tuple[str, int], list[tuple[Step, str]]] = defaultdict(list)
        loaded = {}
        for step in self.homes:
            modifiers, operands = step.instruction.modifiers, step.instruction.operands
            if step.opcode not in ("ld", "st") or not any(m[:5] == "param" for m in modifiers):
                continue
            values, address = operands[:2] if step.opcode == "ld" else operands[1::-1]
            base, offset = base_and_offset(address) or ("", 0)
            base, start = self.fixed_address(base) or (base, 0)
            size = bits_of(modifiers) // 8
            if step.opcode == "ld" and (position := self._indexed_parameter(base)) is not None:
                self.indexed.add(step)
                offsets = range(0, self.parameter_sizes[position] - 7, 8)
                self._add_choice(step, [Argument(position, each, 8) for each in offsets])
                continue
            for lane, value in enumerate(values.items if isinstance(values, Vector) else [values]):
                key, place = (step, operand_text(value)), start + offset + lane * size
                if step.opcode == "st":
                    stored[aliases.get(base, base), place].append(key)
                elif base not in self.positions:
                    loaded[key] = aliases.get(base, base), place
                elif 0 <= place <= self.parameter_sizes[self.positions[base]] - size:
                    self.arguments[key] = Argument(self.positions[base], place, size)
        self.passed = {key: stored[slot] for key, slot in loaded.items() if slot in stored}

    def _indexed_parameter(self, address: str) -> int | None:
        """The position of the kernel's parameter that a register points into."""
        names = [address] * (address in self.definitions)
        for name in names:  # The list grows as terms are found.
            sums = (
                each
                for each in self.definitions.get(name, ())
                if each.opcode in ("mov", "add", "mad")
            )
            names += {term for each in sums for term in each.reads} - {*names}
        found = [self.positions[each] for each in names if each in self.positions]
        return found[0] if len(found) == 1 else None

    def _follow_local_copies(self) -> None:
        """nvcc copies a small struct to local memory if it is indexed, as it does `{a, b}[i]`."""
        local = [each for each in self.kernel.steps() if "local" in each.instruction.modifiers]
        stores = (each for each in local if each.opcode == "st" and _moves_words(each))
        stored = [self._argument_in(name) for each in stores for name in each.reads[1:]]
        for step in local if all(stored) else ():
            if step.opcode == "ld":
                self._add_choice(step, list(dict.fromkeys(filter(None, stored))))

    def _argument_in(self, name: str) -> Argument | None:
        steps = self.definitions.get(name, [])
        return self.arguments.get((steps[0], name)) if len(steps) == 1 else None

    def _add_choice(self, step: Step, candidates: list[Argument]) -> None:
        if _moves_words(step) and len(step.writes) == 1 and 0 < len(candidates) <= _MOST_CHOICES:
            blocks = self.kernel.blocks
            home = blocks.index(self.homes[step][1])
            repeats = any(first <= home for later in blocks[home:] for first in later.successors)
            self.choices[step] = Choice(step, tuple(candidates), repeats)


def _moves_words(step: Step) -> bool:
    return step.instruction.modifiers[-1] in ("b64", "u64", "s64")


def has_static_variables(routine: Routine) -> bool:
    """Whether it declares variables that outlive a block. A copy would not share them."""
    return any({"global", "const"} & {*each.qualifiers} for each in routine.variables)
