"""An `extern "C"` host function, such as a hand-written launcher."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..abi.dtypes import dtype_of
from ..abi.signature import Signature
from ..abi.types import CType
from ..errors import ArgumentError
from .call import Call
from .module import Module


class HostFunction:
    """Call it with its C arguments. Other Python threads run while it does."""

    def __init__(self, module: Module, signature: Signature) -> None:
        self.signature = str(signature)
        self.__name__ = signature.name
        self.__doc__ = f'extern "C" {signature.result.declare()} {signature}'
        self._declared = signature
        self._module = module
        self._entry = module.host_entry(signature)
        self._takes_stream = any(each.type.is_stream for each in signature.parameters)

    def __repr__(self) -> str:
        return f"<host function {self._declared.result.declare()} {self.signature}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return HostFunction, (self._module, self._declared)

    def __getitem__(self, key: object) -> Any:
        raise self._misuse("is a host function, and takes no [grid, block]")

    def __call__(self, *arguments: Any, **keywords: object) -> Any:
        if keywords:
            raise self._misuse(f"takes its arguments by position, got {next(iter(keywords))}=")
        module, result_type = self._module, self._declared.result
        call = Call(self._declared, module, arguments)
        result = ctypes.create_string_buffer(result_type.size)
        with (
            call.footprint.in_place(self.signature, False, self._takes_stream) as context,
            module.running(self._declared.name, context, call.footprint.slices),
        ):
            status = self._entry(bytes(call.packet), result)
            if status == 0 and result_type.is_cuda_error:
                status = module.describe(int.from_bytes(result.raw, "little"))
            if status:
                raise module.error(status, self.signature)
        return _python_value(result_type, result.raw)

    def _check(self, arguments: Sequence[Any]) -> None:
        Call(self._declared, self._module, arguments)

    def _misuse(self, problem: str) -> ArgumentError:
        names = ", ".join(parameter.name for parameter in self._declared.parameters)
        return ArgumentError(
            f"{self.signature} {problem}. Call it as lib.{self.__name__}({names})."
        )


def _python_value(ctype: CType, content: bytes) -> Any:
    if ctype.kind == "void":
        return None
    if ctype.is_integer:
        is_signed = (ctype.inner if ctype.kind == "enum" else ctype).kind == "int"
        return int.from_bytes(content, "little", signed=is_signed)
    if ctype.is_address:
        address = int.from_bytes(content, "little")
        if address and ctype.kind == "pointer" and ctype.inner.name == "char" and ctype.inner.const:
            return ctypes.string_at(address).decode(errors="replace")
        return address or None
    value = np.frombuffer(bytearray(content), dtype_of(ctype))[0]
    if ctype.kind == "vector":
        return tuple(value.tolist())
    return value if ctype.kind in ("struct", "opaque") else value.item()
