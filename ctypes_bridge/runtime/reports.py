"""What the simulator says apart from a call's status: warnings, profiles and a graph's faults."""

from __future__ import annotations

import sys
import threading
import warnings
from typing import Any

from ..errors import KernelFault


class _Listening(threading.local):
    """`heard` collects for a call on this thread. With none, messages go to standard error."""

    heard: list[KernelFault | str] | None = None
    profiles: tuple[Any, ...] = ()


listening = _Listening()


class Listener:
    """Raises the fault, and issues the warnings, that the calls in a `with` block report."""

    def __enter__(self) -> None:
        self._outer, listening.heard = listening.heard, []

    def __exit__(self, *failure: object) -> None:
        heard, listening.heard = listening.heard or [], self._outer
        for each in heard:
            if isinstance(each, KernelFault) and failure[0] is not KeyboardInterrupt:
                raise each from None
        for each in heard if failure[0] is None else ():
            warnings.warn(str(each), RuntimeWarning, stacklevel=_frames_to_the_user())


def report(message: KernelFault | str) -> bool:
    """Pass on a fault or a warning. True if a caller will raise it."""
    if listening.heard is None:
        kind = "KernelFault" if isinstance(message, KernelFault) else "warning"
        print(f"{kind}: {message}", file=sys.stderr, flush=True)
    else:
        listening.heard.append(message)
    return listening.heard is not None


def _frames_to_the_user() -> int:
    frame: Any = sys._getframe(1)
    level = 1
    while frame and frame.f_globals.get("__name__", "ctypes_bridge").startswith(
        ("ctypes_bridge", "contextlib")
    ):
        frame, level = frame.f_back, level + 1
    return level
