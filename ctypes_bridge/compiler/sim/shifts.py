"""Finds the shifts whose count may reach the operand's width. `sim/shifts.h` says why."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import pairwise

from ..syntax import Tokens, texts
from ..tokens import Token
from .outline import Declaration

_OPERATORS = frozenset({"<<", ">>", "<<=", ">>="})
_SMALL_COUNTS = frozenset(f"{count}{suffix}" for count in range(32) for suffix in ("", "u", "U"))
_BINDS_TIGHTER = frozenset({"+", "-", "*"})


class Shifts:
    """An operator that device code overloads is left alone: a template would take our marker."""

    def __init__(self, declarations: Iterable[Declaration]) -> None:
        self._operators = set(_OPERATORS)
        self._bit_fields: set[str] = set()
        for declaration in declarations:
            for word, following in pairwise(texts(declaration.plain)):
                if word == "operator" and declaration.runs_on_device:
                    self._operators.discard(following)
                elif following == ":" and declaration.is_member:
                    self._bit_fields.add(word)

    def unbounded(self, tokens: Tokens) -> Iterator[Token]:
        """The operators to rewrite among these tokens, but not within their brackets."""
        words = ["", "", *texts(tokens), "", ""]
        open_angles = 0  # Comparisons count too, so a doubtful `>>` is taken to close templates.
        for i, token in enumerate(tokens):
            earlier, before, word, after, later = words[i : i + 5]
            if word in ("<", ">"):
                open_angles = max(open_angles + (1 if word == "<" else -1), 0)
            elif word == ";":
                open_angles = 0
            elif word == ">>" and open_angles >= 2:
                open_angles -= 2
            elif word in self._operators:
                is_other_syntax = before in ("operator", "...", ">") or after in (
                    "<",
                    ">",
                    ">>",
                    "...",
                )
                is_small = after in _SMALL_COUNTS and later not in _BINDS_TIGHTER
                # No reference binds to a bit-field, or to a member of a packed structure.
                may_not_bind = "=" in word and (
                    earlier in (".", "->") or before in self._bit_fields
                )
                if not (is_other_syntax or is_small or may_not_bind):
                    yield token
