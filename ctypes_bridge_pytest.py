"""The pytest plug-in. It lies outside the package, so that other projects never import that."""

from __future__ import annotations

from collections.abc import Iterator

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("ctypes_bridge").addoption(
        "--cb-require-gpu",
        action="store_true",
        help="fail the tests that would skip for lack of one",
    )


def pytest_configure(config: pytest.Config) -> None:
    for name, place in (("gpu", "a GPU"), ("sim", "the simulator")):
        config.addinivalue_line("markers", f"cb_{name}: a ctypes_bridge test for {place} alone")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    test = metafunc.definition
    if "cb_backend" in metafunc.fixturenames and not _marked_backend(test):
        chosen = (
            str(mark.args[:1]) + str(mark.kwargs) for mark in test.iter_markers("parametrize")
        )
        if not any("cb_backend" in names for names in chosen):
            metafunc.parametrize("cb_backend", ["gpu", "sim"], indirect=True)


def pytest_itemcollected(item: pytest.Item) -> None:
    if isinstance(item, pytest.Function) and _marked_backend(item):
        item.fixturenames = ["cb_backend", *item.fixturenames]


def _marked_backend(item: pytest.Item) -> str | None:
    return next((name for name in ("gpu", "sim") if item.get_closest_marker(f"cb_{name}")), None)


@pytest.fixture
def cb_backend(request: pytest.FixtureRequest) -> Iterator[str]:
    """Runs a test on each backend that is there, and gives its name."""
    import ctypes_bridge as cb

    name = _marked_backend(request.node) or request.param
    if name == "gpu" and not cb.has_gpu():
        (pytest.fail if request.config.getoption("--cb-require-gpu") else pytest.skip)(
            "needs a GPU"
        )
    with cb.use_backend(name):
        yield name
        cb.synchronize()  # A fault is this test's, and not the next one's.
