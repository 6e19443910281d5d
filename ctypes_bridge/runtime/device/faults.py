"""Receives the faults that checked launches report on a GPU, and raises them.

A kernel writes its report into host memory, so looking for one takes a single read.
"""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import itertools
import mmap
import os
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator

from ...abi.twins import REPORT, STATE_SIZE
from ...errors import CudaError, KernelFault
from ..driver.api import NO_TIMING, NON_BLOCKING, PORTABLE_AND_MAPPED
from .context import Context

# Turns the bytes of a launch's report into its exception.
Explanation = Callable[[bytes], KernelFault]

# Far more than a device has queued, so a launch's explanation outlasts the launch.
_MOST_EXPLANATIONS = 8192

# A library sets this in a launch's number when it repeats the launch with the same bounds, and
# other pointers into them.
HAS_MOVED = 1 << 56


class Page(ctypes.Structure):
    """`Page` of cuda_src/support/gpu/checks.cpp. `launch` is the first field of the report.

    A remembered verdict holds while `generation` is the same, and `launch` is 0.
    """

    _fields_ = (
        ("next", ctypes.c_void_p),
        ("generation", ctypes.c_uint64),
        ("launch", ctypes.c_uint64),
        ("rest_of_report", ctypes.c_char * (REPORT.size - 8)),
    )


class _ThisThread(threading.local):
    runs_plain_kernels = False


this_thread = _ThisThread()
_inboxes: list[Inbox] = []
_generations = itertools.count(1)
_lock = threading.RLock()


class Inbox:
    """Where the checked launches of one context report. It goes to another when that is destroyed.

    Attributes:
        page: It is never freed, since each library polls it.
        watched: The page's `generation` and `launch`, for one quick comparison.
        faults: How many reports were taken.
    """

    def __init__(self) -> None:
        # The mapping is a shared one: after a fork, a private page could move away from the device.
        self.page = Page.from_buffer(mmap.mmap(-1, mmap.PAGESIZE))
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self.page))
        self.watched = (ctypes.c_char * 16).from_buffer(self.page, Page.generation.offset)
        self.faults = 0
        self._explanations: OrderedDict[int, Explanation] = OrderedDict()
        self._numbers = itertools.count(1)
        self._report_at = ctypes.addressof(self.page) + Page.launch.offset
        self.context: Context | None = None
        self._addresses: tuple[int, int] | None = None
        self._spare_events: list[int] = []

    def when_empty(self) -> bytes:
        """What `watched` holds in this generation, while no fault is reported."""
        return self.watched.raw[:8] + bytes(8)

    def expect(self, explanation: Explanation) -> int:
        """Give a launch the number that it reports under."""
        number = next(self._numbers)
        self._explanations[number] = explanation
        if number % (_MOST_EXPLANATIONS // 2) == 0:
            forget_verdicts()  # They repeat a launch under its old number.
        if number > _MOST_EXPLANATIONS:
            self._explanations.popitem(last=False)
        return number

    def device_addresses(self) -> tuple[int, int]:
        """The state and the report, as a twin takes them. The context must be current."""
        if self._addresses is None:
            with _lock:
                self._addresses = self._addresses or self._share_with_device()
        return self._addresses

    def take(self) -> KernelFault | None:
        """The fault that was reported, if any. During a capture it has to stay for later."""
        with _lock:
            context = self.context
            if not self.page.launch:
                return None
            if not (context and context.is_alive()):
                return self._empty()
            with context.entered() as driver:
                if not context.may_wait():
                    return None
                driver.call("cuCtxSynchronize")  # The report is final when its kernel ends.
                fault = self._empty()
                # Twins report again from here on, so the page had to be emptied first.
                _zero_state(context, self.device_addresses()[0])
                return fault

    def _serve(self, context: Context) -> None:
        self.context, self._addresses, self._spare_events = context, None, []

    def _empty(self) -> KernelFault | None:
        explanation = self._explanations.get(self.page.launch & ~HAS_MOVED)
        report = ctypes.string_at(self._report_at, REPORT.size)
        ctypes.memset(self._report_at, 0, REPORT.size)
        self.faults += 1
        forget_verdicts()
        return explanation(report) if explanation else None

    def _share_with_device(self) -> tuple[int, int]:
        context = self.context
        assert context is not None
        driver, start = context.driver, ctypes.addressof(self.page)
        with driver.beside_any_capture():
            if driver.allocation_at(start) is None:
                driver.call("cuMemHostRegister", start, mmap.PAGESIZE, PORTABLE_AND_MAPPED)
            state = driver.get("cuMemAlloc", STATE_SIZE)
        _zero_state(context, state)
        driver.last_report = _last_report
        # PyCUDA ends its context in an exit handler. Ours must be the later one, to run before it.
        atexit.unregister(_raise_at_exit)
        atexit.register(_raise_at_exit, os.getpid())
        return state, context.backend.device_address(start) + Page.launch.offset


class Run:
    """Follows a checked launch to its end. Make it before the launch, in the launch's context."""

    def __init__(self, inbox: Inbox) -> None:
        assert inbox.context is not None
        self._inbox, self._context, self._spare_events = inbox, inbox.context, inbox._spare_events
        self._event = 0
        with _lock:
            self._earlier_faults = inbox.faults

    def __del__(self) -> None:
        if self._event:
            self._spare_events.append(self._event)

    def follow(self, stream: int) -> None:
        """Note that the launch has just been queued."""
        driver = self._context.driver
        try:
            self._event = self._spare_events.pop()
        except IndexError:
            self._event = driver.get("cuEventCreate", NO_TIMING)
        driver.call("cuEventRecord", self._event, stream)

    def was_clean(self) -> bool | None:
        """None while it runs. Only the first fault is reported, so any one puts it in doubt."""
        driver = self._context.driver
        if driver.context_id() != self._context.id:
            return False  # Its event may have been destroyed.
        with driver.beside_any_capture():
            if not driver.is_done("cuEventQuery", self._event):
                return None
        with _lock:
            return not self._inbox.page.launch and self._inbox.faults == self._earlier_faults


def first_page() -> Page:
    """The page that leads to all others. Making it does not start CUDA."""
    if not _inboxes:
        with _lock:
            _inboxes[:] = _inboxes or [Inbox()]
    return _inboxes[0].page


def inbox_of(context: Context) -> Inbox:
    with _lock:
        for inbox in _inboxes:
            if inbox.context is context:
                return inbox
        first_page()
        for inbox in _inboxes:
            if not (inbox.page.launch or (inbox.context and inbox.context.is_alive())):
                break
        else:
            inbox = Inbox()
            _inboxes[-1].page.next = ctypes.addressof(inbox.page)
            _inboxes.append(inbox)
        inbox._serve(context)
        return inbox


def raise_reported_fault() -> None:
    """Raise the fault that a checked launch has reported by now, if there is one."""
    for inbox in _inboxes:
        if inbox.page.launch and (fault := inbox.take()):
            raise fault


def wait_for_reports() -> None:
    """Let all checked launches end, in those contexts that can still be waited for."""
    for context in (each.context for each in _inboxes if each.context and each._addresses):
        with contextlib.suppress(CudaError), context.entered() as driver:
            driver.functions["cuCtxSynchronize"]()


def show(fault: CudaError) -> None:
    """Print a fault that has no caller to be raised in."""
    print(f"{type(fault).__name__}: {fault}", file=sys.stderr, flush=True)


def forget_verdicts() -> None:
    """Have each kernel's next launch ask again whether it is to be checked."""
    generation = next(_generations)
    for inbox in _inboxes:
        inbox.page.generation = generation


@contextlib.contextmanager
def plain_kernels() -> Iterator[None]:
    """Check none of this thread's launches on a GPU, for a `with` block that times them."""
    outer, this_thread.runs_plain_kernels = this_thread.runs_plain_kernels, True
    forget_verdicts()
    try:
        yield
    finally:
        this_thread.runs_plain_kernels = outer
        forget_verdicts()


def _last_report(handle: int) -> KernelFault | None:
    """The report of a context that is lost. Its fault came first, and so is the likely cause."""
    with _lock:
        lost = (each for each in _inboxes if each.context and each.context.handle == handle)
        return next((each._empty() for each in lost if each.page.launch), None)


def _zero_state(context: Context, address: int) -> None:
    """A stream of its own waits for no other work."""
    driver = context.driver
    with driver.beside_any_capture():
        stream = driver.get("cuStreamCreate", NON_BLOCKING)
        driver.call("cuMemsetD8Async", address, 0, STATE_SIZE, stream)
        driver.call("cuStreamSynchronize", stream)
        driver.call("cuStreamDestroy", stream)


def _raise_at_exit(process: int) -> None:
    if os.getpid() != process:
        return  # A forked child has no launches.
    # After Ctrl-C, the kernel that is still running may be one that never ends.
    if not isinstance(getattr(sys, "last_value", None), KeyboardInterrupt):
        wait_for_reports()
    try:
        raise_reported_fault()
    except CudaError as fault:
        show(fault)
        _fail_after_exit_handlers()


def _fail_after_exit_handlers() -> None:
    """Make the exit status 1. Python's handlers cannot set it, and `os._exit` would skip the rest.

    glibc lets one of its own handlers call exit() again, and goes on with those that remain.
    """
    if sys.platform == "linux":
        c_library = ctypes.CDLL(None)
        if hasattr(c_library, "gnu_get_libc_version"):
            c_library["__cxa_atexit"](c_library.exit, ctypes.c_void_p(1), None)
