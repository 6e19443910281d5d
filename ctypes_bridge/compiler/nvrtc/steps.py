"""One build with NVRTC, which takes device code alone and gives a cubin."""

from __future__ import annotations

import importlib
import os
import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ...abi.file.cubin import joined
from ...abi.names import demangled_name
from ...abi.systems import THIS_SYSTEM
from ...abi.twins import Twin
from ...errors import BuildError
from ..build_directory import BuildDirectory, CommandFailed, as_bytes
from ..files import read_if_present
from ..headers.constants import Unreadable
from ..locations import INCLUDE, TWIN_REPORT
from ..nvcc import architectures
from ..nvcc.options import as_directives, is_relocatable, with_one_standard
from ..recipe import CUDA_SUFFIXES, Recipe
from ..retry.attempt import UnitChoices
from ..sources import Staged
from ..workers import Workers
from ..wrapper import source as wrapper
from .api import Compiled, open_nvrtc
from .assembler import LINE_OPTIONS, assemble
from .preprocess import Folders, preprocess

_USE_NVCC = 'Use compiler="nvcc".'
_TOOLKITS = r"(cuComplex\.h|cuda_[bf][fp]\d+\.h|vector_types\.h|cooperative_groups|(crt|nv|cuda)/)"
_REMEDIES = {
    f'cannot open source file "{_TOOLKITS}.*"': (
        "NVRTC needs the CUDA toolkit's headers. Install the `toolkit` extra, or set CUDA_HOME."
    ),
    r"device-side kernel launch.*|Unresolved extern function '__cudaCDP.*"
    r'|identifier "cuda\w+" is undefined|namespace "std" has no member.*'
    rf'|cannot open source file "(?!{_TOOLKITS})(\w+"|.*(?<!\.cuh)"(?=\n.*<))': (
        'NVRTC has no host code and no C++ library. For those, use compiler="nvcc".'
    ),
    r'identifier "(u?int\d+_t|M_[A-Z\d_]+|U?(INT|L?LONG|FLT|DBL)\d*_(MIN|MAX|EPSILON)'
    '|INFINITY|NAN)" is undefined': (
        "Unlike nvcc, NVRTC includes no C header by itself. Add its #include."
    ),
}
# Misleading errors that NVRTC prints first, where a kernel's first parameter has an unknown type.
_BEFORE_THE_CAUSE = re.compile(
    r'^(.*error: (attribute "__global__" does not apply|incomplete type "void").*\n.*\n.*\n+)+'
    r"(?=.*error: identifier )",
    re.MULTILINE,
)
# Options that NVRTC rejects, though it does what they ask by default.
_IMPLIED = re.compile(r"-O\d|--?expt-relaxed-constexpr|--?(expt-)?extended-lambda")
# Options with which NVRTC would read files that the scanner does not, or give no loadable cubin.
_REFUSED = re.compile(r"--?((pre-)?include|optf|dlto|dlink-time-opt|optix-ir|dc$|device-c$)")
_FOR_DEBUGGING = {"-G", "--device-debug"}
_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*([<"])([^>"\n]+)')

# Those of ours that a source may get without naming them.
_OWN_HEADERS = [
    f"ctypes_bridge/{x}.h" for x in ("nvrtc_wrapper", "nvrtc_c_library", "msvc_keywords")
]
# NVRTC has no C headers. Each of these names becomes an include of nvrtc_c_library.h.
_C_HEADERS = ("assert", "float", "limits", "math", "stddef", "stdint", "stdio", "stdlib", "string")
# Every name that -minimal leaves out has one of these, and a macro may name any header.
_BEYOND_MINIMAL = re.compile(
    r"""cuda|CU(?!DA_ARCH|DACC)|(?i:tex|surf)|libraryProperty|<<<|include\s*[^\s<"]"""
)


class NvrtcSteps:
    is_checked = False
    builds_host_code = False
    system_dirs: tuple[str, ...] = ()

    def __init__(
        self,
        library: Path,
        headers: Sequence[Path],
        cards: Sequence[str],
        recipe: Recipe,
        staged: Staged,
        directory: BuildDirectory,
    ) -> None:
        _check(recipe)
        self.api = open_nvrtc(library)
        self.directory = directory
        self.has_twins = recipe.checked is not False and not {*recipe.options} & _FOR_DEBUGGING
        self.notices: list[str] = []
        self.symbols: dict[int, str] = {}
        self.twins: dict[str, list[Twin]] = {}
        self.toolkit = "{}.{}".format(*self.api.version)

        # A cubin is for one architecture. The oldest one's PTX serves the rest.
        version = architectures.choose_one(recipe.architectures, cards, self.api.architectures)
        self.architectures: tuple[str, ...] = (f"sm_{version}", f"compute_{version}")

        self.defines = as_directives(recipe.defines)
        own = [each for each in with_one_standard(recipe.options) if not _IMPLIED.match(each)]
        system = [INCLUDE, _c_library(directory), *headers]
        real = {each.resolve() for each in system}
        user = [each for each in staged.include_dirs if each.resolve() not in real]
        self.folders = Folders(user, system)
        self.options = [f"-arch=sm_{version}", "-default-device", *own]
        self.options += [f"-I{folder}" for folder in (*user, *system)]
        self.options += ["--device-int128"] * (THIS_SYSTEM == "linux")
        self.options += ["--ptxas-options=-v"]  # For each kernel's resources.
        # NVRTC's own cache would start the driver, after which a process cannot fork.
        self.options += ["--no-cache"] * (self.api.version >= (12, 9))
        self.options += ["-minimal"] * (self.api.version >= (12, 4) and _is_plain(recipe, staged))

        named = staged.sources.other_headers
        ours = _headers_reached([*_OWN_HEADERS, *named], [INCLUDE])
        self.read_files = {library, TWIN_REPORT, *ours, *_headers_reached(named, headers)}

    def preprocess(self, source: str, choices: UnitChoices) -> str:
        def log_of(questions: str) -> str:
            return self._run(as_bytes(questions), source).log

        try:
            text = self.directory.read_text(source)
            code, files = preprocess(text, self.defines, self.folders, choices.conditions, log_of)
        except Unreadable as problem:
            self.compile(source, choices)
            raise BuildError(
                f"Cannot find the kernels in the source: {problem}. {_USE_NVCC}"
            ) from None
        self.read_files.update(files)
        return code

    def compile(self, source: str, choices: UnitChoices) -> str:
        text = self.directory.read_text(source)
        addresses = wrapper.addresses_in(text)
        # A managed variable's address is no constant, so NVRTC cannot be asked for its symbol.
        managed = map(int, re.findall(r"^CB_MANAGED_VARIABLE\((\d+)", text, re.MULTILINE))
        names = {index: addresses.pop(index).removeprefix("&::") for index in managed}
        run = self._run_with_twins if self.has_twins else self._run
        compiled = self._with_cubin(run(as_bytes(text), source, list(addresses.values())), source)
        found = _managed_symbols(compiled.ptx)
        self.symbols = {index: compiled.names[each] for index, each in addresses.items()}
        self.symbols |= {index: found[name] for index, name in names.items() if name in found}
        self.directory.write(f"{source}.ptx", compiled.ptx)
        return self.directory.write(f"{source}.cubin", compiled.cubin)

    def compile_support(self) -> list[str]:
        return []

    def link(self, objects: Sequence[str], exports: Sequence[str], manifest: bytes) -> str:
        (cubin,) = objects
        ptx = self.directory.read(cubin.removesuffix("cubin") + "ptx")
        return self.directory.write(
            "library.cubin", joined(self.directory.read(cubin), ptx, manifest)
        )

    def dependencies(self) -> set[Path]:
        return self.read_files

    def header_folders(self) -> list[Path]:
        return [*self.folders.user, *self.folders.system]

    def _run_with_twins(self, text: bytes, name: str, addresses: Sequence[str]) -> Compiled:
        """Compile to PTX, add the twins, and then assemble."""
        wants_lines = any(map(LINE_OPTIONS.fullmatch, self.options))
        target, *others = self.options
        to_ptx = [target.replace("sm_", "compute_"), *others, *["-lineinfo"] * (not wants_lines)]
        # The import takes about as long as NVRTC does. Both runs stay on this thread, so that the
        # second reuses the memory of the first.
        with Workers(1) as worker:
            worker.submit(importlib.import_module, "..ptx.twins.build", __package__)
            compiled = self._run(text, name, addresses, to_ptx)
        from ..ptx.twins.build import assemble_with_twins, parallel_assembly

        def assemble_module(plain: Sequence[str], additions: Sequence[str]) -> str:
            nonlocal compiled
            if not additions[0]:
                compiled = self._with_cubin(self._run(text, name, addresses), name)
                return compiled.log
            ptx = plain[0] + additions[0]
            threads = parallel_assembly(self.toolkit, others, additions[0])
            options = [*self.options, *(f"--ptxas-options={each}" for each in threads)]
            assembled = assemble(self.api, ptx, name, options)
            self.directory.transcript.append(f"$ nvrtc (the PTX, with twins)\n{assembled.log}")
            if not assembled.cubin:
                raise CommandFailed(["nvrtc"], assembled.log)
            compiled = replace(compiled, cubin=assembled.cubin, ptx=as_bytes(f"{ptx}\0"))
            return assembled.log

        if module := compiled.ptx.rstrip(b"\0").decode(errors="surrogateescape"):
            system = tuple(os.path.join(os.path.normpath(each), "") for each in self.folders.system)
            self.twins[name] = assemble_with_twins(
                [module], assemble_module, os.getcwd(), system, wants_lines
            )
        return compiled

    def _with_cubin(self, compiled: Compiled, name: str) -> Compiled:
        if not compiled.cubin:
            raise CommandFailed(["nvrtc", *self.options, name], _with_remedies(compiled.log))
        return compiled

    def _run(
        self, text: bytes, name: str, addresses: Sequence[str] = (), options: Sequence[str] = ()
    ) -> Compiled:
        options = options or self.options
        whole = (
            as_bytes(f"#include <ctypes_bridge/nvrtc_wrapper.h>\n{self.defines}#line 1\n") + text
        )
        compiled = self.api.compile(whole, name, options, addresses)
        command = shlex.join(["nvrtc", *options, name])
        self.directory.transcript.append(f"$ {command}\n{compiled.log}")
        return compiled


def _is_plain(recipe: Recipe, staged: Staged) -> bool:
    """Whether NVRTC can skip declaring textures and the runtime API, a fifth of a small build."""
    known = {
        "ctypes_bridge.h",
        *(each for name in _C_HEADERS for each in (f"{name}.h", f"c{name}")),
    }
    return staged.sources.other_headers <= known and not (
        recipe.instantiate or _BEYOND_MINIMAL.search(staged.sources.text)
    )


def _c_library(directory: BuildDirectory) -> Path:
    """Write the C headers to a folder. In memory, they would hide a user's of the same name."""
    (folder := directory.folder / "c").mkdir(exist_ok=True)
    for name in _C_HEADERS:
        for spelled in (f"{name}.h", f"c{name}"):
            (folder / spelled).write_text("#include <ctypes_bridge/nvrtc_c_library.h>\n")
    return folder


def _headers_reached(names: Iterable[str], folders: Sequence[Path]) -> set[Path]:
    """The folders' headers that `names` may include, as NVRTC does not list the files it reads."""
    reached: set[str] = set()
    pending = [(name, list(map(str, folders))) for name in names]
    for name, places in pending:  # The list grows as headers are found.
        paths = (os.path.normpath(os.path.join(place, name)) for place in places)
        if (header := next(filter(os.path.isfile, paths), None)) and header not in reached:
            reached.add(header)
            places = [os.path.dirname(header), *map(str, folders)]
            included = _INCLUDE.findall(read_if_present(header) or b"")
            pending += [(os.fsdecode(each), places[mark == b"<" :]) for mark, each in included]
    return set(map(Path, reached))


def _with_remedies(log: str) -> str:
    for error, remedy in _REMEDIES.items():
        log = re.sub(f"(?:error|fatal +): (?:{error})", rf"\g<0>. {remedy}", log)
    return _BEFORE_THE_CAUSE.sub("", log)


def _managed_symbols(ptx: bytes) -> dict[str, str]:
    """The symbol of each `__managed__` variable, by its qualified name."""
    symbols = re.findall(rb"\.attribute\(\.managed\) \.align \d+ \.\w+ ([\w$]+)", ptx)
    return {demangled_name(each): each for each in map(bytes.decode, symbols)}


def _check(recipe: Recipe) -> None:
    given = len(recipe.paths) + (recipe.source is not None)
    refused = list(filter(_REFUSED.match, recipe.options))
    if given > 1 or not all(path.suffix.lower() in CUDA_SUFFIXES for path in recipe.paths):
        problem = "builds one .cu file, or one source string"
    elif recipe.libraries or is_relocatable(recipe):
        problem = "links nothing, so it takes no libraries and no relocatable device code"
    elif refused:
        problem = f"does not take the option {refused[0]}"
    else:
        return
    raise BuildError(f"NVRTC {problem}. {_USE_NVCC}")
