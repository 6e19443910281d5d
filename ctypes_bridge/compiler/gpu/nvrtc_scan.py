"""Preprocesses a source for the scanner, which NVRTC itself has no way to do."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..encoding import as_text
from ..headers.predefined import CUDA_WORDS
from ..headers.preprocessor import COMMENT, Preprocessor, words_of
from ..sources import read_source
from ..tokens import Unbalanced, string_literal, tokenize

_DEVICE_WORDS = """
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((managed))
#define __shared__ __attribute__((shared))
#define __grid_constant__
#define __noinline__
#define __maxnreg__(count)
#define __cluster_dims__(...)
#define CB_ALLOW_RACES
"""
_ANSWER = re.compile(r'failed with "cb-macro (\w+) (.*)"$', re.MULTILINE)


class UserPreprocessor(Preprocessor):
    """Reads only the user's files. `asked` are the undefined names that their `#if`s looked at."""

    def __init__(self, include_dirs: Sequence[Path], macros: Mapping[str, str]) -> None:
        super().__init__(None, "")
        self.include_dirs = include_dirs
        self.asked: set[str] = set()
        self.files: list[Path] = []
        defined = "".join(f"#define {name} {value}\n" for name, value in macros.items())
        self.read(CUDA_WORDS + _DEVICE_WORDS + defined, None, 0)

    def result(self) -> str:
        """The output has no line numbers, so where a bracket is amiss, it is the file at fault."""
        whole = " ".join(self.output)
        if _is_balanced(whole):
            return whole
        return next((each for each in map(_numbered, self.files) if not _is_balanced(each)), whole)

    def obey(self, directive: str, rest: str, folder: Path | None, depth: int) -> None:
        if directive == "include" and rest[:1] not in '"<':
            rest = "".join(self.expand(words_of(rest)))
        if directive not in ("error", "pragma"):  # Those are for the compiler.
            super().obey(directive, rest, folder, depth)

    def find(self, spelled: str, folder: Path | None) -> Path | None:
        beside = [folder] if folder and spelled.startswith('"') else []
        places = (each / spelled[1:-1] for each in (*beside, *self.include_dirs))
        header = next(filter(os.path.isfile, places), None)
        self.files += filter(None, [header])
        return header

    def holds(self, directive: str, condition: str) -> tuple[bool, bool]:
        words = words_of(condition)
        names = filter(str.isidentifier, {*words, *self.expand(words)})
        self.asked.update(set(names) - self.macros.keys() - {"defined", "true", "false"})
        return super().holds(directive, condition)


def questions(names: Sequence[str]) -> str:
    """C++ whose errors give the value of each of these that is a macro."""
    lines = ["#define CB_QUOTED(...) #__VA_ARGS__", "#define CB_VALUE(...) CB_QUOTED(__VA_ARGS__)"]
    for name in names:
        claim = f'static_assert(false, "cb-macro {name} " CB_VALUE({name}));'
        lines += [f"#ifdef {name}", claim, "#endif"]
    return "\n".join([*lines, ""])


def answers(log: str) -> dict[str, str]:
    return dict(_ANSWER.findall(log))


def _numbered(file: Path) -> str:
    text = as_text(read_source(file))
    code = COMMENT.sub(lambda match: match[1] or " " + "\n" * match[0].count("\n"), text)
    return f"#line 1 {string_literal(str(file))}\n{code}"


def _is_balanced(text: str) -> bool:
    try:
        tokenize(text)
    except Unbalanced:
        return False
    return True
