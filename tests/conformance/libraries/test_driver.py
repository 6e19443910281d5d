"""NVRTC, and the driver's modules, textures and virtual memory, from C++."""

import pytest
from conformance.scenarios import library, run_scenario, scenarios_in
from conformance.vendor.calling import folders_with, ignoring_reasons

import ctypes_bridge as cb

pytestmark = pytest.mark.slow


@ignoring_reasons
@scenarios_in("modules", "driver_textures", "virtual_memory")
def test_scenario(backend, stem, name):
    if backend == "gpu":
        folders_with("nvrtc.h")
    run_scenario(stem, name, backend, checked=backend == "sim")


def test_an_array_and_its_copies_are_checked(sim):
    lib, rows = library("driver_textures", "sim", True), cb.full(4, 7, "f4")
    lib.fetch_after_copying(rows, 2, out := cb.zeros(1, "f4"))
    assert out.get() == 7
    with pytest.raises(cb.KernelFault, match="fetch_second_row.* nothing had written"):
        lib.fetch_after_copying(rows, 1, out)
    with pytest.raises(cb.Error, match="cuMemcpy2D"):
        lib.fetch_after_copying(cb.zeros(3, "f4"), 2, out)


@pytest.mark.parametrize(
    ("format_", "flags", "feature"), [(0xB0, 0, "a packed format"), (0x20, 0x40, "a sparse")]
)
def test_lacking_arrays_are_named(sim, format_, flags, feature):
    with pytest.raises(cb.KernelFault, match=f"cuArray3DCreate was asked for {feature}"):
        library("driver_textures", "sim", True).create_array(format_, flags)


def test_a_filter_of_integers_is_named(sim):
    with pytest.raises(cb.KernelFault, match="was asked for a linear filter of integers"):
        library("driver_textures", "sim", True).filter_integers()


def test_mapped_memory_is_checked(sim):
    lib = library("virtual_memory", "sim", True)
    with pytest.raises(cb.KernelFault, match=r"thread \(0, 0, 0\) read .* nothing had written"):
        lib.add_one_in(1)
    with pytest.raises(
        cb.KernelFault, match=r"add_one, block \(0, 0, 0\), thread \(0, 0, 0\) read"
    ):
        lib.add_one_in(3)


def test_a_graph_fills_a_range_for_as_long_as_all_of_it_is_mapped(sim):
    lib = library("virtual_memory", "sim", True)
    assert lib.fill_after_unmapping(2) == 0x01010103
    with pytest.raises(cb.KernelFault, match="cudaMemsetAsync used memory that was freed"):
        lib.fill_after_unmapping(1)
