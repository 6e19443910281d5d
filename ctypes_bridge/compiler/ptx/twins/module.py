"""Finds the functions, variables and files of a module, and reads a function only when asked.

Most of a large module's text is never needed: CUB's kernels, tables, and names for debuggers.
"""

from __future__ import annotations

import functools
import math
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...sources import STRING_NAME
from ..reader import read_ptx
from ..syntax import Declaration, Function, Variable

_FUNCTION = re.compile(
    r"^(?:\.\w+ +)?\.(entry|func)\s+(?:\.attribute\s*\(.*\)\s*)?(?:\([^)]*\)\s*)?"
    r"([\w$]+)(?![\w$])[^{;]*\{",
    re.MULTILINE,
)
_BRACE = re.compile(r'[{}]|//.*|/\*(?s:.*?)\*/|"(?:[^"\\\n]|\\.)*"')
_VARIABLE = re.compile(r"^((?:\.\w+ +)?\.(?:global|shared|const) [^=;]*)(?:=([^;]*))?;", re.M)
_FILE = re.compile(r'^\s*\.file\s+(\d+)\s+"((?:[^"\\]|\\.)*)"', re.MULTILINE)
_LINE_INFORMATION = r"(?m)^\t\.(?:loc|file)\s.*\n|^\t\.section\s+\.debug_str\s*\{[^}]*\}"
_ESCAPES = {b"n": b"\n", b"t": b"\t", b"r": b"\r", b"b": b"\b", b"f": b"\f"}


class Source(NamedTuple):
    """A function's text, and its statements, whose spans are in that text."""

    text: str
    function: Function


class Module:
    """The PTX that nvcc or NVRTC made of one file, for one architecture.

    `files` has the name for each number in a `.loc`, and `system_files` the numbers of headers
    that are not the user's.
    """

    def __init__(self, text: str, folder: str, system_dirs: tuple[str, ...]) -> None:
        self.kernels: list[str] = []
        self.texts: dict[str, str] = {}
        outside, done = [], 0
        while header := _FUNCTION.search(text, done):
            outside.append(text[done : header.start()])
            done = _end_of_block(text, header.end())
            self.texts[header[2]] = text[header.start() : done]
            self.kernels += [header[2]] * (header[1] == "entry")
        rest = "".join([*outside, text[done:]])
        self.is_for_debugging = bool(re.search(r"^\.target .*\bdebug\b", rest, re.MULTILINE))
        self.calls_through_pointers = ".callprototype" in text or ".calltargets" in text
        self._declarations = _VARIABLE.findall(rest)
        self._inside = os.path.join(folder, "")
        self.files = {
            number: self._relative(_unescaped(each)) for number, each in _FILE.findall(rest)
        }
        self.system_files = {
            number
            for number, name in self.files.items()
            if os.path.normpath(name).startswith(system_dirs)
        }

    @functools.cached_property
    def variables(self) -> dict[str, Variable]:
        return {each.name: each for text, _ in self._declarations for each in _variables_in(text)}

    def read(self, name: str) -> Source:
        (function,) = read_ptx(self.texts[name])
        assert isinstance(function, Function)
        return Source(self.texts[name], function)

    def string(self, variable: str) -> str:
        """The text in an array of characters."""
        values = next((each for text, each in self._declarations if f" {variable}[" in text), "")
        codes = (int(each) % 256 for each in re.findall(r"-?\d+", values))
        return bytes(codes).partition(b"\0")[0].decode(errors="replace")

    def _relative(self, name: str) -> str:
        """The compiler puts its working folder before a name from `#line`, such as `<stdin>`."""
        inner = name.removeprefix(self._inside)
        return name if os.path.isfile(name) and inner != STRING_NAME else inner


def without_lines(text: str) -> str:
    """A module as it would be without `-lineinfo`."""
    return re.sub(_LINE_INFORMATION, "", text)


@functools.cache
def bits_of(words: tuple[str, ...]) -> int:
    """The size of the last type among an instruction's modifiers or a variable's qualifiers."""
    for word in reversed(words):
        if match := re.fullmatch(r"(?:[bsuf]|bf|tf)(\d+)(?:x(\d))?", word):
            return int(match[1]) * int(match[2] or 1)
    return 0


def lanes_of(words: tuple[str, ...]) -> int:
    return next((int(each[1:]) for each in words if each in ("v2", "v4", "v8")), 1)


def size_of(variable: Variable) -> int:
    """In bytes, or 0 if its declaration leaves that open."""
    elements = lanes_of(variable.qualifiers) * math.prod(each or 0 for each in variable.shape)
    return elements * bits_of(variable.qualifiers) // 8


def _end_of_block(text: str, start: int) -> int:
    depth = 1
    for mark in _BRACE.finditer(text, start):
        depth += (mark[0] == "{") - (mark[0] == "}")
        if not depth:
            return mark.end()
    return len(text)


def _variables_in(declared: str) -> Iterator[Variable]:
    for statement in read_ptx(f"{declared};"):
        if isinstance(statement, Declaration):
            yield from statement.variables


def _unescaped(name: str) -> str:
    def byte(escape: re.Match[bytes]) -> bytes:
        return bytes([int(escape[1], 8)]) if escape[1] else _ESCAPES.get(escape[2], escape[2])

    raw = name.encode(errors="surrogateescape")
    return os.fsdecode(re.sub(rb"\\(?:([0-3][0-7]{2})|(.))", byte, raw))
