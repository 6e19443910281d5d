"""The commands of one build for the simulator."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

from ...errors import BuildError
from .. import linking
from ..locations import INCLUDE, SUPPORT, library_file_name
from ..recipe import BINARY_SUFFIXES, Recipe
from ..sources import Staged
from ..tokens import Unbalanced, files_in, tokenize
from ..workshop import CommandFailed, Workshop, as_bytes
from . import refusals
from .cxx import CXX_VARIABLE, Cxx
from .dialect import Dialect
from .options import translate
from .passes import merge_host_view
from .rewriter import Rewriter
from .runtime_objects import runtime_objects, source_files
from .stand_ins import HEADERS, PRELUDE, write_stand_ins

_CUDA_MACROS = [
    *("-D__CUDACC__", "-D__NVCC__", "-D__CUDA_ARCH_LIST__=800"),
    *("-D__CUDACC_VER_MAJOR__=13", "-D__CUDACC_VER_MINOR__=0", "-D__CUDACC_VER_BUILD__=0"),
]
_DEVICE_VIEW = "-D__CUDA_ARCH__=800"

# Without the math headers, these could silently mean a function of the user's or of C's.
_MATH_WORDS = re.compile(
    r"\b(std|(u|ll|ull|f)?(min|max)f?|(l|ll|f)?absf?|M_\w+|INFINITY|NAN|is(nan|inf|finite)"
    r"|(a?(sin|cos|tan)h?|atan2|sincos|r?(sqrt|cbrt|hypot)|exp(2|10|m1)?|log(2|10|1p)?|pow|erfc?"
    r"|floor|ceil|l*round|l*rint|trunc|fmod|fma|copysign|[lt]gamma)f?"
    r"|__(f[a-z]+_r|[a-z]+2[a-z]+_r|[a-z]+_as_|popc|clz|ffs|brev|u?mul|(exp|log|sin|cos|pow)f)\w*)\b"
)
_UNDECLARED = re.compile(r"not declared|undeclared|no arguments to|has not been declared")


class CxxSteps:
    architectures: tuple[str, ...] = ()
    toolkit = "simulator"
    builds_host_code = True

    def __init__(self, cxx: Cxx, recipe: Recipe, staged: Staged, workshop: Workshop) -> None:
        self.cxx = cxx
        self.recipe = recipe
        self.workshop = workshop
        self.notices: list[str] = []
        self.symbols: dict[int, str] = {}
        self.read_files: set[Path] = set()
        self.system_dirs = tuple(os.path.normpath(each) + os.sep for each in (HEADERS, INCLUDE))
        self.has_two_views = "__CUDA_ARCH__" in staged.sources.text
        self.needs_math = bool(_MATH_WORDS.search(staged.sources.text))

        self.dialect = Dialect.of(workshop.run([*cxx.command, "-dM", "-E", "-x", "c", "-"]))
        self.system = self.dialect.system
        self.is_checked = recipe.checked is not False
        if self.is_checked and (reason := self.dialect.why_it_cannot_check):
            if recipe.checked:
                raise BuildError(f"{reason} Set {CXX_VARIABLE} to a newer one.")
            self.notices.append(f"{reason} So this library is unchecked.")
            self.is_checked = False
        self.own_flags = translate(recipe.options)
        self.command = [*cxx.command, *self.dialect.base_flags, *self.dialect.as_on_a_gpu]
        self.command += ["-std=c++17", "-O2", *self.own_flags, "-fno-lto"]
        self.command += self.dialect.checks if self.is_checked else []

        self.stand_ins = workshop.folder / "stand-ins"
        write_stand_ins(self.stand_ins, staged.sources)
        folders = [*staged.include_dirs, self.stand_ins, INCLUDE, HEADERS]
        self.search = ["-DCB_SIMULATOR", *(f"-I{folder}" for folder in folders)]
        self.defines = [f"-D{define}" for define in recipe.defines]

    def preprocess(self, source: str) -> str:
        return self._preprocessed(source, "-DCB_SCANNING")

    def compile(self, source: str) -> str:
        try:
            return self._compile(source)
        except CommandFailed as failure:
            if self.needs_math or not _UNDECLARED.search(failure.log):
                raise
        self.needs_math = True
        return self._compile(source)

    def compile_support(self) -> list[str]:
        return runtime_objects(self.cxx, self.dialect.base_flags, self.is_checked, self.workshop)

    def link(self, objects: Sequence[str], exports: Sequence[str], manifest: bytes) -> str:
        self.workshop.write("manifest.inc", linking.initializer(manifest))
        given = [each for each in self.recipe.paths if each.suffix.lower() in BINARY_SUFFIXES]
        flags = [*map(str, given), *(f"-L{folder}" for folder in self.recipe.library_dirs)]
        for name in self.recipe.libraries:
            if feature := refusals.refused_library(name):
                raise BuildError(f"error: {refusals.refusal(feature, f'the library {name}')}")
            if library := linking.find_library(name, self.recipe.library_dirs):
                given.append(library)
                flags += self.dialect.flags_to_link(library)
            elif name not in ("cuda", "cudart", "cudart_static", "cudadevrt"):
                flags.append(f"-l{name}")
        self.read_files.update(given)
        embedder = ["-I.", "-x", "c", str(SUPPORT / "manifest.c"), "-x", "none"]
        output = library_file_name("library", "sim", self.system)
        name = library_file_name(self.recipe.name, "sim", self.system)
        listed = self.workshop.write("exports.def", linking.definition_file(name, exports))
        own = [flag for flag in self.own_flags if not flag.startswith("-std=")]
        command = [*self.cxx.command, "-shared", *self.dialect.base_flags, "-w", *own, *embedder]
        if self.cxx.program.stem != "zig":  # Zig refuses the linker flags that it does not know.
            flags += linking.trace_flags([*own, *flags]) * (self.system == "linux")
        # The support code comes first, so that it keeps its own, unchecked, inline functions.
        log = self.workshop.run(
            [*command, *reversed(objects), *flags, *self.dialect.link_flags(listed), "-o", output]
        )
        self.read_files |= linking.traced_archives(log, self.workshop.folder)
        return output

    def dependencies(self) -> set[Path]:
        return self.read_files | set(source_files())

    def _compile(self, source: str) -> str:
        if not source.endswith(".cu"):
            language = ["-x", "cpp-output"] if source.endswith(".c") else []
            command = [*self._command_for(source), *language]
            return self._compile_text(source, self._preprocessed(source), command)
        text = self._preprocessed(source, _DEVICE_VIEW)
        command = list(self.command)
        try:
            view = Rewriter(text, self.system_dirs, is_checked=self.is_checked)
            if self.has_two_views:
                host = Rewriter(
                    self._preprocessed(source),
                    self.system_dirs,
                    is_checked=self.is_checked,
                    for_host=True,
                )
                merge_host_view(view, host)
        except Unbalanced as problem:
            raise CommandFailed(command, f"{problem}\n") from None
        if view.lockstep.is_needed and not self.is_checked:
            command += self.dialect.lockstep
        output = self._compile_text(source, view.result(), command)
        self.notices += refusals.dropped_names(view.tokens)
        return output

    def _compile_text(self, source: str, preprocessed: str, command: list[str]) -> str:
        name = source + (".i" if source.endswith(".c") else ".ii")
        self.workshop.write(name, as_bytes(preprocessed))
        try:
            self.workshop.run([*command, "-c", name, "-o", f"{source}.o"])
        except CommandFailed as failure:
            with contextlib.suppress(Unbalanced):
                tokens = tokenize(preprocessed, self.system_dirs)
                if message := refusals.refused_name(tokens, failure.log):
                    raise BuildError(message, failure.command) from None
            raise
        return f"{source}.o"

    def _preprocessed(self, source: str, *flags: str) -> str:
        prelude = ["-include", str(HEADERS / "sim" / "checked.h")] * self.is_checked
        if source.endswith(".cu"):
            prelude += [*_CUDA_MACROS, *["-DCB_WITHOUT_MATH"] * (not self.needs_math)]
            prelude += ["-include", str(self.stand_ins / PRELUDE)]
        if self.system != "linux":
            prelude += ["-include", str(INCLUDE / "ctypes_bridge" / "redirect.h")]
        language = ["-x", "c" if source.endswith(".c") else "c++"]
        output = f"{source}.preprocessed"
        command = [*self._command_for(source), *self.search, *self.defines, *prelude, *flags]
        try:
            self.workshop.run([*command, "-E", *language, source, "-o", output])
        except CommandFailed as failure:
            if message := refusals.refused_header(failure.log):
                raise BuildError(message, failure.command) from None
            raise
        text = self.workshop.read_text(output)
        self.read_files.update(self.workshop.folder / name for name in files_in(text))
        return text

    def _command_for(self, source: str) -> list[str]:
        is_c = source.endswith(".c")
        return [word for word in self.command if not (is_c and word.startswith("-std="))]
