"""The commands of one build for the simulator."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

from ...abi.twins import Twin
from ...cxx.line_markers import files_in
from ...cxx.tokens import Unbalanced, tokenize
from ...errors import BuildError
from .. import linking
from ..build_directory import BuildDirectory, CommandFailed, as_bytes
from ..locations import INCLUDE, KERNELS, SUPPORT, is_built_in, library_file_name
from ..recipe import BINARY_SUFFIXES, Recipe
from ..retry.attempt import UnitChoices
from ..search_list import search_list
from ..sources import Staged, texts_by_name
from ..workers import Workers
from . import refusals, struct_copies
from .dialect import MERGED_READ, Dialect
from .generated_headers import HEADERS, PRELUDE, write_stand_ins
from .math_headers import mentions_math
from .options import WHOLE_PROGRAM, split_pre_includes, translate
from .passes.coverage import with_table
from .passes.inline_ptx import PTX_HEADERS, mentions_asm
from .passes.rewriter import PASSES, passes_for, rewrite, rewrite_nvidia_code
from .passes.unit import Unit
from .passes.variables.linkage import keep_variables_private
from .program import CXX_VARIABLE, CxxProgram
from .runtime_objects import own_objects, runtime_parts
from .tools import has_coverage, is_for_debugger
from .validation.assembly import Function, functions_in
from .validation.findings import report
from .validation.validate import Validation
from .vendor import placeholders
from .vendor.libraries import VENDOR_HEADERS, holds_nvidias_headers, library_of_file
from .vendor.nvidia_headers import provide_nvidia_headers
from .vendor.parts import vendor_objects

_CUDA_MACROS = [
    *("-D__CUDACC__", "-D__NVCC__", "-D__CUDA_ARCH_LIST__=800"),
    *("-D__CUDACC_VER_MAJOR__=13", "-D__CUDACC_VER_MINOR__=0", "-D__CUDACC_VER_BUILD__=0"),
]
_DEVICE_VIEW = "-D__CUDA_ARCH__=800"


class CxxSteps:
    architectures: tuple[str, ...] = ()
    toolkit = "simulator"
    builds_host_code = True

    def __init__(
        self, cxx: CxxProgram, recipe: Recipe, staged: Staged, directory: BuildDirectory
    ) -> None:
        self.cxx = cxx
        self.recipe = recipe
        self.staged = staged
        self.directory = directory
        self.notices: list[str] = []
        self.symbols: dict[int, str] = {}
        self.twins: dict[str, list[Twin]] = {}
        self.read_files: set[Path] = set()
        self.users_objects: set[str] = set()
        self.has_two_views = "__CUDA_ARCH__" in staged.sources.text
        self.mentions_math = mentions_math(staged.sources.text)

        self.dialect = Dialect.of(directory.run([*cxx.command, "-dM", "-E", "-x", "c", "-"]))
        self.system = self.dialect.system
        self.is_checked = recipe.checked is not False
        if self.is_checked and (reason := self.dialect.why_it_cannot_check):
            if recipe.checked:
                raise BuildError(f"{reason} Set {CXX_VARIABLE} to a newer one.")
            self.notices.append(f"{reason} So this library is unchecked.")
            self.is_checked = False
        self.checks_struct_copies = (
            self.is_checked
            and self.dialect.is_clang
            and struct_copies.may_misalign(staged.sources.text)
        )
        self.is_for_debugger, self.has_coverage = is_for_debugger(recipe), has_coverage(recipe)
        self.pre_includes, self.own_flags = split_pre_includes(translate(recipe.options))
        self.command = [*cxx.command, *self.dialect.base_flags, *self.dialect.as_on_a_gpu]
        self.command += ["-std=c++17", "-O2", *self.own_flags, "-fno-lto"]
        self.own_objects = own_objects(cxx, self.dialect.base_flags, directory)

        self.stand_ins = directory.folder / "stand-ins"
        write_stand_ins(self.stand_ins, staged.sources)
        self.nvidia = provide_nvidia_headers(self.stand_ins, staged.sources.text)
        self.may_have_ptx = bool(self.nvidia.folders) or mentions_asm(staged.sources.text)
        self.command += self.dialect.for_nvidia_code if self.nvidia.folders else []
        self.probe_command = [*self.command, *self.dialect.literal_assembly]
        self.command += self.dialect.checks if self.is_checked else []
        own_headers = (INCLUDE, HEADERS, VENDOR_HEADERS)
        own_dirs = (os.path.normpath(each) + os.sep for each in (*own_headers, PTX_HEADERS))
        self.system_dirs = (*own_dirs, *self.nvidia.prefixes)
        folders = [*staged.include_dirs, self.stand_ins, *own_headers, *self.nvidia.folders]
        nvidias = set(filter(holds_nvidias_headers, staged.include_dirs))
        folders.sort(key=nvidias.__contains__)
        self.search = ["-DCB_SIMULATOR", *(f"-I{folder}" for folder in folders)]
        self.defines = [f"-D{define}" for define in recipe.defines]

    def preprocess(self, source: str, choices: UnitChoices) -> str:
        return self._preprocessed(source, choices, "-DCB_SCANNING")

    def compile(self, source: str, choices: UnitChoices) -> str:
        if not source.endswith(".cu"):
            language = ["-x", "cpp-output"] if source.endswith(".c") else []
            command = [*self._command_for(source), *language]
            return self._compile_text(source, self._preprocessed(source, choices), command)
        text = self._preprocessed(source, choices, _DEVICE_VIEW)
        command = list(self.command)
        host_view = self._preprocessed(source, choices) if self.has_two_views else None
        try:
            text = rewrite_nvidia_code(text, self.nvidia.prefixes, is_checked=self.is_checked)
            view = rewrite(text, host_view, self.system_dirs, is_checked=self.is_checked)
        except Unbalanced as problem:
            raise CommandFailed(command, f"{problem}\n") from None
        if view.needs_lockstep and not self.is_checked:
            command += self.dialect.hooks
        if view.needs_lockstep or view.prints:
            command += self.dialect.in_source_order
        # The rewrite for a tool is one of its own, so that validation always sees the same code.
        passes = passes_for(debugger=self.is_for_debugger, coverage=self.has_coverage)
        passes += (keep_variables_private,) * (WHOLE_PROGRAM in self.recipe.options)
        built = view
        if passes != PASSES:
            built = rewrite(
                text, host_view, self.system_dirs, is_checked=self.is_checked, passes=passes
            )
        code = with_table(built.text) if self.has_coverage else built.text
        self.notices += view.notices
        # Validating would add 40% to a built-in's build, and nvcc itself builds those in CI.
        if all(each.parent == KERNELS and is_built_in(each) for each in self.staged.units):
            return self._compile_text(source, code, command)
        return self._compile_and_validate(source, code, command, view.unit)

    def compile_support(self) -> list[str]:
        return self.own_objects.provide(runtime_parts(self.is_checked))

    def link(self, objects: Sequence[str], exports: Sequence[str], manifest: bytes) -> str:
        self.directory.write("manifest.inc", linking.initializer(manifest))
        given = [each for each in self.recipe.paths if each.suffix.lower() in BINARY_SUFFIXES]
        flags = [*map(str, given), *(f"-L{folder}" for folder in self.recipe.library_dirs)]
        for name in self.recipe.libraries:
            if library_of_file(name) or name in ("cudart", "cudart_static", "cudadevrt", "culibos"):
                continue  # The simulator takes the place of NVIDIA's libraries.
            if library := linking.find_library(name, self.recipe.library_dirs):
                given.append(library)
                flags += self.dialect.flags_to_link(library)
            else:
                flags.append(f"-l{name}")
        self.read_files.update(given)
        embedder = ["-I.", "-x", "c", str(SUPPORT / "manifest.c"), "-x", "none"]
        output = library_file_name("library", "sim", self.system)
        name = library_file_name(self.recipe.name, "sim", self.system)
        listed = self.directory.write("exports.def", linking.definition_file(name, exports))
        own = [flag for flag in self.own_flags if not flag.startswith("-std=")]
        command = [*self.cxx.command, "-shared", *self.dialect.base_flags, "-w", *own, *embedder]
        if self.system == "linux" and not (flags or own):  # Others' files get the usual linker.
            command += self.cxx.quick_linker_flags
        if self.cxx.program.stem != "zig":  # Zig refuses the linker flags that it does not know.
            flags += linking.trace_flags([*own, *flags]) * (self.system == "linux")
        command += vendor_objects(
            self.users_objects, self.read_files, self.cxx, self.dialect.base_flags, self.directory
        )
        # The support code comes first, so that it keeps its own, unchecked, inline functions.
        log = self.directory.run(
            [*command, *reversed(objects), *flags, *self.dialect.link_flags(listed), "-o", output]
        )
        self.read_files |= linking.traced_archives(log, self.directory.folder)
        return output

    def dependencies(self) -> set[Path]:
        return self.read_files | self.own_objects.read_files | {SUPPORT / "manifest.c"}

    def header_folders(self) -> list[Path]:
        folders = search_list(self.directory, [*self.command, *self.search, "-v"], ".cpp")
        if self.staged.has_c:
            command = [*self._command_for(".c"), *self.search, "-v", "-x", "c"]
            folders += search_list(self.directory, command, ".c")
        return folders

    def _compile_and_validate(self, source: str, code: str, command: list[str], unit: Unit) -> str:
        """Raise BuildError for what nvcc refuses, and add our own warnings to the transcript."""

        def disassemble(text: str) -> dict[str, Function]:
            name = self.directory.write(f"{source}.probe.ii", as_bytes(text))
            self.directory.run([*self.probe_command, name, "-o", f"{source}.s"])
            return functions_in(self.directory.read_text(f"{source}.s"), self.dialect.symbol_prefix)

        with Workers(1) as workers:
            validation = Validation(unit, self.recipe.options, disassemble, workers)
            output = self._compile_text(source, code, command)
        findings = validation.findings(self.directory.read(output))
        texts = texts_by_name(self.recipe, self.staged.sources)
        self.directory.transcript.append(report(findings, texts))
        return output

    def _compile_text(self, source: str, preprocessed: str, command: list[str]) -> str:
        name = source + (".i" if source.endswith(".c") else ".ii")
        self.directory.write(name, as_bytes(preprocessed))
        command = [*command, *self.dialect.for_debugger * self.is_for_debugger]
        try:
            if self.checks_struct_copies and source.endswith(".cu"):
                self.directory.run(
                    [*command, *struct_copies.FLAGS_FOR_IR, name, "-o", f"{name}.ll"]
                )
                ir = struct_copies.with_checked_copies(self.directory.read_text(f"{name}.ll"))
                name = self.directory.write(f"{name}.ll", as_bytes(ir))
            self._compile_each_access([*command, "-c", name, "-o", f"{source}.o"], f"{name}.gimple")
        except CommandFailed as failure:
            with contextlib.suppress(Unbalanced):
                tokens = tokenize(preprocessed, self.system_dirs)
                if message := refusals.refused_name(tokens, failure.log):
                    raise BuildError(message, failure.command) from None
            raise
        self.users_objects.add(f"{source}.o")
        return f"{source}.o"

    def _compile_each_access(self, command: list[str], dump: str) -> None:
        """Compile, and do it again at -O0 if the checker would see reads that the source lacks."""
        if self.is_checked and self.dialect.merges_reads and not self.is_for_debugger:
            self.directory.write(dump, b"")  # GCC writes none for a file with no function.
            self.directory.run([*command, f"-fdump-tree-gimple={dump}"])
            if not MERGED_READ.search(self.directory.read_text(dump)):
                return
            command = [*command, "-O0"]
        self.directory.run(command)

    def _preprocessed(self, source: str, choices: UnitChoices, *flags: str) -> str:
        prelude = ["-include", str(HEADERS / "sim" / "checked.h")] * self.is_checked
        if choices.lacking:
            header = self.stand_ins / f"{source}.placeholders.h"
            header.write_bytes(placeholders.header_for(choices.lacking))
            prelude += ["-include", str(header)]
        if source.endswith(".cu"):
            with_math = self.mentions_math or choices.with_math
            prelude += [*_CUDA_MACROS, *["-DCB_WITHOUT_MATH"] * (not with_math)]
            prelude += ["-DCB_WITH_PTX"] * self.may_have_ptx
            prelude += ["-include", str(self.stand_ins / PRELUDE)]
            tools = HEADERS / "sim" / "tools"
            prelude += ["-include", str(tools / "coverage.h")] * self.has_coverage
            prelude += ["-include", str(tools / "debugging.h")] * self.is_for_debugger
        if self.system != "linux":
            prelude += ["-include", str(INCLUDE / "ctypes_bridge" / "redirect.h")]
        prelude += self.pre_includes  # As under nvcc, they follow cuda_runtime.h.
        language = ["-x", "c" if source.endswith(".c") else "c++"]
        output = f"{source}.preprocessed"
        command = [*self._command_for(source), *self.search, *self.defines, *prelude, *flags]
        try:
            self.directory.run([*command, "-E", *language, source, "-o", output])
        except CommandFailed as failure:
            if message := refusals.refused_header(failure.log):
                raise BuildError(message, failure.command) from None
            raise
        text = self.directory.read_text(output)
        self.read_files.update(self.directory.folder / name for name in files_in(text))
        return text

    def _command_for(self, source: str) -> list[str]:
        is_c = source.endswith(".c")
        return [word for word in self.command if not (is_c and word.startswith("-std="))]
