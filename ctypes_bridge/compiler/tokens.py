"""Preprocessor output as tokens, with brackets nested and system headers left out."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

MAX_NESTING = 256

LINE_MARKER = re.compile(r'^#(?:line)? *(\d+) "((?:[^"\\\n]|\\.)*)"([ \d]*)\r?$', re.MULTILINE)
TOKEN = re.compile(
    r"""
      \n(?:[ \t]*\#[^\n]*)?
    | (?:u8|[uUL])?R"(?P<fence>[^\s()\\]{0,16})\(.*?\)(?P=fence)"
    | (?:u8|[uUL])?(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')
    | \.?\d(?:[eEpP][+-]|'\w|[\w.])*
    | (?:[\w$]|\\[uU])+
    | ::|->|\.\.\.|<<=?|>>=?|&&|\|\||\+\+|--|[-+*/%^&|<>=!]=
    | \S
    """,
    re.VERBOSE | re.DOTALL,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Token(NamedTuple):
    """A token, or a bracket with all that it encloses. Builds make very many of these."""

    text: str
    file: str
    line: int
    start: int = 0
    end: int = 0
    inside: Sequence[Token] = ()

    @property
    def is_word(self) -> bool:
        return self.text.replace("$", "_").isidentifier()


class Unbalanced(Exception):
    """Brackets do not match. The compiler usually has more to say."""

    def __init__(self, token: Token, problem: str) -> None:
        super().__init__(f"{token.file}:{token.line}: error: this '{token.text}' {problem}")


class TooDeep(Unbalanced):
    """Brackets are nested past the limit."""


def user_sections(text: str, system_dirs: Sequence[str]) -> Iterator[tuple[str, int, int, int]]:
    """The file, first line, start and end of each part of `text` that is from a user's file."""
    is_system: dict[str, bool] = {}
    file, line, start = "", 1, 0
    for marker in LINE_MARKER.finditer(text):
        if not is_system.get(file):
            yield file, line, start, marker.start()
        file, line, start = _unescape(marker[2]), int(marker[1]), marker.end() + 1
        if file not in is_system:
            # Flag 3 marks a system header, but later on also its macros within a user's file.
            in_system_dir = os.path.normpath(file).startswith(tuple(system_dirs))
            is_system[file] = "3" in marker[3] or in_system_dir
    if not is_system.get(file):
        yield file, line, start, len(text)


def files_in(text: str) -> set[str]:
    """Every file that went into preprocessed text."""
    return {_unescape(name) for name in {marker[2] for marker in LINE_MARKER.finditer(text)}}


def tokenize(text: str, system_dirs: Sequence[str] = ()) -> list[Token]:
    current: list[Token] = []
    enclosing: list[list[Token]] = []
    for file, first_line, start, end in user_sections(text, system_dirs):
        line = first_line - 1
        for match in TOKEN.finditer("\n" + text[start:end]):
            word, place = match[0], start - 1 + match.start()
            if word[0] == "\n":
                line += 1
            elif word in _CLOSERS:
                inside: list[Token] = []
                current.append(Token(word, file, line, place, place, inside))
                if len(enclosing) == MAX_NESTING:
                    raise TooDeep(current[-1], f"is nested more than {MAX_NESTING} deep, the limit")
                enclosing.append(current)
                current = inside
            elif word in (")", "]", "}"):
                if not enclosing:
                    raise Unbalanced(Token(word, file, line), "closes nothing")
                current = enclosing.pop()
                if _CLOSERS[current[-1].text] != word:
                    raise Unbalanced(current[-1], f"is closed by '{word}'")
                current[-1] = current[-1]._replace(end=place + 1)
            else:
                spelled = _with_letters(word) if "\\" in word else word
                current.append(Token(spelled, file, line, place, place + len(word)))
                line += word.count("\n")
    if enclosing:
        raise Unbalanced(enclosing[-1][-1], "is never closed")
    return current


def flatten(tokens: Iterable[Token]) -> Iterator[str]:
    for token in tokens:
        yield token.text
        if token.text in _CLOSERS:
            yield from flatten(token.inside)
            yield _CLOSERS[token.text]


def spell(tokens: Iterable[Token]) -> str:
    """Tokens as a person would space them."""
    pieces: list[str] = []
    before = previous = ""
    for text in flatten(tokens):
        starts_word = text[0].isalnum() or text[0] in "_$'\""
        ends_word = previous[-1:].isalnum() or previous[-1:] in ("_", "$")
        after_type = previous in (">", ">>", "...") or (previous in ("*", "&") and before != "(")
        joined = TOKEN.match(previous + text)
        would_merge = joined is not None and len(joined[0]) > len(previous) > 0
        if previous == "," or would_merge or (starts_word and (ends_word or after_type)):
            pieces.append(" ")
        pieces.append(text)
        before, previous = previous, text
    return "".join(pieces)


def string_literal(text: str) -> str:
    return '"' + re.sub(r'["\\?\r\n]', lambda special: f"\\{ord(special[0]):03o}", text) + '"'


def _with_letters(word: str) -> str:
    """GCC's preprocessor writes the non-ASCII letters of an identifier as escapes."""
    if "'" in word or '"' in word:
        return word
    escape = r"\\u([\da-fA-F]{4})|\\U(000[\da-fA-F]{5})"
    return re.sub(escape, lambda match: chr(int(match[1] or match[2], 16)), word)


def _unescape(name: str) -> str:
    if "\\" not in name:
        return name

    def byte(match: re.Match[bytes]) -> bytes:
        return bytes([int(match[1], 8)]) if match[1] else match[2].replace(b"n", b"\n")

    return os.fsdecode(re.sub(rb"\\(?:([0-3][0-7]{2})|(.))", byte, os.fsencode(name)))
