"""From source files to a library: `compile` loads it, and `build` leaves it in a file."""

from __future__ import annotations

import ctypes
import functools
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from ..abi.container import read_manifest
from ..abi.cubin import is_cubin
from ..compiler.cache import Built, cached_build
from ..compiler.files import stamp
from ..compiler.gpu.nvcc import Nvcc
from ..compiler.gpu.toolkit import find_nvcc
from ..compiler.recipe import (
    Architectures,
    Defines,
    Names,
    PathLike,
    Paths,
    Recipe,
    instance_name,
    make_recipe,
)
from ..compiler.sim.cxx import find_cxx
from ..compiler.toolchain import Toolchain
from ..errors import ArgumentError, BuildError, LoadError
from ..runtime.backend import Backend
from ..runtime.selection import GPU, SIM, backend_named
from .library import Library
from .module import Module

_linked_stamps: dict[str, object] = {}


@runtime_checkable
class PythonKernel(Protocol):
    """What `lang.jit` makes. It writes one source for itself and for others of its kind."""

    __name__: str

    def __cuda_source__(self, *others: Any) -> str: ...


def compile(
    *paths: PathLike,
    source: str | None = None,
    instantiate: Names = None,
    defines: Defines = None,
    include_dirs: Paths = None,
    libraries: Paths = None,
    options: Names = None,
    arch: Architectures = None,
    backend: str | None = None,
    checked: bool | None = None,
    compiler: str | None = None,
) -> Library:
    """Build CUDA C++ files, or a `source` string, and load the result. Builds are cached.

    `instantiate` names template instances, such as "scale<float, 4>". `defines` is a dict, or a
    list of "NAME=value". `libraries` are names or paths, and `options` are flags for nvcc. On
    the simulator, `checked=False` gives the fast build, which looks for no bugs. For a GPU,
    `compiler="nvrtc"` builds device code in a fraction of nvcc's time, with no host compiler.
    """
    recipe = make_recipe(
        paths, source, instantiate, defines, include_dirs, libraries, options, arch, checked
    )
    toolchain = toolchain_for(recipe, backend, compiler)
    built = cached_build(recipe, toolchain)
    inputs = built.inputs

    def build_instance(name: str) -> Module:
        current = cached_build(recipe, toolchain)
        if current.inputs != inputs:
            raise BuildError(
                f"Cannot instantiate {name}: the source has changed since this library was built. "
                "Call cb.compile() again."
            )
        instance = replace(recipe, instantiate=(instance_name(name),))
        return _load(cached_build(instance, toolchain), recipe)

    module = _load(built, recipe)
    for notice in module.manifest.notices:
        warnings.warn(notice, FutureWarning, stacklevel=2)
    return Library(module, build_instance)


def compile_device_code(backend: Backend, compiler: str | None, **arguments: Any) -> Library:
    """`compile` for code that we wrote. By default NVRTC builds it, and nvcc what NVRTC cannot."""
    build_with = functools.partial(compile, backend=backend.name, **arguments)
    if compiler is not None or backend is SIM or not _has_nvrtc():
        return build_with(compiler=compiler)
    try:
        return build_with(compiler="nvrtc")
    except (BuildError, LoadError) as error:
        nvrtcs_error = error
    try:
        return build_with(compiler="nvcc")
    except BuildError as error:
        from ..compiler.diagnostics import errors_in

        # nvcc knows more of C++, but it may be missing, or lack its host compiler.
        raise error if errors_in(error.log) else nvrtcs_error from None


def _has_nvrtc() -> bool:
    from ..compiler.gpu.nvrtc import find_nvrtc

    try:
        return bool(find_nvrtc(()))
    except BuildError:
        return False


def build(
    *paths: PathLike | PythonKernel,
    output: PathLike | None = None,
    stub: bool = False,
    source: str | None = None,
    instantiate: Names = None,
    defines: Defines = None,
    include_dirs: Paths = None,
    libraries: Paths = None,
    options: Names = None,
    arch: Architectures = None,
    backend: str | None = None,
    checked: bool | None = None,
) -> Path:
    """Build as `compile` does, write the library to `output`, and return its path.

    `output` is a file or a folder, by default the current one. A C header goes beside the library,
    and with `stub` a `.pyi` file too. With `arch` and no `backend`, it builds for the GPU, even on
    a machine that has none. Python kernels with declared types may stand among the paths.
    """
    kernels = [each for each in paths if isinstance(each, PythonKernel)]
    files = [each for each in paths if not isinstance(each, PythonKernel)]
    if kernels:
        source = f"{source or ''}\n{kernels[0].__cuda_source__(*kernels[1:])}"
    recipe = make_recipe(
        files, source, instantiate, defines, include_dirs, libraries, options, arch, checked
    )
    name = kernels[0].__name__ if kernels and not files else None
    return build_files(recipe, backend, output, stub, name)[0]


def build_files(
    recipe: Recipe,
    backend: str | None,
    output: PathLike | None,
    stub: bool,
    name: str | None = None,
) -> list[Path]:
    from ..compiler.outputs import check_output, write_outputs

    check_output(output)
    toolchain = toolchain_for(recipe, backend or ("gpu" if recipe.architectures else None))
    return write_outputs(cached_build(recipe, toolchain).content, name or recipe.name, output, stub)


def toolchain_for(recipe: Recipe, backend: str | None, compiler: str | None = None) -> Toolchain:
    if compiler not in (None, "nvcc", "nvrtc"):
        raise ArgumentError(f'compiler= takes "nvcc" or "nvrtc", got {compiler!r}.')
    if backend_named(backend) is SIM:
        return find_cxx()
    needs_cards = not recipe.architectures or "native" in recipe.architectures
    cards = GPU.architectures() if needs_cards else ()
    if compiler == "nvrtc":
        from ..compiler.gpu.nvrtc import find_nvrtc

        return find_nvrtc(cards)
    return Nvcc(find_nvcc(), cards)


def _load(built: Built, recipe: Recipe) -> Module:
    module = _open(built)
    if module.reporter and recipe.source is not None:
        module.reporter.source = recipe.source
    return module


def _open(built: Built) -> Module:
    if is_cubin(built.content):
        from .cubin import CubinModule, shared_images

        return CubinModule(built.path, shared_images(built.content), built.content)
    for path in built.linked:
        if _linked_stamps.setdefault(path, stamp(path)) != stamp(path):
            raise LoadError(
                f"{path} has changed since this process loaded it, and the system would go on "
                "using the old code. Restart Python, or give the new file another name."
            )
    try:
        handle = ctypes.CDLL(str(built.path))
    except OSError:
        from .loading import load_content

        # It may need libraries that the system does not look for, or be for another system.
        return load_content(built.path, built.content)._module
    return Module(read_manifest(built.content, str(built.path)), built.path, handle, built.content)
