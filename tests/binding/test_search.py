"""Finding a library by name, and finding what it depends on."""

import os
import shutil

import numpy as np
import pytest
from conftest import plain_library

import ctypes_bridge as cb
from ctypes_bridge.binding import loading


def answering(value, output, options):
    return cb.build(
        source=f'extern "C" int answer() {{ return {value}; }}', output=output, **options
    )


def test_the_search_path_comes_before_the_package(build_options, tmp_path, monkeypatch):
    folders = [tmp_path / name for name in ("absent", "größe 1", "second")]
    monkeypatch.setenv("CTYPES_BRIDGE_LIB_PATH", os.pathsep.join(map(str, folders)))
    answering(2, folders[2] / "vector_add", build_options)
    assert cb.load("vector_add").answer() == 2
    first = answering(1, folders[1] / "vector_add", build_options)
    assert cb.load("vector_add").answer() == cb.load(first.name).answer() == 1


def test_a_miss_names_the_folders_and_the_other_backends_file(sim, tmp_path, monkeypatch):
    monkeypatch.setenv("CTYPES_BRIDGE_LIB_PATH", str(tmp_path))
    for name in ("k.so", "k.dll"):
        (tmp_path / name).touch()
    with pytest.raises(cb.LoadError, match='is not for the "sim" backend') as miss:
        cb.load("k")
    assert str(tmp_path) in str(miss.value)


def test_a_built_in_with_no_file_builds_on_first_use(backend, tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "BUILT_LIBRARIES", tmp_path)
    a, c = np.ones(3, np.float32), np.zeros(3, np.float32)
    cb.load("vector_add").add_vectors(a, a, c, 3)
    assert c.tolist() == [2] * 3
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("error")
def test_a_library_older_than_its_source_is_reported_and_kept(build_options, tmp_path, monkeypatch):
    for name in ("BUILT_LIBRARIES", "KERNELS"):
        monkeypatch.setattr(loading, name, tmp_path)
    (tmp_path / "k.cu").write_text('#include "k.cuh"')
    (tmp_path / "k.cuh").write_text("")
    path = answering(1, tmp_path / "k", build_options)
    before = path.read_bytes()
    assert cb.load("k").answer() == 1
    os.utime(tmp_path / "k.cuh", (path.stat().st_mtime + 10,) * 2)
    with pytest.warns(UserWarning, match=r"is older than its source, .*k\.cuh. Run `make build`"):
        assert cb.load("k").answer() == 1
    assert path.read_bytes() == before


def test_a_dependency_is_found_beside_the_library_or_named(tmp_path):
    (tmp_path / "base.cpp").write_text('extern "C" int base() { return 40; }')
    (tmp_path / "top.cpp").write_text('extern "C" { int base(); int top() { return base() + 2; } }')
    base = plain_library(tmp_path / "libbase", tmp_path / "base.cpp")
    top = plain_library(tmp_path / "top", tmp_path / "top.cpp", base)
    shipped = tmp_path / "shipped"
    shipped.mkdir()
    shutil.move(top, shipped)
    with pytest.raises(cb.LoadError, match=f"needs {base.name}, which cannot be found. Install it"):
        cb.load(shipped / top.name, "int top();")
    shutil.move(base, shipped)
    assert cb.load(shipped / top.name, "int top();").top() == 42


def test_without_a_cache_a_changed_file_is_never_taken_for_the_old(
    build_options, tmp_path, monkeypatch
):
    versions = [answering(value, tmp_path / f"v{value}", build_options) for value in (1, 2)]
    path = tmp_path / versions[0].name.replace("v1", "k")
    monkeypatch.setenv("CTYPES_BRIDGE_CACHE", str(versions[0] / "no folder"))
    shutil.copy(versions[0], path)
    assert cb.load(path).answer() == 1
    path.rename(tmp_path / "aside")
    shutil.copy(versions[1], path)
    with pytest.raises(cb.LoadError, match="has changed, and this process can load it only once"):
        cb.load(path)
