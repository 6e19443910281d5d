"""`python -m ctypes_bridge` is the `ctypes-bridge` command."""

import sys

from .tools.cli import main

sys.exit(main())
