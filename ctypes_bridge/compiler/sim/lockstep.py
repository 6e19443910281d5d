"""Finds the device code that depends on which lanes of a warp run together.

A lane that skips part of a loop's body must not run on into the next round without the others. So
each loop that can reach such code ends its body with a step, where they wait for each other.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .. import syntax
from ..syntax import ASM, Tokens, texts
from ..tokens import Token, flatten
from .outline import Declaration

_CONVERGING = frozenset(
    {"__activemask", "coalesced_threads", "__ballot", "__any", "__all"}
    | {f"__shfl{kind}" for kind in ("", "_up", "_down", "_xor")}
)
_STEP = "::cb_sim::step()"


class Lockstep:
    """`is_needed` says whether any device code does. `hosts` are those of device lambdas."""

    def __init__(self, declarations: Sequence[Declaration], hosts: Sequence[Token]) -> None:
        self._data = {"volatile", *_CONVERGING}
        self._functions: set[str] = set()
        data = [each for each in declarations if each.body is None and not each.defines_class]
        functions = {
            each: _words(each.plain) for each in declarations if each.body and each.runs_on_device
        }
        for _ in range(2):  # Once for the variables, and once for those of a typedef.
            for each in data:
                if self._data & _words(each.plain):
                    self._data.update(_names_declared_by(each))
        while (
            found := {
                each.name or "operator"
                for each, words in functions.items()
                if words & (self._data | self._functions)
            }
            - self._functions
        ):
            self._functions |= found
        self.is_needed = bool(self._functions or self._data & _words(hosts))

    def steps(self, function: Tokens, body: Token) -> Iterator[tuple[int, int, str]]:
        """The edits for one function, each as a start, an end and a replacement."""
        if self.is_needed and "constexpr" not in texts(function):
            yield from self._loops(body.inside, is_direct=bool(self._data & _words(function)))

    def _loops(self, tokens: Tokens, is_direct: bool) -> Iterator[tuple[int, int, str]]:
        words = texts(tokens)
        for i, token in enumerate(tokens):
            yield from self._loops(token.inside, is_direct)
            if token.text not in ("for", "while") or words[i + 1 : i + 2] != ["("]:
                continue
            head, ends_do = tokens[i + 1], words[i - 2 : i] == ["do", "{"]
            body = (
                tokens[i - 1 : i]
                if ends_do
                else tokens[i + 2 : i + 3 + syntax.find(tokens[i + 2 :], ";", "{")]
            )
            if not (is_direct or self._functions & _words([head, *body])):
                continue
            if token.text == "for" and ";" in texts(head.inside):
                comma = ", " * (head.inside[-1].text != ";")
                yield head.end - 1, head.end, f"{comma}{_STEP})"
            elif token.text == "while" and (ends_do or words[i + 2 : i + 3] == [";"]):
                yield head.start, head.start + 1, f"({_STEP}, "
            elif token.text == "while":
                yield token.start, token.end, "for"
                yield head.start, head.start + 1, "(;"
                yield head.end - 1, head.end, f"; {_STEP})"


def _words(tokens: Tokens) -> set[str]:
    words = list(flatten(tokens))
    return {word for i, word in enumerate(words) if word != "volatile" or words[i - 1] not in ASM}


def _names_declared_by(declaration: Declaration) -> list[str]:
    tokens = declaration.untemplated
    is_alias = texts(tokens[:1]) == ["using"]
    return texts(tokens[1:2] if is_alias else syntax.declared_names(tokens))
