"""The nvcc commands of one build."""

from __future__ import annotations

import functools
import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from ...abi.systems import THIS_SYSTEM
from .. import linking
from ..files import stamp
from ..locations import INCLUDE, SUPPORT, library_file_name
from ..objects import kept_object, objects_key
from ..recipe import BINARY_SUFFIXES, CUDA_SUFFIXES, Recipe
from ..sources import Staged
from ..workshop import Workshop, as_bytes
from . import architectures
from .gnu_host import GnuHost
from .msvc_host import MsvcHost
from .nvcc import Nvcc, as_directives, is_relocatable, with_one_standard
from .toolkit import wheel_folders

# Without relocation, nvcc makes an `extern __device__` variable a private copy, and only warns.
_EXTERN_AS_STATIC = "20044"


class NvccSteps:
    is_checked = False
    builds_host_code = True

    def __init__(self, toolchain: Nvcc, recipe: Recipe, staged: Staged, workshop: Workshop) -> None:
        nvcc, cards = toolchain.program, toolchain.cards
        self.toolchain = toolchain
        self.recipe = recipe
        self.workshop = workshop
        self.host = host = (
            MsvcHost(workshop, nvcc, recipe.options)
            if THIS_SYSTEM == "windows"
            else GnuHost(workshop)
        )
        self.notices: list[str] = []
        self.symbols: dict[int, str] = {}
        self.read_files: set[Path] = set()
        known = re.findall(r"sm_\d+", workshop.run([str(nvcc), "--list-gpu-code"]))
        self.architectures = architectures.choose(recipe.architectures, cards, known)

        options = with_one_standard(recipe.options)
        if not any(re.match(r"-O|--optimize", option) for option in options):
            options.append("-O2")
        self.nvcc = [str(nvcc), "-Wno-deprecated-gpu-targets", *host.nvcc_flags, *options]
        self.targets = architectures.flags_for(self.architectures)

        plan = workshop.run([*self.nvcc, "--dryrun", "-E", "-x", "cu", "probe.cu"])
        self.toolkit = ".".join(re.findall(r"-D__CUDACC_VER_M[A-Z]+__=(\d+)", plan)[:2])
        self.root = Path(os.path.normpath(_setting(plan, "TOP") or nvcc.parent.parent))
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
        wheels = [each / "include" for each in wheel_folders() if recipe.libraries]
        folders = [*staged.include_dirs, INCLUDE, *map(Path, headers if wheels else ()), *wheels]
        self.system_dirs += tuple(os.path.normpath(each) + os.sep for each in wheels)
        first = workshop.write("defines.h", _first_header(recipe.defines, host.prelude))
        self.user_flags = host.compile_flags("user.rsp", plan, folders, first)
        if sum(unit.suffix.lower() in CUDA_SUFFIXES for unit in staged.units) > 1:
            self.user_flags += ["--diag-error", _EXTERN_AS_STATIC]

    def preprocess(self, source: str) -> str:
        # nvcc -E shows the device pass, which hides code under `#ifndef __CUDA_ARCH__`.
        output = f"{source}.ii"
        host_pass = ["-Xcompiler", "-U__CUDA_ARCH__", "-DCB_SCANNING", self.targets[0]]
        self.workshop.run([*self.nvcc, *self.user_flags, *host_pass, "-E", source, "-o", output])
        return self.workshop.read_text(output)

    def compile(self, source: str) -> str:
        threads = ["--threads", "0"] if len(self.targets) > 1 else []
        nvcc = self.nvcc
        if source.endswith(".c"):
            nvcc = [word for word in nvcc if not re.match(r"--?std=", word)]
        return self._compile([*nvcc, *self.user_flags, *self.targets, *threads], source)

    def compile_support(self) -> list[str]:
        command = [*self.nvcc, *self.support_flags, self.targets[0]]
        names = [self._fetch(SUPPORT / name) for name in _SUPPORT_FILES]
        if self.recipe.options:  # They may name a header or a compiler, which may since differ.
            return [self._compile(command, name) for name in names]
        sources = [*(SUPPORT / name for name in names), *sorted(INCLUDE.glob("ctypes_bridge/*.h"))]
        self.read_files.update(sources, self.api_headers)
        toolkit = [stamp(header) for header in self.api_headers]
        key = objects_key((self.toolchain.identity(), command, toolkit), sources)
        return [
            kept_object(
                name + self.host.object_suffix,
                key,
                self.workshop,
                functools.partial(self._compile, command, name),
            )
            for name in names
        ]

    def link(self, objects: Sequence[str], exports: Sequence[str], manifest: bytes) -> str:
        self.workshop.write("manifest.inc", linking.initializer(manifest))
        shared: list[Path] = []
        inputs = [*objects, self._fetch(SUPPORT / "manifest.c")]
        inputs += [self._fetch(each) for each in self.recipe.paths if _is_binary(each)]
        folders = [*self.recipe.library_dirs, *self.toolkit_dirs]
        wheels = [each / inside for each in wheel_folders() for inside in ("lib", "lib/x64")]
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
        nvcc = [word for word in self.nvcc if not re.match(r"--?std=", word)]
        devices = self.targets if is_relocatable(self.recipe) else ["--no-device-link"]
        name = library_file_name(self.recipe.name, "gpu", self.host.system)
        listed = self.workshop.write("exports.def", linking.definition_file(name, exports))
        linker = self.host.link_flags(folders, shared, listed, [*nvcc, *inputs])
        output = library_file_name("library", "gpu", self.host.system)
        log = self.workshop.run(
            [*nvcc, *self.support_flags, *linker, *devices, "-shared", *inputs, "-o", output]
        )
        self.read_files |= linking.traced_archives(log, self.workshop.folder)
        return output

    def dependencies(self) -> set[Path]:
        tools = [self.root / name for name in ("bin/ptxas", "bin/cudafe++", "nvvm/bin/cicc")]
        tools += [folder / "libcudart_static.a" for folder in self.toolkit_dirs]
        return self.read_files | {tool for tool in tools if tool.exists()}

    def _compile(self, command: list[str], source: str) -> str:
        output, rule = source + self.host.object_suffix, f"{source}.d"
        self.workshop.run([*command, "-MD", "-MF", rule, "-c", source, "-o", output])
        names = linking.read_dependencies(self.workshop.read(rule))
        self.read_files.update(self.workshop.folder / name for name in names)
        return output

    def _fetch(self, path: Path) -> str:
        """Copy a file into the workshop, under a name that is safe in nvcc's shell commands."""
        self.read_files.add(path)
        name = f"{len(os.listdir(self.workshop.folder))}-" if _is_binary(path) else ""
        name += re.sub(r"[^\w.]", "_", path.name, flags=re.ASCII)
        shutil.copyfile(path, self.workshop.folder / name)
        return name


_SUPPORT_FILES = ("guard.cpp", "gpu.cpp")
_API_HEADERS = ("cuda.h", "cuda_runtime_api.h")


def _first_header(defines: Sequence[str], prelude: str) -> bytes:
    """The host compiler's flags also reach its last pass, over code that is preprocessed already.

    That pass alone lacks __NVCC__.
    """
    return as_bytes(f"#ifdef __NVCC__\n{as_directives(defines)}{prelude}#endif\n")


def _is_binary(path: Path) -> bool:
    return path.suffix.lower() in BINARY_SUFFIXES


def _setting(plan: str, name: str) -> str:
    """A variable from nvcc's profile, as `--dryrun` prints it."""
    match = re.search(rf"^#\$ {name}=(.*)$", plan, re.MULTILINE)
    return match[1] if match else ""
