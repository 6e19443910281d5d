"""Kernels from C++ expressions, on the loops that the built-in ones have."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Sequence
from typing import Any

from numpy.typing import DTypeLike

from ..abi.signature import Parameter
from ..binding.building import compile
from ..binding.elements import check_elements
from ..binding.library import Library
from ..binding.mismatch import Mismatch
from ..compiler.locations import KERNELS
from ..compiler.parameters import scan_parameters
from ..compiler.tokens import Token, Unbalanced, flatten, tokenize
from ..errors import ArgumentError, BuildError
from ..runtime.array import DeviceArray
from ..runtime.backend import Backend
from ..runtime.host_arrays import Shape, checked_dtype
from ..runtime.selection import backend_named
from .job import Job, overlap
from .kernels import supported
from .reducing import Plan, cut_at
from .reductions import Axis

# The names that the kernels' own parameters have.
_TAKEN = frozenset({"outer", "length", "inner", "option", "partials", "out", "job", "count"})
_STRING_OR_COMMENT = re.compile(
    r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|//[^\n]*|/\*.*?\*/""", re.S
)


def elementwise(parameters: str, expression: str, *, preamble: str = "") -> Elementwise:
    """A kernel that runs C++ statements for each element.

    In `expression`, a pointer's name stands for its element, and `i` for the element's number.
    `preamble` is code that comes first, such as device functions.
    """
    return Elementwise(parameters, preamble, EXPRESSION=expression)


def reduction(
    parameters: str,
    map: str,
    combine: str,
    identity: str | float,
    *,
    dtype: DTypeLike | None = None,
    preamble: str = "",
) -> Reduction:
    """A kernel that evaluates `map` for each element, and joins the values with `combine`.

    `combine` is an expression in `a` and `b`, which may be applied in any order, and which gives
    `a` when `b` is `identity`. The result has `dtype`, or else the type of `map`.
    """
    if isinstance(identity, numbers.Integral):
        identity = f"(long long){int(identity) % 2**64}ull"
    elif isinstance(identity, numbers.Real) and not math.isnan(identity):
        identity = repr(float(identity)).replace("inf", "INFINITY")
    result = {} if dtype is None else {"RESULT": supported("reduction", checked_dtype(dtype)).name}
    return Reduction(parameters, preamble, MAP=map, COMBINE=combine, IDENTITY=identity, **result)


class _Fused:
    """The C++ is a header of `cuda_src/kernels`, which macros give the user's parts."""

    _name: str
    _kernel: str

    def __init__(self, parameters: str, preamble: str, **parts: object) -> None:
        scanned = scan_parameters(self._tokens("parameters", parameters))
        self._names = names = [each.name for each in scanned]
        if not all(names) or len(set(names)) < len(names) or "*" not in parameters:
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
        self._libraries: dict[Backend, Library] = {}
        self._library(backend_named(None))

    def __repr__(self) -> str:
        return f"cb.{self._name}({self._described})"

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
                built = compile(source=self._source, include_dirs=KERNELS, backend=backend.name)
            except BuildError as error:
                reason = re.sub(r"^\S*(source\.cu|\.cuh):\d+(:\d+)?: ", "", str(error))
                message = f"Cannot build {self!r}: {reason.splitlines()[0]}"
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
        declared = self._library(job.backend)[self._kernel]._declared.parameters[: len(arguments)]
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
                elif overlap(operands[other], target) or arguments[other] is arguments[place]:
                    raise ArgumentError(
                        f"{self!r}: {name} and {self._names[other]} overlap, and both may be "
                        "written. Declare the one that is only read const."
                    )
        widest = max((operands[place] for place in arrays), key=lambda each: each.nbytes)
        job.map(self._library(job.backend)[self._kernel], widest, *operands, math.prod(shape))
        job.finish(widest, None)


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
