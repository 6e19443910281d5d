"""One build with NVRTC, which takes device code alone and gives a cubin."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from ...abi.cubin import joined
from ...errors import BuildError
from .. import wrapper
from ..headers.constants import Unreadable
from ..locations import INCLUDE
from ..recipe import CUDA_SUFFIXES, Recipe
from ..sources import Staged
from ..workshop import CommandFailed, Workshop, as_bytes
from . import architectures
from .nvcc import is_relocatable, with_one_standard
from .nvrtc import Nvrtc
from .nvrtc_api import Compiled, open_nvrtc
from .nvrtc_scan import UserPreprocessor, answers, questions

_USE_NVCC = 'Use compiler="nvcc".'
_HOST_REMEDY = 'NVRTC has no host code and no C++ library. For those, use compiler="nvcc".'
_NEEDS_A_HOST_COMPILER = re.compile(
    r'error: (device-side kernel launch.*|identifier "cuda\w+" is undefined'
    r'|cannot open source file "(?!.*\.cuh").*|namespace "std" has no member.*)'
)

# NVRTC has no C library. What device code may use of one is built in, or is in our stand-in.
_C_HEADERS = ("assert", "float", "limits", "math", "stddef", "stdint", "stdio", "stdlib", "string")
_STAND_INS = {
    spelled: "#include <ctypes_bridge/nvrtc_c_library.h>\n"
    for name in _C_HEADERS
    for spelled in (f"{name}.h", f"c{name}")
}


class NvrtcSteps:
    is_checked = False
    builds_host_code = False
    system_dirs: tuple[str, ...] = ()

    def __init__(self, nvrtc: Nvrtc, recipe: Recipe, staged: Staged, workshop: Workshop) -> None:
        _check(recipe)
        self.api = open_nvrtc(nvrtc.library)
        self.staged = staged
        self.workshop = workshop
        self.notices: list[str] = []
        self.symbols: dict[int, str] = {}
        self.toolkit = "{}.{}".format(*self.api.version)

        # A cubin is for one architecture. The oldest one's PTX serves the rest.
        chosen = architectures.choose(recipe.architectures, nvrtc.cards, self.api.architectures)
        oldest = min(chosen, key=architectures.number_of)
        version = oldest.partition("_")[2]
        self.architectures: tuple[str, ...] = (f"sm_{version}", f"compute_{version}")

        pairs = (define.partition("=") for define in recipe.defines)
        self.defines = {name: value if equals else "1" for name, equals, value in pairs}
        own = [each for each in with_one_standard(recipe.options) if not re.match(r"-O\d", each)]
        folders = [*staged.include_dirs, INCLUDE, *nvrtc.headers]
        self.options = [f"-arch=sm_{version}", "-default-device", *own]
        self.options += [f"-I{folder}" for folder in folders]
        # NVRTC's own cache would start the driver, after which a process cannot fork.
        self.options += ["--no-cache"] * (self.api.version >= (12, 9))

        named = [each / name for each in nvrtc.headers for name in staged.sources.other_headers]
        self.read_files = {nvrtc.library, *named, *INCLUDE.rglob("*.h")}

    def preprocess(self, source: str) -> str:
        """Where an `#if` looks at a macro that is none of the user's, NVRTC is asked for it."""
        known = {"__CUDACC__": "1", "__CUDACC_RTC__": "1", **self.defines}
        settled = set(self.staged.sources.macros)
        while True:
            reader = UserPreprocessor(self.staged.include_dirs, known)
            problem = None
            try:
                reader.read(self.workshop.read_text(source), self.workshop.folder, 0)
            except Unreadable as error:
                problem = error
            unknown = sorted(reader.asked - settled)
            settled |= reader.asked
            probe = self.workshop.read(source) + as_bytes(questions(unknown))
            if not (unknown and (found := answers(self._run(probe, source).log))):
                break
            known = found | known
        if problem:
            self.compile(source)
            raise BuildError(f"Cannot find the kernels in the source: {problem}. {_USE_NVCC}")
        self.read_files.update(reader.files)
        return reader.result()

    def compile(self, source: str) -> str:
        addresses = wrapper.addresses_in(self.workshop.read_text(source))
        compiled = self._run(self.workshop.read(source), source, list(addresses.values()))
        if not compiled.cubin:
            log = _NEEDS_A_HOST_COMPILER.sub(rf"\g<0>. {_HOST_REMEDY}", compiled.log)
            raise CommandFailed(["nvrtc", *self.options, source], log)
        self.symbols = {index: compiled.names[each] for index, each in addresses.items()}
        self.workshop.write(f"{source}.ptx", compiled.ptx)
        return self.workshop.write(f"{source}.cubin", compiled.cubin)

    def compile_support(self) -> list[str]:
        return []

    def link(self, objects: Sequence[str], exports: Sequence[str], manifest: bytes) -> str:
        (cubin,) = objects
        ptx = self.workshop.read(cubin.removesuffix("cubin") + "ptx")
        return self.workshop.write(
            "library.cubin", joined(self.workshop.read(cubin), ptx, manifest)
        )

    def dependencies(self) -> set[Path]:
        return self.read_files

    def _run(self, text: bytes, name: str, addresses: Sequence[str] = ()) -> Compiled:
        defines = "".join(f"#define {macro} {value}\n\n" for macro, value in self.defines.items())
        whole = as_bytes(f"#include <ctypes_bridge/nvrtc_wrapper.h>\n{defines}#line 1\n") + text
        compiled = self.api.compile(whole, name, self.options, _STAND_INS, addresses)
        command = shlex.join(["nvrtc", *self.options, name])
        self.workshop.transcript.append(f"$ {command}\n{compiled.log}")
        return compiled


def _check(recipe: Recipe) -> None:
    given = len(recipe.paths) + (recipe.source is not None)
    includes = [each for each in recipe.options if re.match(r"--?(pre-)?include|-optf", each)]
    if given > 1 or not all(path.suffix.lower() in CUDA_SUFFIXES for path in recipe.paths):
        problem = "builds one .cu file, or one source string"
    elif recipe.libraries or is_relocatable(recipe):
        problem = "links nothing, so it takes no libraries and no relocatable device code"
    elif includes:
        problem = f"does not take the option {includes[0]}"
    else:
        return
    raise BuildError(f"NVRTC {problem}. {_USE_NVCC}")
