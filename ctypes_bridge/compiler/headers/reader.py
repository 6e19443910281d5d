"""Makes a manifest of the functions and types that a C header declares."""

from __future__ import annotations

import contextlib
import re
from pathlib import Path

from ...abi.manifest import Manifest
from ...abi.signature import Signature
from ...errors import BuildError, LoadError
from .. import syntax
from ..describe import Unbindable, signature_of
from ..parameters import scan_parameters
from ..syntax import Tokens, take_attributes, texts
from ..tokens import Token, Unbalanced, tokenize
from .constants import Unreadable
from .known_types import known_type
from .preprocessor import PACK, preprocess
from .type_reader import TypeReader

KERNEL_ADVICE = (
    "it is a __global__ function, and only a <<<grid, block>>> launch can run one. Rebuild the "
    'library with an extern "C" function that launches it, or build its source with cb.build()'
)
_MACRO_NAME = re.compile(r"_*[A-Z][A-Z\d_]+")


def read_header(text: str, folder: Path | None, name: str) -> Manifest:
    """Each function is in `functions`, or else in `unbound`. Errors call the text `name`."""
    reader = _Reader()
    try:
        reader.read_scope(tokenize(preprocess(text, folder)))
    except (Unreadable, Unbalanced, BuildError) as error:
        raise LoadError(f"Cannot read {name}: {str(error).rpartition('error: ')[2]}.") from None
    except RecursionError:
        raise LoadError(f"Cannot read {name}: it is nested too deeply.") from None
    named = reader.types.tags | reader.types.names
    types = {name: reader.types.completed(ctype) for name, ctype in named.items()}
    return Manifest(
        backend="gpu",
        functions=tuple(reader.functions.values()),
        types={name: ctype for name, ctype in types.items() if ctype.size},
        unbound=reader.unbound,
    )


class _Reader:
    def __init__(self) -> None:
        self.types = TypeReader()
        self.functions: dict[str, Signature] = {}
        self.unbound: dict[str, str] = {}

    def read_scope(self, tokens: Tokens) -> None:
        for declaration in syntax.declarations(tokens):
            words = texts(declaration)
            if words[-1] == "{" and ("namespace" in words or words[-2:-1] == ['"C"']):
                self.read_scope(declaration[-1].inside)
            elif "template" not in words:
                self.read_declaration([each for each in declaration if each.text != '"C"'])

    def read_declaration(self, whole: Tokens) -> None:
        tokens, attributes = take_attributes(whole)
        words = texts(tokens)
        if words[:2] == [PACK, "("]:
            self.pack(tokens[1].inside)
        elif words[:1] == ["using"] and words[2:3] == ["="]:
            with contextlib.suppress(Unreadable):
                self.types.names[words[1]] = self.types.declared_in(tokens[3:])[0][1]
        elif "typedef" in words or (place := _parameters_in(tokens)) is None:
            self.read_types(whole)
        elif "global" in attributes:
            self.unbound[words[place - 1]] = KERNEL_ADVICE
        elif words[-1] != "{" and ("device" not in attributes or "host" in attributes):
            self.read_function(tokens[: place - 1], tokens[place - 1], tokens[place])

    def read_types(self, tokens: Tokens) -> None:
        """What cannot be read stays undeclared, and a function that uses it then says so."""
        words = texts(tokens)
        with contextlib.suppress(Unreadable):
            declared = self.types.declared_in(self.without_macros(tokens, words.count("typedef")))
            if "typedef" in words:
                self.types.names |= {name: ctype for name, ctype in declared if name}
            elif {"const", "constexpr"} & set(words) and "=" in words and declared[0][1].is_integer:
                self.types.constants[declared[0][0]] = self.types.value(
                    tokens[words.index("=") + 1 :]
                )

    def read_function(self, result: Tokens, name: Token, parameters: Token) -> None:
        try:
            (_, ctype), *_ = self.types.declared_in(
                [*self.without_macros(result), name, parameters]
            )
            if ctype.kind != "function":
                raise Unreadable("its name is that of a type")
            scanned = scan_parameters(parameters.inside)
            signature = signature_of(name.text, name.text, "host", scanned, ctype)
            earlier = self.functions.setdefault(name.text, signature)
            if earlier.types != signature.types:
                raise Unreadable("it is declared twice, in different ways. C has no overloads")
        except (Unreadable, Unbindable) as reason:
            self.unbound[name.text] = str(reason)
        if name.text in self.unbound:
            self.functions.pop(name.text, None)

    def without_macros(self, tokens: Tokens, only_leading: int = 0) -> Tokens:
        """Leave out the export macros of headers that are not at hand, if a type remains."""
        known = self.types.names.keys() | self.types.tags.keys()
        words = texts(tokens)
        end = (
            words.index("typedef")
            if only_leading
            else syntax.find(tokens, "{", "=", *syntax.CLASS_KEYS)
        )
        kept = [
            token
            for i, token in enumerate(tokens)
            if i >= end
            or token.text in known
            or known_type(token.text)
            or not _MACRO_NAME.fullmatch(token.text)
            or ("=" in words[i : i + 2])
        ]
        return kept if any(token.is_word and token.text != "extern" for token in kept) else tokens

    def pack(self, arguments: Tokens) -> None:
        stack, words = self.types.packing, texts(arguments)
        if "push" in words:
            stack.append(stack[-1])
        elif "pop" in words and len(stack) > 1:
            stack.pop()
        if sizes := [int(word) for word in words if word in ("1", "2", "4", "8", "16")]:
            stack[-1] = sizes[0]
        elif not words:
            stack[-1] = TypeReader().packing[0]


def _parameters_in(tokens: Tokens) -> int | None:
    """The index of a function's parameters. A macro may stand after them, or before its type."""
    place = syntax.parameter_list(tokens)
    if place == 1 and (later := syntax.parameter_list(tokens[2:])) is not None:
        return later + 2
    return place
