"""Devices, streams and events, in Numba's spelling."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any, NoReturn

from ..errors import ArgumentError
from ..runtime import selection
from ..runtime.device_info import DeviceInfo, current_device, devices
from ..runtime.stream import Event, Stream


class NumbaStream(Stream):
    @contextlib.contextmanager
    def auto_synchronize(self) -> Iterator[NumbaStream]:
        """Wait for this stream at the end of a `with` block."""
        yield self
        self.synchronize()


class NumbaEvent(Event):
    def query(self) -> bool:
        return self.is_done()

    def wait(self, stream: Stream | int = 0) -> None:
        """Hold back a stream's later work until this event has happened."""
        if isinstance(stream, Stream):
            stream.wait(self)
        else:
            self.synchronize()

    def elapsed_time(self, evtend: Event) -> float:
        return event_elapsed_time(self, evtend)


class Device:
    """It also has each of the driver's attributes, in capitals, as in `WARP_SIZE`."""

    def __init__(self, info: DeviceInfo) -> None:
        self.id, self.name, self.compute_capability = info.index, info.name, info.compute_capability
        vars(self).update({name.upper(): value for name, value in info.attributes.items()})

    def __repr__(self) -> str:
        return f"<device {self.id}: {self.name}>"


_INSTEAD = {
    name: remedy
    for names, remedy in {
        "gpus list_devices": "Use detect(), or cb.devices().",
        "current_context": "Use get_current_device().",
        "default_stream legacy_default_stream": "Pass 0 as the stream.",
        "pinned mapped mapped_array mapped_array_like": "Use pinned_array(), and copy it.",
        "managed_array": "Pass a NumPy array, which a launch copies both ways.",
        "random": "Fill an array with cb.random, or write a generator as a device function.",
        "reduce Reduce": "Use cb.ops.sum() and its like, or cb.reduction().",
        "libdevice": "Use the functions of `math`.",
        "fp16": "A float16 takes the usual operators.",
    }.items()
    for name in names.split()
}


def missing(name: str) -> NoReturn:
    """The package's `__getattr__`, which says what stands in for a name of Numba's."""
    remedy = f". {_INSTEAD[name]}" if name in _INSTEAD else ""
    raise AttributeError(f"module {__package__!r} has no attribute {name!r}{remedy}")


def stream() -> NumbaStream:
    return NumbaStream()


def event(timing: bool = True) -> NumbaEvent:
    return NumbaEvent()


def event_elapsed_time(evtstart: Event, evtend: Event) -> float:
    """In milliseconds."""
    if not isinstance(evtend, Event):
        raise ArgumentError(f"This needs an event as evtend, got {evtend!r}.")
    return evtend.time_since(evtstart)


def is_available() -> bool:
    """Whether kernels can run, which on the simulator they always can."""
    return selection.is_sim() or selection.has_gpu()


def get_current_device() -> Any:
    return Device(current_device())


def select_device(device_id: int) -> Any:
    selection.use_device(device_id)
    return get_current_device()


def detect() -> bool:
    """Print the devices, and say whether there are any."""
    found = devices()
    print(*found, sep="\n")
    return bool(found)


def close() -> None:
    """Wait for the device, and give its pooled memory back. Arrays and kernels stay valid."""
    selection.synchronize()
    selection.release_memory()
