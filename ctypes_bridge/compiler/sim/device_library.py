"""Sends device code's calls of the C library, and its `new` and `delete`, to the simulator."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from ..syntax import Tokens, texts
from ..tokens import Token, flatten
from .outline import Declaration

_FUNCTIONS = frozenset({"printf", "clock", "malloc", "free"})
_BEFORE_EXPRESSIONS = frozenset({"return", "else", "do"})
_OWN_OPERATORS = frozenset({("operator", "new"), ("operator", "delete"), ("delete", "this")})


class DeviceLibrary:
    """A source that has versions of its own keeps them, since only C++ knows which one it means."""

    def __init__(self, tokens: Tokens, declarations: Sequence[Declaration]) -> None:
        self._tokens = tokens
        self._declarations = declarations

    @cached_property
    def _own_functions(self) -> set[str | None]:
        names = {
            each.name
            for each in self._declarations
            if (each.body or each.is_member) and _FUNCTIONS & set(texts(each.plain))
            if each.runs_on_device
        }
        return names | {"malloc", "free"} if names & {"malloc", "free"} else names

    @cached_property
    def _has_own_operators(self) -> bool:
        return not _OWN_OPERATORS.isdisjoint(pairwise(flatten(self._tokens)))

    def edits(self, tokens: Tokens) -> Iterator[tuple[Token, str]]:
        """What to replace among these tokens, but not within their brackets."""
        words = ["", "", *texts(tokens), "", ""]
        for i, token in enumerate(tokens):
            earlier, before, word, after, later = words[i : i + 5]
            if word in _FUNCTIONS and after == "(" and word not in self._own_functions:
                if (earlier, before) == ("std", "::"):
                    yield tokens[i - 2], "cb_sim"
                elif before == "::" and not _names_a_scope(earlier):
                    yield token, f"cb_sim::{word}"
                elif before not in (".", "->", "::"):
                    yield token, f" ::cb_sim::{word}"
            elif word == "new" and not self._has_own_operators:
                if not (after == "(" and (later.isidentifier() or later in ("::", "("))):
                    yield token, "new (::cb_sim::Heap{}) "
            elif word == "delete" and after != ";" and not self._has_own_operators:
                is_array = after == "[" and not tokens[i + 1].inside
                if is_array:
                    yield tokens[i + 1], " "
                yield token, f"{' ::' * (before != '::')}cb_sim::Delete{'Array' * is_array}() = "


def _names_a_scope(word: str) -> bool:
    return word == ">" or (word.isidentifier() and word not in _BEFORE_EXPRESSIONS)
