"""The headers that each build writes for itself, to be found before the simulator's own."""

from __future__ import annotations

import re
from pathlib import Path

from ..locations import SIMULATOR
from ..sources import Sources
from . import refusals

HEADERS = SIMULATOR / "include"
PRELUDE = "cuda_runtime.h"

# Programs include these, but the prelude has all that they need of them.
_PARTS_OF_PRELUDE = re.compile(
    r"(sm_\d+_(atomic_functions|intrinsics)|(device|library)_types"
    r"|(driver|common|device_double)_functions|host_config)\.h"
)
# NVIDIA's headers use reserved names, where ours name types such as Real and Value. Macros in
# capitals, such as NDEBUG, are meant for the system's headers.
_CLASHING_MACRO = re.compile(r"[A-Z][a-z]\w*")


def write_stand_ins(folder: Path, sources: Sources) -> None:
    hidden = sorted(filter(_CLASHING_MACRO.fullmatch, sources.macros))
    for name in {PRELUDE, *sources.other_headers}:
        if re.fullmatch(r"[\w-]+(/[\w-]+)*(\.\w+)?", name) and (lines := _lines(name, hidden)):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text("\n".join([*lines, ""]), "utf-8", "surrogateescape")


def _lines(name: str, hidden: list[str]) -> list[str]:
    if feature := refusals.refused_library(name):  # It fails only if it is reached.
        return [f"#error {refusals.refusal(feature, f'<{name}>')}"]
    own = HEADERS / (PRELUDE if _PARTS_OF_PRELUDE.fullmatch(name) else name)
    if not own.is_file():
        return []
    return [
        *(f'#pragma push_macro("{macro}")\n#undef {macro}' for macro in hidden),
        f'#include "{own.as_posix()}"',
        *(f'#pragma pop_macro("{macro}")' for macro in hidden),
    ]
