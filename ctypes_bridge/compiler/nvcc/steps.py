"""The nvcc commands of one build."""

from __future__ import annotations

import itertools
import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from ...abi.systems import THIS_SYSTEM
from ...abi.twins import Twin
from .. import linking
from ..build_directory import BuildDirectory, as_bytes
from ..cache.objects import OwnObjects, Part, cpp_files
from ..files import stamp
from ..locations import CUDA_SRC, INCLUDE, SUPPORT, TWIN_REPORT, library_file_name
from ..recipe import BINARY_SUFFIXES, CUDA_SUFFIXES, Recipe
from ..retry.attempt import UnitChoices
from ..sources import Staged
from . import architectures
from .gnu_host import GnuHost
from .msvc_host import MsvcHost
from .options import (
    as_directives,
    host_compiler_in,
    is_relocatable,
    programs_in,
    support_options,
    with_one_standard,
)

# Without relocation, nvcc makes an `extern __device__` variable a private copy, and only warns.
_EXTERN_AS_STATIC = "20044"
# These leave the PTX and the resources that kernel_reports.py reads.
_REPORTS = ("--keep", "-Xptxas=-v")


class NvccSteps:
    is_checked = False
    builds_host_code = True

    def __init__(
        self,
        nvcc: Path,
        cards: Sequence[str],
        identity: object,
        recipe: Recipe,
        staged: Staged,
        directory: BuildDirectory,
    ) -> None:
        self.identity = identity
        self.recipe = recipe
        self.staged = staged
        self.directory = directory
        self.host = host = (
            MsvcHost(directory, nvcc, recipe.options)
            if THIS_SYSTEM == "windows"
            else GnuHost(directory)
        )
        self.notices: list[str] = []
        self.symbols: dict[int, str] = {}
        self.twins: dict[str, list[Twin]] = {}
        self.binary_numbers = itertools.count()
        self.host_compilers = programs_in(host_compiler_in(recipe.options))
        self.read_files = set(self.host_compilers)
        known = re.findall(r"sm_\d+", directory.run([str(nvcc), "--list-gpu-code"]))
        self.architectures = architectures.choose(recipe.architectures, cards, known)

        options = with_one_standard(recipe.options)
        if not any(re.match(r"-O|--optimize", option) for option in options):
            options.append("-O2")
        self.bare_nvcc = [str(nvcc), "-Wno-deprecated-gpu-targets", *host.nvcc_flags]
        self.nvcc = [*self.bare_nvcc, *options]
        self.nvcc_for_c = [word for word in self.nvcc if not re.match(r"--?std=", word)]
        self.targets = architectures.flags_for(self.architectures)

        plan = directory.run([*self.nvcc, "--dryrun", "-E", "-x", "cu", "probe.cu"])
        self.toolkit = ".".join(re.findall(r"-D__CUDACC_VER_M[A-Z]+__=(\d+)", plan)[:2])
        self.root = Path(os.path.normpath(_setting(plan, "TOP") or nvcc.parent.parent))
        self.profile_dir = _setting(plan, "_HERE_")
        headers = re.findall(r'"(?:-I)?([^"]+)"', _setting(plan, "INCLUDES"))
        self.system_dirs = tuple(
            os.path.normpath(each) + os.sep for each in (*headers, INCLUDE, *host.system_dirs)
        )
        self.api_headers = [Path(each, name) for each in headers for name in _API_HEADERS]
        stubs_first = re.findall(r'"-L([^"]+)"', _setting(plan, "LIBRARIES"))
        self.toolkit_dirs = [
            *map(Path, map(os.path.normpath, stubs_first[::-1])),
            self.root / "lib",
            self.root / "lib" / "x64",
        ]

        self.support_flags = host.compile_flags("support.rsp", plan, [INCLUDE, Path()])
        # Each of NVIDIA's libraries from pip has its own headers. The toolkit's must come first.
        wheels = [each / "include" for each in recipe.wheels]
        folders = [*staged.include_dirs, INCLUDE, *map(Path, headers if wheels else ()), *wheels]
        self.system_dirs += tuple(os.path.normpath(each) + os.sep for each in wheels)
        first = directory.write("defines.h", _first_header(recipe.defines, host.prelude))
        self.user_flags = host.compile_flags("user.rsp", plan, folders, first)
        if sum(unit.suffix.lower() in CUDA_SUFFIXES for unit in staged.units) > 1:
            self.user_flags += ["--diag-error", _EXTERN_AS_STATIC]

    def preprocess(self, source: str, choices: UnitChoices) -> str:
        # nvcc -E shows the device pass, which hides code under `#ifndef __CUDA_ARCH__`.
        output = f"{source}.ii"
        host_pass = ["-Xcompiler", "-U__CUDA_ARCH__", "-DCB_SCANNING", self.targets[0]]
        self.directory.run([*self.nvcc, *self.user_flags, *host_pass, "-E", source, "-o", output])
        return self.directory.read_text(output)

    def compile(self, source: str, choices: UnitChoices) -> str:
        threads = ["--threads", "0"] if len(self.targets) > 1 else []
        nvcc = self.nvcc_for_c if source.endswith(".c") else self.nvcc
        reports = _REPORTS if source.endswith(".cu") else ()
        output = source + self.host.object_suffix
        command = [*nvcc, *self.user_flags, *self.targets, *reports]
        if not self._compile_with_twins(command, source, output):
            self._compile([*command, *threads], source, output)
        return output

    def compile_support(self) -> list[str]:
        """The support code has no device code, so its objects serve every architecture."""
        options = support_options(self.recipe.options)
        toolkit = [stamp(path) for path in (*self.api_headers, *self.host_compilers)]

        def compile_(source: str, output: str, optimization: str) -> None:
            nvcc = self.nvcc if options is None else [*self.bare_nvcc, *options, optimization]
            self._compile([*nvcc, *self.support_flags], source, output)

        flags = [*self.bare_nvcc, *self.support_flags]
        settings = options and (self.identity, flags, options, toolkit)
        objects = OwnObjects(self.directory, compile_, settings, self.host.object_suffix)
        tensors = [Part("torch", cpp_files(CUDA_SRC / "torch"), is_hot=True)]
        names = objects.provide(support_parts() + tensors * self.staged.sources.is_extension)
        self.read_files.update(objects.read_files, self.api_headers)
        return names

    def link(self, objects: Sequence[str], exports: Sequence[str], manifest: bytes) -> str:
        self.directory.write("manifest.inc", linking.initializer(manifest))
        shared: list[Path] = []
        inputs = [*objects, self._fetch(SUPPORT / "manifest.c")]
        inputs += [self._fetch(each) for each in self.recipe.paths if _is_binary(each)]
        folders = [*self.recipe.library_dirs, *self.toolkit_dirs]
        wheels = [each / inside for each in self.recipe.wheels for inside in ("lib", "lib/x64")]
        searched = [*folders, *wheels, *self.host.library_dirs]
        for name in self.recipe.libraries:
            if name in ("cudart", "cudart_static", "cudadevrt"):
                continue  # nvcc links the static runtime itself.
            library = linking.find_library(name, searched, self.host.library_patterns)
            if library is None:
                inputs.append(f"-l{name}")
            elif _is_binary(library):
                inputs.append(self._fetch(library))
            else:
                self.read_files.add(library)
                shared.append(library)
        nvcc = self.nvcc_for_c
        devices = ["--no-device-link"]
        if is_relocatable(self.recipe):
            devices = [*self.targets, "-Xnvlink=-v"]
        if self.twins and is_relocatable(self.recipe):  # Or nvlink drops what no host code names.
            devices = [*devices, "-Xnvlink", "--ignore-host-info"]
        name = library_file_name(self.recipe.name, "gpu", self.host.system)
        listed = self.directory.write("exports.def", linking.definition_file(name, exports))
        linker = self.host.link_flags(folders, shared, listed, [*nvcc, *inputs])
        output = library_file_name("library", "gpu", self.host.system)
        log = self.directory.run(
            [*nvcc, *self.support_flags, *linker, *devices, "-shared", *inputs, "-o", output]
        )
        self.read_files |= linking.traced_archives(log, self.directory.folder)
        return output

    def dependencies(self) -> set[Path]:
        tools = [self.root / name for name in ("bin/ptxas", "bin/cudafe++", "nvvm/bin/cicc")]
        tools += [Path(self.profile_dir, "nvcc.profile")]
        tools += [folder / "libcudart_static.a" for folder in self.toolkit_dirs]
        return self.read_files | {tool for tool in tools if tool.exists()}

    def header_folders(self) -> list[Path]:
        return self.host.header_folders([*self.nvcc_for_c, *self.user_flags], self.staged)

    def _compile(self, command: list[str], source: str, output: str) -> None:
        rule = f"{source}.d"
        self.directory.run([*command, "-MD", "-MF", rule, "-c", source, "-o", output])
        self._note_dependencies(rule)

    def _compile_with_twins(self, command: list[str], source: str, output: str) -> bool:
        """Compile a source if it can have twins, which only an ELF library can launch."""
        if self.recipe.checked is False or self.host.system != "linux" or source[-3:] != ".cu":
            return False
        from .phases import Phases

        phases = Phases([*command, "-c", source, "-o", output], self.directory)
        if phases.are_usual:
            system_dirs = (*self.system_dirs, "/usr/include/", "/usr/lib/")
            self.twins[source] = phases.run(self.toolkit, system_dirs)
            self.read_files.add(TWIN_REPORT)
            for rule in phases.rules:
                self._note_dependencies(rule)
        return phases.are_usual

    def _note_dependencies(self, rule: str) -> None:
        names = linking.read_dependencies(self.directory.read(rule))
        self.read_files.update(self.directory.folder / name for name in names)

    def _fetch(self, path: Path) -> str:
        """Copy a file into the directory, under a name that is safe in nvcc's shell commands."""
        self.read_files.add(path)
        name = f"{next(self.binary_numbers)}-" if _is_binary(path) else ""
        name += re.sub(r"[^\w.]", "_", path.name, flags=re.ASCII)
        shutil.copyfile(path, self.directory.folder / name)
        return name


_API_HEADERS = ("cuda.h", "cuda_runtime_api.h")


def support_parts() -> list[Part]:
    """What every library contains, in halves that each compile in about the time of a small kernel.

    `is_runtime_code` in `gpu/gpu.cpp` relies on their order.
    """
    gpu = cpp_files(SUPPORT / "gpu")
    others = [each for each in cpp_files(SUPPORT) if each not in (*gpu, SUPPORT / "sim.cpp")]
    return [Part("gpu", gpu, is_hot=True), Part("support", others, is_hot=True)]


def _first_header(defines: Sequence[str], prelude: str) -> bytes:
    """A header with the user's macros, which the host compiler includes before anything else.

    nvcc's last pass includes it too, over code that is preprocessed already. That pass alone lacks
    __NVCC__, so the header is empty there.
    """
    return as_bytes(f"#ifdef __NVCC__\n{as_directives(defines)}{prelude}#endif\n")


def _is_binary(path: Path) -> bool:
    return path.suffix.lower() in BINARY_SUFFIXES


def _setting(plan: str, name: str) -> str:
    """A variable from nvcc's profile, as `--dryrun` prints it."""
    match = re.search(rf"^#\$ {name}=(.*)$", plan, re.MULTILINE)
    return match[1] if match else ""
