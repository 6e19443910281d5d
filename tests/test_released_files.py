"""What a release stored opens in this one. The release itself, from the git history, writes it."""

import ctypes
import io
import pickle
import pickletools
import subprocess
import tarfile

import numpy as np
import pytest
from conftest import ROOT

import ctypes_bridge as cb
from ctypes_bridge import pickles

RELEASES = [  # Each one's commit, and the format of its libraries.
    pytest.param("9b85b13", 1, id="0.1.0"),
    pytest.param("06a650b", 2, id="0.2.0"),
]

STORE = '''
import sys, pickle, numpy as np, ctypes_bridge as cb
from ctypes_bridge import lang
SOURCE = """
__device__ float gain = 1;
__global__ void scale(float* x) { x[threadIdx.x] *= gain; }
__global__ void scale(int* x) { x[threadIdx.x] *= 10; }
__global__ void fill(float* x, float value) { x[threadIdx.x] = value; }
extern "C" int launch_fill(float* x, int n) { return fill<<<1, n>>>(x, 7), n; }
"""
path = cb.build(source=SOURCE, output=sys.argv[1])
lib = cb.load(path)
lib.globals["gain"] = 3
generator = cb.random.Generator(5)
stored = {
    "library": lib,
    "kernel": lib.fill,
    "launcher": lib.launch_fill,
    "overloads": lib.scale,
    "variables": lib.globals,
    "types": lib.dtypes,
    "declared": cb.load(path, declarations="const char* cb_error_text(void);"),
    "array": cb.to_device(np.arange(4, dtype=np.float32)),
    "fused": cb.elementwise("const float* x, float* y", "y = 2 * x"),
    "generator": generator,
    "devices": cb.devices(),
    "timing": cb.benchmark(lambda: None),
    "error": cb.CudaError("lost", 700, "cudaErrorIllegalAddress"),
    "type": lang.float32[:, ::1],
}
if cb.is_sim():
    with cb.profile_memory() as stored["profile"]:
        lib.fill[1, 32](cb.empty(32, np.float32), 1)
with open(f"{sys.argv[1]}/stored.pickle", "wb") as file:
    pickle.dump(stored, file)
'''

STORE_SINCE_FORMAT_2 = '''
import ctypes
from ctypes_bridge.pycuda import gpuarray
more = cb.compile(source="""#include <torch/extension.h>
__device__ int step = 1;
template <class T> __global__ void add(T* x) { x[threadIdx.x] += step; }
__global__ void twice(float* x) { x[threadIdx.x] *= 2; }
namespace shapes { int area(int width, int height = 2) { return width * height; } }
torch::Tensor doubled(torch::Tensor x) {
  auto y = x.clone();
  twice<<<1, y.numel()>>>(y.data_ptr<float>());
  return y;
}""")
more.globals["step"] = 4
more.add[1, 1](cb.zeros(1, np.int32))
lib.launch_fill.restype = ctypes.c_int
stored = {
    "library": more,
    "launcher": lib.launch_fill,
    "gpuarray": gpuarray.to_gpu(np.arange(3)),
    "strided": lang.to_device(np.arange(4).reshape(2, 2).T),
    "error": cb.TuningError("none passed"),
    "tuning": cb.tune(
        source="__global__ void put(int* x) { *x = N; }", kernel="put", space={"N": [1, 2]},
        launch=lambda p: (1, 1), arguments=(np.int32([0]),), expected={"x": [2]},
    ),
}
if not cb.is_sim():
    stored["resources"] = lib.fill.resources
with open(f"{sys.argv[1]}/more.pickle", "wb") as file:
    pickle.dump(stored, file)
'''


def check_stored(stored):
    x, integers = stored["array"], cb.full(4, 2, np.int32)
    assert x.get().tolist() == [0, 1, 2, 3]
    for _ in range(2):
        stored["overloads"][1, 4](x)
    stored["library"].scale[1, 4](integers)
    assert (x.get().tolist(), integers.get().tolist()) == ([0, 9, 18, 27], [20] * 4)
    stored["kernel"][1, 2](x, 5)
    assert [stored["launcher"](each, 1) for each in (x, int(x), x)] == [1] * 3
    stored["fused"](x, x)
    assert x.get().tolist() == [14, 10, 36, 54]
    assert (stored["variables"]["gain"].item(), list(stored["types"])) == (3, [])
    assert stored["declared"].cb_error_text() == ""
    assert (
        stored["generator"].random(3).get().tolist()
        == cb.random.Generator(5).random(3).get().tolist()
    )
    assert stored["devices"][0].name == cb.devices()[0].name
    assert len(stored["timing"].samples_ms) == 30
    assert (stored["error"].code, stored["type"]) == (700, cb.lang.float32[:, ::1])
    if cb.is_sim():
        assert [each.sectors for each in stored["profile"].lines] == [4]


def check_stored_since_format_2(stored):
    lib, x = stored["library"], cb.zeros(1, np.int32)
    stored["tuning"].kernel(x)
    lib.add[1, 1](x)
    assert (x.item(), lib["shapes::area"](3)) == (6, 6)
    assert [each.status for each in stored["tuning"].variants] == ["right", "wrong"]
    assert stored["gpuarray"].get().tolist() == [0, 1, 2]
    assert stored["strided"].copy_to_host().tolist() == [[0, 2], [1, 3]]
    assert isinstance(stored["error"], cb.TuningError)
    assert cb.is_sim() or stored["resources"].registers > 0
    assert stored["launcher"].restype is ctypes.c_int
    with pytest.raises(cb.KernelFault, match="wrote element 2 of `x`, which has 2"):
        stored["launcher"](cb.zeros(2, np.float32), 3)
        cb.synchronize()
    torch = pytest.importorskip("torch")
    assert lib.doubled(torch.ones(2, device="cpu" if cb.is_sim() else "cuda")).tolist() == [2, 2]


def run_release(python, commit, script, tmp_path):
    """Run a script under a release. Returns the library that it built in the folder sys.argv[1]."""
    archive = ["git", "archive", commit, "ctypes_bridge", "cuda_src"]
    try:
        content = subprocess.run(archive, cwd=ROOT, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("needs the git history")
    release, output = tmp_path / "release", tmp_path / "output"
    output.mkdir()
    with tarfile.open(fileobj=io.BytesIO(content)) as files:
        files.extraction_filter = getattr(tarfile, "data_filter", None)
        files.extractall(release)
    python(script, output, folder=release)
    (path,) = (each for each in output.iterdir() if each.suffix in (".so", ".dll", ".dylib"))
    return path


@pytest.mark.extended
@pytest.mark.parametrize(("commit", "format"), RELEASES)
def test_its_libraries_and_pickles_open(backend, commit, format, tmp_path, python):
    path = run_release(python, commit, STORE + STORE_SINCE_FORMAT_2 * (format >= 2), tmp_path)
    x = cb.zeros(4, np.float32)  # First, so that later tests have today's simulator.
    lib = cb.load(path)
    assert (lib._module.manifest.format, lib.launch_fill(x, 2)) == (format, 2)
    assert x.get().tolist() == [7, 7, 0, 0]
    stored = path.with_name("stored.pickle").read_bytes()
    check_stored(pickle.loads(stored))

    # Stored again, they name one function of ours, and the public classes that cannot move.
    again = pickle.dumps(pickle.loads(stored) | {"type": None}, protocol=2)
    names = {name for code, name, _ in pickletools.genops(again) if code.name == "GLOBAL"}
    ours = {name for name in names if name.startswith("ctypes_bridge")}
    assert ours == {"ctypes_bridge.pickles restore", "ctypes_bridge.errors CudaError"}
    check_stored(pickle.loads(again) | {"type": cb.lang.float32[:, ::1]})
    if format >= 2:
        check_stored_since_format_2(pickle.loads(path.with_name("more.pickle").read_bytes()))


@pytest.mark.extended
def test_an_older_simulator_never_serves_a_newer_library(sim, tmp_path, python):
    old = run_release(python, "9b85b13", STORE, tmp_path)
    source = """extern "C" int capture_status() {
      cudaStreamCaptureStatus status;
      unsigned long long id;
      cudaStream_t stream;
      cudaStreamCreate(&stream);
      cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
      return cudaStreamGetCaptureInfo(stream, &status, &id);
    }"""
    new = cb.build(source=source, output=tmp_path / "new")
    loads = "import sys; libraries = [cb.load(each) for each in sys.argv[1:]]\n"
    python(loads + "assert libraries[1].capture_status() == 0", old, new)

    no_compiler = {"CTYPES_BRIDGE_CXX": str(tmp_path / "absent")}
    uses_old = loads + "assert libraries[-1].launch_fill(cb.empty(2, np.float32), 2) == 2"
    python(uses_old, old, **no_compiler)
    python(uses_old, new, old, **no_compiler)
    # Nor need the cache be one that libraries load from.
    unloadable = "import ctypes; from ctypes_bridge.runtime.device import simulator\n"
    unloadable += f"simulator._library_of = lambda _: ctypes.CDLL({str(tmp_path)!r})\n"
    python(unloadable + uses_old, old)
    assert "Load the newer library first" in python(loads, old, new, status=1, **no_compiler).stderr


def test_each_place_in_the_tables_exists():
    for place in [*pickles._MAKERS.values(), *pickles._MOVED.values()]:
        assert callable(pickles._resolve(place))


def test_a_later_releases_pickle_is_refused():
    with pytest.raises(cb.LoadError, match="pickled array comes from a later ctypes_bridge"):
        pickles.restore(pickles.VERSION + 1, "array")
