"""One function while it is translated: its variables, and the C++ that is written so far.

Types follow the flow of control. A Python variable has one C++ variable for each type that it
takes, and where paths meet, each path converts its own to the type that holds them all.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from .functions import PythonFunction
from .intervals import Interval
from .listing import Line, Listing, flattened, is_empty
from .names import Names
from .types import Array, Clash, Refusal, Scalar
from .unions import checked_union, conformed, union
from .values import Binding, Facts, Value, literal
from .wrapping import Wrapping

if TYPE_CHECKING:
    from .unit import Unit

Scope = dict[str, Value]
_Result = TypeVar("_Result")

# The origins of arrays that are no parameter's.
LOCAL, SHARED, CONSTANT = "<local>", "<shared>", "<constant>"


class Path(NamedTuple):
    """A way to reach some point. Conversions can still be added to the end of its `lines`."""

    scope: Scope | None
    lines: Listing


@dataclass
class Loop:
    """One pass over a loop's body. A refusal counts only if the last pass still has it."""

    assigned: frozenset[str]
    breaks: list[Path] = field(default_factory=list)
    continues: list[Path] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)


@dataclass
class Needs:
    """What a function does that its callers must know. `written` has the origins of arrays."""

    has_effects: bool = False
    uses_dynamic_shared: bool = False
    is_cooperative: bool = False
    written: set[str] = field(default_factory=set)


class Body:
    """`scope` is None where the code cannot be reached. `target` names what is being assigned."""

    def __init__(self, unit: Unit, function: PythonFunction) -> None:
        self.unit = unit
        self.function = function
        self.globals = function.scope
        self.names = Names(unit.names)
        self.needs = Needs()
        self.wrapping = Wrapping()
        self.scope: Scope | None = {}
        self.whole: Listing = []
        self.out = self.whole
        self.number = function.line
        self.target = ""
        self.loops: list[Loop] = []
        self.loop_heads: dict[ast.AST, Scope] = {}
        self.returns: list[tuple[Value, Listing, int]] = []
        self.storage: dict[tuple[object, Scalar, tuple[int, ...]], tuple[Value, Line]] = {}
        self.site: ast.AST | None = None
        self.temporary_count = 0
        self.nodes = [node for each in function.statements for node in ast.walk(each)]
        self.has_walrus = any(isinstance(node, ast.NamedExpr) for node in self.nodes)
        self._variables: dict[tuple[str, int | None, str], str] = {}
        self._temporaries: list[str] = []
        self._last_temporary: tuple[Line, str, Value] | None = None

    @property
    def variables(self) -> Scope:
        assert self.scope is not None
        return self.scope

    def line(self, text: str) -> Line:
        return Line(text, self.function.file, self.number)

    def emit(self, text: str) -> None:
        self.out.append(Line(text) if text.startswith("}") else self.line(text))

    def act(self, code: str) -> None:
        """A statement that other code could notice."""
        self.needs.has_effects = True
        self.emit(f"{code};")

    def effect(self, value: Value) -> Value:
        """Run code with side effects now, and give its result."""
        self.needs.has_effects = True
        return self.copied(value)

    def write_to(self, array: Value) -> None:
        if CONSTANT in array.origins:
            raise Refusal("a global array is a constant. Pass it as an argument, to write to it.")
        self.needs.has_effects = True
        self.needs.written |= array.origins

    def temporary(self) -> str:
        self.temporary_count += 1
        while len(self._temporaries) < self.temporary_count:
            self._temporaries.append(self.names.new(f"t{len(self._temporaries) + 1}"))
        return self._temporaries[self.temporary_count - 1]

    def copied(self, value: Value) -> Value:
        """The value as it is now, whatever is assigned later."""

        def copy(leaf: Value) -> Value:
            if leaf.constant is not None:
                return literal(leaf.constant)
            name = self.temporary()
            line = self.line(f"const {leaf.cpp} {name} = {leaf.code};")
            self.out.append(line)
            self._last_temporary = line, name, leaf
            return leaf.stored_in(name)

        return value.mapped(copy)

    def kept(self, value: Value) -> Value:
        """The value as it is now, whatever else its statement does."""
        return value.mapped(lambda leaf: leaf if leaf.is_stable else self.copied(leaf))

    def taken_back(self, value: Value) -> Value:
        """Undo the copy that was made last, for a value that is used once and at once."""
        if self._last_temporary and self.out:
            line, name, original = self._last_temporary
            if self.out[-1] is line and value.code == name:
                self.out.pop()
                return replace(value, code=original.code, binding=original.binding)
        return value

    def apart(self, step: Callable[[], _Result]) -> tuple[Listing, _Result]:
        """Take a step, and return the lines that it writes in place of adding them."""
        outer, self.out = self.out, []
        try:
            return self.out, step()
        finally:
            self.out = outer

    def in_order(self, steps: Iterable[Callable[[], Value]]) -> list[Value]:
        """Evaluate from left to right, which C++ does not promise for operands."""
        parts = [self.apart(step) for step in steps]
        values = []
        for place, (lines, value) in enumerate(parts, 1):
            self.out += lines
            is_followed = not all(is_empty(later) for later, _ in parts[place:])
            values.append(self.kept(value) if is_followed else value)
        return values

    def in_variable(self, name: str, value: Value) -> Value:
        """The value, as the C++ variables of this name would hold it."""
        leaves = []
        for place, leaf in enumerate(value.leaves()):
            key = name, place if value.items else None, leaf.cpp
            if key not in self._variables:
                wanted = f"{name}_{place}" if value.items else name
                if isinstance(leaf.type, Array):
                    wanted += "_"  # The plain name is its memory's, which the checker reports.
                elif any(other[:2] == key[:2] for other in self._variables):
                    wanted += f"_{leaf.scalar.dtype}"
                self._variables[key] = self.names.new(wanted)
            leaves.append(leaf.stored_in(self._variables[key]))
        return value.with_leaves(leaves)

    def assign(self, name: str, value: Value) -> None:
        held = self.in_variable(name, value)
        for leaf, variable in zip(value.leaves(), held.leaves(), strict=True):
            if leaf.code != variable.code:
                self.emit(f"{variable.code} = {leaf.code};")
        self.scope = self.variables | {name: held}

    def declarations(self, declared: Iterable[str]) -> Listing:
        """Each variable starts as zero, so that no path reads an undefined value."""
        words = set(re.findall(r"\w+", " ".join(line.text for line in flattened(self.out))))
        words -= set(declared)
        by_type: dict[str, list[str]] = {}
        for (_, _, cpp), name in self._variables.items():
            if name in words:
                by_type.setdefault(cpp, []).append(f"{name}{{}}")
        lines: Listing = [line for _, line in self.storage.values()]
        return lines + [self.line(f"{cpp} {', '.join(each)};") for cpp, each in by_type.items()]

    def assume(self, facts: Facts) -> None:
        scope = self.variables
        self.scope = scope | {
            name: replace(scope[name], bounds=scope[name].span.narrowed(bounds))
            for name, bounds in facts.items()
            if name in scope
        }

    def branch(self, facts: Facts, step: Callable[[], _Result]) -> tuple[Path, _Result]:
        """Take a step on a path of its own, and come back to the present scope."""
        before = self.scope
        self.assume(facts)
        try:
            lines, result = self.apart(step)
            return Path(self.scope, lines), result
        finally:
            self.scope = before

    def path_from_here(self) -> Path:
        lines: Listing = []
        self.out.append(lines)
        return Path(self.scope, lines)

    def join(self, paths: Sequence[Path]) -> None:
        scopes = [path.scope for path in paths if path.scope is not None]
        self.scope = self.merged(scopes) if scopes else None
        for path in paths:
            self.convert(path, self.scope or {})

    def merged(self, scopes: Sequence[Scope]) -> Scope:
        merged = {}
        for name in dict.fromkeys(name for scope in scopes for name in scope):
            values = [scope[name] for scope in scopes if name in scope]
            whole = values[0]
            if any(each is not whole for each in values):
                whole = self.in_variable(name, union(values))
            merged[name] = whole.mapped(_or_zero) if len(values) < len(scopes) else whole
        return merged

    def convert(self, path: Path, scope: Scope) -> None:
        for name, own in (path.scope or {}).items():
            whole = scope.get(name, own)
            if whole is not own and not isinstance(whole.type, Clash):
                leaves = zip(
                    own.leaves(), conformed(own, whole).leaves(), whole.leaves(), strict=True
                )
                path.lines.extend(
                    self.line(f"{variable.code} = {converted.code};")
                    for leaf, converted, variable in leaves
                    if leaf.code != variable.code
                )

    def chosen(self, test: Value, yes: tuple[Path, Value], no: tuple[Path, Value]) -> Value:
        """The value of one of two branches."""
        whole = checked_union([yes[1], no[1]], "this value")
        self.join([yes[0], no[0]])
        one, other = (conformed(value, whole).leaves() for _, value in (yes, no))
        if len(one) == 1 and is_empty(yes[0].lines) and is_empty(no[0].lines):
            code = f"{test.within(Binding.LOGIC)} ? {one[0].exact} : {other[0].exact}"
            is_stable = all(each.is_stable for each in (test, *one, *other))
            return whole.mapped(
                lambda leaf: replace(
                    leaf, code=code, binding=Binding.CHOICE, constant=None, is_stable=is_stable
                )
            )
        result = whole.mapped(lambda leaf: leaf.stored_in(self.temporary()))
        for leaf, *parts in zip(result.leaves(), one, other, strict=True):
            self.emit(f"{leaf.cpp} {leaf.code};")
            for (path, _), part in zip((yes, no), parts, strict=True):
                path.lines.append(self.line(f"{leaf.code} = {part.code};"))
        self.emit_if(test, yes[0].lines, no[0].lines)
        return result

    def emit_if(self, test: Value, yes: Listing, no: Listing) -> None:
        self.emit(f"if ({test.code}) {{")
        match no:
            case [Line(text) as first, _, Line(), _, Line("}")] if text.startswith("if ("):
                self.out += [yes, first._replace(text=f"}} else {text}"), no[1:-1], Line("}")]
            case _:
                self.out += [yes, Line("} else {"), no, Line("}")]


def _or_zero(leaf: Value) -> Value:
    is_integer = isinstance(leaf.type, Scalar) and leaf.type.rank <= 1
    bounds = leaf.span.joined(Interval(0, 0)) if is_integer else None
    return replace(leaf, constant=None, bounds=bounds, lengths=None)
