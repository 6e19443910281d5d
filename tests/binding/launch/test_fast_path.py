"""The fast path takes the usual arguments, passes what the slow path would, and takes no more."""

import ctypes
import importlib.util
import itertools
import mmap
import random
import re
import sys
import zlib

import numpy as np
import pytest
from conftest import KERNELS
from hypothesis import given
from hypothesis import strategies as st

import ctypes_bridge as cb
from ctypes_bridge.abi.packet import CONFIGURATION
from ctypes_bridge.binding.launch.fast import structs
from ctypes_bridge.binding.launch.fast_path import Setting, launcher_factory
from ctypes_bridge.binding.launch.kernel import Kernel
from ctypes_bridge.compiler.locations import SUPPORT

DECLINED = "declined"
NUMBERS = [
    *(
        0,
        1,
        -1,
        2,
        65535,
        65536,
        127,
        128,
        -128,
        -129,
        2**63 - 1,
        2**63,
        2**64 - 1,
        2**64,
        -(2**63),
        2**200,
        True,
        False,
    ),
    *(0.5, 1e39, -1e39, 3.4028235e38, float("inf"), 1j, "1", b"1", (1, 2.5), (1, 1e39), [1, 2]),
    *(np.int8(-1), np.uint64(2**63), np.float32(2.5), np.float64(1e39), np.bool_(True)),
    *(ctypes.c_int(-1), ctypes.c_size_t(7), ctypes.c_double(1e39), ctypes.c_bool(True)),
]


class Span(ctypes.Structure):
    _fields_ = (("start", ctypes.POINTER(ctypes.c_float)), ("count", ctypes.c_longlong))


class Reversed(ctypes.Structure):
    _fields_ = Span._fields_[::-1]


class StandIn(ctypes.POINTER(ctypes.c_float)):
    _type_ = ctypes.c_float
    _as_parameter_ = None


def has(package):
    return importlib.util.find_spec(package) is not None


def is_address(value):
    return isinstance(value, ctypes.c_void_p) or (isinstance(value, int) and value >> 16 > 0)


def arrays():
    """Valid and invalid arguments for a pointer, by name."""
    own, host = cb.zeros(8, np.float32), np.zeros(8, np.float32)
    read_only = host.copy()
    read_only.flags.writeable = False
    found = {
        "own": own,
        "own slice": own[1:4],
        "own rows": cb.zeros((2, 4), np.float32),
        "own short rows": cb.zeros((4, 2), np.float32),
        "own misaligned rows": own[1:5],
        "own bytes": cb.zeros(8, np.uint8),
        "own doubles": cb.zeros(8, np.float64),
        "own empty": cb.zeros(0, np.float32),
        "address": int(own),
        "odd address": int(own) + 2,
        "inner address": int(own) + 4,
        "void pointer": ctypes.c_void_p(int(own)),
        "typed pointer": ctypes.cast(int(own), ctypes.POINTER(ctypes.c_float)),
        "null pointer": ctypes.c_void_p(),
        "pointer that stands for another": StandIn.from_buffer_copy(ctypes.c_void_p(int(own))),
        "wrong pointer": ctypes.cast(int(own), ctypes.POINTER(ctypes.c_double)),
        "host": host,
        "host address": host.ctypes.data,
        "host pointer": host.ctypes.data_as(ctypes.POINTER(ctypes.c_float)),
        "host empty": host[:0],
        "host doubles": np.zeros(8),
        "host objects": np.zeros(8, object),
        "host read-only": read_only,
        "host strided": host[::2],
        "host misaligned": np.zeros(33, np.uint8)[1:].view(np.float32),
        "host columns": np.zeros((2, 4), np.float32, order="F"),
        "host masked": np.ma.zeros(8, np.float32),
        "ctypes array": (ctypes.c_float * 8)(),
        "byref": ctypes.byref(ctypes.c_float()),
        "byref inside": ctypes.byref((ctypes.c_float * 8)(), 8),
        "byref double": ctypes.byref(ctypes.c_double()),
        "byref function": ctypes.byref(ctypes.CFUNCTYPE(None)()),
        "ctypes misaligned": (ctypes.c_float * 8).from_buffer(bytearray(33), 1),
        "ctypes short": (ctypes.c_float * 3)(),
        "struct": Span(None, 3),
        "byref struct": ctypes.byref(Span(None, 3)),
        "other struct": Reversed(),
        "fields": (own, 8),
        "text": b"text",
        "no text": b"",
        "null": None,
        "stream": cb.Stream(),
    }
    if has("torch"):
        import torch

        for device in ["cpu", *["cuda"] * (torch.cuda.is_available() and not cb.is_sim())]:
            tensor, freed = torch.zeros(8, device=device), torch.zeros(8, device=device)[4:]
            freed.untyped_storage().resize_(0)
            found |= {
                f"{device} tensor": tensor,
                f"{device} parameter": torch.nn.Parameter(tensor),
                f"{device} slice": tensor[1:4],
                f"{device} strided": tensor[::2],
                f"{device} columns": tensor.reshape(2, 4).T,
                f"{device} repeated": tensor[:1].expand(8),
                f"{device} doubles": tensor.double(),
                f"{device} negated": torch.ones(1, dtype=torch.cfloat, device=device).conj().imag,
                f"{device} all negated": torch._neg_view(tensor),
                f"{device} bytes": tensor.view(torch.uint8),
                f"{device} nibbles": tensor.view(torch.uint4),
                f"{device} bfloats": tensor.bfloat16(),
                f"{device} complex": torch.ones(4, dtype=torch.cfloat, device=device).conj(),
                f"{device} empty": tensor[:0],
                f"{device} sparse": tensor.to_sparse(),
                f"{device} freed": freed,
            }
        found["meta tensor"] = torch.zeros(8, device="meta")
    if has("cupy") and not cb.is_sim():
        import cupy

        theirs = cupy.zeros(8, np.float32)
        found |= {"cupy": theirs, "cupy strided": theirs[::2], "cupy doubles": cupy.zeros(8)}
        found |= {"cupy slice": theirs[1:4], "cupy empty": cupy.zeros(0, np.float32)}
        found["cupy misaligned"] = cupy.ndarray(4, np.float32, theirs.data + 1)
    if has("pycuda") and not cb.is_sim():
        from pycuda.gpuarray import GPUArray

        allocation = cb.zeros(8, np.float32).gpudata
        theirs = GPUArray(8, np.float32, gpudata=allocation)
        found |= {"allocation": allocation, "gpuarray": theirs, "gpuarray strided": theirs[::2]}
    return found


class Paths:
    """Calls a function of echo.cu by one path alone, and gives the bytes that it received.

    With `in_python`, the fast path runs as it does for a file that has no code of its own for it.
    """

    def __init__(self, lib, name, in_python):
        self.lib, self.function = lib, lib[name]
        self.is_kernel = isinstance(self.function, Kernel)
        function = self.function
        entry = function._entry._replace(target=None) if in_python else function._entry
        self.make = make = launcher_factory(function._declared, function._module, entry)
        conclude = None if self.is_kernel else function._conclude
        geometry = CONFIGURATION.pack(*[1] * 6, 0, 0)
        self.launcher = make(Setting(geometry, None, lambda *_: DECLINED, conclude))

    def fast(self, value, count, first=1):
        result = self.launcher(first, value, count)
        return result if result is DECLINED else self._received(result)

    def slow(self, value, count, first=1):
        function, arguments = self.function, (first, value, count)
        try:
            if self.is_kernel:
                return self._received(function._launch(function._configuration(1, 1), arguments))
            return self._received(function._call_slowly(arguments, {}))
        except cb.ArgumentError:
            return None

    def _received(self, result):
        return (self.lib.globals["echoed"].get() if self.is_kernel else result).tobytes()


@pytest.fixture(params=["native", "checked", "in Python"])
def mode(request, backend):
    if request.param == "checked" and backend == "gpu":
        pytest.skip("only the simulator has a checker")
    if request.param != "in Python" and "free-threading" in sys.version:
        pytest.skip("the library's own code needs the GIL")
    return request.param


@pytest.fixture
def lib(mode):
    return cb.compile(KERNELS / "echo.cu", checked=mode == "checked")


@pytest.fixture
def paths_of(lib, mode):
    return lambda name: Paths(lib, name, in_python=mode == "in Python")


def accepts(paths, value, count):
    """Whether the fast path takes a call, which it must then make as the slow path does."""
    if paths.function.__name__ == "host_stream" and is_address(value):
        return False  # The driver would take it for a handle.
    expected = paths.slow(value, count)
    # The second call has what the first one remembered.
    received = [paths.fast(value, count) for _ in range(2)]
    assert set(received) <= {DECLINED, expected}, (paths.function, value, count)
    return received[1] is not DECLINED


def test_it_accepts_only_what_the_slow_path_does_and_passes_the_same_bytes(lib, paths_of):
    chance, values = random.Random(12), [*arrays().values(), *NUMBERS]
    for paths in map(paths_of, lib):
        calls = [(value, n) for value in values for n in (0, chance.choice([-1, 3, 8, 9, 16, 17]))]
        chance.shuffle(calls)
        assert 0 < sum(accepts(paths, *call) for call in calls) < len(calls)


def test_the_same_holds_for_any_number(lib, paths_of):
    every = [*map(paths_of, lib)]

    @given(st.sampled_from(every), st.integers() | st.floats(), st.integers(-(2**32), 2**32))
    def check(paths, value, count):
        accepts(paths, value, count)

    check()


def test_an_annotations_count_is_computed_as_the_slow_path_does(paths_of):
    paths, x = paths_of("host_formula"), cb.zeros(8, np.float32)
    for k, n in itertools.product([-7, 0, 2, 1000, 2**31, -(2**63)], [*range(-4, 9), 2**31 - 1]):
        expected, received = paths.slow(x, n, k), paths.fast(x, n, k)
        may_overflow = abs(k * n * k) >= 2**62 or abs(k) >= 2**62
        assert received == (expected or DECLINED) or (may_overflow and received is DECLINED)


def test_a_wrong_number_of_arguments_is_left_to_the_slow_path(paths_of):
    launcher = paths_of("host_long").launcher
    assert {launcher(), launcher(1, 2), launcher(1, 2, 3, 4), launcher(1, 2, 3, n=4)} == {DECLINED}


def test_the_slow_path_gets_the_arguments_as_they_were_given(paths_of):
    paths = paths_of("host_long")
    launcher = paths.make(Setting(bytes(CONFIGURATION.size), None, lambda *x: x, None))
    arguments, keywords = launcher(1, "2", n=3, m=4)
    assert (list(arguments), keywords) == ([1, "2"], {"n": 3, "m": 4})


def test_it_keeps_no_reference_to_an_argument(paths_of):
    paths, values = paths_of("host_floats"), [*arrays().values(), np.int64(2**40)]

    def references():
        for value in values:
            paths.fast(value, 8), paths.fast(None, value)
        return [*map(sys.getrefcount, values)]

    assert references() == references()


def test_an_interrupt_in_a_reader_is_raised(paths_of, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("ctypes_bridge.binding.launch.fast.pointers.check_elements", interrupted)
    with pytest.raises(KeyboardInterrupt):
        paths_of("host_floats").fast(np.zeros(8, np.float32), 8)


def test_a_tensor_is_read_with_no_bytecode(paths_of, mode, monkeypatch):
    torch = pytest.importorskip("torch")
    if mode == "in Python" or not hasattr(torch.Tensor, "__dlpack_c_exchange_api__"):
        pytest.skip("needs the library's own code, and DLPack's exchange API")
    paths, tensor = paths_of("host_floats"), torch.zeros(8)
    expected = paths.slow(tensor, 8)
    assert paths.fast(tensor, 8) == expected
    monkeypatch.setattr(torch.Tensor, "data_ptr", None)
    assert paths.fast(tensor, 8) == expected


def test_a_freed_tensor_is_refused_though_its_offset_is_a_valid_address(paths_of):
    """Debian's Python lies at 4 MiB, so a view that far into a freed storage points at its code."""
    torch = pytest.importorskip("torch")
    paths, memory = paths_of("host_floats"), np.zeros(8, np.float32)
    whole = torch.zeros(8)
    assert paths.slow(whole, 8) == paths.fast(whole, 8)  # The slow path meets each class first.
    storage = torch._C._construct_storage_from_data_pointer(0, torch.device("cpu"), 1 << 60)
    freed = torch.empty(0).set_(storage, memory.ctypes.data // 4, (8,))
    assert freed.data_ptr() == memory.ctypes.data
    assert (paths.fast(freed, 8), paths.slow(freed, 8)) == (DECLINED, None)


def test_a_change_to_the_native_code_changes_the_name_that_a_library_exports():
    """A prebuilt library would misread other structs, and apply older rules."""
    kinds = [x for x in vars(structs).values() if isinstance(x, type) and hasattr(x, "_fields_")]
    fields = [(name, getattr(x, name).offset) for x in kinds for name, _ in x._fields_]
    files = sorted((SUPPORT / "fast_path").iterdir())
    code = [re.sub(r"//.*|\s", "", each.read_text()) for each in files]
    checksum = zlib.crc32(repr((structs.API_FUNCTIONS, fields, code)).encode())
    assert (structs.EXPORT, checksum) == ("cb_fast_path_v2", 2250155682)


def test_the_usual_arguments_take_it(paths_of):
    given = arrays()
    on_device = ["own", "address", "void pointer", "typed pointer", "cuda tensor", "cuda parameter"]
    on_device += ["cupy", "allocation", "gpuarray"]
    on_host = ["host", "host address", "host pointer", "ctypes array", "byref", "cpu tensor"]
    for name, usual in {
        "kernel_counted": on_device,
        "host_counted": on_device,
        "host_floats": [*on_device, *on_host, "null"],
        "kernel_vectors": ["own", "own rows"],
        "host_reference": ["own", "host", "byref", "typed pointer"],
        "host_text": ["text"],
        "host_span": ["struct"],
        "host_spans": ["struct", "byref struct"],
        "host_stream": ["stream", "null"],
    }.items():
        paths = paths_of(name)
        for each in given.keys() & usual:
            expected = paths.slow(given[each], 8)
            received = [paths.fast(given[each], 8) for _ in range(2)]
            assert received[1] == expected, (name, each)


@pytest.mark.parametrize("name", ["kernel_counted", "host_counted"])
def test_a_remembered_address_is_refused_once_it_is_freed(lib, paths_of, name):
    paths, driver = paths_of(name), lib._module.backend.current_context().driver
    address = driver.get("cuMemAlloc", 4096)
    assert paths.fast(address, 1024) == paths.slow(address, 1024)
    driver.call("cuMemFree", address)
    assert paths.fast(address, 1024) is DECLINED
    assert paths.slow(address, 1024) is None


@pytest.mark.skipif(sys.platform != "linux", reason="relies on how Linux unmaps")
def test_a_remembered_host_address_is_refused_once_it_is_unmapped(paths_of):
    paths, memory = paths_of("host_floats"), mmap.mmap(-1, 1 << 26)
    address = np.frombuffer(memory, np.uint8).ctypes.data + (1 << 25)
    assert paths.fast(address, 0) == paths.slow(address, 0)
    memory.close()
    assert paths.fast(address, 0) is DECLINED
