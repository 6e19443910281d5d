"""Finds the device variables that `cudaMemcpyToSymbol` and its kin must know."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from .. import syntax
from ..syntax import Tokens, texts
from ..tokens import Token, spell
from .outline import Declaration

SPACES = frozenset({"device", "constant", "managed"})


def defines_variables(declaration: Declaration) -> bool:
    words = texts(declaration.plain)
    return not (
        not SPACES & declaration.attributes.keys()
        or "shared" in declaration.attributes
        or declaration.is_member
        or {"constexpr", "typedef", "operator"} & set(words)
        or ("extern" in words and "=" not in words)
        or syntax.parameter_list(declaration.untemplated) is not None
    )


def qualified_names(tokens: Tokens) -> Iterator[Token]:
    """The names in a declaration, each with the `ns::` that it was written with."""
    plain: list[Token] = []
    scopes: dict[int, str] = {}
    for token in tokens:
        if len(plain) > 2 and plain[-1].text == "::" and plain[-2].is_word:
            scopes[token.start] = scopes.get(plain[-2].start, "") + spell(plain[-2:])
            del plain[-2:]
        plain.append(token)
    for name in syntax.declared_names(plain):
        yield name._replace(text=scopes.get(name.start, "") + name.text)


def guard_after(declaration: Declaration, last: Token) -> tuple[str, str]:
    """The name and definition of an array that nothing may touch.

    It has the variable's qualifiers and linkage, so that the compiler puts the two side by side.
    """
    words = set(texts(declaration.plain))
    is_local = bool({"static", "inline", "extern"} & words) or "::" in last.text
    name = f"__cb_guard_{last.start if is_local else last.text}"
    qualifiers = "static " * is_local + "const " * ("const" in words)
    value = " = {1}" * bool({"=", "const"} & words)
    return name, f"__attribute__((used)) {qualifiers}char {name}[256]{value}"


def variable_templates(declarations: Iterable[Declaration]) -> dict[str, str]:
    """Whether each is managed, in C++. A `const` one is left out, as it may be a constant."""
    return {
        name: str("managed" in each.attributes).lower()
        for each in declarations
        if each.plain[0].text == "template" and "const" not in texts(each.untemplated)
        if each.body is None and defines_variables(each) and (name := each.name)
    }


def instance_edits(tokens: Tokens, templates: Mapping[str, str]) -> Iterator[tuple[Token, str]]:
    """Only C++ knows a template's instances, so host code declares each one as it names it."""
    words = ["", *texts(tokens), ""]
    for i, token in enumerate(tokens):
        if token.text in templates and words[i + 2] == "<" and words[i] not in (".", "->"):
            start, end = i, syntax.after_angles(tokens, i + 1)
            while words[start] == "::":
                start -= 2 if start > 1 and tokens[start - 2].is_word else 1
            if end > i + 2 and not _is_within_angles(tokens, start):
                yield tokens[start], f" ::cb_sim::as_symbol({tokens[start].text}"
                yield tokens[end - 1], f"{tokens[end - 1].text}, {templates[token.text]})"
        elif words[i] != "decltype":
            yield from instance_edits(token.inside, templates)


def _is_within_angles(tokens: Tokens, index: int) -> bool:
    return index not in syntax.outside_angles(tokens)
