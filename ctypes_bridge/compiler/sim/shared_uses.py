"""The uses of a `__shared__` variable for which the reference that stands for it will not do."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from ..syntax import Tokens, texts
from ..tokens import Token, flatten


def from_first_label(rest: Tokens) -> Tokens:
    """The part of a scope that a jump can reach, past the reference's initializer."""
    words = [";", *texts(rest), ""]
    for i, token in enumerate(rest):
        if token.text == "case" or (words[i] in (";", "{") and words[i + 2] == ":"):
            return rest[i:]
    return []


def uses(tokens: Tokens, name: str) -> Iterator[Token]:
    """None at all if the name may be declared again, since only C++ could tell the two apart."""
    words = [word for word in flatten(tokens) if word not in ("*", "&")]
    if not any(
        word == name and before.isidentifier() and before not in ("return", "else", "do")
        for before, word in pairwise(words)
    ):
        yield from _mentions(tokens, name)


def _mentions(tokens: Tokens, name: str) -> Iterator[Token]:
    previous = ""
    for token in tokens:
        if token.text == name and previous not in (".", "->", "::"):
            yield token
        elif token.inside and previous != "decltype":
            yield from _mentions(token.inside, name)
        previous = token.text


def decltypes(tokens: Tokens, name: str) -> Iterator[tuple[Token, str]]:
    """The edits that make `decltype(name)` the variable's own type."""
    for i, token in enumerate(tokens):
        if i and tokens[i - 1].text == "decltype" and texts(token.inside) == [name]:
            yield tokens[i - 1], "::cb_sim::Referent<decltype"
            yield token, f"({name})>"
        elif token.inside:
            yield from decltypes(token.inside, name)
