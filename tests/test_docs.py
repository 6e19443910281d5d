"""The docs' complete programs run, their links lead somewhere, and they leave nothing out."""

import re

import pytest
from conftest import ROOT

import ctypes_bridge as cb

PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
}
# A block that is marked `py` is a fragment.
PROGRAMS = [
    pytest.param(program, id=f"{path.stem}-{i}")
    for path, text in PAGES.items()
    for i, program in enumerate(re.findall(r"```python\n(.*?)```", text, re.S))
]


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_program_runs(backend, program):
    assert "assert" in program
    exec(program, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_links(page):
    prose = re.sub(r"```.*?```|`.*?`", "", PAGES[page], flags=re.S)
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose):
        target = (page.parent / file).resolve() if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[target], re.M)
            assert anchor in [each.lower().replace(" ", "-") for each in headings]


def test_each_public_name_is_documented():
    words = set(re.findall(r"\w+", "".join(PAGES.values())))
    assert set(cb.__all__) <= words


def test_one_table_has_each_environment_variable():
    source = "".join(path.read_text("utf-8") for path in ROOT.glob("ctypes_bridge/**/*.py"))
    listed = re.findall(r"^\| `(CTYPES_BRIDGE_\w+)`", PAGES[ROOT / "docs" / "commands.md"], re.M)
    assert set(listed) == set(re.findall(r"CTYPES_BRIDGE_\w+", source))
