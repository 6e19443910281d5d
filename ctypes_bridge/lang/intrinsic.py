"""Functions that exist only in kernels, where a call to one becomes C++."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..errors import ArgumentError
from .body import Body
from .types import Refusal
from .values import Value

Translate = Callable[..., Value]


class Intrinsic:
    """`translate` takes the body that the call is in, and then the call's arguments."""

    def __init__(self, translate: Translate, name: str = "") -> None:
        self.name = name or f"cuda.{translate.__name__}"
        self.__doc__ = translate.__doc__
        self._translate = translate

    def __repr__(self) -> str:
        return f"<{self.name}, for use in kernels>"

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        raise ArgumentError(
            f"{self.name}() works only in a kernel. Decorate the function with @cuda.jit."
        )

    def translated(
        self, body: Body, arguments: Sequence[Value], keywords: Mapping[str, Value]
    ) -> Value:
        try:
            inspect.signature(self._translate).bind(body, *arguments, **keywords)
        except TypeError as error:
            raise Refusal(f"this call of {self.name}() does not fit: {error}.") from None
        return self._translate(body, *arguments, **keywords)


def intrinsic(name: str) -> Callable[[Translate], Intrinsic]:
    return lambda translate: Intrinsic(translate, name)


# Python's and NumPy's own functions that kernels can call.
LIBRARY: dict[object, Intrinsic] = {}


def translates(*functions: Any) -> Callable[[Translate], Translate]:
    def register(translate: Translate) -> Translate:
        LIBRARY.update({each: Intrinsic(translate, each.__name__) for each in functions})
        return translate

    return register
