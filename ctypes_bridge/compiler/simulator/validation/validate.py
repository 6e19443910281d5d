"""Runs each check on a unit, beside its compilation and after it.

The C++ compiler knows nothing of execution spaces. So where names leave a doubt, it compiles the
unit once more, to unoptimized assembly, which shows what each name and overload came to mean.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor

from ..passes.unit import Unit
from . import shared_size
from .assembly import Function
from .constants import constant_writes
from .crossings import Program
from .findings import Finding, finding_at
from .probe import Probe
from .slips import mistyped_calls, overlapping_shared_arrays
from .spaces import Region, nested_start, regions
from .suspects import may_cross

_Disassembler = Callable[[str], dict[str, Function]]


class Validation:
    """The checks of one unit. Where it needs the compiler, that starts at once, on `workers`.

    `options` are nvcc's. `disassemble` gives the functions of a preprocessed text. The text for the
    build itself must already have been taken from the unit.
    """

    def __init__(
        self, unit: Unit, options: Sequence[str], disassemble: _Disassembler, workers: Executor
    ) -> None:
        self._unit = unit
        self._given = {re.sub(r"^--?(expt-)?", "", option) for option in options}
        self._disassemble = disassemble
        self._early = workers.submit(self._program_if_it_may_cross)

    def findings(self, object_file: bytes) -> Iterator[Finding]:
        """Call this only once the unit has compiled."""
        is_quiet = not self._given.isdisjoint({"w", "disable-warnings"})
        return (each for each in self._all_findings(object_file) if each.is_error or not is_quiet)

    def _all_findings(self, object_file: bytes) -> Iterator[Finding]:
        program = self._early.result()
        if "extended-lambda" not in self._given:
            yield from _extended_lambdas(self._unit)
        yield from constant_writes(self._unit)
        yield from overlapping_shared_arrays(self._unit)
        yield from mistyped_calls(self._unit, object_file)
        if not program and shared_size.may_exceed(object_file):
            program = self._program(list(regions(self._unit)))
        if program:
            yield from program.crossings()
            yield from shared_size.oversized_kernels(program)

    def _program_if_it_may_cross(self) -> Program | None:
        functions = list(regions(self._unit))
        return self._program(functions) if may_cross(self._unit, functions) else None

    def _program(self, functions: Sequence[Region]) -> Program:
        probe = Probe(self._unit, functions)
        is_relaxed = "relaxed-constexpr" in self._given
        return Program(self._unit, probe, self._disassemble(probe.text), is_relaxed)


def _extended_lambdas(unit: Unit) -> Iterator[Finding]:
    for code in unit.lambdas:
        if (start := nested_start(unit, code.body)).text == "[":
            text = 'nvcc takes a __device__ lambda only with options="--extended-lambda".'
            yield finding_at(start, text)
