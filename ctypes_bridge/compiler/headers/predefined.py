"""The macros that a header may use without defining them: the compiler's, C's and CUDA's."""

from __future__ import annotations

import ctypes
import platform
from collections.abc import Iterator

from ...abi.systems import THIS_SYSTEM

CUDA_WORDS = """
#define __STDC__ 1
#define NULL 0
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
#define alignas(bytes) __align__(bytes)
#define _Alignas(bytes) __align__(bytes)
#define __launch_bounds__(...)
#define __cdecl
#define __stdcall
#define CB_DEVICE __attribute__((cb_device))
#define CB_ELEMENTS(count) __attribute__((cb_device(count)))
#define CB_HOST_ELEMENTS(count) __attribute__((cb_host(count)))
"""
_GNU = (
    "__GNUC__=13 __GNUC_MINOR__=1 __GNUC_PATCHLEVEL__=0 __LP64__=1 _LP64=1 __WORDSIZE=64 "
    "__has_attribute(name)=1 __CHAR_BIT__=8 __BYTE_ORDER__=1234 __ORDER_LITTLE_ENDIAN__=1234 "
    "__ORDER_BIG_ENDIAN__=4321 __BYTE_ORDER=1234 __LITTLE_ENDIAN=1234 __BIG_ENDIAN=4321"
)
_BY_SYSTEM = {
    "linux": f"{_GNU} __linux__=1 __linux=1 __unix__=1 __unix=1 __ELF__=1",
    "macos": f"{_GNU} __APPLE__=1 __MACH__=1",
    "windows": "_WIN32=1 _WIN64=1 _MSC_VER=1940",
}
_BY_PROCESSOR = {
    (False, False): "__x86_64__=1 __x86_64=1 __amd64__=1",
    (False, True): "__aarch64__=1",
    (True, False): "_M_X64=100 _M_AMD64=100",
    (True, True): "_M_ARM64=1",
}
_LONG = ctypes.sizeof(ctypes.c_long)
_INTEGERS = {"SHRT": 2, "INT": 4, "LONG": _LONG, "LLONG": 8, "INTPTR": 8, "INTMAX": 8}
_INTEGERS |= {f"INT{8 * size}": size for size in (1, 2, 4, 8)}
_SIZES = {"SHORT": 2, "INT": 4, "LONG": _LONG, "LONG_LONG": 8, "FLOAT": 4, "DOUBLE": 8}
_SIZES |= {"POINTER": 8, "SIZE_T": 8, "PTRDIFF_T": 8, "WCHAR_T": ctypes.sizeof(ctypes.c_wchar)}


def predefined(is_cpp: bool) -> str:
    """Directives that define this machine's macros, and rule out those of the others."""
    is_arm = platform.machine().lower() in ("arm64", "aarch64")
    foreign = " ".join([*_BY_SYSTEM.values(), *_BY_PROCESSOR.values()]).split()
    absent = [each.partition("=")[0] for each in foreign]
    absent += ["__cplusplus", "__STDC_VERSION__", "__CUDA_ARCH__", "__i386__", "__arm__"]
    present = [
        "__cplusplus=201703L" if is_cpp else "__STDC_VERSION__=201112L",
        *_BY_SYSTEM[THIS_SYSTEM].split(),
        *_BY_PROCESSOR[THIS_SYSTEM == "windows", is_arm].split(),
        *_limits(),
    ]
    lines = [f"#undef {name}" for name in absent]
    lines += [f"#define {each.replace('=', ' ')}" for each in present]
    return "\n".join([*lines, CUDA_WORDS])


def _limits() -> Iterator[str]:
    yield from ("CHAR_BIT=8", "SCHAR_MAX=127", "UCHAR_MAX=255")
    yield from ("SIZE_MAX=UINT64_MAX", "PTRDIFF_MAX=INT64_MAX")
    for name, size in _INTEGERS.items():
        yield f"{name}_MAX={(1 << 8 * size - 1) - 1}"
        yield f"{name}_MIN=(-{name}_MAX-1)"
        yield f"U{name}_MAX={(1 << 8 * size) - 1}{'u' * (size > 2)}"
    for name, size in _SIZES.items() if THIS_SYSTEM != "windows" else ():
        yield f"__SIZEOF_{name}__={size}"
