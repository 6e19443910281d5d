"""Finds the shifts whose count may reach the operand's width. `sim/shifts.h` says why."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise

from ..syntax import CLASS_KEYS, Tokens, texts
from ..tokens import Token, flatten
from .outline import Declaration

_OPERATORS = frozenset({"<<", ">>", "<<=", ">>="})
_SMALL_COUNTS = frozenset(f"{count}{suffix}" for count in range(32) for suffix in ("", "u", "U"))
_BINDS_TIGHTER = frozenset({"+", "-", "*"})


class Shifts:
    """An operator that device code overloads is left alone: a template would take our marker."""

    def __init__(self, tokens: Tokens, declarations: Iterable[Declaration]) -> None:
        self._tokens = tokens
        self._operators = set(_OPERATORS)
        for declaration in declarations:
            for word, following in pairwise(texts(declaration.plain)):
                if word == "operator" and declaration.runs_on_device:
                    self._operators.discard(following)

    @cached_property
    def _unbindable(self) -> set[str]:
        return set(_unbindable_members(self._tokens))

    def unbounded(self, tokens: Tokens, variables: set[str]) -> Iterator[Token]:
        """The operators to rewrite among these tokens, but not within their brackets."""
        words = ["", "", *texts(tokens), "", ""]
        open_angles = 0  # A doubtful `<` counts, so a doubtful `>>` is taken to close templates.
        for i, token in enumerate(tokens):
            earlier, before, word, after, later = words[i : i + 5]
            is_value = before in variables and earlier != "::"
            if word == "<" and (is_value or before == "(" or before[:1].isdigit()):
                continue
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
                may_not_bind = "=" in word and before in self._unbindable
                if not (is_other_syntax or is_small or may_not_bind):
                    yield token


def variables_in(function: Tokens) -> set[str]:
    """Names that a function uses as no template is used, so that a `<` after one compares."""
    words = ["", *flatten(function), ""]
    return {
        word
        for before, word, after in zip(words, words[1:], words[2:], strict=False)
        if after in ("=", ")", ",") and before not in ("<", ",", "::")
    } | {"x", "y", "z"}


def _unbindable_members(tokens: Tokens) -> Iterator[str]:
    """No reference binds to a bit-field, or to a member of a packed structure."""
    start = 0
    for i, token in enumerate(tokens):
        if token.text == ";":
            start = i + 1
        elif token.text == "{" and CLASS_KEYS & set(texts(tokens[start:i])):
            is_packed = {"packed", "__packed__"} & set(flatten(tokens[start : i + 3]))
            members = pairwise(texts(token.inside))
            yield from (word for word, following in members if is_packed or following == ":")
        if token.inside:
            yield from _unbindable_members(token.inside)
