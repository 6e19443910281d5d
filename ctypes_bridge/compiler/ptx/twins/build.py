"""Adds twins to the modules that one source file gave, one for each architecture."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ....abi.twins import Twin
from ....errors import BuildError
from ...build_directory import CommandFailed
from ...locations import TWIN_REPORT
from ..reader import UnreadablePtx
from .checked_copy import SHARED_SCRATCH
from .module import Module, without_lines
from .program import Program, Routines
from .twin import NoTwin, TwinWriter

# These kernels are many and large, and get their sizes from the library's own host code.
_OF_NVIDIAS_LIBRARIES = re.compile(r"_ZN(3cub|6thrust)")
_OTHER_FILES_FUNCTION = re.compile(
    r"\.extern \.func +(\(.*\) +)?(?!(vprintf|malloc|free|__assertfail)\b)\w"
)
_USED = re.compile(r"entry function '([\w$]+)' for '(\w+)'.*?\bUsed (\d+) registers", re.DOTALL)
_USUAL_LIMITS = (64, 128)  # The most that blocks of 1,024 and of 512 threads can have.
_MOST_THREADS = 16
_TEXT_FOR_A_THREAD = 8000  # Fewer characters of twins take ptxas less time than a thread's start.


class Twins(NamedTuple):
    """Each module's text, what to put at its end, and the manifest's rows."""

    modules: list[str]
    additions: list[str]
    rows: list[Twin]


def assemble_with_twins(
    texts: Sequence[str],
    assemble: Callable[[Sequence[str], Sequence[str]], str],
    folder: str,
    system_dirs: tuple[str, ...],
    keeps_lines: bool,
) -> list[Twin]:
    """Have modules assembled with their twins, or else without, and return the manifest's rows.

    `assemble` takes each module and its addition. It returns what `ptxas -v` has printed, or
    raises CommandFailed.
    """
    try:
        modules, additions, rows = make_twins(texts, folder, system_dirs)
    except Exception as error:
        assemble(texts, [""] * len(texts))  # Wrong inline PTX gets the error of ptxas.
        raise BuildError(
            f"A bug in ctypes_bridge kept it from adding checks to the kernels: {error!r}. "
            "Please report it. Until it is fixed, build with checked=False."
        ) from error
    plain = modules if keeps_lines else list(map(without_lines, modules))
    try:
        registers = _Registers(assemble(plain, additions))
        limited = [registers.limited(each, rows) for each in additions]
        # nvlink refuses a limit that a function of another file does not keep.
        if limited != additions and not any(map(_OTHER_FILES_FUNCTION.search, plain)):
            registers = _Registers(assemble(plain, limited))
    except CommandFailed as failure:
        if not any(additions):
            raise
        assemble(plain, [""] * len(plain))
        said = re.search(r"(?:error|fatal) *: *(.*)", failure.log)
        reason = f"ptxas refused its file's twins: {said[1] if said else 'it failed'}"
        return [
            Twin(each.kernel, "", each.reason or reason, accesses=each.accesses) for each in rows
        ]
    return [replace(each, most_threads=registers.most_threads(each, additions[0])) for each in rows]


def parallel_assembly(toolkit: str, options: Sequence[str], addition: str) -> list[str]:
    """Options for ptxas to spread a module's functions over cores, which changes none's code.

    Twins take it about three times as long as their kernels do.
    """
    if int(toolkit.partition(".")[0] or 0) < 13 or any("split-compile" in x for x in options):
        return []
    threads = min(os.cpu_count() or 1, _MOST_THREADS, len(addition) // _TEXT_FOR_A_THREAD)
    return [f"--split-compile={threads}"] * (threads > 1)


def make_twins(texts: Sequence[str], folder: str, system_dirs: tuple[str, ...]) -> Twins:
    """The twins for modules that were compiled with line information, in `folder`.

    It takes any PTX that ptxas does. For other text, it may raise anything.
    """
    # Architectures of one generation mostly get the same text.
    keys = [re.sub(r"(?m)^\.target \w+", ".target sm", each, count=1) for each in texts]
    additions: dict[str, list[str]] = {each: [] for each in keys}
    modules = {text: Routines(Module(text, folder, system_dirs)) for text in additions}
    rows = []
    for kernel in dict.fromkeys(name for each in modules.values() for name in each.module.kernels):
        writer, written, refusal = TwinWriter(kernel), [], ""
        try:
            written = [_write(writer, each, kernel) for each in modules.values()]
        except NoTwin as reason:
            refusal = str(reason)
        except UnreadablePtx as problem:
            refusal = f"its PTX is not understood: {problem}"
        rows.append(row := writer.facts(refusal))
        if row.symbol:
            for parts, text in zip(additions.values(), written, strict=True):
                parts.append(writer.completed(text, row.symbol))
    plain = [_with_roundings(text, modules[key]) for text, key in zip(texts, keys, strict=True)]
    # ptxas starts at a module's end, and its threads finish soonest if the longest twins go first.
    joined = ("".join(sorted(additions[each], key=len)) for each in keys)
    return Twins(plain, list(map(_with_support, joined)), rows)


def _write(writer: TwinWriter, routines: Routines, kernel: str) -> str:
    if _OF_NVIDIAS_LIBRARIES.match(kernel):
        raise NoTwin("it is Thrust's or CUB's own")
    if routines.module.is_for_debugging:
        raise NoTwin("it was built with -G")
    if len(routines.module.kernels) == 1 and routines.module.calls_through_pointers:
        # With a second kernel, ptxas sends such calls through a table. That of CUDA 13.0 then loses
        # the address of a virtual destructor in `delete[]`, and the plain kernel never ends.
        raise NoTwin("it is its file's only kernel, and a call there goes through a pointer")
    return writer.write(Program(routines, kernel)) if kernel in routines.module.texts else ""


def _with_roundings(text: str, routines: Routines) -> str:
    for name, rounded in routines.rounded.items():
        text = text.replace(routines.module.texts[name], rounded)
    return text


def _with_support(twins: str) -> str:
    # Dynamic shared memory follows it, and swizzled tiles count on that keeping its alignment.
    scratch = f".shared .align 16 .b8 {SHARED_SCRATCH}[1024];\n" * (SHARED_SCRATCH in twins)
    return twins and re.sub("//.*", "", TWIN_REPORT.read_text("ascii")) + scratch + twins


class _Registers:
    """Keeps twins within the registers that their kernels' blocks leave, by what ptxas printed."""

    def __init__(self, log: str) -> None:
        self._used: dict[str, dict[str, int]] = defaultdict(dict)
        for entry, architecture, count in _USED.findall(log):
            self._used[entry][architecture] = int(count)

    def limited(self, text: str, twins: list[Twin]) -> str:
        """PTX in which no twin can pass a usual limit that its kernel keeps."""
        for twin in twins:
            pairs = self._pairs(twin)
            passed = [most for most in _USUAL_LIMITS for plain, own in pairs if plain <= most < own]
            if passed:
                text = re.sub(_without_limit(twin), rf"\g<0> .maxnreg {passed[0]}", text)
        return text

    def most_threads(self, twin: Twin, text: str) -> int:
        """The largest block that a twin can have, or 0 if that is as large as its kernel's."""
        sizes = (map(_largest_block, pair) for pair in self._pairs(twin))
        most = min((own for plain, own in sizes if own < plain), default=0)
        return most if most and re.search(_without_limit(twin), text) else 0

    def _pairs(self, twin: Twin) -> list[tuple[int, int]]:
        plain = self._used[twin.kernel]
        return [
            (plain[name], own) for name, own in self._used[twin.symbol].items() if name in plain
        ]


def _without_limit(twin: Twin) -> str:
    """A pattern for a twin's header, unless it has `__launch_bounds__` or `__maxnreg__`."""
    return rf"\.entry {re.escape(twin.symbol)}\([^)]*\)(?![^{{]*\.(maxn|reqn))"


def _largest_block(registers: int) -> int:
    """Each quarter of a multiprocessor has 512 registers for a lane, which it deals in eights."""
    return min(1024, 4 * 32 * (512 // (max(registers, 1) + -max(registers, 1) % 8)))
