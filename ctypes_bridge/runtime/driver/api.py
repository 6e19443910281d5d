"""The CUDA driver functions that the runtime uses. The simulator exports the same ones."""

from __future__ import annotations

import contextlib
import ctypes
import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from ctypes import c_char_p, c_float, c_int, c_size_t, c_uint, c_uint64, c_void_p
from dataclasses import dataclass
from typing import Any

from ...errors import CudaError, KernelFault

INVALID_VALUE = 1
OUT_OF_MEMORY = 2
STUB_LIBRARY = 34
NO_DEVICE = 100
NOT_READY = 600
NOT_INITIALIZED = 3

LEGACY_STREAM = 1
NON_BLOCKING = 1
NO_TIMING = 2
PORTABLE_AND_MAPPED = 3
RELAXED_CAPTURE = 2  # The capturing thread may still allocate, and load kernels.

_FORKED = (
    "This process was forked after CUDA or its simulator had started, and so cannot use it. Start "
    'processes with multiprocessing.get_context("spawn"), or fork before the first use.'
)

# After one of these, a context can do nothing more. A kernel causes the first set. The others come
# from the hardware, the MPS server or an external device.
_KERNEL_FAULTS = frozenset({700, 702, 710, 714, 715, 716, 717, 718, 719, 721})
_FATAL_CODES = _KERNEL_FAULTS | {214, 220, 226, 810, 911}

_OUT = _HANDLE = _HOST = c_void_p
_ADDRESS = c_uint64
_WORD = c_void_p  # An address or a size in a frequent call. ctypes converts an int to this fastest.
_ContextId = c_uint64 * 1
# Functions that each launch calls have no argtypes, for speed. Pass them ctypes values, not ints.
_UNCHECKED = None
_Signatures = Mapping[str, tuple[Any, ...] | None]
_SIGNATURES: _Signatures = {
    "cuInit": (c_uint,),
    "cuDriverGetVersion": (_OUT,),
    "cuGetErrorName": (c_int, _OUT),
    "cuGetErrorString": (c_int, _OUT),
    "cuDeviceGetCount": (_OUT,),
    "cuDeviceGetName": (_OUT, c_int, c_int),
    "cuDeviceGetAttribute": (_OUT, c_int, c_int),
    "cuDeviceTotalMem_v2": (_OUT, c_int),
    "cuDevicePrimaryCtxRetain": (_OUT, c_int),
    "cuDevicePrimaryCtxRelease_v2": (c_int,),
    "cuDevicePrimaryCtxGetState": (c_int, _OUT, _OUT),
    "cuCtxGetCurrent": (_OUT,),
    "cuCtxSetCurrent": (_HANDLE,),
    "cuCtxPushCurrent_v2": (_HANDLE,),
    "cuCtxPopCurrent_v2": (_OUT,),
    "cuCtxGetId": _UNCHECKED,
    "cuCtxGetDevice": (_OUT,),
    "cuCtxSynchronize": (),
    "cuMemGetInfo_v2": (_OUT, _OUT),
    "cuMemAlloc_v2": (_OUT, c_size_t),
    "cuMemFree_v2": (_ADDRESS,),
    "cuMemHostRegister_v2": (_HOST, c_size_t, c_uint),
    "cuMemHostUnregister": (_HOST,),
    "cuMemcpyHtoD_v2": (_WORD, _HOST, _WORD),
    "cuMemcpyDtoH_v2": (_HOST, _WORD, _WORD),
    "cuMemcpyHtoDAsync_v2": (_ADDRESS, _HOST, c_size_t, _HANDLE),
    "cuMemcpyDtoHAsync_v2": (_HOST, _ADDRESS, c_size_t, _HANDLE),
    "cuMemcpyDtoDAsync_v2": (_ADDRESS, _ADDRESS, c_size_t, _HANDLE),
    "cuMemsetD8Async": (_WORD, ctypes.c_ubyte, _WORD, _HANDLE),
    "cuMemsetD32Async": (_WORD, c_uint, _WORD, _HANDLE),
    "cuPointerGetAttributes": (c_uint, _HOST, _HOST, _ADDRESS),
    "cuStreamCreate": (_OUT, c_uint),
    "cuStreamDestroy_v2": (_HANDLE,),
    "cuStreamGetCtx": (_HANDLE, _OUT),
    "cuStreamGetFlags": (_HANDLE, _OUT),
    "cuStreamIsCapturing": (_HANDLE, _OUT),
    "cuThreadExchangeStreamCaptureMode": (_OUT,),
    "cuStreamQuery": (_HANDLE,),
    "cuStreamSynchronize": (_HANDLE,),
    "cuStreamWaitEvent": (_HANDLE, _HANDLE, c_uint),
    "cuStreamBeginCapture_v2": (_HANDLE, c_int),
    "cuStreamEndCapture": (_HANDLE, _OUT),
    "cuGraphInstantiateWithFlags": (_OUT, _HANDLE, c_uint64),
    "cuGraphLaunch": (_HANDLE, _HANDLE),
    "cuGraphExecDestroy": (_HANDLE,),
    "cuGraphDestroy": (_HANDLE,),
    "cuEventCreate": (_OUT, c_uint),
    "cuEventDestroy_v2": (_HANDLE,),
    "cuEventRecord": (_HANDLE, _HANDLE),
    "cuEventQuery": (_HANDLE,),
    "cuEventSynchronize": (_HANDLE,),
    "cuEventElapsedTime": (_OUT, _HANDLE, _HANDLE),
}

# These load and launch checked twins, and the cubins that NVRTC builds. The simulator lacks them.
CUBIN_SIGNATURES: _Signatures = {
    "cuModuleLoadData": (_OUT, c_char_p),
    "cuModuleGetFunction": (_OUT, _HANDLE, c_char_p),
    "cuModuleGetGlobal_v2": (_OUT, _OUT, _HANDLE, c_char_p),
    "cuFuncGetModule": (_OUT, _HANDLE),
    "cuFuncGetAttribute": (_OUT, c_int, _HANDLE),
    "cuFuncSetAttribute": (_HANDLE, c_int, c_int),
    "cuOccupancyMaxActiveBlocksPerMultiprocessor": (_OUT, _HANDLE, c_int, c_size_t),
    "cuLaunchKernelEx": _UNCHECKED,
}

# These are looked up when the first texture is made. descriptors.py has their structs.
TEXTURE_SIGNATURES: _Signatures = {
    "cuArray3DCreate_v2": (_OUT, _HOST),
    "cuArrayDestroy": (_HANDLE,),
    "cuMemcpy3DAsync_v2": (_HOST, _HANDLE),
    "cuTexObjectCreate": (_OUT, _HOST, _HOST, _HOST),
    "cuTexObjectDestroy": (c_uint64,),
    "cuSurfObjectCreate": (_OUT, _HOST),
    "cuSurfObjectDestroy": (c_uint64,),
}

# CUpointer_attribute: context, memory type, buffer id, is managed, device, range start and size.
_POINTER_ATTRIBUTES = (c_int * 7)(1, 2, 7, 8, 9, 11, 12)
_DEVICE_POINTER_ATTRIBUTE = (c_int * 1)(3)
_HOST_MEMORY = 1


class ForkedError(CudaError):
    """This process cannot use the driver that its parent started."""


@dataclass(frozen=True)
class Allocation:
    """What the driver knows of the allocation at an address.

    `context` is 0 for memory that belongs to none. `serial` is never reused, unlike the address.
    """

    context: int
    device: int
    serial: int
    start: int
    size: int
    is_shared_with_host: bool


class Driver:
    """Calls driver functions by name, and turns their statuses into errors.

    `recent` names the latest launches, for the message of a fault that surfaces later.
    `last_report` gives what a checked launch has reported in a context that is now lost.
    """

    def __init__(
        self, function_named: Callable[[str], Any], more: _Signatures | None = None
    ) -> None:
        self.recent: deque[str] = deque(maxlen=8)
        self.last_report: Callable[[int], KernelFault | None] = lambda handle: None
        self.functions: dict[str, Any] = {}
        self._function_named = function_named
        self.add({**_SIGNATURES, **(more or {})})

    def add(self, signatures: _Signatures) -> None:
        """Look up those of some functions that are not in the table yet."""
        for name, parameters in signatures.items():
            if name.removesuffix("_v2") in self.functions:
                continue
            if (function := self._function_named(name)) is None:
                raise CudaError(
                    f"The NVIDIA driver has no {name}, so it is older than CUDA 12. Update it."
                )
            function.argtypes = parameters
            self.functions[name.removesuffix("_v2")] = function

    def disable_after_fork(self) -> None:
        """Make each call raise ForkedError. In a forked child, the real ones fail or hang."""
        self.functions |= {name: refuse_fork for name in self.functions if name.startswith("cu")}

    def call(self, name: str, *arguments: object) -> None:
        if status := self.functions[name](*arguments):
            raise self.error(status, name)

    def get(self, name: str, *arguments: object, result: Any = c_uint64, last: bool = False) -> Any:
        """Call a function that has one output, as its first parameter or else its last."""
        value = result()
        output = ctypes.byref(value)
        self.call(name, *((*arguments, output) if last else (output, *arguments)))
        return value.value

    def is_done(self, query: str, handle: int) -> bool:
        status = self.functions[query](handle)
        if status not in (0, NOT_READY):
            raise self.error(status, query)
        return bool(status == 0)

    def name_caller(self, is_starting: bool) -> None:
        """Surround the queueing of work, so that the simulator's reports show the user's line."""

    def note_use(self, who: str, address: int, size: int, is_write: bool, stream: int) -> None:
        """Tell the simulator of memory that an unchecked kernel has just used in a stream."""

    def is_capturing(self, stream: int) -> bool:
        return bool(self.get("cuStreamIsCapturing", stream, result=c_int, last=True))

    @contextlib.contextmanager
    def beside_any_capture(self) -> Iterator[None]:
        """Relax this thread's capture mode, so that allocating spoils no library's capture."""
        mode = c_int(RELAXED_CAPTURE)
        self.call("cuThreadExchangeStreamCaptureMode", ctypes.byref(mode))
        try:
            yield
        finally:
            self.call("cuThreadExchangeStreamCaptureMode", ctypes.byref(mode))

    def is_primary(self, context: int, device: int) -> bool:
        flags, is_active = c_uint(), c_int()
        self.call(
            "cuDevicePrimaryCtxGetState", device, ctypes.byref(flags), ctypes.byref(is_active)
        )
        if not is_active:
            return False
        primary: int = self.get("cuDevicePrimaryCtxRetain", device)
        self.call("cuDevicePrimaryCtxRelease", device)
        return primary == context

    def current_context_id(self) -> int | None:
        # Asking for the id of no context is an error, which compute-sanitizer would report.
        return self.context_id() if self._current_handle() else None

    def _current_handle(self) -> int:
        handle = c_uint64()
        self.functions["cuCtxGetCurrent"](ctypes.byref(handle))
        return handle.value

    def id_of(self, context: int) -> int:
        value: int = self.get("cuCtxGetId", c_void_p(context), last=True)
        return value

    def context_id(self) -> int | None:
        value = _ContextId()
        return None if self.functions["cuCtxGetId"](None, value) else value[0]

    def device_name(self, device: int) -> str:
        name = ctypes.create_string_buffer(256)
        self.call("cuDeviceGetName", name, len(name), device)
        return name.value.decode(errors="replace")

    def attribute(self, code: int, device: int) -> int:
        value: int = self.get("cuDeviceGetAttribute", code, device, result=c_int)
        return value

    def free_and_total_memory(self) -> tuple[int, int]:
        free, total = c_size_t(), c_size_t()
        self.call("cuMemGetInfo", ctypes.byref(free), ctypes.byref(total))
        return free.value, total.value

    def elapsed_ms(self, start: int, end: int) -> float:
        value: float = self.get("cuEventElapsedTime", start, end, result=c_float)
        return value

    def allocation_at(self, address: int) -> Allocation | None:
        count = len(_POINTER_ATTRIBUTES)
        values = (c_uint64 * count)()
        first = ctypes.addressof(values)
        outputs = (c_void_p * count)(*range(first, first + 8 * count, 8))
        self.call("cuPointerGetAttributes", count, _POINTER_ATTRIBUTES, outputs, address)
        context, memory_type, serial, is_managed, device, start, size = values
        if not memory_type:
            return None
        shared = bool(is_managed) or memory_type == _HOST_MEMORY
        return Allocation(context, device, serial, start, size, shared)

    def mapped_address(self, address: int) -> int:
        """The address at which the current context's kernels reach pinned or managed memory."""
        mapped = c_uint64()
        output = (c_void_p * 1)(ctypes.addressof(mapped))
        self.call("cuPointerGetAttributes", 1, _DEVICE_POINTER_ATTRIBUTE, output, address)
        return mapped.value

    def name_and_text(self, code: int) -> tuple[str, str]:
        name, text = c_char_p(), c_char_p()
        self.functions["cuGetErrorName"](code, ctypes.byref(name))
        self.functions["cuGetErrorString"](code, ctypes.byref(text))
        return (name.value or b"CUDA error %d" % code).decode(), (text.value or b"").decode()

    def error(self, code: int, operation: str) -> CudaError:
        return self.explain(code, f"{operation} failed", *self.name_and_text(code))

    def explain(self, code: int, failure: str, name: str, text: str) -> CudaError:
        message = f"{failure}: {text} ({name})."
        if code in _KERNEL_FAULTS:
            launches = ", ".join(dict.fromkeys(reversed(self.recent.copy())))
            message = f"A kernel faulted: {text} ({name})."
            if launches:
                message += f" Recent launches, latest first: {launches}."
        if code in _FATAL_CODES:
            lost = "\nThe CUDA context is lost, with all its arrays. Restart the process."
            if fault := self.last_report(self._current_handle()):
                return KernelFault(f"{fault}{lost}", code, name)
            message += lost
        if code in _KERNEL_FAULTS and not launches_are_synchronous():
            message += f" Set {SYNC_VARIABLE}=1 to stop at the launch that faults."
        return CudaError(message, code, name)


def refuse_fork(*_: object) -> int:
    raise ForkedError(_FORKED, NOT_INITIALIZED, "CUDA_ERROR_NOT_INITIALIZED")


SYNC_VARIABLE = "CTYPES_BRIDGE_SYNC"


def launches_are_synchronous() -> bool:
    return os.environ.get(SYNC_VARIABLE, "").lower() not in ("", "0", "false", "no")
