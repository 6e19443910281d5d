"""cuFFT's plans for several devices. cuFFT lets one device stand for each of them."""

import ctypes

import numpy as np
import pytest
from conformance.vendor.calling import Functions, ignoring_reasons, integers, library
from conformance.vendor.test_cufft import FORWARD, INVERSE, TYPES, assert_close

import ctypes_bridge as cb

INPUT, OUTPUT, IN_PLACE, SHUFFLED = range(4)
TO_DEVICES, TO_HOST, BETWEEN_DEVICES = range(3)


class Parts(ctypes.Structure):
    _fields_ = (
        ("version", ctypes.c_int),
        ("count", ctypes.c_int),
        ("devices", ctypes.c_int * 64),
        ("starts", ctypes.c_void_p * 64),
        ("sizes", ctypes.c_size_t * 64),
    )


class Descriptor(ctypes.Structure):
    _fields_ = (
        ("version", ctypes.c_int),
        ("parts", ctypes.POINTER(Parts)),
        ("library", ctypes.c_int),
        ("format", ctypes.c_int),
    )


class Plan:
    """A plan for several devices. `status` is that of making it."""

    def __init__(self, call, shape, kind, batches=1, devices=2):
        self.call, self.handle = call, call.create("cufftCreate", kind=ctypes.c_int)
        call("cufftXtSetGPUs", self.handle, devices, np.zeros(devices, "i4"))
        layout = len(shape), np.array(shape, "i4"), None, 1, 0, None, 1, 0
        tail = TYPES[kind], batches, np.zeros(devices, "u8")
        self.status = call.status("cufftMakePlanMany", self.handle, *layout, *tail)

    def __call__(self, name, *arguments):
        self.call(f"cufftXt{name}", self.handle, *arguments)

    def allocate(self, format_=IN_PLACE, values=None):
        self("Malloc", ctypes.byref(data := ctypes.POINTER(Descriptor)()), format_)
        if values is not None:
            self("Memcpy", data, values, TO_DEVICES)
        return data

    def get(self, data, shape, dtype):
        self("Memcpy", values := np.full(shape, np.nan, dtype), data, TO_HOST)
        return values

    def assert_parts(self, data, expected):
        """Each device's memory starts with its own one of these arrays."""
        for start, wanted in zip(data[0].parts[0].starts[:2], expected, strict=True):
            part = np.full(wanted.shape, np.nan, "c8")
            self.call("cudaMemcpy", part, ctypes.c_void_p(start), ctypes.c_size_t(part.nbytes), 2)
            assert_close(part, wanted)


@pytest.fixture
def call(backend):
    return Functions(library(backend).address_of)


@pytest.mark.parametrize("shape", [(33, 35), (32, 33, 3)])
def test_a_transform_moves_the_split_from_the_first_axis_to_the_second(call, shape):
    plan, x = Plan(call, shape, "C2C"), integers(shape, "c8")
    data, copy, spectrum = plan.allocate(values=x), plan.allocate(), np.fft.fftn(x.astype("c16"))
    plan.assert_parts(data, np.array_split(x, 2))
    plan("ExecDescriptorC2C", data, data, FORWARD)
    assert_close(plan.get(data, shape, "c8"), spectrum)
    assert data[0].format == SHUFFLED
    plan.assert_parts(data, np.array_split(spectrum, 2, axis=1))
    plan("Memcpy", copy, data, BETWEEN_DEVICES)
    assert_close(plan.get(copy, shape, "c8"), spectrum)
    plan.assert_parts(copy, np.array_split(spectrum, 2))
    plan("ExecDescriptor", data, data, INVERSE)
    assert_close(plan.get(data, shape, "c8"), x * x.size)
    assert data[0].format == IN_PLACE
    call("cufftXtFree", data)


@pytest.mark.parametrize("length", [64, 2048])
def test_a_line_is_left_in_strings(call, length):
    plan, x, factors = Plan(call, [length], "C2C"), integers(length, "c8"), np.zeros(12, "i8")
    data, spectrum = plan.allocate(values=x), np.fft.fft(x.astype("c16"))
    plan("ExecDescriptorC2C", data, data, FORWARD)
    assert_close(plan.get(data, length, "c8"), spectrum)
    plan("QueryPlan", factors, 0)
    _, strings, _, substring, _, factor2 = factors[:6]
    by_string = spectrum.reshape(factor2, strings, substring).swapaxes(0, 1)
    plan.assert_parts(data, np.split(by_string, 2))


@pytest.mark.parametrize("shape", [(32, 36), (32, 34, 6)])
def test_real_transforms_have_padded_rows(call, shape):
    x, padded = integers(shape, "f8"), np.zeros((*shape[:-1], shape[-1] + 2), "f4")
    padded[..., :-2] = x
    forward, inverse, spectrum = Plan(call, shape, "R2C"), Plan(call, shape, "Z2D"), np.fft.rfftn(x)
    forward("ExecDescriptorR2C", data := forward.allocate(values=padded), data)
    assert_close(forward.get(data, spectrum.shape, "c8"), spectrum)
    forward.assert_parts(data, np.array_split(spectrum, 2, axis=1))
    data = inverse.allocate(SHUFFLED, np.ascontiguousarray(spectrum))
    inverse("ExecDescriptorZ2D", data, data)
    assert_close(inverse.get(data, padded.shape, "f8")[..., :-2], x * x.size)


def test_a_batch_is_dealt_out_whole(call):
    plan, x = Plan(call, [10], "R2C", batches=5), integers((5, 10), "f4")
    signals, spectra = plan.allocate(INPUT, x), plan.allocate(OUTPUT)
    assert signals[0].parts[0].sizes[:2] == [3 * 40, 2 * 40]
    plan("ExecDescriptorR2C", signals, spectra)
    assert_close(plan.get(spectra, (5, 6), "c8"), np.fft.rfft(x.astype("f8")))
    plan.assert_parts(spectra, np.array_split(np.fft.rfft(x.astype("f8")), 2))


@ignoring_reasons
def test_statuses(call):
    invalid_plan, internal_error, exec_failed, invalid_size, invalid_device = 1, 5, 6, 8, 11
    for shape, kind in ([32], "C2C"), ([96], "C2C"), ([64], "R2C"), ([16, 64], "C2C"):
        assert Plan(call, shape, kind).status == invalid_size
    unmade, devices = call.create("cufftCreate", kind=ctypes.c_int), np.array([0, 99], "i4")
    assert call.status("cufftXtSetGPUs", unmade, 2, devices) == invalid_device
    plan = Plan(call, [64], "C2C")
    assert call.status("cufftXtSetGPUs", plan.handle, 2, 0 * devices) == invalid_plan
    batch, x = Plan(call, [64], "C2C", batches=4), cb.zeros(512, "c8")
    assert call.status("cufftExecC2C", batch.handle, x, x, FORWARD) == exec_failed
    plan = Plan(call, [32, 32], "C2C")
    natural = [plan.allocate(values=integers(1024, "c8")) for _ in range(2)]
    assert call.status("cufftXtMemcpy", plan.handle, *natural, BETWEEN_DEVICES) == internal_error


def test_the_parts_are_checked(sim):
    call = Functions(library("sim").address_of)
    plan, longer = Plan(call, [64], "C2C", batches=2), Plan(call, [65], "C2C", batches=2)
    lib, data = library("sim"), plan.allocate(values=integers(128, "c8"))
    with pytest.raises(cb.KernelFault, match="read element 64 of `idata`, which has 64"):
        lib.transform_parts(longer.handle.value, ctypes.addressof(data[0]))
    with pytest.raises(cb.KernelFault, match="read `idata`, which nothing had written"):
        lib.transform_parts(plan.handle.value, ctypes.addressof(plan.allocate()[0]))


def test_a_line_in_strings_is_not_transformed_again(sim, capfd):
    plan = Plan(Functions(library("sim").address_of), [64], "C2C")
    data = plan.allocate(values=integers(64, "c8"))
    plan("ExecDescriptorC2C", data, data, FORWARD)
    assert plan.call.status("cufftXtExecDescriptorC2C", plan.handle, data, data, INVERSE) == 3
    assert "a 1-D transform needs the natural order" in capfd.readouterr().err


def test_a_wrong_descriptor_is_refused_with_the_reason(sim, capfd):
    call, x = Functions(library("sim").address_of), integers(256, "c8")
    two, four = (Plan(call, [64], "C2C", batches=4, devices=count) for count in (2, 4))
    data = two.allocate(values=x)
    assert call.status("cufftXtMemcpy", four.handle, data, 0 * x, TO_DEVICES) == 4
    assert call.status("cufftXtExecDescriptor", four.handle, data, data, FORWARD) == 4
    assert capfd.readouterr().err.count("its plan is for 4 devices, and a descriptor for 2") == 2
    assert (two.get(data, 256, "c8") == x).all()
    assert [call.status("cufftXtFree", data) for _ in range(2)] == [0, 4]
    assert "not from cufftXtMalloc, or was freed" in capfd.readouterr().err
