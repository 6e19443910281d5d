"""Expresses a block's integers by those at its start, so that they can be computed there."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from ..syntax import Name, Operand
from ..writer import operand_text, renamed
from .code import Code
from .module import bits_of
from .program import Program
from .routine import Block, Routine, Step, base_and_offset, constant_of

_PURE = frozenset(
    {"mov", "add", "sub", "mul", "mad", "mul24", "mad24", "neg", "abs", "min", "max", "div", "rem"}
    | {"shl", "shr", "shf", "and", "or", "xor", "not", "lop3", "bfe", "bfi", "prmt", "brev", "popc"}
    | {"clz", "cvt", "cvta", "selp", "setp"}
)
_STEADY_REGISTERS = re.compile(r"%(n?tid|n?ctaid|laneid|dynamic_smem_size)")
_FLOAT_OR_CARRY = re.compile(r"[bt]?f\d\w*|e\dm\d\w*|cc")


class Operation:
    """A step with no effect but its result, and the value of each register that it reads."""

    def __init__(self, step: Step, inputs: dict[str, Value]) -> None:
        self.step = step
        self.inputs = inputs


class Value(NamedTuple):
    """`base + constant`. A name as the base is a variable, or a register at the block's start."""

    base: Operation | str | None
    constant: int = 0


class BlockValues:
    """Follows a block's steps. A value is None if it is not known at the block's start."""

    def __init__(self, program: Program, routine: Routine) -> None:
        self._program, self._routine = program, routine
        self.written: dict[str, Value | None] = {}

    def __getitem__(self, name: str) -> Value | None:
        if name in self.written:
            return self.written[name]
        steps = self._program.definitions.get(name, [])
        if len(steps) == 1 and steps[0].opcode == "mov" and self._is_pure(steps[0]):
            operand = steps[0].instruction.operands[1]
            if not any(each in self._routine.types for each in steps[0].reads):
                return self._number(operand, steps[0]) or Value(name)
        return Value(name)

    def follow(self, step: Step) -> None:
        value = self._result(step) if self._is_pure(step) else None
        for name in step.writes:
            self.written[name] = value

    def _is_pure(self, step: Step) -> bool:
        instruction = step.instruction
        if len(step.writes) != 1 or instruction.guard or step.writes[0] not in self._routine.types:
            return False
        if instruction.operands[0] != Name(step.writes[0]):
            return False
        if step.opcode == "ld":
            own = (each.name for each in self._routine.parameters)
            is_argument = (step, step.writes[0]) in self._program.arguments
            return is_argument or any(each in step.reads for each in own)
        # ptxas gives a 64-bit division branches of its own, which must stay where they are.
        is_long = step.opcode in ("div", "rem") and bits_of(instruction.modifiers) == 64
        specials = (
            each for each in step.reads if each[0] == "%" and each not in self._routine.types
        )
        return (
            step.opcode in _PURE
            and not is_long
            and not any(map(_FLOAT_OR_CARRY.fullmatch, instruction.modifiers))
            and all(map(_STEADY_REGISTERS.fullmatch, specials))
        )

    def _result(self, step: Step) -> Value | None:
        inputs = {}
        for name in filter(self._routine.types.__contains__, step.reads):
            if (value := self[name]) is None:
                return None
            inputs[name] = value
        return self._with_constant(step) or Value(Operation(step, inputs))

    def _with_constant(self, step: Step) -> Value | None:
        """The result of a step that only adds a constant to one of its operands."""
        if step.opcode not in ("mov", "add", "mad") or {"hi", "sat"} & {
            *step.instruction.modifiers
        }:
            return None
        values = [self._number(each, step) for each in step.instruction.operands[1:]]
        known = [each for each in values if each is not None]
        if len(known) < len(values):
            return None
        if step.opcode == "mad":
            if any(each.base or not 0 <= each.constant < 2**15 for each in known[:2]):
                return None
            known[:2] = [Value(None, known[0].constant * known[1].constant)]
        bases = [each.base for each in known if each.base]
        if len(bases) > 1:
            return None
        half = 1 << self._routine.bits_of(step.writes[0]) - 1
        constant = (sum(each.constant for each in known) + half) % (2 * half) - half
        return Value(bases[0] if bases else None, constant)

    def _number(self, operand: Operand, step: Step) -> Value | None:
        """An operand that is a literal, a variable's address or an integer register."""
        types = self._routine.types
        if types[step.writes[0]][0] not in "bsu":
            return None
        if (constant := constant_of(operand)) is not None:
            return Value(None, constant)
        name, offset = base_and_offset(operand) or ("", 0)
        if name in self._program.variables:
            return Value(name, offset)
        return self[name] if types.get(operand_text(operand), "?")[0] in "bsu" else None


def values_in(
    program: Program, routine: Routine, block: Block
) -> tuple[dict[tuple[Step, str], Value | None], BlockValues]:
    """The values that each access's address and guard have at its step, and those at the end."""
    values, found = BlockValues(program, routine), {}
    for step in block.steps:
        for access in program.accesses.get(step, ()):
            for name in filter(None, (access.base, access.guard.lstrip("!"))):
                found[step, name] = values[name]
        values.follow(step)
    return found, values


class Computation:
    """Writes the steps that compute values, each only once. ptxas merges them with the originals.

    `registers` stand in for some of those at the block's start.
    """

    def __init__(self, code: Code, registers: Mapping[str, str] | None = None) -> None:
        self._code = code
        self._registers = registers or {}
        self._results: dict[Operation, str] = {}

    def register(self, value: Value, kind: str) -> str:
        code, base = self._code, value.base
        if base is None:
            return code.compute(kind, f"mov.{kind}", value.constant)
        if isinstance(base, Operation):
            name = self._results.get(base) or self._perform(base)
        elif base in code.routine.types:
            name = self._registers.get(base, base)
        else:
            name = code.compute(kind, f"mov.{kind}", base)
        return (
            code.compute(kind, f"add.s{kind[1:]}", name, value.constant) if value.constant else name
        )

    def _perform(self, wanted: Operation) -> str:
        types = self._code.routine.types
        for operation in in_order(wanted, self._results):
            names = {
                name: self.register(each, types[name]) for name, each in operation.inputs.items()
            }
            instruction = renamed(operation.step.instruction, lambda name: names.get(name, name))  # noqa: B023
            operands = map(operand_text, instruction.operands[1:])
            kind = types[operation.step.writes[0]]
            self._results[operation] = self._code.compute(kind, instruction.mnemonic, *operands)
        return self._results[wanted]


def in_order(last: Operation, done: Mapping[Operation, object]) -> list[Operation]:
    """An operation and those that it needs, each after its inputs, but for those that are done.

    An unrolled loop gives chains that are too long for recursion.
    """
    order: dict[Operation, None] = {}
    pending = [last]
    while pending:
        bases = (each.base for each in pending[-1].inputs.values())
        needed = [b for b in bases if isinstance(b, Operation) and b not in done and b not in order]
        if needed:
            pending += needed
        else:
            order[pending.pop()] = None
    return list(order)
