"""The exceptions that ctypes_bridge raises."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from .display import html_table


class Error(Exception):
    """The base of every error that ctypes_bridge raises."""


class BuildError(Error):
    """Source could not be built. `command` and `log` are the compiler's, if one ran."""

    def __init__(self, message: str, command: Sequence[str] = (), log: str = "") -> None:
        super().__init__(message)
        self.command = list(command)
        self.log = log


class LoadError(Error):
    """A library could not be found, read or loaded."""


class ArgumentError(Error, TypeError):
    """A call was refused before anything ran."""


class UnknownNameError(ArgumentError, AttributeError, KeyError):
    """A library has nothing by that name. It suits `hasattr` and `Mapping.get` alike."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would show the message in quotes.


class HostError(Error):
    """Host code threw a C++ exception, called `exit` or failed an `assert`."""


class CudaError(Error):
    """CUDA reported a failure. `code` is its `cudaError_t`, and `name` the name of that code."""

    def __init__(self, message: str, code: int = 0, name: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.name = name


class KernelFault(CudaError):
    """The simulator found a bug in a kernel."""

    def _repr_html_(self) -> str:
        """A row for each finding, beside the lines of source that follow it."""
        parts = (part.partition("\n") for part in re.split(r"\n(?! )", str(self)))
        rows = ((finding, places.strip()) for finding, _, places in parts)
        return html_table("KernelFault", rows)


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known names nearest to a mistaken one."""
    import difflib

    names = sorted(set(known))
    near = [each for each in names if name.lower() == each.rpartition("::")[2].lower()]
    near += [each for each in difflib.get_close_matches(name, names) if each not in near]
    if near:
        return f"Did you mean {' or '.join(near)}?"
    if not names:
        return "It has none."
    shown = 12
    more = f" and {len(names) - shown} more" if len(names) > shown else ""
    return f"It has {', '.join(names[:shown])}{more}."
