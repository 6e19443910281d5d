"""The `%%cuda` cell magic, and what brings a kernel's output into its cell."""

from __future__ import annotations

import argparse
import contextlib
import ctypes
import functools
import os
import shlex
import sys
import time
from typing import Any, NoReturn

from ..binding.building import compile
from ..errors import ArgumentError, Error
from ..runtime.selection import GPU, SIM

# ipykernel reads the process's own output on a thread, and does not say when it has caught up.
_CATCH_UP_SECONDS = 0.05


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ArgumentError(f"%%cuda: {message}.\n{self.format_usage().strip()}")


def install(shell: Any) -> None:
    shell.register_magic_function(functools.partial(_cuda, shell.user_ns), "cell", "cuda")
    if _finish_cell not in shell.events.callbacks["post_run_cell"]:
        shell.events.register("post_run_cell", _finish_cell)


def _cuda(namespace: dict[str, Any], line: str, cell: str) -> None:
    parser = _Parser("%%cuda", add_help=False)
    parser.add_argument("name", nargs="?", help="a variable for the library")
    for flag, meaning in {"-I": "include_dirs", "-D": "defines", "-l": "libraries"}.items():
        parser.add_argument(flag, action="append", dest=meaning)
    parser.add_argument("--option", action="append", dest="options")
    parser.add_argument("--instantiate", action="append")
    parser.add_argument("--compiler")
    parser.add_argument("--unchecked", action="store_const", const=False, dest="checked")
    try:
        options = vars(parser.parse_args(shlex.split(line)))
    except ValueError as error:
        parser.error(str(error).lower())
    name = options.pop("name")
    if name is not None and not name.isidentifier():
        parser.error(f"{name!r} is no name for a variable")
    library = compile(source=f"\n{cell}", **options)  # The magic itself is the cell's first line.
    namespace.update({each: library[each] for each in library if each.isidentifier()})
    if name:
        namespace[name] = library


def _finish_cell(result: object) -> None:
    """Wait for the cell's kernels, so that their output and their faults are this cell's."""
    for backend in (GPU, SIM):
        if (context := backend.here.context) and context.driver.recent:
            try:
                context.synchronize()
            except Error as error:
                print(f"{type(error).__name__}: {error}", file=sys.stderr)
            context.driver.recent.clear()
    with contextlib.suppress(OSError):
        ctypes.CDLL("msvcrt" if os.name == "nt" else None).fflush(None)
    time.sleep(_CATCH_UP_SECONDS)
    sys.stdout.flush()
