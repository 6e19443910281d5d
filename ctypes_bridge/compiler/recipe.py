"""What to build: a user's request, checked and put in one form."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..abi.names import canonical
from ..errors import ArgumentError, BuildError

PathLike = str | os.PathLike[str]
Names = str | Iterable[str] | None
Paths = PathLike | Iterable[PathLike] | None
Defines = Mapping[str, object] | Names
Architectures = str | int | Iterable[str | int] | None

CHECKED_VARIABLE = "CTYPES_BRIDGE_CHECKED"

CUDA_SUFFIXES = (".cu", ".cuh")
CPP_SUFFIXES = (".cpp", ".cc", ".cxx")
BINARY_SUFFIXES = (".o", ".obj", ".a", ".lib")

_PATH_FLAGS = ("-include", "--pre-include", "-ccbin", "--compiler-bindir", "-optf")
_FOLDED_FLAGS = {
    "-I": "include",
    "-isystem": "include",
    "--include-path": "include",
    "-D": "define",
    "--define-macro": "define",
    "-L": "folder",
    "--library-path": "folder",
    "-l": "library",
    "--library": "library",
    "-arch": "arch",
    "--gpu-architecture": "arch",
    "-gencode": "code",
    "--generate-code": "code",
}


@dataclass(frozen=True)
class Recipe:
    """All that a user chose about one build. Paths are absolute, and `source` is a file's text.

    `folder` is where a source string's `#include "..."` lines are looked up. With `checked` None, a
    build for the simulator is checked if the compiler can do that.
    """

    paths: tuple[Path, ...] = ()
    source: str | None = None
    folder: Path | None = None
    instantiate: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    include_dirs: tuple[Path, ...] = ()
    library_dirs: tuple[Path, ...] = ()
    libraries: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    architectures: tuple[str, ...] = ()
    checked: bool | None = False

    @property
    def name(self) -> str:
        return self.paths[0].stem if self.paths else "source"


def make_recipe(
    paths: Iterable[PathLike],
    source: str | None = None,
    instantiate: Names = None,
    defines: Defines = None,
    include_dirs: Paths = None,
    libraries: Paths = None,
    options: Names = None,
    arch: Architectures = None,
    checked: bool | None = None,
) -> Recipe:
    if checked is None and os.environ.get(CHECKED_VARIABLE, "").lower() in ("0", "false", "no"):
        checked = False
    if checked not in (None, True, False):
        raise ArgumentError(f"checked= takes True, False or None, got {checked!r}.")
    files = tuple(
        dict.fromkeys(_source_file(path) for each in paths for path in _texts("paths", each))
    )
    if source is not None and not isinstance(source, str):
        raise ArgumentError(f"source= takes CUDA C++ as a str, got {type(source).__name__}.")
    if not files and source is None:
        raise ArgumentError('Nothing to build. Give a file, as in "kernels.cu", or source="...".')
    if isinstance(defines, Mapping):
        defines = [_definition(name, value) for name, value in defines.items()]
    if isinstance(arch, int):
        arch = [arch]
    if isinstance(arch, Iterable) and not isinstance(arch, str):
        arch = [str(each) for each in arch]

    flags = _sort_flags(_texts("options", _words(options)))
    codes = [name for each in flags["code"] for name in _code_targets(each)]
    targets = [*_texts("arch", arch), *flags["arch"], *codes]
    return Recipe(
        paths=files,
        source=source,
        folder=Path.cwd() if source and re.search(r'include\s*"', source) else None,
        instantiate=tuple(dict.fromkeys(map(instance_name, _texts("instantiate", instantiate)))),
        defines=tuple(map(_define, _texts("defines", defines) + flags["define"])),
        include_dirs=tuple(map(_folder, _texts("include_dirs", include_dirs) + flags["include"])),
        library_dirs=tuple(map(_absolute, flags["folder"])),
        libraries=tuple(map(_library, _texts("libraries", libraries) + flags["library"])),
        options=tuple(map(_option, flags["other"])),
        architectures=tuple(dict.fromkeys(map(_architecture, targets))),
        checked=None if checked is None else bool(checked),
    )


def instance_name(text: str) -> str:
    """A template instance, which is pasted into C++ and so may be nothing but a name."""
    name = canonical(text)
    allowed = re.fullmatch(r"[\w:]+<[\w:<>, *&+\-()\[\].]*>(\([\w:<>, *&()\[\]]*\))?", name)
    depth = 0
    for character in name:
        depth += (character in "([") - (character in ")]")
        if depth < 0:
            break
    if not allowed or depth:
        raise ArgumentError(
            f"{text!r} is not the name of a template instance. Write it as C++ does: "
            '"scale<float, 4>".'
        )
    return name


def _texts(parameter: str, value: object) -> list[str]:
    """One text or several, as a list."""
    if value is None:
        return []
    several = isinstance(value, Iterable) and not isinstance(value, (str, bytes))
    texts = []
    for each in value if several and isinstance(value, Iterable) else [value]:
        text = os.fspath(each) if isinstance(each, os.PathLike) else each
        if not isinstance(text, str) or "\0" in text:
            raise ArgumentError(f"{parameter} takes strings or paths, got {each!r}.")
        texts.append(text)
    return texts


def _words(options: Names) -> Names:
    try:
        return shlex.split(options, posix=os.name != "nt") if isinstance(options, str) else options
    except ValueError as error:
        raise ArgumentError(f"Cannot split options={options!r}: {error}. Give a list.") from None


def _absolute(text: str) -> Path:
    path = Path(os.path.expanduser(text)).absolute()
    return path.parent.resolve() / path.name if ".." in path.parts[:-1] else path


def _source_file(text: str) -> Path:
    if "\n" in text or "__global__" in text:
        raise ArgumentError('This looks like source code, not a path. Pass it as source="...".')
    path = _absolute(text)
    if not os.path.isfile(path):
        what = "is a folder" if os.path.isdir(path) else "does not exist"
        raise BuildError(f"{path} {what}. Give the path of a .cu file.")
    suffixes = (*CUDA_SUFFIXES, *CPP_SUFFIXES, ".c", *BINARY_SUFFIXES)
    if path.suffix.lower() not in suffixes:
        raise BuildError(
            f"Cannot build {path.name}: its name ends in none of {', '.join(suffixes)}. "
            "Headers need not be listed, and a built library goes to cb.load() or libraries=."
        )
    return path


def _folder(text: str) -> Path:
    if not os.path.isdir(path := _absolute(text)):
        raise BuildError(f"The include folder {path} does not exist. Correct or remove it.")
    return path


def _library(text: str) -> str:
    """A name for the linker to find, or the absolute path of a file."""
    if re.fullmatch(r"\w[\w+.-]*", text, re.ASCII) and not re.search(r"\.(a|lib|so[\d.]*)$", text):
        return text
    if not os.path.isfile(path := _absolute(text)):
        raise BuildError(f'The library {path} does not exist. Give its path, or a name: "cublas".')
    return str(path)


def _definition(name: str, value: object) -> str:
    if value is None:
        return name
    return f"{name}={int(value) if isinstance(value, bool) else value}"


def _define(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*(\([\w, .]*\))?(=[^\r\n]*)?", text):
        raise ArgumentError(f'{text!r} is no macro definition. Write "NAME=value", on one line.')
    return text


def _option(text: str) -> str:
    # nvcc hands its options to a shell without quoting them.
    if found := re.search(r"""[$`;|&<>"'()\r\n]""", text):
        raise ArgumentError(
            f"The option {text!r} contains {found[0]!r}, which nvcc would pass to a shell. "
            "Give text through defines=, include_dirs= or libraries=."
        )
    return text


def _architecture(text: str) -> str:
    if text in ("all", "all-major", "native"):
        return text
    if match := re.fullmatch(r"(sm_|compute_)?(\d+)\.?(\d[af]?)", text):
        return f"{match[1] or 'sm_'}{match[2]}{match[3]}"
    raise ArgumentError(
        f'{text!r} is no GPU architecture. Write "sm_90", "compute_90" for PTX, or "all-major".'
    )


def _code_targets(gencode: str) -> list[str]:
    return re.findall(r"(?:sm|compute)_\w+", gencode.partition("code=")[2])


def _sort_flags(options: list[str]) -> dict[str, list[str]]:
    """Separate the flags that have an argument of their own here, such as -I, from the rest."""
    flags: dict[str, list[str]] = {group: [] for group in (*_FOLDED_FLAGS.values(), "other")}
    remaining = iter(options)
    for option in remaining:
        flag, equals, value = option.partition("=")
        if flag in _FOLDED_FLAGS:
            flags[_FOLDED_FLAGS[flag]].append(value if equals else _value_of(flag, remaining))
        elif flag in _PATH_FLAGS:
            value = value if equals else _value_of(flag, remaining)
            flags["other"] += [flag, str(_absolute(value)) if os.path.exists(value) else value]
        elif option.startswith("-X") and not equals:
            flags["other"] += [option, _value_of(option, remaining)]
        elif option[:2] in _FOLDED_FLAGS and option not in ("-lineinfo", "-link", "-lib", "-lto"):
            flags[_FOLDED_FLAGS[option[:2]]].append(option[2:])
        else:
            flags["other"].append(option)
    return flags


def _value_of(flag: str, remaining: Iterator[str]) -> str:
    value = next(remaining, None)
    if value is None:
        raise ArgumentError(f"The option {flag} needs a value after it.")
    return value
