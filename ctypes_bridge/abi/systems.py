"""The operating systems that a library can be for."""

from __future__ import annotations

import sys
from typing import Literal

System = Literal["linux", "windows", "macos"]

_BY_PLATFORM: dict[str, System] = {"win32": "windows", "darwin": "macos"}

THIS_SYSTEM = _BY_PLATFORM.get(sys.platform, "linux")
SYSTEM_NAMES: dict[System, str] = {"linux": "Linux", "windows": "Windows", "macos": "macOS"}
