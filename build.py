"""Builds each file in cuda_src/kernels into a library in ctypes_bridge/lib."""

from __future__ import annotations

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ctypes_bridge as cb
from ctypes_bridge.compiler.files import stamp
from ctypes_bridge.compiler.locations import BUILT_LIBRARIES, KERNELS, library_file_name


def build_one(source: Path, backend: str, arch: list[str] | None) -> bool:
    output = BUILT_LIBRARIES / library_file_name(source.stem, backend)
    before = stamp(output)
    try:
        cb.build(source, output=output, backend=backend, arch=arch)
    except cb.Error as error:
        sys.stderr.write(f"failed      {output.name}\n{error}\n")
        return False
    sys.stdout.write(f"{'up to date' if stamp(output) == before else 'built':<12}{output.name}\n")
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arch", action="append", help="a GPU architecture, such as sm_90")
    arch = parser.parse_args().arch
    with ThreadPoolExecutor() as workers:
        jobs = [
            workers.submit(build_one, each, "gpu", arch) for each in sorted(KERNELS.glob("*.cu"))
        ]
    return 0 if all(job.result() for job in jobs) else 1


if __name__ == "__main__":
    sys.exit(main())
