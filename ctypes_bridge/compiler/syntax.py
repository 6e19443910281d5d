"""The shape of C++ declarations: where they end, and which token is the name.

Nothing here knows what a type means. That is left to the compiler.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .tokens import Token

Tokens = Sequence[Token]

CLASS_KEYS = frozenset({"struct", "class", "union", "enum"})
_TYPE_WORDS = frozenset(
    {"void", "bool", "char", "short", "int", "long", "float", "double", "signed", "unsigned"}
    | {"auto", "wchar_t", "char8_t", "char16_t", "char32_t", "__int128", "__int64", "_Float16"}
)
RESTRICT = frozenset({"__restrict", "__restrict__"})
_QUALIFIERS = (
    CLASS_KEYS
    | RESTRICT
    | {"const", "volatile", "typename", "register", "static", "extern", "inline", "constexpr"}
    | {"typedef", "mutable", "thread_local", "__inline__", "__inline", "__forceinline"}
)
_TYPE_OPERATORS = frozenset({"decltype", "typeof", "__typeof__", "__typeof"})
_NO_NAMES = _TYPE_WORDS | _QUALIFIERS | _TYPE_OPERATORS | {"catch", "static_assert", "noexcept"}
ASM = frozenset({"asm", "__asm__", "__asm"})
_ATTRIBUTE_WORDS = ASM | {"__attribute__", "__attribute", "__declspec", "alignas", "__pragma"}


def take_attributes(tokens: Tokens) -> tuple[list[Token], dict[str, Tokens]]:
    """The tokens without their attributes, and each attribute's arguments by its name."""
    plain: list[Token] = []
    attributes: dict[str, Tokens] = {}
    for token in tokens:
        if token.text == "(" and plain and plain[-1].text in _ATTRIBUTE_WORDS:
            plain.pop()
            listed = token.inside[0].inside if texts(token.inside) == ["("] else token.inside
            for attribute in filter(None, split_commas(listed)):
                arguments = attribute[1].inside if len(attribute) > 1 else ()
                attributes[attribute[0].text.strip("_")] = arguments
        elif not (token.text == "[" and texts(token.inside) == ["["]):
            plain.append(token)
    return [token for token in plain if token.text != "__extension__"], attributes


def texts(tokens: Tokens) -> list[str]:
    return [token.text for token in tokens]


def after_angles(tokens: Tokens, start: int) -> int:
    """The index past the template brackets that open at `start`. A lone `<` is an operator."""
    depth, last_close = 0, start
    for i in range(start, len(tokens)):
        text = tokens[i].text
        if text == "<" and (i == start or tokens[i - 1].is_word):
            depth += 1
        elif text in (">", ">>"):
            depth, last_close = depth - len(text), i
            if depth <= 0:
                break
        elif text == ";" or (text == "{" and tokens[i - 1].text == "("):
            break
    return last_close + 1


def outside_angles(tokens: Tokens, start: int = 0) -> Iterator[int]:
    """The index of each token that is not within template brackets."""
    i = start
    while i < len(tokens):
        previous = tokens[i - 1] if i > start else None
        if tokens[i].text == "<" and previous and previous.is_word and previous.text != "operator":
            i = after_angles(tokens, i)
        else:
            yield i
            i += 1


def find(tokens: Tokens, *wanted: str) -> int:
    """The index of the first such token outside template brackets, or else the length."""
    return next((i for i in outside_angles(tokens) if tokens[i].text in wanted), len(tokens))


def split_commas(tokens: Tokens) -> list[Tokens]:
    commas = [i for i in outside_angles(tokens) if tokens[i].text == ","]
    return [tokens[a + 1 : b] for a, b in zip([-1, *commas], [*commas, len(tokens)], strict=True)]


def declarations(tokens: Tokens) -> Iterator[Tokens]:
    """Split a scope into declarations. Each ends before its `;`, or with its body."""
    start = 0
    while start < len(tokens):
        end = _end_of_declaration(tokens, start)
        if declaration := tokens[start : end - (tokens[end - 1].text == ";")]:
            yield declaration
        start = end


def _end_of_declaration(tokens: Tokens, start: int) -> int:
    has_parameters = has_initializer = in_member_initializers = is_scope = False
    for i in outside_angles(tokens, start):
        text = tokens[i].text
        previous = tokens[i - 1].text if i > start else ""
        if text == ";" or (text == ":" and previous in ("public", "private", "protected")):
            return i + 1
        if text == "namespace":
            is_scope = True
        elif text == "=" and previous != "operator":
            has_initializer = True
        elif text == "(" and previous not in _ATTRIBUTE_WORDS and previous not in _TYPE_OPERATORS:
            has_parameters = True
        elif text == ":" and has_parameters:
            in_member_initializers = True
        elif text == "{" and not has_initializer:
            initializes = in_member_initializers and previous not in ("(", "{", "...")
            if is_scope or previous.startswith('"') or (has_parameters and not initializes):
                return i + 1
    return len(tokens)


def parameter_list(tokens: Tokens) -> int | None:
    """The index of a function's parameters, in a declaration without attributes."""
    for i in outside_angles(tokens):
        text = tokens[i].text
        if text in ("=", "{", "[", "operator"):
            return None
        if text == "(" and i > 0 and tokens[i - 1].text not in _TYPE_OPERATORS:
            inside = tokens[i].inside
            is_named = _is_name(tokens[i - 1]) or tokens[i - 1].text in (">", ">>")
            holds_types = not inside or inside[0].is_word or inside[0].text in ("::", "[", "...")
            return i if is_named and holds_types else None
    return None


def qualified_name_start(tokens: Tokens, end: int) -> int:
    """Where the name that ends before `end` starts, with its `ns::` and its `<arguments>`."""
    start = max(outside_angles(tokens[:end]), default=0)
    while start >= 2 and tokens[start - 1].text == "::" and _is_name(tokens[start - 2]):
        start -= 2
    return start


def declared_name(tokens: Tokens, *, has_type: bool = True) -> Token | None:
    """The name in one declarator, such as `const float* x[3]`. A parameter may have none."""
    tokens = tokens[: find(tokens, "=", ":", "{")]
    outer = [tokens[i] for i in outside_angles(tokens)]
    for i, token in enumerate(outer):
        if token.text == "(" and not (i and outer[i - 1].text in _TYPE_OPERATORS):
            if token.inside and token.inside[0].text in ("*", "&"):
                return declared_name(token.inside, has_type=False)
            outer = outer[:i]
            break
    while outer and outer[-1].text == "[":
        outer.pop()
    if not outer or not _is_name(outer[-1]) or texts(outer[-2:-1]) == ["::"]:
        return None
    names_only_a_type = has_type and all(token.text in _QUALIFIERS for token in outer[:-1])
    return None if names_only_a_type else outer[-1]


def declared_names(tokens: Tokens) -> list[Token]:
    """The names in a declaration such as `int a, *b`."""
    names = (declared_name(part, has_type=i == 0) for i, part in enumerate(split_commas(tokens)))
    return [name for name in names if name]


def _is_name(token: Token) -> bool:
    return token.is_word and token.text not in _NO_NAMES
