"""Integer constant expressions, as in `#if`, array sizes and enums."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable

from ...abi.extent import divide, integer_literal, remainder


class Unreadable(Exception):
    """Completes "it cannot be called: ..." for a declaration that is past this reader."""


def _shift(value: int, bits: int) -> int:
    return value << min(bits, 64)


_LEVELS: tuple[dict[str, Callable[[int, int], int]], ...] = (
    {"||": lambda a, b: bool(a or b)},
    {"&&": lambda a, b: bool(a and b)},
    {"|": operator.or_},
    {"^": operator.xor},
    {"&": operator.and_},
    {"==": operator.eq, "!=": operator.ne},
    {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge},
    {"<<": _shift, ">>": operator.rshift},
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": divide, "%": remainder},
)
_UNARY: dict[str, Callable[[int], int]] = {
    "!": operator.not_,
    "~": operator.invert,
    "-": operator.neg,
    "+": operator.pos,
}


def evaluate(words: Iterable[str], value_of: Callable[[str], int | None]) -> int:
    """`value_of` gives the value of a name, or None if it has none."""
    rest = list(words)[::-1]
    failure = Unreadable(f"the value of {' '.join(rest[::-1])[:80]} is not known")

    def takes(word: str) -> bool:
        return rest[-1:] == [word] and bool(rest.pop())

    def choice() -> int:
        condition = binary(0)
        if not takes("?"):
            return condition
        chosen = choice()
        if not takes(":"):
            raise failure
        other = choice()
        return chosen if condition else other

    def binary(level: int) -> int:
        if level == len(_LEVELS):
            return operand()
        value = binary(level + 1)
        while rest and rest[-1] in _LEVELS[level]:
            value = int(_LEVELS[level][rest.pop()](value, binary(level + 1)))
        return value

    def operand() -> int:
        word = rest.pop()
        if word in _UNARY:
            return int(_UNARY[word](operand()))
        if word == "(":
            value: int | None = choice()
            value = value if takes(")") else None
        elif len(word) == 3 and word[0] == "'":
            value = ord(word[1])
        else:
            value = value_of(word) if word.isidentifier() else integer_literal(word)
        if value is None:
            raise failure
        return value

    try:
        result = choice()
    except (IndexError, ArithmeticError, ValueError):
        raise failure from None
    if rest:
        raise failure
    return result
