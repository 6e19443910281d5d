"""Warns of 8-bit and 16-bit arithmetic that may wrap, where Numba would have widened it."""

from __future__ import annotations

import ast
import operator
import warnings

import numpy as np

from .functions import PythonFunction
from .types import Scalar, Type
from .values import Value

_GROWING = (ast.Add, ast.Sub, ast.Mult, ast.Pow, ast.LShift)
_GROWING_FUNCTIONS = (
    *(sum, pow, operator.add, operator.sub, operator.mul, operator.pow, operator.lshift),
    *(np.add, np.subtract, np.multiply, np.power, np.square, np.left_shift),
)
# The low bits of these depend on no higher bits of their operands.
_MODULAR = (ast.Add, ast.Sub, ast.Mult, ast.BitAnd, ast.BitOr, ast.BitXor)


class Wrapping:
    """The operations of one function. A loop's last pass has the last word on each."""

    def __init__(self) -> None:
        self._suspects: dict[ast.AST, tuple[int, Scalar]] = {}

    def note(self, node: ast.BinOp | ast.AugAssign, result: Value) -> Value:
        return self._noted(node, result, isinstance(node.op, _GROWING))

    def note_call(self, node: ast.Call, function: object, result: Value) -> Value:
        return self._noted(node, result, any(function is each for each in _GROWING_FUNCTIONS))

    def _noted(self, node: ast.expr | ast.stmt, result: Value, may_grow: bool) -> Value:
        kind = result.type
        self._suspects.pop(node, None)
        is_narrow = isinstance(kind, Scalar) and kind.is_integer and kind.bits < 32
        if is_narrow and may_grow and result.bounds is None:
            self._suspects[node] = node.lineno, result.scalar
        return result

    def excuse(self, node: ast.AST, kept: Type) -> None:
        """The result is at once cast to `kept`, or stored as that, and so would wrap anyway."""
        if isinstance(kept, Scalar) and kept.is_integer:
            if node in self._suspects and kept.bits <= self._suspects[node][1].bits:
                del self._suspects[node]
            if isinstance(node, ast.BinOp) and isinstance(node.op, _MODULAR):
                self.excuse(node.left, kept)
                self.excuse(node.right, kept)

    def warn(self, function: PythonFunction) -> None:
        for line, kind in dict.fromkeys(self._suspects.values()):
            warnings.warn_explicit(
                f"this {kind} arithmetic wraps at {kind.bits} bits, as NumPy's does. Widen an "
                f"operand with np.int64(), or cast the result with np.{kind}() if that is meant.",
                RuntimeWarning,
                function.file,
                line,
            )
