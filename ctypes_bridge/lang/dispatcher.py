"""`jit`, and the function that it makes, which is built for each set of argument types."""

from __future__ import annotations

import functools
import numbers
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any, overload

from ..binding.building import compile_device_code
from ..binding.geometry import dim
from ..binding.kernel import Kernel
from ..binding.mismatch import Mismatch
from ..errors import ArgumentError, suggestion
from ..runtime.backend import Backend
from .arguments import Shortcut, backend_for, flatten, pattern_of, shortcut_for
from .body import Needs
from .functions import PythonFunction
from .signatures import Declared, as_signature, as_type
from .types import Array, Refusal, Type
from .unit import Unit

# These are Numba's, and change nothing here.
_WITHOUT_EFFECT = ("boundscheck", "cache", "forceinline", "inline", "lto", "opt")
_OPTIONS = (
    *("checked", "debug", "device", "fastmath", "launch_bounds", "lineinfo", "max_registers"),
    *("compiler", "options"),
)
_USUAL_BLOCK = 256
# Numba's types and signatures are callable too, so `callable` cannot tell these from a signature.
_CALLABLES = (FunctionType, BuiltinFunctionType, MethodType, functools.partial)


@dataclass(frozen=True)
class _Options:
    is_device: bool
    flags: tuple[str, ...]
    launch_bounds: tuple[int, ...]
    checked: bool | None
    compiler: str | None


@overload
def jit(function: FunctionType | Callable[..., Any], /, **options: Any) -> Dispatcher: ...
@overload
def jit(
    signatures: object = None, /, **options: Any
) -> Callable[[Callable[..., Any]], Dispatcher]: ...
def jit(first: Any = None, /, **options: Any) -> Any:
    """Make a kernel of a Python function, or with `device=True` a function for kernels to call.

    It takes a signature such as "void(float32[:], int32)" or a list of them, and the options
    `fastmath`, `max_registers`, `launch_bounds`, `lineinfo` and `debug`. `checked`, `compiler`
    and `options` are those of `cb.compile`, except that NVRTC is tried first.
    """
    chosen = _checked_options(options)
    if isinstance(first, _CALLABLES) or hasattr(first, "py_func"):
        return Dispatcher(first, [], chosen)
    listed = [] if first is None else first if isinstance(first, list) else [first]
    return lambda function: Dispatcher(function, listed, chosen)


def _checked_options(given: dict[str, Any]) -> _Options:
    if given.pop("link", None):
        raise ArgumentError("jit() cannot link other files. Build CUDA C++ with cb.compile().")
    for name in given.keys() - {*_OPTIONS, *_WITHOUT_EFFECT}:
        raise ArgumentError(f"jit() has no option {name}. {suggestion(name, _OPTIONS)}")
    bounds = given.get("launch_bounds") or ()
    try:
        bounds = tuple(map(operator.index, bounds if isinstance(bounds, tuple) else [bounds]))
        registers = operator.index(given.get("max_registers") or 0)
    except TypeError:
        raise ArgumentError("jit() takes integers for launch_bounds and max_registers.") from None
    flags = {
        "--use_fast_math": given.get("fastmath"),
        "-lineinfo": given.get("lineinfo") or given.get("debug"),
        f"-maxrregcount={registers}": registers,
    }
    own = given.get("options") or ()
    own = own.split() if isinstance(own, str) else own
    wanted = (*(flag for flag, is_wanted in flags.items() if is_wanted), *own)
    return _Options(
        bool(given.get("device")), wanted, bounds, given.get("checked"), given.get("compiler")
    )


class Dispatcher:
    """Launch it as `kernel[grid, block](...)`, or as `kernel[grid, block, stream, shared](...)`."""

    def __init__(self, function: Any, signatures: Sequence[object], options: _Options) -> None:
        function = getattr(function, "py_func", function)
        if not isinstance(function, FunctionType):
            raise ArgumentError(f"jit() needs a Python function, got {function!r}.")
        functools.update_wrapper(self, function, updated=())
        self.py_func = function
        source = PythonFunction(function)
        try:
            self._declared = Declared(
                source, tuple(map(as_signature, signatures)), function.__name__
            )
        except Refusal as refusal:
            raise source.error(refusal) from None
        for signature in self._declared.signatures:
            if len(signature.parameters) != len(source.signature.parameters):
                raise source.error(f"{self._title} needs a type per parameter, got {signature}.")
            source.freeze()  # Numba builds a function with a signature at once.
        self._options = options
        self._kernels: dict[tuple[Backend, tuple[Type, ...]], tuple[Kernel, Needs]] = {}
        self._shortcuts: dict[object, Shortcut] = {}
        self._newest_first: tuple[Shortcut, ...] = ()

    def __repr__(self) -> str:
        kind = "device function" if self._options.is_device else "Python kernel"
        return f"<{kind} {self._name}>"

    def __reduce__(self) -> str:
        return self.py_func.__qualname__  # By name, as a function is pickled.

    def __getitem__(self, key: Any) -> Callable[..., None]:
        if type(key) is not tuple or not 2 <= len(key) <= 4:
            raise self._misuse("needs both a grid and a block")
        return functools.partial(self._launch, key)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        raise self._misuse("is a kernel, and needs a grid and a block")

    def forall(
        self, ntasks: int, tpb: int = 0, stream: object = 0, sharedmem: int = 0
    ) -> Callable[..., None]:
        """A launcher with at least `ntasks` threads, in blocks of `tpb` if that is given."""
        if not isinstance(ntasks, numbers.Real) or ntasks < 0:
            raise ArgumentError(f"forall() needs a count of at least 0, got {ntasks!r}.")
        block = tpb or min([_USUAL_BLOCK, *self._options.launch_bounds[:1]])
        if grid := dim(ntasks, block):
            return self[(grid, block, stream, sharedmem) if stream or sharedmem else (grid, block)]
        return lambda *arguments: None

    def specialize(self, *arguments: Any) -> Dispatcher:
        """Build for these arguments or types now, and not at the first launch."""
        kinds, flat = self._flattened(arguments, as_type)
        self._kernel_for(backend_for(flat), kinds)
        return self

    def cuda_source(self, *arguments: Any, lines: bool = False) -> str:
        """The CUDA C++ for these arguments or types, or with none for the declared types.

        With `lines`, it has the `#line` directives that the compiler is given.
        """
        unit = Unit(self._name)
        if arguments:
            self._add_to(unit, self._declared_types(self._flattened(arguments, as_type)[0]))
        else:
            self._add_declared_to(unit)
        return unit.source(lines)

    def __cuda_source__(self, *others: Dispatcher) -> str:
        """For `cb.build`: one source with this kernel and some others."""
        unit = Unit(*(each._name for each in (self, *others)))
        for each in dict.fromkeys((self, *others)):
            each._add_declared_to(unit)
        return unit.source(with_lines=True)

    def _launch(self, key: tuple[Any, ...], /, *arguments: Any, **keywords: Any) -> None:
        if keywords:
            raise self._misuse(f"takes its arguments by position, got {next(iter(keywords))}=")
        for shortcut in self._newest_first:
            if shortcut(key, arguments):
                return
        kinds, flat = self._flattened(arguments)
        backend = backend_for(flat)
        kernel, needs = self._kernel_for(backend, kinds)
        grid, block, stream, shared = key + (None, 0)[len(key) - 2 :]
        flat += [shared] * needs.uses_dynamic_shared
        if needs.is_cooperative:
            kernel(*flat, grid=grid, block=block, stream=stream, shared=shared, cooperative=True)
            return
        is_plain = len(arguments) == len(kinds) == self.py_func.__code__.co_argcount
        pattern = pattern_of(arguments) if is_plain else None
        if pattern is not None and (backend, pattern) not in self._shortcuts:
            shortcut = shortcut_for(arguments, kernel, backend, needs.uses_dynamic_shared)
            self._shortcuts[backend, pattern] = shortcut
            self._newest_first = (shortcut, *self._newest_first)
        kernel[key](*flat)

    def _flattened(
        self, arguments: Sequence[Any], spelled_type: Callable[[Any], Type | None] | None = None
    ) -> tuple[tuple[Type, ...], list[Any]]:
        signature = self._declared.function.signature
        named = dict(zip(signature.parameters, arguments, strict=False))
        if not len(arguments) == len(signature.parameters) == self.py_func.__code__.co_argcount:
            try:
                bound = signature.bind(*arguments)
            except TypeError as error:
                count = f"{len(arguments)} argument{'s' * (len(arguments) != 1)}"
                raise ArgumentError(f"{self._title} cannot take {count}: {error}.") from None
            bound.apply_defaults()
            named = bound.arguments
        kinds: list[Type] = []
        flat: list[Any] = []
        for name, value in named.items():
            try:
                kinds.append((spelled_type and spelled_type(value)) or flatten(value, flat))
            except Mismatch as mismatch:
                raise ArgumentError(f"{self._title}: {mismatch.about(name)}") from None
            except Refusal as refusal:
                raise ArgumentError(f"{self._title}: for {name}, {refusal}") from None
        return tuple(kinds), flat

    def _declared_types(self, given: Sequence[Type]) -> list[Type]:
        """Numbers take their declared types. An array is built for the layout that it has."""
        try:
            wanted = self._declared.signature_for(given).parameters
        except Refusal as refusal:
            raise ArgumentError(str(refusal)) from None
        return [
            own if isinstance(own, Array) else kind for own, kind in zip(given, wanted, strict=True)
        ]

    def _kernel_for(self, backend: Backend, kinds: tuple[Type, ...]) -> tuple[Kernel, Needs]:
        if built := self._kernels.get((backend, kinds)):
            return built
        unit = Unit(self._name)
        name, needs = self._add_to(unit, self._declared_types(kinds))
        library = compile_device_code(
            backend,
            self._options.compiler,
            source=unit.source(with_lines=True),
            options=self._options.flags,
            checked=self._options.checked,
        )
        kernel = library[name]
        kernel.signature = self._title  # Its errors are about the call that the user wrote.
        return self._kernels.setdefault((backend, kinds), (kernel, needs))

    def _add_declared_to(self, unit: Unit) -> None:
        function = self._declared.function
        listed = [each.parameters for each in self._declared.signatures]
        try:
            annotations = self._declared.annotations()
        except Refusal as refusal:
            raise function.error(refusal) from None
        annotated = dict(zip(function.signature.parameters, annotations, strict=False))
        if not listed and (bare := [name for name, kind in annotated.items() if kind is None]):
            raise function.error(
                f"the type of {bare[0]} is not known without a launch. Annotate it, as in "
                f"`{bare[0]}: cuda.float32[::1]`, or give jit() a signature."
            )
        for kinds in listed or [tuple(filter(None, annotated.values()))]:
            self._add_to(unit, kinds, states_lengths=True)

    def _add_to(
        self, unit: Unit, kinds: Sequence[Type], states_lengths: bool = False
    ) -> tuple[str, Needs]:
        if self._options.is_device:
            raise self._misuse("")
        bounds = ", ".join(map(str, self._options.launch_bounds))
        attributes = f"__launch_bounds__({bounds}) " * bool(bounds)
        kernel = unit.add_kernel(self._declared, kinds, attributes, states_lengths)
        return kernel.name, kernel.needs

    @property
    def _name(self) -> str:
        return self._declared.name

    @property
    def _title(self) -> str:
        return f"{self._name}({', '.join(self._declared.function.signature.parameters)})"

    def _misuse(self, problem: str) -> ArgumentError:
        if self._options.is_device:
            return ArgumentError(
                f"{self._title} is a device function, which only a kernel can call. On the host, "
                f"call {self._name}.py_func()."
            )
        call = self._title.removeprefix(self._name)
        return ArgumentError(
            f"{self._title} {problem}. Launch it as one of:\n"
            f"  {self._name}[grid, block]{call}\n  {self._name}.forall(n){call}"
        )
