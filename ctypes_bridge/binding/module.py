"""A library file that is loaded into this process, and the statuses of its entry points."""

from __future__ import annotations

import ctypes
from pathlib import Path
from typing import Any

from ..abi.manifest import Manifest
from ..abi.packet import HOST_FAILED, KERNEL_FAULT
from ..errors import CudaError, Error, HostError, KernelFault, LoadError
from ..runtime.driver import launches_are_synchronous
from ..runtime.selection import backend_named
from ..runtime.simulator import offer_runtime


class Module:
    """`path` is the file as the user knows it, and `loaded` the copy that no one will overwrite."""

    def __init__(self, manifest: Manifest, path: Path, loaded: Path) -> None:
        self.manifest = manifest
        self.path = path
        self.backend = backend_named(manifest.backend)
        self.is_synchronous = launches_are_synchronous()
        try:
            self._handle = ctypes.CDLL(str(loaded))
        except OSError as error:
            reason = str(error).removeprefix(f"{loaded}: ")
            raise LoadError(f"Cannot load {path}: {reason}.") from error
        if manifest.backend == "sim":
            offer_runtime(self._handle)
        self._error_text = self.entry("cb_error_text")
        self._error_text.restype = ctypes.c_char_p

    def entry(self, symbol: str) -> Any:
        """A C function. Entry points take only bytes and ctypes buffers, so need no argtypes."""
        try:
            return self._handle[symbol]
        except AttributeError:
            raise LoadError(f"{self.path} does not export {symbol}. Build it again.") from None

    def error(self, status: int, subject: object) -> Error:
        """The exception for a status that an entry point has just returned on this thread."""
        detail = self._error_text().decode(errors="replace")
        if status == HOST_FAILED:
            return HostError(f"{subject} {detail}")
        name, _, text = detail.partition(": ")
        if status == KERNEL_FAULT:
            code, _, name = name.partition(" ")
            return KernelFault(f"{text}.", int(code), name)
        if self.backend.is_available():
            return self.backend.driver.explain(status, f"{subject} failed", name, text)
        return CudaError(
            f"{subject} failed: {text} ({name}). This machine has no GPU that CUDA can use.",
            status,
            name,
        )
