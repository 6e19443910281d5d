"""A module of kernels, and PyCUDA's ways to launch one."""

from __future__ import annotations

import functools
import itertools
import operator
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

from ...abi.dtypes import DType
from ...abi.names import demangled_name
from ...binding.launch.fast_path import Launcher
from ...binding.launch.kernel import Kernel
from ...binding.load.library import Library
from ...errors import ArgumentError
from ...runtime.device.selection import synchronize
from . import arguments
from .arguments import ArgumentHandler
from .constants import function_attribute
from .contexts import Event
from .errors import lacking
from .fast_calls import CallOfInstance, fast_call

_MOST_REMEMBERED = 32  # A launcher keeps its stream alive.


class Module:
    """A built library, as PyCUDA shows one."""

    def __init__(self, library: Library) -> None:
        self._library = library

    def get_function(self, name: str) -> Function:
        kernel = self._library[demangled_name(name)]
        if not isinstance(kernel, Kernel):
            raise ArgumentError(
                f"{name} is not one kernel. Name an instance or an overload as C++ does, as in "
                '"scale<float>" or "scale(float*, int)".'
            )
        return Function(kernel)

    def get_global(self, name: str) -> tuple[int, int]:
        variable = self._library.globals[demangled_name(name)]
        return variable.ptr, variable.nbytes

    def get_texref(self, name: str) -> NoReturn:
        _refuse_texture_references()

    get_surfref = get_texref


class Function:
    """A kernel. Call it, or `prepare` it and use `prepared_call`."""

    __call__ = CallOfInstance(operator.attrgetter("_plain_call"))

    def __init__(self, kernel: Kernel) -> None:
        self._kernel, self._signature = kernel, kernel._declared
        self._launchers: dict[Any, Launcher] = {}
        self._prepared: tuple[DType, ...] | None = None

    def __getattr__(self, name: str) -> int:
        if name.upper() not in function_attribute.__members__:
            lacking("Function")(name)
        return self.get_attribute(function_attribute[name.upper()])

    def get_attribute(self, attr: int) -> int:
        name = function_attribute(attr).name.lower()
        module = self._kernel._module
        if name == "local_size_bytes":  # Only ptxas knows it.
            return self._kernel.resources.local_bytes if module.backend.name == "gpu" else 0
        with module.backend.current_context().entered():
            threads, dynamic, static, registers = module.limits_of(self._signature)
        known = {
            "max_threads_per_block": threads,
            "max_dynamic_shared_size_bytes": dynamic,
            "shared_size_bytes": static,
            "num_regs": registers,
        }
        return known[name] if name in known else lacking("Function")(name)

    def set_attribute(self, attr: int, value: int) -> None:
        """A launch gets the shared memory that it asks for anyway, and the carve-out is a hint."""
        if attr < function_attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES:
            raise ArgumentError(f"{function_attribute(attr)} cannot be set.")

    def set_cache_config(self, fc: int) -> None:
        """This is a hint, and is not passed on."""

    set_shared_config = set_cache_config

    def prepare(
        self, arg_types: Iterable[Any], shared: int | None = None, texrefs: Sequence[Any] = ()
    ) -> Function:
        if texrefs:
            _refuse_texture_references()
        dtypes = arguments.prepared_dtypes(arg_types)
        arguments.check_packing(self._signature, dtypes)
        self._prepared = dtypes
        ctypes = (each.type for each in self._signature.parameters)
        needs_signs = any(map(arguments.is_widened, ctypes, dtypes))  # The slow path checks those.
        for name, form in (("call", "prepared"), ("async_call", "prepared, in a stream")):
            slow_path = functools.partial(getattr(Function, f"prepared_{name}"), self)
            vars(self)[f"prepared_{name}"] = (
                slow_path if needs_signs else self._fast(form, slow_path)
            )
        return self

    def prepared_call(self, grid: Any, block: Any, *args: Any, shared_size: int = 0) -> None:
        Function.prepared_async_call(self, grid, block, None, *args, shared_size=shared_size)

    def prepared_async_call(
        self, grid: Any, block: Any, stream: object, *args: Any, shared_size: int = 0
    ) -> None:
        if self._prepared is None:
            raise ArgumentError(f"{self._signature} is not prepared. Call its prepare() first.")
        self._launch(grid, block, stream, *args, shared_size=shared_size, packed=self._prepared)

    def prepared_timed_call(
        self, grid: Any, block: Any, *args: Any, shared_size: int = 0
    ) -> Callable[[], float]:
        start, end = Event(), Event()
        start.record()
        self.prepared_call(grid, block, *args, shared_size=shared_size)
        end.record()
        return lambda: end.time_since(start) / 1000

    @functools.cached_property
    def _plain_call(self) -> Callable[..., Any]:
        return self._fast("plain", self._call)

    @functools.cached_property
    def _converting_call(self) -> Callable[..., Any]:
        """Like `prepared_async_call`, with each number converted to its parameter's type."""
        return self._fast("prepared, in a stream", self._launch)

    def _fast(self, form: str, slow_path: Callable[..., Any]) -> Callable[..., Any]:
        return fast_call(form, self._signature, self._launchers, slow_path)

    def _call(
        self,
        *args: Any,
        block: Any,
        grid: Any,
        stream: object,
        shared: int,
        texrefs: Sequence[Any] = (),
        time_kernel: bool = False,
    ) -> float | None:
        if texrefs:
            _refuse_texture_references()
        if block is None:
            raise ArgumentError(f"{self._signature} needs a block, as in block=(256, 1, 1).")
        handlers = [each for each in args if isinstance(each, ArgumentHandler)]
        if handlers or time_kernel:
            return self._with_copies(args, handlers, time_kernel, grid, block, stream, shared)
        arguments.check_count(self._signature, len(args))
        packed = tuple(
            arguments.packed_dtype(self._signature, parameter, value)
            for parameter, value in zip(self._signature.parameters, args, strict=True)
        )
        arguments.check_packing(self._signature, packed)
        self._launch(grid, block, stream, *args, shared_size=shared, packed=packed)
        return None

    def _with_copies(
        self,
        args: Sequence[Any],
        handlers: Sequence[ArgumentHandler],
        waits: bool,
        grid: Any,
        block: Any,
        stream: object,
        shared: int,
    ) -> float | None:
        """Launch between the copies of any handlers. If it `waits`, the result is the seconds."""
        for handler in handlers:
            handler.pre_call(stream)
        given = [x.get_device_alloc() if isinstance(x, ArgumentHandler) else x for x in args]
        seconds = None
        if waits:
            synchronize()
            start = time.perf_counter()
        self._plain_call(*given, grid=grid, block=block, stream=stream, shared=shared)
        if waits:
            synchronize()
            seconds = time.perf_counter() - start
        for handler in handlers:
            handler.post_call(stream)
        return seconds

    def _launch(
        self,
        grid: Any,
        block: Any,
        stream: object,
        *args: Any,
        shared_size: int,
        packed: Sequence[DType] = (),
    ) -> None:
        arguments.check_count(self._signature, len(args))
        if packed:
            arguments.check_signs(self._signature, packed, args)
        key = tuple(tuple(x) if isinstance(x, list) else x for x in (grid, block))
        launcher = self._kernel[(*key, stream, shared_size)]
        if len(self._launchers) >= _MOST_REMEMBERED:
            self._launchers.clear()
        if all(isinstance(each, (int, tuple)) for each in key):
            self._launchers[(*key, stream, shared_size)] = launcher
        rows = itertools.zip_longest(self._signature.parameters, args, packed)
        launcher(*(arguments.converted(each.type, value, dtype) for each, value, dtype in rows))


def _refuse_texture_references() -> NoReturn:
    raise ArgumentError(
        "CUDA 12 has no texture or surface references. Give the kernel a cudaTextureObject_t, and "
        "launch it through ctypes_bridge with a cb.Texture."
    )
