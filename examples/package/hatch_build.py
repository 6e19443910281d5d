"""Builds saxpy.cu into the wheel: for the simulator, and for every GPU."""

import os
import shutil
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

import ctypes_bridge as cb


class BuildKernels(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.folder = tempfile.mkdtemp()
        source = Path(self.root, "saxpy.cu")
        cb.build(source, output=self.folder, backend="sim")
        # Without nvcc this fails, since a wheel with no GPU library must be asked for.
        if not os.environ.get("SIMULATOR_ONLY"):
            cb.build(source, output=self.folder, arch="all-major")
        build_data["force_include"][self.folder] = "shipped_kernels/lib"
        # The libraries have no Python in them, so one wheel serves every version of it.
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(tag=f"py3-none-{platform}", pure_python=False)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self.folder)
