"""Finds the kernels, C functions, device variables and types that a user's files declare."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from ..abi.names import canonical, template_of
from . import syntax
from .parameters import ScannedParameter, merge_prototype, scan_parameters
from .syntax import Tokens, find, take_attributes, texts
from .tokens import Token, flatten, spell, tokenize

_DEVICE_SPACES = frozenset({"device", "constant", "managed"})


@dataclass(frozen=True)
class Declared:
    """Something with a name. `scope` lists its namespaces, with "" for an unnamed one."""

    scope: tuple[str, ...]
    name: str
    file: str
    line: int

    @property
    def qualified(self) -> str:
        return canonical("::".join(filter(None, (*self.scope, self.name))))


@dataclass(frozen=True)
class Function(Declared):
    """`code` tells apart what one header defines under different macros."""

    kind: Literal["kernel", "host"]
    parameters: tuple[ScannedParameter, ...]
    result: str
    code: int = 0


@dataclass(frozen=True)
class DeviceVariable(Declared):
    spelling: str
    is_managed: bool


@dataclass(frozen=True)
class NamedType(Declared):
    """`key` is `struct` or the like, or "" for an alias. Only a definition has `fields`."""

    key: str
    fields: tuple[str, ...] | None


@dataclass
class Scan:
    """One translation unit. `other_fields` are those of templates and of nested structs."""

    functions: list[Function] = field(default_factory=list)
    templates: list[Function] = field(default_factory=list)
    variables: list[DeviceVariable] = field(default_factory=list)
    types: list[NamedType] = field(default_factory=list)
    other_fields: list[str] = field(default_factory=list)
    device_state: list[str] = field(default_factory=list)
    unbound: dict[str, str] = field(default_factory=dict)


def scan(preprocessed: str, system_dirs: Sequence[str] = ()) -> Scan:
    scanner = _Scanner()
    scanner.read_scope(tokenize(preprocessed, system_dirs), (), c_linkage=False)
    return scanner.finish()


class _Scanner:
    def __init__(self) -> None:
        self.found = Scan()
        self.prototypes: dict[str, list[Function]] = {}
        self.values = {"true", "false", "nullptr", "sizeof", "alignof", "static_cast"}
        self.fields_by_struct: dict[str, tuple[str, ...]] = {}

    def finish(self) -> Scan:
        """Complete each definition with what only its prototype, or its template, says."""
        templates = self.found.templates
        for functions in (templates, self.found.functions):
            namesakes = Counter(function.qualified for function in functions)
            for i, function in enumerate(functions):
                name = function.qualified
                primaries = [each for each in templates if each.qualified == template_of(name)]
                for prototype in primaries if "<" in name else self.prototypes.get(name, []):
                    if _declares(prototype, function, only_one=namesakes[name] == 1):
                        merged = merge_prototype(functions[i].parameters, prototype.parameters)
                        functions[i] = replace(function, parameters=merged)
        return self.found

    def read_scope(self, tokens: Tokens, scope: tuple[str, ...], c_linkage: bool) -> None:
        for declaration in syntax.declarations(tokens):
            self.read_declaration(declaration, scope, c_linkage)

    def read_declaration(self, tokens: Tokens, scope: tuple[str, ...], c_linkage: bool) -> None:
        tokens, attributes = take_attributes(tokens)
        words = texts(tokens)
        if language := next((word for word in words[:3] if word in ('"C"', '"C++"')), None):
            c_linkage = language == '"C"'
            if words[1:] == [language, "{"]:
                self.read_scope(tokens[-1].inside, scope, c_linkage)
                return
        if "namespace" in words[:2]:
            if words[-1] == "{":
                names = [word for word in words[:-1] if word not in ("inline", "namespace", "::")]
                self.read_scope(tokens[-1].inside, (*scope, *(names or [""])), c_linkage)
            return
        is_template = False
        while texts(tokens[:2]) == ["template", "<"]:
            end = syntax.after_angles(tokens, 1)
            is_template = is_template or end > 3
            tokens = tokens[end:]
        if not tokens or words[:2] == ["extern", "template"]:
            return

        if tokens[-1].text == "{" and "static" in flatten(tokens[-1].inside):
            self.note_static_state(tokens[-1].inside, bool({"global", "device"} & set(attributes)))
        parameters = None if "typedef" in words else self.parameter_list(tokens)
        if parameters is not None:
            self.values.add(tokens[parameters - 1].text)
            kind: Literal["kernel", "host"] = "kernel" if "global" in attributes else "host"
            if kind == "kernel" or "host" in attributes or "device" not in attributes:
                function = _function(tokens, parameters, scope, kind)
                self.add_function(function, tokens, is_template, c_linkage)
            return
        tokens = self.read_types(tokens, scope, is_template)
        if not {"typedef", "using", *syntax.CLASS_KEYS} & set(words):
            self.values.update(texts(syntax.declared_names(tokens)))
        if _DEVICE_SPACES & attributes.keys() and "shared" not in attributes:
            self.read_variables(tokens, scope, is_template, "managed" in attributes)

    def parameter_list(self, tokens: Tokens) -> int | None:
        """`V v(G);` declares a variable if G is a value, and a function if G is a type."""
        place = syntax.parameter_list(tokens)
        if place is None or place + 1 < len(tokens) or not (inside := texts(tokens[place].inside)):
            return place
        while "::" in inside[:2] and inside[-1] != "::":
            inside.pop(0)
        return None if inside[0] in self.values else place

    def add_function(
        self, function: Function, tokens: Tokens, is_template: bool, c_linkage: bool
    ) -> None:
        words, name = texts(tokens), function.qualified
        is_instance = words[0] == "template"
        is_static = "static" in words
        if words[-1] != "{" and not is_instance:
            if function.kind == "kernel" or (c_linkage and not is_static):
                self.prototypes.setdefault(name, []).append(function)
        elif function.kind == "kernel":
            (self.found.templates if is_template else self.found.functions).append(function)
        elif is_template or is_instance:
            pass
        elif is_static:
            self.found.unbound[name] = 'it is static. Remove static, and declare it extern "C"'
        elif c_linkage or self.has_c_prototype(function):
            self.found.functions.append(function)
        else:
            self.found.unbound[name] = 'it is a C++ host function. Declare it extern "C"'

    def has_c_prototype(self, function: Function) -> bool:
        """A definition takes its linkage from an earlier prototype."""
        return any(
            prototype.kind == "host" and _declares(prototype, function, only_one=True)
            for prototype in self.prototypes.get(function.qualified, ())
        )

    def note_static_state(self, body: Tokens, on_device: bool) -> None:
        """Note the `static` device variables in a function or struct, which have no outer name."""
        for declaration in syntax.declarations(body):
            plain, attributes = take_attributes(declaration)
            is_device_code = on_device or bool(_DEVICE_SPACES & attributes.keys())
            words = texts(plain)
            if "static" in words and is_device_code and "shared" not in attributes:
                own = plain[words.index("static") :]
                if self.parameter_list(own) is None and _is_mutable(plain):
                    self.found.device_state += [name.text for name in syntax.declared_names(own)]
            for token in plain:
                if token.text == "{":
                    self.note_static_state(token.inside, is_device_code)

    def read_variables(
        self, tokens: Tokens, scope: tuple[str, ...], is_template: bool, is_managed: bool
    ) -> None:
        words = texts(tokens)
        if "constexpr" in words or ("extern" in words and "=" not in words):
            return
        for name in syntax.declared_names(tokens):
            spelling = spell(tokens[: find(tokens, "=", ",")])
            variable = DeviceVariable(scope, name.text, name.file, name.line, spelling, is_managed)
            if _is_mutable(tokens):
                self.found.device_state.append(variable.qualified)
            if not is_template:
                self.found.variables.append(variable)

    def read_types(self, tokens: Tokens, scope: tuple[str, ...], is_template: bool) -> Tokens:
        """Note the types that a declaration names, and return it without any struct's body."""
        tokens, tag, fields = self.take_struct(tokens)
        words = texts(tokens)
        if "typedef" in words:
            aliases = syntax.declared_names(tokens)
        else:
            aliases = [tokens[1]] if words[0] == "using" and words[2:3] == ["="] else []
        owner = None if is_template else tag
        if owner:
            key = next(word for word in words if word in syntax.CLASS_KEYS)
            self.found.types.append(NamedType(scope, *owner[:3], key, fields))
        elif fields:
            self.found.other_fields += fields
        if not is_template:
            self.found.types += [NamedType(scope, *alias[:3], "", None) for alias in aliases]
        return tokens

    def take_struct(self, tokens: Tokens) -> tuple[Tokens, Token | None, tuple[str, ...] | None]:
        """A declaration without its struct's body, the struct's name, and its fields' names."""
        key, body = find(tokens, *syntax.CLASS_KEYS), find(tokens, "{", "=")
        if not key < body < len(tokens) or tokens[body].text != "{":
            return tokens, None, None
        head = [each for each in tokens[key:body] if each.text not in (*syntax.CLASS_KEYS, "final")]
        bases = find(head, ":")
        tag = head[0] if bases == 1 else None
        rest = [*tokens[: key + 1], tokens[key]._replace(text="int"), *tokens[body + 1 :]]
        if tokens[key].text == "enum":
            self.values.update(
                part[0].text for part in syntax.split_commas(tokens[body].inside) if part
            )
            return rest, tag, None
        fields = [
            name for base in head[bases:] for name in self.fields_by_struct.get(base.text, ())
        ]
        fields += self.field_names(tokens[body].inside)
        if bases:
            known = self.fields_by_struct.get(head[0].text, ())
            self.fields_by_struct[head[0].text] = tuple(dict.fromkeys((*known, *fields)))
        return rest, tag, tuple(fields)

    def field_names(self, body: Tokens) -> list[str]:
        names: list[str] = []
        for member in syntax.declarations(body):
            member, _ = take_attributes(member)
            if texts(member[:2]) == ["template", "<"]:
                member = member[syntax.after_angles(member, 1) :]
            if "operator" in texts(member) or syntax.parameter_list(member) is not None:
                continue
            member, tag, nested = self.take_struct(member)
            self.found.other_fields += nested or ()
            if not {"using", "typedef", "friend", "static"} & set(texts(member)):
                declared = [name.text for name in syntax.declared_names(member)]
                names += declared if declared or tag else nested or ()
        return names


def _function(
    tokens: Tokens, parameters: int, scope: tuple[str, ...], kind: Literal["kernel", "host"]
) -> Function:
    start = syntax.qualified_name_start(tokens, parameters)
    own = max(syntax.outside_angles(tokens[:parameters]))
    return Function(
        scope=(*scope, *texts(tokens[start:own:2])),
        name=spell(tokens[own:parameters]),
        file=tokens[own].file,
        line=tokens[own].line,
        kind=kind,
        parameters=scan_parameters(tokens[parameters].inside),
        result=spell(tokens[:start]),
        code=hash(tuple(flatten(tokens[parameters:]))) if kind == "kernel" else 0,
    )


def _is_mutable(tokens: Tokens) -> bool:
    words = [tokens[i].text for i in syntax.outside_angles(tokens[: find(tokens, "=", "(", "{")])]
    return "constexpr" not in words and ("const" not in words or "*" in words)


def _declares(prototype: Function, function: Function, only_one: bool) -> bool:
    """Types may be spelled differently in the two, so without overloads the count decides."""
    if len(prototype.parameters) != len(function.parameters):
        return False
    pairs = zip(prototype.parameters, function.parameters, strict=True)
    return only_one or all(a.type == b.type for a, b in pairs)
