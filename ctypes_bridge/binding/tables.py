"""A library's device variables and types, by name."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, Generic, TypeVar

from ..abi.dtypes import DType, dtype_of
from ..abi.manifest import Variable
from ..abi.names import canonical
from ..abi.types import CType
from ..errors import ArgumentError, UnknownNameError, suggestion
from ..runtime.array import DeviceArray
from ..runtime.block import Block
from ..runtime.context import Context
from .module import Module

_Row = TypeVar("_Row")
_Value = TypeVar("_Value")


class _Table(Mapping[str, _Value], Generic[_Row, _Value]):
    def __init__(self, module: Module, noun: str, rows: Mapping[str, _Row]) -> None:
        self._module = module
        self._noun = noun
        self._rows = rows

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and canonical(name) in self._rows

    def __repr__(self) -> str:
        return f"<{self._noun}s: {', '.join(self._rows) or 'none'}>"

    def _row(self, name: str) -> _Row:
        if name in self:
            return self._rows[canonical(name)]
        if reason := self._module.manifest.unbound.get(name):
            raise UnknownNameError(f"{name} cannot be used: {reason}.")
        raise UnknownNameError(
            f"The library has no {self._noun} {name!r}. {suggestion(str(name), self._rows)}"
        )


class _VariableBlock(Block):
    """The memory is the library's, and a copy of one that is dropped passes it on."""

    module: Module


def variable_in(module: Module, variable: Variable, context: Context) -> DeviceArray:
    with context.entered():
        address = module.address_of(variable)
    block = _VariableBlock(context, address, variable.type.size)
    block.module = module
    return DeviceArray(block, address, (), dtype_of(variable.type), variable.type.const)


class Globals(_Table[Variable, DeviceArray]):
    """Each `__constant__`, `__device__` and `__managed__` variable, as an array over its memory."""

    def __init__(self, module: Module) -> None:
        variables = {variable.name: variable for variable in module.manifest.variables}
        super().__init__(module, "device variable", variables)

    def __getitem__(self, name: str) -> DeviceArray:
        variable, module = self._row(name), self._module
        if variable.type.size == 0:
            raise ArgumentError(f"{name} has no size that the compiler knows.")
        context = module.backend.current_context()
        module.use_in(context)
        return variable_in(module, variable, context)

    def __setitem__(self, name: str, value: Any) -> None:
        self[name].set(value)


class DTypes(_Table[CType, DType]):
    """Each struct, enum and typedef, as the NumPy dtype with the compiler's layout."""

    def __init__(self, module: Module) -> None:
        super().__init__(module, "type", module.manifest.types)

    def __getitem__(self, name: str) -> DType:
        return dtype_of(self._row(name))
