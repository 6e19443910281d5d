"""Tells the checker what only the source shows. `sim/notes.h` has the functions that this calls."""

from __future__ import annotations

from collections.abc import Iterator

from .. import syntax
from ..syntax import Tokens, texts
from ..tokens import Token

Edit = tuple[int, int, str]

_ARRAYS_GIVEN = {"memset": 1, "memcpy": 2, "memmove": 2}


def notes_in(tokens: Tokens, is_body: bool = True) -> Iterator[Edit]:
    """The edits for some device code, each as a start, an end and a replacement."""
    words = ["", *texts(tokens), "", ""]
    last_statement = max((i for i, word in enumerate(words[:-3]) if word in (";", "{")), default=0)
    for i, token in enumerate(tokens):
        before, word, after, later = words[i : i + 4]
        if word == "return" and not (is_body and i == last_statement):
            yield token.start, token.end, "if (::cb_sim::note_return()) {} else return"
        elif (
            word == "&"
            and _is_before_operand(before)
            and after.isidentifier()
            and after != "this"
            and later == "["
        ):
            yield tokens[i + 1].start, tokens[i + 1].end, f"::cb_sim::unbounded({after})"
        elif word in _ARRAYS_GIVEN and after == "(" and before not in (".", "->"):
            yield from _fitting(tokens[i + 1], _ARRAYS_GIVEN[word])
        if token.inside:
            yield from notes_in(token.inside, is_body=False)


def _is_before_operand(word: str) -> bool:
    """A `>` may close a type, and a `(` be a cast."""
    return word == "return" or not (word.isidentifier() or word in (">", ">>"))


def _fitting(call: Token, count: int) -> Iterator[Edit]:
    arguments = syntax.split_commas(call.inside)
    if len(arguments) == 3 and all(arguments):
        names = [
            each[0].text
            for each in arguments[:count]
            if len(each) == 1 and each[0].text.isidentifier()
        ]
        if names:
            comma = call.inside[-len(arguments[2]) - 1]
            yield (
                comma.start,
                comma.end,
                ", " + "".join(f"::cb_sim::fitting({name}, " for name in names),
            )
            yield call.end - 1, call.end, ")" * (len(names) + 1)
