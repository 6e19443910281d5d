"""The declarations of a translation unit, members included, and what each one is."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from .. import syntax
from ..syntax import Tokens, texts
from ..tokens import Token


@dataclass(frozen=True, eq=False)
class Declaration:
    """`plain` lacks the attributes of `tokens`. `scope` has the heads of the enclosing braces."""

    tokens: Tokens
    plain: Tokens
    attributes: dict[str, Tokens]
    scope: tuple[str, ...]
    is_member: bool
    body: Token | None

    @property
    def is_kernel(self) -> bool:
        return "global" in self.attributes

    @property
    def runs_on_device(self) -> bool:
        return self.is_kernel or "device" in self.attributes

    @property
    def runs_on_host(self) -> bool:
        return "host" in self.attributes or not self.runs_on_device

    @property
    def defines_class(self) -> bool:
        """Its members are declarations of their own."""
        return len(without_class_body(self.plain)) < len(self.plain)

    @property
    def untemplated(self) -> Tokens:
        tokens = self.plain
        while texts(tokens[:2]) == ["template", "<"]:
            tokens = tokens[syntax.after_angles(tokens, 1) :]
        return tokens

    @property
    def name(self) -> str | None:
        tokens = self.untemplated
        if (parameters := syntax.parameter_list(tokens)) is not None:
            return tokens[max(syntax.outside_angles(tokens[:parameters]))].text
        name = syntax.declared_name(syntax.split_commas(tokens)[0])
        return name.text if name else None


def outline(
    tokens: Tokens, scope: tuple[str, ...] = (), is_member: bool = False
) -> Iterator[Declaration]:
    for whole in syntax.declarations(tokens):
        plain, attributes = syntax.take_attributes(whole)
        words = texts(plain)
        if not words:
            continue
        ends_in_braces = words[-1] == "{"
        if ends_in_braces and ("namespace" in words[:2] or words[-2:-1] in (['"C"'], ['"C++"'])):
            yield from outline(plain[-1].inside, (*scope, " ".join(words[:-1])))
            continue
        first = syntax.find(plain, "(", "=", "{", "operator")
        is_function = ends_in_braces and words[first : first + 1] in (["("], ["operator"])
        is_function = is_function and ("operator" in words or syntax.find(plain, "=") == len(plain))
        yield Declaration(
            whole, plain, attributes, scope, is_member, plain[-1] if is_function else None
        )
        if words[first : first + 1] == ["{"] and syntax.find(plain, *syntax.CLASS_KEYS) < first:
            yield from outline(plain[first].inside, (*scope, " ".join(words[:first])), True)


def device_lambdas(tokens: Tokens) -> Iterator[tuple[Token, bool]]:
    """The body of each `__device__` lambda in host code, and whether the host can call it too."""
    head = 0
    for i, token in enumerate(tokens):
        if token.text == "{":
            marks = syntax.take_attributes(tokens[head:i])[1]
            head = i + 1
            if "device" in marks:
                yield token, "host" in marks
                continue
        elif token.text in (";", "="):
            head = i + 1
        if token.inside:
            yield from device_lambdas(token.inside)


def without_class_body(tokens: Tokens) -> Tokens:
    key, body = syntax.find(tokens, *syntax.CLASS_KEYS), syntax.find(tokens, "{", "=")
    if key < body < len(tokens) and tokens[body].text == "{":
        return [*tokens[:key], tokens[key]._replace(text="int"), *tokens[body + 1 :]]
    return tokens
