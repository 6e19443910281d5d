"""Turns a simulator library's messages into the user's files and lines."""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import functools
import linecache
import os
import re
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..abi.lines import LineTable, Place, line_section
from ..errors import KernelFault
from ..runtime.reports import Listener, listening, report

_FAULT, _WARNING, _PROFILE = range(3)
_REPORTER = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_char_p, ctypes.c_char_p
)
_CODE_LINE = re.compile(r"\n  at((?: \+0x[\da-f]+)*)")
_NOT_THE_USERS = re.compile(
    r"[/\\](cuda_src[/\\](simulator|include|support)|include[/\\]c\+\+|libcxx)[/\\]|(^|/)cb-"
    r"|^/usr/(local/)?(include|lib|\S*mingw)"
)

_STRUCT = re.compile(r"(template.*|typedef )?(struct|class|union)\b(.*\(\d+\))?[^(]*$|\} ?\w*;$")

# A library keeps calling its reporter for as long as it is loaded, which is for good.
_by_handle: dict[int, Reporter] = {}


def reporter_for(handle: ctypes.CDLL, content: bytes) -> Reporter:
    if handle._handle not in _by_handle:
        _by_handle[handle._handle] = Reporter(handle, content)
    return _by_handle[handle._handle]


class Reporter:
    """`source` is the text of a library that was built from a string."""

    def __init__(self, handle: ctypes.CDLL, content: bytes) -> None:
        self.source = ""
        self._handle = handle
        self._line_section = line_section(content)
        self._callback = _REPORTER(self._receive)
        handle["cb_set_reporter"](self._callback)
        atexit.register(handle["cb_set_reporter"], None)

    @contextlib.contextmanager
    def watching(self, slices: Sequence[tuple[int, int]]) -> Iterator[None]:
        """Check the calls in a `with` block, given the start and size of each of their arrays."""
        ranges = b"".join(struct.pack("QQ", *each) for each in slices)
        self._handle.cb_describe_call(ranges, len(slices), bool(listening.profiles))
        try:
            with Listener():
                yield
        finally:
            self._handle.cb_describe_call(None, 0, False)

    def readable(self, text: str) -> str:
        def shown(offsets: re.Match[str]) -> str:
            places = self._places(offsets[1])
            if not self._lines:
                return (
                    "\n  (No file or line: this library has no DWARF line table. It was stripped, "
                    "or its linker keeps that elsewhere.)"
                )
            if not places:
                return ""
            (file, line), *callers = places[:3]
            code = self._text_at(places[0])
            own = f"\n  {file}:{line}" + f": {code}" * bool(code)
            return own + "".join(f"\n    from {file}:{line}" for file, line in callers)

        return _CODE_LINE.sub(shown, text if "\n" in text else f"{text}.")

    def source_of(self, file: str) -> list[str]:
        from ..compiler.encoding import as_text
        from ..compiler.sources import STRING_NAME

        if file == STRING_NAME:
            return self.source.split("\n")
        try:
            return as_text(Path(file).read_bytes()).split("\n")
        except OSError:
            return [line.rstrip("\n") for line in linecache.getlines(file)]  # A notebook's cell.

    def _places(self, offsets: str) -> list[Place]:
        """The user's lines that led to some code, innermost first."""
        places = [self._lines.at(int(each, 16)) for each in offsets.split()]
        places = [each and each._replace(file=os.path.normpath(each.file)) for each in places]
        own = [
            each for each in places if each and each.line and not _NOT_THE_USERS.search(each.file)
        ]
        while own[1:] and _STRUCT.match(self._text_at(own[0])):
            del own[0]  # The compiler's own copy constructor.
        return list(dict.fromkeys(own))

    def _text_at(self, place: Place) -> str:
        return "".join(self.source_of(place.file)[place.line - 1 : place.line]).strip()

    @functools.cached_property
    def _lines(self) -> LineTable:
        return LineTable(*self._line_section)

    def _receive(self, kind: int, code: int, name: bytes, message: bytes) -> bool:
        text = message.decode(errors="replace")
        if kind == _PROFILE:
            row, offsets = _CODE_LINE.split(text)[:2]
            for place in self._places(offsets)[:1]:
                for profile in listening.profiles:
                    profile._add(place, self.source_of, row)
            return True
        text = self.readable(text)
        return report(KernelFault(text, code, name.decode()) if kind == _FAULT else text)
