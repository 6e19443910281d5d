"""Reads the entries of bugs.cu and correct.cu, and runs one."""

import dataclasses
import functools
import re
from pathlib import Path

import numpy as np

import ctypes_bridge as cb

HERE = Path(__file__).parent
HEAD = re.compile(r"^// == (\w+)(?: (\d+) (\d+))?([a-z ]*): (.*)$", re.M)
N = 100


@dataclasses.dataclass(frozen=True)
class Entry:
    file: Path
    name: str
    launch: tuple
    notes: str
    expected: str
    lines: dict

    def marked(self, mark):
        """How a report shows each line that has this mark."""
        found = self.lines.items()
        return [
            f"{self.file.name}:{n}: {text.strip()}"
            for n, text in found
            if re.search(f"//.*{mark}", text)
        ]

    def run(self):
        lib, out = library(self.file, cb.is_sim()), cb.empty(N, np.int32)
        if not self.launch:
            return lib[self.name](N)
        grid, block = self.launch
        values = cb.to_device(np.arange(N, dtype=np.int32))
        lib[self.name](
            values,
            out,
            N,
            grid=grid,
            block=block,
            shared=128,
            cooperative="cooperative" in self.notes,
        )
        return out[0].item()


@functools.cache
def library(file, is_sim):
    return cb.compile(file, checked=True)


def entries(name):
    text = (HERE / name).read_text()
    heads = list(HEAD.finditer(text))
    for head, end in zip(heads, [*(each.start() for each in heads[1:]), None], strict=True):
        first = text.count("\n", 0, head.start()) + 1
        lines = dict(enumerate(text[head.start() : end].split("\n"), first))
        launch = tuple(int(size) for size in head.group(2, 3) if size)
        yield Entry(HERE / name, head[1], launch, head[4], head[5], lines)
