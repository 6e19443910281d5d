"""cuFFT's callbacks, which run as device code."""

import numpy as np
import pytest
from conformance.scenarios import library, run_scenario, scenarios_in
from conformance.vendor.calling import folders_with, integers

import ctypes_bridge as cb

pytestmark = pytest.mark.extended


@pytest.fixture
def lib(backend):
    if backend == "gpu" and not any(folders_with("cufft.h")[0].parent.glob("lib*/*cufft_static.a")):
        pytest.skip("needs NVIDIA's static cuFFT")
    return library("fft_callbacks", backend, backend == "sim")


@scenarios_in("fft_callbacks")
def test_scenario(lib, backend, stem, name):
    run_scenario(stem, name, backend, checked=backend == "sim")


def assert_spectrogram(lib):
    samples, window = integers((2, 8), "i1"), np.hanning(8).astype("f4")
    powers = cb.empty((2, 5), "f4")
    assert lib.spectrogram(cb.asarray(samples), cb.asarray(window), powers) == 0
    np.testing.assert_allclose(powers.get(), abs(np.fft.rfft(samples * window)) ** 2, 1e-5, 1e-5)


def test_callbacks_change_the_types_of_both_sides(lib):
    assert_spectrogram(lib)


@pytest.mark.slow
def test_an_unchecked_build(sim):
    assert_spectrogram(library("fft_callbacks", "sim", False))


@pytest.mark.parametrize(
    ("samples", "powers", "report"),
    [
        (
            15,
            10,
            r"(?s)load callback, .* \(15, 0, 0\) read .*`dataIn`.*fft_callbacks.cu:10: return",
        ),
        (16, 9, r"store callback, .* \(9, 0, 0\) wrote .*`callerInfo`"),
    ],
)
def test_a_callbacks_accesses_are_checked(sim, samples, powers, report):
    arrays = cb.zeros(samples, "i1"), cb.zeros(8, "f4"), cb.zeros(powers, "f4")
    with pytest.raises(cb.KernelFault, match=report):
        library("fft_callbacks", "sim", True).spectrogram(*arrays)


def test_a_load_of_unwritten_memory_is_reported(sim):
    arrays = cb.empty(16, "i1"), cb.full(8, 1, "f4"), cb.zeros(10, "f4")
    with pytest.raises(cb.KernelFault, match=r"load callback, .*`dataIn`, which nothing had"):
        library("fft_callbacks", "sim", True).spectrogram(*arrays)


def test_a_repeated_transform_calls_its_callbacks_each_time(sim):
    powers = np.full(6, np.nan, "f4")
    library("fft_callbacks", "sim", True).repeat_spectrogram(6, powers)
    assert powers.tolist() == [0, 1, 4, 9, 16, 25]


def test_a_callback_of_another_type_is_refused(sim):
    with pytest.warns(RuntimeWarning, match="INVALID_TYPE: the callback's type is not that of"):
        assert library("fft_callbacks", "sim", True).attach_another_type() == 3
