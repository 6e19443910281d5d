"""profile_memory() counts what a GPU would."""

import numpy as np
import pytest
from checker.planted import HERE

import ctypes_bridge as cb

WARPS = 2 * 32


def profile_of(kernel):
    with cb.profile_memory() as profile:
        kernel[2, 1024](cb.zeros(8192, np.float32), cb.zeros(8192, np.float32))
    return profile


@pytest.fixture
def patterns(sim):
    return cb.compile(HERE / "patterns.cu")


@pytest.mark.parametrize(
    ("name", "sectors", "ideal"),
    [("coalesced", 4, 4), ("strided", 16, 4), ("offset", 5, 4), ("broadcast", 1, 1)],
)
def test_sectors_of_a_read_beside_a_coalesced_write(patterns, name, sectors, ideal):
    (line,) = profile_of(patterns[name]).lines
    assert f"void {name}(" in line.text
    assert line.global_requests == 2 * WARPS
    assert (line.sectors, line.ideal_sectors) == ((sectors + 4) * WARPS, (ideal + 4) * WARPS)


@pytest.mark.parametrize(("name", "conflicts"), [("transpose", 31), ("padded", 0)])
def test_bank_conflicts(patterns, name, conflicts):
    write, read = profile_of(patterns[name]).lines
    assert (write.shared_requests, write.bank_conflicts) == (WARPS, 0)
    assert (read.shared_requests, read.bank_conflicts) == (WARPS, conflicts * WARPS)


def test_the_listing(patterns):
    listing = str(profile_of(patterns.transpose)).splitlines()
    assert listing[0].endswith("patterns.cu")
    (row,) = (" ".join(each.split()) for each in listing if "tile[x][y]" in each)
    assert row == "19 4.0, ideal 4.0 1,984 in 64 requests | out[INDEX] = tile[x][y];"


def test_a_notebook_shows_source_as_text_and_waste_as_heat(sim):
    source = """__global__ void k(const float* in, float* out) {
      const float value = in[threadIdx.x * 8];  // <script>
      out[blockIdx.x * 1024 + threadIdx.x] = value;
    }"""
    rows = profile_of(cb.compile(source=source).k)._repr_html_().split("<tr")
    (wasteful,) = (row for row in rows if "&lt;script&gt;" in row)
    assert [row for row in rows[1:] if ", 0.00)" not in row] == [wasteful]
    assert "<script>" not in "".join(rows)


def test_loops_and_wide_elements(sim):
    source = """__global__ void k(const float* in, float* out) {
      float sum = 0;
      for (int i = 0; i < 3 && threadIdx.x < 32; ++i)
        sum += reinterpret_cast<const float4*>(in)[32 * i + threadIdx.x].x;
      if (threadIdx.x == 0) out[blockIdx.x] = sum;
    }"""
    read, write = profile_of(cb.compile(source=source).k).lines
    assert (read.global_requests, read.sectors, read.ideal_sectors) == (6, 6 * 16, 6 * 4)
    assert (write.global_requests, write.sectors) == (2, 2)


def test_nothing_to_count(sim):
    with cb.profile_memory() as profile:
        cb.ops.sum(cb.zeros(8, np.float32))
    assert profile.lines == []
    assert "No checked kernel" in str(profile)


def test_it_needs_the_simulator(gpu):
    with pytest.raises(cb.ArgumentError, match="counts on the simulator"), cb.profile_memory():
        pass
