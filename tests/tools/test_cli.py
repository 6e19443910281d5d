"""The `ctypes-bridge` command."""

import json

import pytest

import ctypes_bridge as cb

CLI = "import runpy; runpy.run_module('ctypes_bridge', run_name='__main__')"


@pytest.fixture
def run(python, build_options):
    arch = ["--arch", build_options["arch"]] if "arch" in build_options else []
    return lambda *words, status=0: python(CLI, "run", *arch, *words, status=status)


def test_run_passes_on_arguments_output_and_status(run, tmp_path):
    (tmp_path / "inc").mkdir()
    (tmp_path / "inc" / "other.h").write_text("int twice(int);")
    (tmp_path / "other.cpp").write_text("int twice(int x) { return 2 * x; }")
    (tmp_path / "main.cu").write_text(
        """#include <other.h>
        #include <stdio.h>
        #include <stdlib.h>
        int main(int argc, char** argv) {
          for (int i = 1; i < argc; ++i) printf("[%s]", argv[i]);
          fprintf(stderr, "note");
          if (argc == 2) exit(twice(BASE));
          if (argc == 3) abort();
          if (argc == 4) return 9;
        }"""
    )
    words = [tmp_path / "main.cu", tmp_path / "other.cpp", "-I", tmp_path / "inc", "-DBASE=3"]
    assert run(*words).stdout == ""
    done = run(*words, "--", "a b; $x", status=6)
    assert (done.stdout, done.stderr) == ("[a b; $x]", "note")
    run(*words, "--", 1, 2, status=-6)
    assert run(*words, "--", "-I", "--", "", status=9).stdout == "[-I][--][]"


def test_run_reports_mistakes_without_a_traceback(run, tmp_path):
    path = tmp_path / "k.cu"
    path.write_text("__global__ void k() {}")
    assert run(path, status=1).stderr.startswith("There is no main() in")
    path.write_text("int main() {\n  return missing;\n}")
    assert run(path, status=1).stderr.startswith(f"{path}:2: error: ")


def test_run_runs_kernels(backend, python, tmp_path):
    (tmp_path / "hello.cu").write_text(
        """#include <stdio.h>
        __global__ void hello() { printf("thread %d\\n", threadIdx.x); }
        int main() { hello<<<1, 2>>>(); return cudaDeviceReset(); }"""
    )
    assert python(CLI, "run", tmp_path / "hello.cu").stdout == "thread 0\nthread 1\n"


def test_devices_as_text_and_json(backend, python):
    device = cb.devices()[0]
    text = python(CLI, "devices", "--all").stdout
    assert f"Device 0: {device.name}" in text
    assert "max_registers_per_block" in text
    document = json.loads(python(CLI, "devices", "--json").stdout)
    assert document["driver_version"] == device.driver_version
    assert document["devices"][0]["multiprocessors"] == device.multiprocessors
