"""The simulator's own code: compiled once for each compiler, and linked into every library."""

from __future__ import annotations

from ..build_directory import BuildDirectory
from ..cache.objects import OwnObjects, Part, cpp_files
from ..locations import INCLUDE, SIMULATOR, SUPPORT
from .program import CxxProgram

# The checker's files that run only for a launch, a report, a profile or a rare kind of access.
_OFF_THE_ACCESS_PATH = (
    *("async_copies/*.cpp", "divergence/*.cpp", "profile/*.cpp", "sides/*.cpp"),
    *("bounds/bounds.cpp", "hooks/library.cpp", "order/order.cpp", "races/verdicts.cpp"),
    *("runs/padding.cpp", "runs/repeats.cpp", "runs/strategy.cpp"),
    *("host_code.cpp", "memory_map.cpp", "text.cpp"),
)


def runtime_parts(is_checked: bool) -> list[Part]:
    """What every library contains. `is_runtime_code` in `support/sim.cpp` relies on the order."""
    scheduler = cpp_files(SIMULATOR / "runtime" / "scheduler")
    runtime = [each for each in cpp_files(SIMULATOR / "runtime") if each not in scheduler]
    waits = SIMULATOR / "library" / "waits.cpp"
    library = [each for each in cpp_files(SIMULATOR / "library") if each != waits]
    support = [each for each in cpp_files(SUPPORT) if each.parent != SUPPORT / "gpu"]
    unchecked = cpp_files(SIMULATOR / "unchecked")
    return [
        Part("platform", cpp_files(SIMULATOR / "platform"), is_hot=True),
        Part("scheduler", [*scheduler, waits], is_hot=True),
        Part("runtime", runtime),
        Part("library", [*library, *support]),
        *(_checker_parts() if is_checked else [Part("unchecked", unchecked)]),
    ]


def _checker_parts() -> list[Part]:
    """The hot one comes last. So it is linked first, and its inline functions are kept."""
    folder = SIMULATOR / "checker"
    reports = sorted(path for pattern in _OFF_THE_ACCESS_PATH for path in folder.glob(pattern))
    accesses = [each for each in cpp_files(folder) if each not in reports]
    return [Part("reports", reports), Part("checker", accesses, is_hot=True)]


def own_objects(cxx: CxxProgram, flags: list[str], directory: BuildDirectory) -> OwnObjects:
    flags = [*flags, "-std=c++17", "-fvisibility=hidden"]

    def compile_(source: str, output: str, optimization: str) -> None:
        directory.run(
            [*cxx.command, *flags, optimization, f"-I{INCLUDE}", "-c", source, "-o", output]
        )

    return OwnObjects(directory, compile_, (cxx.identity(), flags))
