"""Kernels from C++ expressions, on the loops that the built-in ones have."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..abi.signature import Parameter
from ..binding.building import compile_device_code
from ..binding.elements import check_elements
from ..binding.kernel import Kernel
from ..binding.library import Library
from ..binding.mismatch import Mismatch
from ..compiler.locations import KERNELS
from ..compiler.parameters import ScannedParameter, scan_parameters
from ..compiler.tokens import Token, Unbalanced, flatten, tokenize
from ..errors import ArgumentError, BuildError
from ..runtime.array import DeviceArray
from ..runtime.backend import Backend
from ..runtime.host_arrays import Shape, checked_dtype, host_array
from ..runtime.selection import backend_named
from .job import Job, as_buffer, overlap
from .kernels import DTYPES, result_dtype
from .reducing import Plan, cut_at
from .reductions import Axis

# The names that the kernels' own parameters have.
_TAKEN = frozenset({"outer", "length", "inner", "option", "partials", "out", "job", "count"})
_STRING_OR_COMMENT = re.compile(
    r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|//[^\n]*|/\*.*?\*/""", re.S
)


def elementwise(
    parameters: str, expression: str, *, preamble: str = "", compiler: str | None = None
) -> Elementwise:
    """A kernel that runs C++ statements for each element.

    In `expression`, a pointer's name stands for its element, and `i` for the element's number.
    `preamble` is code that comes first, such as device functions.
    """
    return Elementwise(parameters, preamble, compiler, EXPRESSION=expression)


def reduction(
    parameters: str,
    map: str,
    combine: str,
    identity: str | float,
    *,
    dtype: DTypeLike | None = None,
    preamble: str = "",
    compiler: str | None = None,
) -> Reduction:
    """A kernel that evaluates `map` for each element, and joins the values with `combine`.

    `combine` is an expression in `a` and `b`, which may be applied in any order, and which gives
    `a` when `b` is `identity`. The result has `dtype`, or else the type of `map`, with integers
    and bool widened to 64 bits.
    """
    result = {} if dtype is None else {"RESULT": checked_dtype(dtype).name}
    if not set(result.values()) <= set(DTYPES):
        raise ArgumentError(f"reduction() takes {', '.join(DTYPES)} as dtype, got {dtype}.")
    spelled = _literal(identity) if isinstance(identity, numbers.Real) else identity
    made = Reduction(
        parameters, preamble, compiler, MAP=map, COMBINE=combine, IDENTITY=spelled, **result
    )
    if isinstance(identity, numbers.Real) and abs(identity) != math.inf:
        host_array(identity, result_dtype(made._main(backend_named(None))))  # It must fit.
    return made


def _literal(number: Any) -> str:
    if isinstance(number, numbers.Integral) and -(2**63) <= int(number) < 2**64:
        return f"{int(number)}{'ull' * (int(number) >= 2**63)}".replace(str(-(2**63)), "LLONG_MIN")
    return (
        repr(host_array(number, np.dtype(float)).item())
        .replace("inf", "INFINITY")
        .replace("nan", "NAN")
    )


class _Fused:
    """The C++ is a header of `cuda_src/kernels`, which macros give the user's parts."""

    _name: str
    _kernel: str

    def __init__(
        self, parameters: str, preamble: str, compiler: str | None, **parts: object
    ) -> None:
        self._compiler = compiler
        scanned = scan_parameters(self._tokens("parameters", parameters))
        scanned = tuple(replace(each, type=self._plain(each.type)) for each in scanned)
        self._names = names = [each.name for each in scanned]
        if (
            not all(names)
            or len(set(names)) < len(names)
            or not any("*" in each.type for each in scanned)
        ):
            raise ArgumentError(
                f"{self._name}() needs parameters with a name each, and at least one pointer, "
                f'as in "const float* a, float scale". It got {parameters!r}.'
            )
        if not isinstance(preamble, str):
            raise ArgumentError(f"{self._name}() needs C++ text as preamble, got {preamble!r}.")
        own = [name + "_" * (name in _TAKEN) for name in names]
        typed = [f"{each.type} {name}" for each, name in zip(scanned, own, strict=True)]
        elements = [f"builtin::Element<{each.type}> {each.name}" for each in scanned]
        macros = {
            "PARAMETERS": ", ".join(typed),
            "OPERANDS": ", ".join(own),
            "ELEMENTS": ", ".join(["long long" if "i" in names else "long long i", *elements]),
            **{
                key: " ".join(flatten(self._tokens(key.lower(), text)))
                for key, text in parts.items()
            },
        }
        self._described = ", ".join(map(repr, [parameters, *parts.values()]))
        self._source = "\n".join(
            [
                *(f"#define FUSED_{key} {text}" for key, text in macros.items()),
                *("#include <fused_prelude.cuh>", '#line 1 "preamble"', preamble, ""),
                f"#include <fused_{self._name}.cuh>\n",
            ]
        )
        self._check_use(scanned, macros.get("EXPRESSION") or macros["MAP"])
        self._libraries: dict[Backend, Library] = {}
        self._library(backend_named(None))

    def __repr__(self) -> str:
        return f"cb.{self._name}({self._described})"

    def _plain(self, ctype: str) -> str:
        """A type with its pointer, if any, spelled one way. Those of a reduction are const."""
        ctype = re.sub(r"\* ?const$|\[\]$", "*", ctype)
        is_read = self._name == "reduction" and not re.search(r"\bconst\b", ctype)
        return f"const {ctype}" if is_read and ctype.endswith("*") else ctype

    def _check_use(self, scanned: Sequence[ScannedParameter], code: str) -> None:
        """Catch the habits that other libraries teach."""
        pointers = [each for each in scanned if "*" in each.type]
        for name in (each.name for each in pointers if each.type.count("*") == 1):
            if re.search(rf"(?<!\. )\b{name} \[ i \]", code):
                raise ArgumentError(f"{self!r}: {name} stands for its element. Leave out the [i].")
        written = {each.name for each in pointers if "const" not in re.findall(r"\w+", each.type)}
        if self._name == "elementwise" and not written & set(code.split()):
            raise ArgumentError(
                f'{self!r} writes nothing. Assign to a pointer that is not const, as in "c = 2*a".'
            )

    def _main(self, backend: Backend) -> Kernel:
        kernel: Kernel = self._library(backend)[self._kernel]
        return kernel

    def _tokens(self, role: str, text: object) -> list[Token]:
        if not isinstance(text, str):
            raise ArgumentError(f"{self._name}() needs C++ text as {role}, got {text!r}.")
        code = _STRING_OR_COMMENT.sub(lambda found: found[1] or " ", text).replace("\n", " ")
        try:
            tokens = tokenize(f"; {code}")[1:]  # Or a leading # would hide the line.
        except Unbalanced as problem:
            reason = str(problem).partition("error: ")[2]
            raise BuildError(f"In the {role} {text!r}, {reason}.") from None
        words = list(flatten(tokens))
        if not words or "/*" in code or {"#", "\\"} & {*words}:
            raise BuildError(
                f"{self._name}() needs plain C++ as {role}, got {text!r}. Put any preprocessor "
                "lines in preamble=."
            )
        return tokens

    def _library(self, backend: Backend) -> Library:
        if backend not in self._libraries:
            try:
                built = compile_device_code(
                    backend,
                    self._compiler,
                    source=self._source,
                    include_dirs=KERNELS,
                    options="--expt-relaxed-constexpr",  # For sin(i), as in plain C++.
                    checked=False,
                )
            except BuildError as error:
                reason = re.sub(r"^\S*(source\.cu|\.cuh):\d+(:\d+)?: ", "", str(error))
                message = f"Cannot build {self!r}: {reason.splitlines()[0].rstrip(':')}"
                raise BuildError(
                    message if error.log else str(error), error.command, error.log
                ) from None
            self._libraries[backend] = built
        return self._libraries[backend]

    def _operands(
        self, job: Job, arguments: Sequence[Any]
    ) -> tuple[list[Any], Shape, list[Parameter]]:
        """The arguments with each array on the device, their one shape, and their parameters."""
        if len(arguments) != len(self._names):
            raise ArgumentError(
                f"{self!r} takes {len(self._names)} arguments, got {len(arguments)}."
            )
        declared = self._main(job.backend)._declared.parameters[: len(arguments)]
        operands, shapes = list(arguments), {}
        for place, (name, parameter) in enumerate(zip(self._names, declared, strict=True)):
            if parameter.type.kind == "pointer":
                array = operands[place] = job.input(arguments[place])
                element = parameter.type.inner
                try:
                    check_elements(element, array.dtype, array.shape)
                except Mismatch as mismatch:
                    raise ArgumentError(f"{self!r}: {mismatch.about(name)}") from None
                is_whole = array.dtype.itemsize == element.size
                shapes[name] = array.shape if is_whole else (array.nbytes // element.size,)
        if len(set(shapes.values())) > 1:
            raise ArgumentError(f"{self!r} needs arrays of one shape, got {shapes}.")
        return operands, next(iter(shapes.values())), list(declared)


class Elementwise(_Fused):
    """Call it with an argument for each parameter, and optionally `stream=`."""

    _name, _kernel = "elementwise", "elementwise"

    def __call__(self, *arguments: Any, stream: object = None) -> None:
        job = Job(self._name, arguments, stream)
        operands, shape, declared = self._operands(job, arguments)
        arrays = [place for place, each in enumerate(declared) if each.type.kind == "pointer"]
        written = [place for place in arrays if not declared[place].type.inner.const]
        for place in written:
            name, target = self._names[place], operands[place]
            if not isinstance(job.writable(arguments[place], name), DeviceArray):
                job.copy_back(target, arguments[place])
            for other in set(arrays) - {place}:
                if other not in written:
                    operands[other] = job.apart(operands[other], target, in_step=True)
                elif overlap(operands[other], target) or _share_host_memory(
                    arguments[other], arguments[place]
                ):
                    raise ArgumentError(
                        f"{self!r}: {name} and {self._names[other]} overlap, and both may be "
                        "written. Declare the one that is only read const."
                    )
        widest = max((operands[place] for place in arrays), key=lambda each: each.nbytes)
        job.map(self._main(job.backend), widest, *operands, math.prod(shape))
        job.finish(widest, None)


def _share_host_memory(a: Any, b: Any) -> bool:
    a, b = as_buffer(a), as_buffer(b)
    return isinstance(a, np.ndarray) and isinstance(b, np.ndarray) and np.shares_memory(a, b)


class Reduction(_Fused):
    """Call it with an argument for each parameter. It returns a device array without waiting."""

    _name, _kernel = "reduction", "reduction_rows"

    def __call__(
        self,
        *arguments: Any,
        axis: Axis = None,
        out: Any = None,
        keepdims: bool = False,
        stream: object = None,
    ) -> Any:
        job = Job(self._name, [*arguments, out], stream)
        operands, shape, declared = self._operands(job, arguments)
        library = self._library(job.backend)
        itemsize = max(each.type.inner.size for each in declared if each.type.kind == "pointer")
        cut = cut_at(self._name, shape, axis, keepdims)
        plan = Plan(lambda last: library[f"reduction_{last}"], cut, itemsize)
        return plan.carry_out(job, tuple(operands), 0, out)
