"""Has NVRTC assemble PTX, which its API does not offer.

The driver could, but it may be older than NVRTC, or missing where a portable file is built.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..build_directory import as_bytes
from .api import Compiled, NvrtcApi

# NVRTC copies an `asm` statement into its PTX unread. This one ends the kernel that it stands in,
# and starts an unused function for the rest of that kernel's text.
_SOURCE = """extern "C" __attribute__((global)) void cb_first() {{ asm(R"ptx(}}{}
.func cb_last() {{)ptx"); }}"""
# That needs none of CUDA's declarations. With their include guard set, NVRTC skips them.
_NO_DECLARATIONS = "-D__CUDA_RUNTIME_H__"
LINE_OPTIONS = re.compile(r"--?(lineinfo|generate-line-info)")


def assemble(api: NvrtcApi, ptx: str, name: str, options: Sequence[str]) -> Compiled:
    """The cubin for a module that this NVRTC has made with the same options."""
    _, _, statements = ptx.partition(".address_size 64")
    # The module has its own lines, which those of `_SOURCE` would clash with.
    own = [
        "--ptxas-options=-lineinfo" if LINE_OPTIONS.fullmatch(each) else each for each in options
    ]
    return api.compile(as_bytes(_SOURCE.format(statements)), name, [*own, _NO_DECLARATIONS], ())
