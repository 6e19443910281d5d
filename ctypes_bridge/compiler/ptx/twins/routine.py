"""A function as basic blocks of steps, in which no two scopes use the same name."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ....cxx.edits import Span
from .. import syntax
from ..reader import UnreadablePtx
from ..syntax import (
    Address,
    Arguments,
    Binary,
    Instruction,
    Integer,
    Name,
    Operand,
    Unary,
    Variable,
)
from ..writer import instruction_text, names_in, operand_text, renamed, variable_text
from .module import Module, bits_of

NO_UNROLLING = '.pragma "nounroll";'

_ENDS_BLOCK = frozenset({"bra", "brx", "ret", "exit", "trap"})
_ONLY_READS = _ENDS_BLOCK | {"bar", "barrier", "nanosleep", "stackrestore", "call"}
_NOTHING = Instruction(None, "", (), (), Span(0, 0))


class Place(NamedTuple):
    file: str = ""
    line: int = 0


_NOWHERE = Place()


class Step:
    """An instruction, with the names that it reads and writes, or other text of a function."""

    __slots__ = ("instruction", "opcode", "place", "reads", "text", "writes")

    def __init__(self, text: str, instruction: Instruction = _NOTHING, place: Place = _NOWHERE):
        self.text = text
        self.instruction = instruction
        self.opcode = instruction.opcode
        self.place = place
        operands = instruction.operands
        results = int(bool(operands) and _has_result(instruction))
        self.writes = names_in(operands[:results])
        self.reads = names_in((*operands[results:], instruction.guard))


class Block:
    """Steps that run in a row. `successors` are positions in the routine's `blocks`."""

    def __init__(self, label: str = "", steps: Sequence[Step] = ()) -> None:
        self.label = label
        self.steps = list(steps)
        self.successors: list[int] = []
        self.may_leave = False

    @property
    def jump(self) -> Step | None:
        """The last step, if it may go elsewhere than to the next."""
        return self.steps[-1] if self.steps and self.steps[-1].opcode in _ENDS_BLOCK else None


class Call(NamedTuple):
    step: Step
    callee: str
    results: list[str]
    arguments: list[str]


class Routine:
    """A kernel or a device function. The names of each of its scopes get their own prefix, but
    for a kernel's outermost. `scopes` counts through the module, so that no two routines clash.

    `variables` are what it declares, to be written at its top, and `types` has each register's.
    """

    def __init__(self, module: Module, name: str, scopes: Iterator[int]) -> None:
        self._module, self._scopes = module, scopes
        self._text, function = module.read(name)
        assert function.body
        self.name = name
        self.directives = [
            self._text[slice(*each.span)] + ";" * (each.name == "pragma")
            for each in function.directives
        ]
        declared = self._text[: function.body.span.start].partition("(")[2].rpartition(")")[0]
        self.parameter_texts = [declared] * bool(function.parameters)
        self.variables: list[Variable] = []
        self.types: dict[str, str] = {}
        self._items: list[Step | str] = []  # A string starts a block, and is its label.
        self._lists: dict[str, list[str]] = {}
        self._place = Place()
        self._places: dict[tuple[str, ...], Place] = {}

        prefix = "" if name in module.kernels else self._new_prefix()
        outermost = (*function.results, *function.parameters)
        self.results = [_prefixed(each, prefix) for each in function.results]
        self.parameters = [_prefixed(each, prefix) for each in function.parameters]
        names = {each.name: _with(prefix, each.name) for each in outermost if prefix}
        self._flatten(function.body.statements, names, prefix)
        self.set_blocks(self._split())
        self.calls = [_call(step) for step in self.steps() if step.opcode == "call"]

    def steps(self) -> Iterator[Step]:
        return (step for block in self.blocks for step in block.steps)

    def set_blocks(self, blocks: list[Block]) -> None:
        """Take new blocks, and link each to those that may follow it."""
        self.blocks = blocks
        positions = {block.label: position for position, block in enumerate(blocks)}
        for position, block in enumerate(blocks):
            jump = block.jump
            if jump and jump.opcode in ("bra", "brx"):
                target = operand_text(jump.instruction.operands[-1])
                labels = self._lists.get(target, [target])
                if not labels or not all(each in positions for each in labels):
                    raise UnreadablePtx(f"it jumps to {target}, which is no plain label")
                block.successors = [positions[each] for each in labels]
            falls = not jump or bool(jump.instruction.guard)
            block.may_leave = bool(jump and not block.successors)
            block.successors += [position + 1] * (falls and position + 1 < len(blocks))

    def new_register(self, kind: str) -> str:
        name = f"%cb_{self._new_prefix()}"
        self.variables.append(Variable(("reg", kind), name))
        self.types[name] = kind
        return name

    def bits_of(self, name: str) -> int:
        """A register's size. A variable's address has 64 bits."""
        return bits_of((self.types.get(name, "b64"),))

    def _new_prefix(self) -> str:
        return f"cb{next(self._scopes)}_"

    def _flatten(
        self, statements: Sequence[syntax.Statement], outer: dict[str, str], prefix: str
    ) -> None:
        names = outer | {name: _with(prefix, name) for name in _declared(statements) if prefix}
        for position, statement in enumerate(statements):
            if isinstance(statement, Instruction):
                self._add_instruction(statement, names)
            elif isinstance(statement, syntax.Block):
                self._add_scope(statement.statements, names)
            elif isinstance(statement, syntax.Declaration):
                for variable in statement.variables:
                    self._declare(_prefixed(variable, prefix))
            elif isinstance(statement, syntax.Label):
                self._add_label(
                    names.get(statement.name, statement.name), statements, position, names
                )
            elif isinstance(statement, syntax.Directive) and statement.name == "loc":
                self._locate(statement.arguments)
            else:
                text = self._text[slice(*statement.span)]
                self._items.append(Step(re.sub(r"[\w$]+", lambda m: names.get(m[0], m[0]), text)))

    def _add_instruction(self, instruction: Instruction, names: dict[str, str]) -> None:
        text = self._text[slice(*instruction.span)]
        if names:
            instruction = renamed(instruction, lambda name: names.get(name, name))
            text = instruction_text(instruction)
        self._items.append(Step(text, instruction, self._place))

    def _add_scope(self, statements: Sequence[syntax.Statement], names: dict[str, str]) -> None:
        """A call keeps its braces, and is a block, so that no check comes between its parts."""
        is_call = any(
            isinstance(each, Instruction) and each.opcode == "call" for each in statements
        )
        self._items += ["", Step("{")] if is_call else []
        self._flatten(statements, names, self._new_prefix())
        self._items += [Step("}"), ""] if is_call else []

    def _add_label(
        self, name: str, statements: Sequence[syntax.Statement], place: int, names: dict[str, str]
    ) -> None:
        """A label may also name the directive after it."""
        after = statements[place + 1] if place + 1 < len(statements) else None
        if isinstance(after, syntax.Directive) and after.name not in ("loc", "pragma"):
            self._lists[name] = [names.get(each, each) for each in after.arguments[::2]]
            self._items.append(Step(f"{name}:"))
        else:
            self._items.append(name)

    def _declare(self, variable: Variable) -> None:
        if "param" in variable.qualifiers:
            self._items.append(Step(f"{variable_text(variable)};"))
            return
        self.variables.append(variable)
        if "reg" in variable.qualifiers:
            self.types.update(dict.fromkeys(variable.names, variable.qualifiers[-1]))

    def _locate(self, arguments: tuple[str, ...]) -> None:
        """Follow a `.loc`. Code from a system header counts for the line that it is inlined at."""
        file, line = arguments[0], int(arguments[1]) if arguments[1].isdigit() else 0
        place = Place(self._module.files.get(file, ""), line)
        if "inlined_at" in arguments and (file in self._module.system_files or not line):
            place = self._places.get(arguments[-3:], place)
        self._places[arguments[:3]] = place
        if place.line:
            self._place = place

    def _split(self) -> list[Block]:
        jumps = (each for each in self._items if isinstance(each, Step))
        used = {name for step in jumps if step.opcode == "bra" for name in step.reads}
        used.update(*self._lists.values())
        blocks = [Block()]
        for item in self._items:
            if isinstance(item, Step):
                blocks[-1].steps.append(item)
                blocks += [Block()] if item.opcode in _ENDS_BLOCK else []
            elif item in used or not item:
                blocks.append(Block(item))
        return [each for each in blocks if each.steps or each.label] or [Block()]


def constant_of(operand: Operand) -> int | None:
    if isinstance(operand, Integer):
        return operand.value
    if isinstance(operand, Unary) and operand.operator == "-":
        return -operand.operand.value if isinstance(operand.operand, Integer) else None
    return None


def base_and_offset(operand: Operand) -> tuple[str, int] | None:
    """The two parts of `[name + 4]`, if it has that form."""
    inner = operand.items[0] if isinstance(operand, Address) else operand
    if isinstance(inner, Name):
        return inner.text, 0
    if isinstance(inner, Binary) and inner.operator in ("+", "-") and isinstance(inner.left, Name):
        offset = constant_of(inner.right)
        if offset is not None:
            return inner.left.text, offset if inner.operator == "+" else -offset
    return None


def _has_result(instruction: Instruction) -> bool:
    if instruction.opcode == "call":
        return isinstance(instruction.operands[0], Arguments)
    if instruction.opcode in _ONLY_READS:
        return "red" in instruction.modifiers
    return not isinstance(instruction.operands[0], Address)


def _call(step: Step) -> Call:
    operands = step.instruction.operands
    callee = next(position for position, each in enumerate(operands) if isinstance(each, Name))
    lists = (each.items for each in operands[callee:] if isinstance(each, Arguments))
    arguments = list(map(operand_text, next(lists, ())))
    return Call(step, operand_text(operands[callee]), step.writes, arguments)


def _declared(statements: Sequence[syntax.Statement]) -> Iterator[str]:
    for statement in statements:
        if isinstance(statement, syntax.Label):
            yield statement.name
        elif isinstance(statement, syntax.Declaration):
            yield from (name for each in statement.variables for name in each.names)


def _with(prefix: str, name: str) -> str:
    return f"%{prefix}{name[1:]}" if name[0] == "%" else prefix + name


def _prefixed(variable: Variable, prefix: str) -> Variable:
    return replace(variable, name=_with(prefix, variable.name)) if prefix else variable
