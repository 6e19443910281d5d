"""Turns C's declarations of types into layouts, by the rules of 64-bit compilers."""

from __future__ import annotations

import re
from dataclasses import replace

from ...abi.types import CType, Field, align_up
from .. import syntax
from ..syntax import Tokens, find, split_commas, take_attributes, texts
from ..tokens import flatten, spell
from .constants import Unreadable, evaluate
from .known_types import BASIC_WORDS, INT, basic_type, incomplete, known_type, pointer_to

_WITHOUT_EFFECT = syntax.RESTRICT | {"restrict", "volatile", "extern", "typedef", "register"}
_WITHOUT_EFFECT |= {"static", "inline", "constexpr", "std", "::", "_Noreturn"}
_PLAIN_ATTRIBUTES = re.compile(r"(?!vector_size|ext_vector_type|mode|ms_abi|sysv_abi)")
_LARGEST_TYPE = 1 << 31


class TypeReader:
    """`packing` is the stack of `#pragma pack`."""

    def __init__(self) -> None:
        self.names: dict[str, CType] = {}
        self.tags: dict[str, CType] = {}
        self.constants: dict[str, int] = {}
        self.packing: list[int] = [_LARGEST_TYPE]

    def declared_in(self, whole: Tokens) -> list[tuple[str, CType]]:
        """The name and type of each declarator. One without a name has ""."""
        tokens, attributes = take_attributes(whole)
        if not all(map(_PLAIN_ATTRIBUTES.match, attributes)):
            raise Unreadable(f"the attributes of {spell(tokens)} change its type")
        asked = attributes.get("aligned", attributes.get("align"))
        alignment = 1 if asked is None else self.value(asked) if asked else 16
        if not 0 < alignment <= 1 << 12 or alignment & (alignment - 1):
            raise Unreadable(f"{alignment} is no alignment")
        base, rest = self._specifiers(tokens, alignment, "packed" in attributes)
        declared = [self._declarator(base, part[: find(part, "=")]) for part in split_commas(rest)]
        if "{" in texts(tokens):
            return declared
        return [
            (
                name,
                replace(
                    ctype,
                    alignment=1 if "packed" in attributes else max(ctype.alignment, alignment),
                ),
            )
            for name, ctype in declared
        ]

    def value(self, tokens: Tokens) -> int:
        return evaluate(flatten(tokens), self.constants.get)

    def completed(self, ctype: CType) -> CType:
        """A typedef may come before the body of its struct."""
        if ctype.is_address:
            return replace(ctype, element=self.completed(ctype.inner))
        if ctype.kind == "opaque" and ctype.name in self.tags:
            return replace(self.tags[ctype.name], const=ctype.const)
        return ctype

    def _specifiers(self, tokens: Tokens, alignment: int, is_packed: bool) -> tuple[CType, Tokens]:
        named: CType | None = None
        basic: list[str] = []
        is_const, i = False, 0
        while i < len(tokens):
            word = tokens[i].text
            if word == "const":
                is_const = True
            elif word in BASIC_WORDS and not named:
                basic.append(word)
            elif word in syntax.CLASS_KEYS and not (named or basic):
                named, used = self._tagged(tokens[i:], alignment, is_packed)
                i += used - 1
            elif word in _WITHOUT_EFFECT or re.fullmatch(r"_(In|Out)\w*_", word):
                pass
            elif named or basic or not (named := self._named(word)):
                break
            i += 1
        if not (named or basic):
            raise Unreadable(
                f"{spell(tokens[i : i + 1]) or 'its type'} is not declared. Add its typedef or "
                "#define to the declarations"
            )
        base = self.completed(named or basic_type(basic))
        return _constant(base) if is_const else base, tokens[i:]

    def _named(self, word: str) -> CType | None:
        return self.names.get(word) or self.tags.get(word) or known_type(word)

    def _declarator(self, ctype: CType, tokens: Tokens) -> tuple[str, CType]:
        rest = [token for token in tokens if token.text not in _WITHOUT_EFFECT]
        while rest and rest[0].text in ("*", "&", "const"):
            mark = rest.pop(0).text
            ctype = _constant(ctype) if mark == "const" else pointer_to(ctype)
            ctype = replace(ctype, kind="reference") if mark == "&" else ctype
        name, inner = "", None
        if rest and rest[0].is_word:
            name = rest.pop(0).text
        elif rest and rest[0].text == "(" and texts(rest[0].inside[:1]) in (["*"], ["&"]):
            inner = rest.pop(0).inside
        for token in reversed(rest):
            if token.text == "[":
                size = ctype.size * self.value(token.inside) if token.inside else 0
                if not (ctype.size and 0 <= size <= _LARGEST_TYPE):
                    raise Unreadable(f"the size of {spell(tokens)} is not known, or too large")
                ctype = CType("array", "", size, ctype.alignment, ctype.const, ctype)
            elif token.text == "(":
                ctype = CType("function", "", 0, 1, False, ctype, self._parameters(token.inside))
            elif token.text != "noexcept":
                raise Unreadable(f"{spell(tokens)} is not plain C, or has an unknown macro")
        return (name, ctype) if inner is None else self._declarator(ctype, inner)

    def _parameters(self, tokens: Tokens) -> tuple[Field, ...]:
        if "..." in texts(tokens):
            raise Unreadable("it takes a variable number of arguments, which cannot be checked")
        parameters = []
        for part in [] if texts(tokens) in ([], ["void"]) else split_commas(tokens):
            (_, ctype), *_ = self.declared_in(part)
            if ctype.kind in ("array", "function"):
                ctype = pointer_to(ctype.inner if ctype.kind == "array" else ctype)
            parameters.append(Field("", 0, replace(ctype, const=False)))
        return tuple(parameters)

    def _tagged(self, tokens: Tokens, alignment: int, is_packed: bool) -> tuple[CType, int]:
        """The struct, union or enum that starts here, and the number of its tokens."""
        key, body = tokens[0].text, find(tokens, "{")
        first = 1 + (texts(tokens[:2]) in (["enum", "class"], ["enum", "struct"]))
        tag = tokens[first].text if first < len(tokens) and tokens[first].is_word else ""
        if body == len(tokens):
            if key == "enum" and not (self.tags.get(tag) or known_type(tag)):
                raise Unreadable(f"the enum {tag} is not declared. Add it to the declarations")
            return self.tags.get(tag) or known_type(tag) or incomplete(tag), first + 1
        name = tag or next((each.text for each in tokens[body:] if each.is_word), "unnamed")
        bases = tokens[find(tokens[:body], ":") + 1 : body]
        if key == "enum":
            ctype = self._enum(name, bases, tokens[body].inside, is_packed)
        else:
            try:
                if bases:
                    raise Unreadable("it has a base class")
                ctype = self._record(
                    name, key == "union", tokens[body].inside, alignment, is_packed
                )
            except Unreadable:
                ctype = incomplete(name)  # A pointer to it is still of use.
        if tag:
            self.tags[tag] = ctype
        return ctype, body + 1

    def _enum(self, name: str, base: Tokens, body: Tokens, is_packed: bool) -> CType:
        values = [-1]
        commas = [i for i, token in enumerate(body) if token.text == ","]
        for start, end in zip([-1, *commas], [*commas, len(body)], strict=True):
            if member := take_attributes(body[start + 1 : end])[0]:
                values.append(self.value(member[2:]) if member[1:] else values[-1] + 1)
                self.constants[member[0].text] = values[-1]
        largest = max(map(abs, values))
        if base:
            stored = self.declared_in(base)[0][1]
        elif is_packed or largest >= 1 << 32:
            raise Unreadable(f"the size of the enum {name} depends on the compiler")
        else:
            stored = INT if max(values) < 1 << 31 else basic_type(["unsigned"])
        if not stored.is_integer:
            raise Unreadable(f"the enum {name} is not stored as an integer")
        return CType("enum", name, stored.size, stored.alignment, element=stored)

    def _record(
        self, name: str, is_union: bool, body: Tokens, alignment: int, is_packed: bool
    ) -> CType:
        fields: list[Field] = []
        size = 0
        for member in syntax.declarations(body):
            if {"static", "virtual", "typedef"} & set(texts(member)):
                raise Unreadable("it is no plain struct")
            for own_name, ctype in self.declared_in(member):
                is_nameless = not own_name and ctype.name == "unnamed"
                if not own_name and not is_nameless:
                    continue
                if ctype.size == 0:
                    raise Unreadable(f"the size of {own_name} is not known")
                own_alignment = min(ctype.alignment, 1 if is_packed else self.packing[-1])
                offset = 0 if is_union else align_up(size, own_alignment)
                own = ctype.fields if is_nameless else [Field(own_name, 0, ctype)]
                fields += [replace(each, offset=offset + each.offset) for each in own]
                size, alignment = max(size, offset + ctype.size), max(alignment, own_alignment)
        if not 0 < size < _LARGEST_TYPE or len({each.name for each in fields}) < len(fields):
            raise Unreadable("it is empty, too large, or names a field twice")
        return CType("struct", name, align_up(size, alignment), alignment, fields=tuple(fields))


def _constant(ctype: CType) -> CType:
    element = _constant(ctype.inner) if ctype.kind == "array" else ctype.element
    return replace(ctype, const=True, element=element)
