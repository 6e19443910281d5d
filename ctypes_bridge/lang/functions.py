"""A Python function's syntax tree, and the objects that its global names stand for."""

from __future__ import annotations

import ast
import builtins
import contextlib
import functools
import inspect
import linecache
import sys
from collections import ChainMap
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType
from typing import Any

from ..errors import BuildError
from .types import CalleeRefusal, Refusal


class PythonFunction:
    """The text is read at once, since its file may change before the first launch."""

    def __init__(self, function: FunctionType) -> None:
        self.function = function
        self.code = code = function.__code__
        self.name, self.file = code.co_name, code.co_filename
        linecache.checkcache(self.file)
        lines = linecache.getlines(self.file, function.__globals__)
        self._text = "".join(lines) or _text_in_memory(code)
        self._frozen: dict[str, Any] = {}

    @functools.cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.function, follow_wrapped=False)

    @property
    def statements(self) -> list[ast.stmt]:
        node = self._node
        if isinstance(node, ast.Lambda):
            return [ast.copy_location(ast.Return(node.body), node.body)]
        return node.body

    @property
    def line(self) -> int:
        return self._node.lineno

    @functools.cached_property
    def _node(self) -> ast.FunctionDef | ast.Lambda:
        found = [node for node in _definitions(self._text) if self._is_defined_by(node)]
        if len(found) != 1:
            remedy = (
                "Define it with `def`." if found else "Define it in a file or in a notebook's cell."
            )
            problem = f"the source of {self.name} cannot be found. {remedy}"
            raise self.error(problem, self.code.co_firstlineno)
        return found[0]

    @property
    def scope(self) -> Mapping[str, Any]:
        """All that the function can name, apart from its own variables."""
        cells = {}
        for name, cell in zip(self.code.co_freevars, self.function.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # It is not assigned yet.
                cells[name] = cell.cell_contents
        return ChainMap(self._frozen, cells, self.function.__globals__, vars(builtins))

    def freeze(self) -> None:
        """Keep the values that its globals have now."""
        scope, names = self.scope, (*self.code.co_names, *self.code.co_freevars)
        own = [name for name in names if name in scope and name != self.name]
        self._frozen = {name: scope[name] for name in own}

    def error(self, problem: str | Refusal, line: int | None = None) -> BuildError:
        line = line or getattr(problem, "line", None) or self.line
        code = "".join(self._text.split("\n")[line - 1 : line]).strip()
        place, shown = f"{self.file}:{line}", f"\n    {code}" * bool(code)
        if isinstance(problem, CalleeRefusal):
            return BuildError(f"{problem}\ncalled from {place}{shown}")
        return BuildError(f"{place}: error: {problem}{shown}")

    def _is_defined_by(self, node: ast.FunctionDef | ast.Lambda) -> bool:
        first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
        names = tuple(each.arg for each in (*node.args.posonlyargs, *node.args.args))
        line, own = self.code.co_firstlineno, self.code.co_varnames[: self.code.co_argcount]
        return (getattr(node, "name", "<lambda>"), first, names) == (self.name, line, own)


@functools.lru_cache(maxsize=8)
def _definitions(text: str) -> list[ast.FunctionDef | ast.Lambda]:
    try:
        nodes = ast.walk(ast.parse(text))
    except (SyntaxError, ValueError):
        return []
    return [node for node in nodes if isinstance(node, (ast.FunctionDef, ast.Lambda))]


def _text_in_memory(code: CodeType) -> str:
    """For `python -c` and `exec`, Python keeps no source. Its callers often still hold it."""
    for text in _strings_in_reach():
        if f"def {code.co_name}" in text:
            with contextlib.suppress(SyntaxError, ValueError):
                whole = compile(text, code.co_filename, "exec", dont_inherit=True)
                if any(_is_same_code(each, code) for each in _nested_in(whole)):
                    return text
    return ""


def _strings_in_reach() -> Iterator[str]:
    yield from sys.orig_argv
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        yield from [each for each in frame.f_locals.values() if type(each) is str]


def _nested_in(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested_in(constant)


def _is_same_code(one: CodeType, other: CodeType) -> bool:
    """`exec` may have inherited a __future__ import, which shows in the flags."""
    return one.replace(co_flags=other.co_flags) == other
