"""The package as a whole: its public names, its layers, and what importing it does."""

import ast
import inspect
import runpy
from pathlib import Path

import pytest

import ctypes_bridge as cb

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "ctypes_bridge"
LAYERS = [
    "display",
    "errors",
    "abi",
    "compiler",
    "runtime",
    "binding",
    "ops",
    "lang",
    "random",
    "testing",
    "__init__",
    "tools",
]


def layer_of(parts):
    first = parts[0].removesuffix(".py") if parts else "__init__"
    return LAYERS.index("tools" if first == "__main__" else first)


@pytest.mark.parametrize("path", sorted(PACKAGE.rglob("*.py")), ids=lambda path: path.stem)
def test_imports_point_down(path):
    parts = path.relative_to(PACKAGE).parts
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            target = [
                *parts[: len(parts) - node.level],
                *filter(None, (node.module or "").split(".")),
            ]
            assert layer_of(target) <= layer_of(parts), f"{path} imports {node.module}"


def test_no_module_shadows_a_public_name():
    modules = [name for name in cb.__all__ if inspect.ismodule(getattr(cb, name))]
    assert modules == ["lang", "ops", "random", "testing"]


def test_errors_have_one_base():
    for name in ("BuildError", "LoadError", "ArgumentError", "HostError", "CudaError"):
        assert issubclass(getattr(cb, name), cb.Error)
    assert issubclass(cb.KernelFault, cb.CudaError)


def test_importing_does_nothing(python, tmp_path):
    script = """
        import sys
        heavy = {"pycuda", "subprocess", "filelock", "ml_dtypes"} & set(sys.modules)
        print(heavy, "libcuda" in open("/proc/self/maps").read())
    """
    assert python(script, CTYPES_BRIDGE_CACHE=str(tmp_path / "cache")).stdout == "set() False\n"
    assert not (tmp_path / "cache").exists()


def test_the_demo_verifies_itself(backend, capsys):
    runpy.run_path(str(ROOT / "examples" / "demo.py"), run_name="__main__")
    output = capsys.readouterr().out
    assert output.count("\nok ") == 5
    assert "Hello World!" in output
