"""One build, from a recipe to a library's bytes: scan, wrap, compile, describe and link."""

from __future__ import annotations

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from ..abi.container import embedded, sealed
from ..abi.manifest import Manifest
from ..abi.types import CType
from ..errors import BuildError
from . import wrapper
from .describe import describe
from .diagnostics import blamed_entries, summarize
from .encoding import as_text
from .entries import Entry, plan
from .facts import read_facts
from .recipe import CPP_SUFFIXES, CUDA_SUFFIXES, Recipe
from .scanner import NamedType, Scan, scan
from .sources import MAX_SOURCE_BYTES, STRING_NAME, Sources, stage
from .tokens import TooDeep, Unbalanced, files_in
from .toolchain import Toolchain
from .workshop import CommandFailed, Workshop

MAX_PREPROCESSED_BYTES = 4 * MAX_SOURCE_BYTES


@dataclass(frozen=True)
class Product:
    """`notes` are files for a person to read: the wrappers, and the commands with their output."""

    library: bytes
    suffix: str
    dependencies: frozenset[Path]
    notes: dict[str, bytes]


def build_library(recipe: Recipe, sources: Sources, toolchain: Toolchain, folder: Path) -> Product:
    build = _Build(recipe, sources, Workshop(folder))
    try:
        return build.run(toolchain)
    except CommandFailed as failure:
        if amended := toolchain.amend(recipe, failure.log):
            return build_library(amended, sources, toolchain, folder)
        raise build.error(failure) from None


class _Build:
    def __init__(self, recipe: Recipe, sources: Sources, workshop: Workshop) -> None:
        self.recipe = recipe
        self.sources = sources
        self.workshop = workshop
        self.staged = stage(recipe, sources, workshop.folder)
        self.unbound: dict[str, str] = {}
        self.included: set[Path] = set()
        self.notes: dict[str, bytes] = {}

    def run(self, toolchain: Toolchain) -> Product:
        self.steps = toolchain.steps(self.recipe, self.staged, self.workshop)
        units = range(len(self.staged.units))
        with ThreadPoolExecutor(max(2, os.cpu_count() or 1)) as workers:
            support = workers.submit(self.steps.compile_support)
            self.scans = list(workers.map(self.scan_unit, units))
            self.entries, self.unbound = plan(
                self.scans, self.recipe.instantiate, self.steps.builds_host_code
            )
            compiled = list(workers.map(self.compile_unit, units))
        facts = {index: ctype for _, found in compiled for index, ctype in found.items()}
        manifest = self.manifest(toolchain.backend, facts)
        objects = [*(name for name, _ in compiled), *support.result()]
        library = self.steps.link(objects, self.exports(), embedded(manifest))
        self.notes["commands.txt"] = "\n".join(self.workshop.transcript).encode(errors="replace")
        suffix = "".join(Path(library).suffixes)
        return Product(sealed(self.workshop.read(library)), suffix, self.dependencies(), self.notes)

    def exports(self) -> list[str]:
        functions = [each for found in self.scans for each in found.functions]
        names = {each.name for each in functions if each.kind == "host" and all(each.scope)}
        if "main" in self.unbound:  # `ctypes-bridge run` calls it, though it is not extern "C".
            names.add("main")
        return sorted(names)

    def dependencies(self) -> frozenset[Path]:
        # nvcc's own list garbles odd names, and has names from `#line` that were never files.
        paths = self.steps.dependencies() | self.included
        work = str(self.workshop.folder) + os.sep
        outside = (path for path in paths if not os.path.normpath(path).startswith(work))
        return frozenset(filter(os.path.isfile, outside))

    def file_name(self, stem: str, unit: int) -> str:
        suffix = self.staged.units[unit].suffix.lower()
        language = ".cu" if suffix in CUDA_SUFFIXES else ".cpp" if suffix in CPP_SUFFIXES else ".c"
        return f"{stem}{unit}{language}"

    def scan_unit(self, unit: int) -> Scan:
        name = self.file_name("unit", unit)
        self.workshop.write(name, wrapper.include_only(self.staged.units[unit]))
        if name.endswith(".c"):
            return Scan()
        text = self.steps.preprocess(name)
        if len(text) > MAX_PREPROCESSED_BYTES:
            raise BuildError(
                f"{self.staged.units[unit].name} grows to {len(text):,} bytes when preprocessed, "
                f"and the limit is {MAX_PREPROCESSED_BYTES >> 20} MiB. Look for a runaway macro."
            )
        self.included.update(self.workshop.folder / file for file in files_in(text))
        try:
            return scan(text, self.steps.system_dirs)
        except TooDeep as problem:
            raise BuildError(f"{problem}. Split the code into functions.") from None
        except Unbalanced as problem:
            try:
                self.steps.compile(name)
            except CommandFailed as failure:
                raise self.error(failure, str(problem)) from None
            raise BuildError(str(problem)) from None

    def compile_unit(self, unit: int) -> tuple[str, dict[int, CType]]:
        """Compile a file with its entries, leaving out those that the compiler rejects."""
        name, found = self.file_name("wrapper", unit), self.scans[unit]
        if name.endswith(".c"):
            return self.steps.compile(self.file_name("unit", unit)), {}
        entries = [entry for entry in self.entries if entry.unit == unit]
        while True:
            text = wrapper.wrapper(self.staged.units[unit], found, entries, self.sources.macros)
            self.notes[name] = text
            try:
                compiled = self.steps.compile(self.workshop.write(name, text))
                return compiled, read_facts(
                    self.workshop.read(compiled), wrapper.field_names(found)
                )
            except CommandFailed as failure:
                entries = self.without_blamed(entries, failure)

    def without_blamed(self, entries: Sequence[Entry], failure: CommandFailed) -> list[Entry]:
        blamed = blamed_entries(failure.log)
        rejected = [entry for entry in entries if entry.index in blamed]
        if not rejected:
            raise failure
        for entry in rejected:
            if entry.instance:
                reason = f"Cannot instantiate {entry.instance}: {blamed[entry.index]}"
                raise self.error(failure, reason)
            if not isinstance(entry.declared, NamedType):
                self.unbound[entry.name] = (
                    f"the compiler rejects its wrapper: {blamed[entry.index]}"
                )
        return [entry for entry in entries if entry not in rejected]

    def manifest(self, backend: str, facts: dict[int, CType]) -> Manifest:
        steps = self.steps
        blank = Manifest(
            backend=backend,
            architectures=steps.architectures,
            toolkit=steps.toolkit,
            checked=steps.is_checked,
            unbound=self.unbound,
            notices=tuple(sorted(set(steps.notices))),
        )
        described = [
            replace(entry, symbol=steps.symbols.get(entry.index, entry.symbol))
            for entry in self.entries
            if entry.index in facts
        ]
        return describe(blank, self.scans, described, facts)

    def error(self, failure: CommandFailed, fallback: str | None = None) -> BuildError:
        texts = {str(path): as_text(content) for path, content in self.sources.contents.items()}
        if self.recipe.source is not None:
            texts[STRING_NAME] = as_text(self.recipe.source.encode(errors="replace"))
        return BuildError(summarize(failure.log, texts, fallback), failure.command, failure.log)
