"""C++ names, compared without regard to spacing."""

from __future__ import annotations

import re


def canonical(name: str) -> str:
    """`scale< float,4 >` as `scale<float, 4>`."""
    tight = re.sub(r" ?([^\w ]) ?", r"\1", " ".join(name.split()))
    return tight.replace(",", ", ").removeprefix("::")


def template_of(name: str) -> str:
    """`scale` for `scale<float, 4>`."""
    return name.partition("<")[0]


def split_overload(name: str) -> tuple[str, str | None]:
    """`add` and `float*, int` for `add(float*, int)`. With no parameter list, the name and None."""
    if name.endswith(")"):
        depth = 0
        for i in reversed(range(len(name))):
            depth += {")": 1, "(": -1}.get(name[i], 0)
            if depth == 0:
                return name[:i], name[i + 1 : -1]
    return name, None
