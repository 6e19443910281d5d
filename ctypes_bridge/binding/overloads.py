"""Several functions with one name, chosen between by the arguments of each call."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..abi.dtypes import dtype_of
from ..abi.types import CType
from ..errors import ArgumentError
from ..runtime.frameworks import Torch, framework_of
from .fast import Launcher
from .host_function import HostFunction
from .kernel import Kernel

Function = Kernel | HostFunction

# The C type that C++ would see in each Python literal.
_LITERALS: dict[type, str] = {bool: "?", int: "i4", float: "f8", complex: "c16"}


class Overloads:
    """To skip the choosing, name one of them: `lib["scale(float*, int)"]`."""

    def __init__(self, name: str, functions: Sequence[Function]) -> None:
        self.signature = "\n".join(function.signature for function in functions)
        self.__name__ = name
        self.__doc__ = "\n".join(function.__doc__ or "" for function in functions)
        self._functions = functions

    def __repr__(self) -> str:
        return f"<{len(self._functions)} overloads of {self.__name__}>"

    def __getitem__(self, key: Any) -> Launcher:
        return lambda *arguments, **keywords: self._choose(arguments)[key](*arguments, **keywords)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._choose(arguments)(*arguments, **keywords)

    def _choose(self, arguments: Sequence[Any]) -> Function:
        fitting: dict[Function, list[int]] = {}
        refusals = []
        for function in self._functions:
            try:
                function._check(arguments)
            except ArgumentError as refusal:
                refusals.append("  " + str(refusal).partition("\n")[0])
            else:
                types = (parameter.type for parameter in function._declared.parameters)
                fitting[function] = list(map(_closeness, types, arguments))
        if not fitting:
            raise ArgumentError("\n".join([f"No overload of {self.__name__} fits:", *refusals]))
        # As in C++, the best is the one that no other beats for any argument.
        ideal = [max(column) for column in zip(*fitting.values(), strict=True)]
        best = [function for function, closeness in fitting.items() if closeness == ideal]
        if len(best) == 1:
            return best[0]
        names = (f'  lib["{name_with_types(function)}"]' for function in best or fitting)
        raise ArgumentError(
            "\n".join([f"The call of {self.__name__} is ambiguous. Name one:", *names])
        )


def name_with_types(function: Function) -> str:
    declared = function._declared
    return f"{declared.name}({', '.join(each.type.declare() for each in declared.parameters)})"


def _closeness(ctype: CType, value: Any) -> int:
    """2 for a value of just this type, 1 for one of its kind, and 0 for any other."""
    own = getattr(value, "dtype", _LITERALS.get(type(value)))
    if isinstance(torch := framework_of(value), Torch):
        own = torch.dtype_of(value)
    wanted = ctype.inner if ctype.is_address else ctype
    if not isinstance(own, (str, np.dtype)) or wanted.size == 0:
        return 0
    given, dtype = np.dtype(own), dtype_of(wanted)
    return (
        2 if given == dtype else int(given.kind.replace("u", "i") == dtype.kind.replace("u", "i"))
    )
