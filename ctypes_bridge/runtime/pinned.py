"""Host memory that is locked in place, so that a device can copy it without the CPU."""

from __future__ import annotations

import mmap

import numpy as np

from ..errors import CudaError
from .context import Context
from .driver import OUT_OF_MEMORY
from .pool import readable_size

_PORTABLE_AND_MAPPED = 3


class PinnedPages:
    """The pages are ours and are only registered with CUDA, so they outlive its context."""

    _is_registered = False

    def __init__(self, context: Context, size: int) -> None:
        """The context must be current."""
        self._context = context
        context.collect_garbage()
        try:
            self._pages = np.frombuffer(mmap.mmap(-1, size), np.uint8)
        except (OSError, OverflowError) as error:
            message = f"Out of host memory: asked for {readable_size(size)}."
            raise CudaError(message, OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY") from error
        self.address: int = self._pages.ctypes.data
        context.driver.call("cuMemHostRegister", self.address, size, _PORTABLE_AND_MAPPED)
        self._is_registered = True
        self.__array_interface__ = self._pages.__array_interface__

    def __del__(self) -> None:
        if self._is_registered:
            self._context.garbage.append(("cuMemHostUnregister", self.address, self._pages))
