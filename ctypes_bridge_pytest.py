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
    config.addinivalue_line("markers", "cb_gpu: a ctypes_bridge test that runs only on a GPU")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "cb_backend" in metafunc.fixturenames and not metafunc.definition.get_closest_marker(
        "cb_gpu"
    ):
        metafunc.parametrize("cb_backend", ["gpu", "sim"], indirect=True)


def pytest_itemcollected(item: pytest.Item) -> None:
    if isinstance(item, pytest.Function) and item.get_closest_marker("cb_gpu"):
        item.fixturenames = ["cb_backend", *item.fixturenames]


@pytest.fixture
def cb_backend(request: pytest.FixtureRequest) -> Iterator[str]:
    """Runs a test on each backend that is there, and gives its name."""
    import ctypes_bridge as cb

    name = getattr(request, "param", "gpu")
    if name == "gpu" and not cb.has_gpu():
        (pytest.fail if request.config.getoption("--cb-require-gpu") else pytest.skip)(
            "needs a GPU"
        )
    with cb.use_backend(name):
        yield name
        cb.synchronize()  # A fault is this test's, and not the next one's.
