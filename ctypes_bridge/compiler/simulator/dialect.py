"""The flags that differ between C++ compilers, and between the systems that they build for."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from ...abi.systems import System
from .. import linking

_UNDEFINED = "alignment,integer-divide-by-zero,float-cast-overflow,shift-exponent"

# What GCC's -Og must not do in a checked build. The hooks go in after these passes, so they would
# drop or merge accesses, or take a function out of a report's calls.
_BEFORE_THE_HOOKS = (
    *("inline", "toplevel-reorder", "tree-builtin-call-dce", "tree-ccp", "tree-copy-prop"),
    *("tree-dce", "tree-dse", "tree-forwprop", "tree-fre", "tree-sink", "tree-sra"),
    *("ipa-modref", "ipa-pure-const", "ipa-reference", "ipa-reference-addressable"),
)

# These would gain little, and lengthen the build by a quarter.
_AFTER_THE_HOOKS = ("var-tracking", "forward-propagate", "cprop-registers", "shrink-wrap")

# sim/checked.h sends calls of these to hooks, so they must stay calls.
_HOOKED_FUNCTIONS = (
    *("memcpy", "memmove", "memset", "memcmp", "memchr", "strlen"),
    *(name + suffix for name in ("sincos", "frexp", "modf", "remquo") for suffix in ("", "f")),
)

# In GCC's dump of the code, a read of part or all of a struct as one integer. The scalars that are
# converted in this way are temporaries, such as `_4` or `value.7`.
MERGED_READ = re.compile(r"= (BIT_FIELD_REF <|VIEW_CONVERT_EXPR<(?!struct).*>\((?!(_|\w+\.)\d+\)))")


@dataclass(frozen=True)
class Dialect:
    """A C++ compiler's kind. `is_msvc` marks a clang with Microsoft's libraries and linker."""

    system: System
    is_clang: bool
    is_msvc: bool = False
    llvm_version: int = 0
    gcc_version: int = 0

    @staticmethod
    def of(macros: str) -> Dialect:
        """The dialect of the compiler that predefines these macros."""
        defined = set(macros.split())
        system: System = (
            "windows" if "_WIN32" in defined else "macos" if "__APPLE__" in defined else "linux"
        )
        found = re.search(r'__clang_version__ "(\d+)\.(\d+)\.(\d+)', macros)
        version = tuple(map(int, found.groups())) if found else (0,)
        if "__apple_build_version__" in defined:  # Apple has numbers of its own.
            version = (15,) if version >= (14, 0, 3) else (13,)
        gcc = re.search(r"__GNUC__ (\d+)", macros)
        is_clang, is_msvc = "__clang__" in defined, "_MSC_VER" in defined
        return Dialect(system, is_clang, is_msvc, version[0], int(gcc[1]) if gcc else 0)

    @property
    def base_flags(self) -> list[str]:
        # -mtls-dialect=gnu2 is quicker, but before glibc 2.40 it can clobber vector registers.
        flags = ["-U_FORTIFY_SOURCE"]
        if self.system == "windows":
            flags += ["-D_USE_MATH_DEFINES"]
        else:
            flags += ["-fPIC", "-fdata-sections", "-pthread"]
        if self.system == "macos":
            flags += ["-D_XOPEN_SOURCE=700", "-D_DARWIN_C_SOURCE"]  # For <ucontext.h>.
        if self.is_clang:
            flags += ["-Wno-reserved-user-defined-literal", "-Wno-non-pod-varargs"]
            flags += ["-fno-sanitize=undefined"]  # Zig turns it on.
        elif self.system == "linux":
            flags += ["-fno-gnu-unique"]  # Or libraries would share their inline statics.
        return flags

    @property
    def as_on_a_gpu(self) -> list[str]:
        """Flags that keep the optimizer from using undefined behaviour that a GPU tolerates."""
        flags = ["-ffp-contract=off", "-fno-strict-aliasing", "-fwrapv", "-fno-finite-loops"]
        flags += ["-fno-delete-null-pointer-checks", "-fno-math-errno"]
        flags += ["-w", "-Wno-narrowing", "-Wno-register"]
        # Lanes often give a shuffle a variable that only the source lane has initialized.
        if self.llvm_version >= 14:
            off = "disable" if self.llvm_version == 14 else "no-enable"
            flags += ["-Xclang", f"-{off}-noundef-analysis"]
        # A function that forgets its `return` still runs. GCC allows that only with this check.
        if self.is_clang:
            flags += ["-fno-strict-return"]
        else:
            flags += ["-fsanitize=unreachable", "-fsanitize-undefined-trap-on-error"]
        # On the other systems, a large frame always touches each page of the stack.
        return flags + ["-fstack-clash-protection"] * (self.system == "linux")

    @property
    def for_nvidia_code(self) -> list[str]:
        """CUB has `using A = A<T>;` in classes, which nvcc and clang accept.

        GCC would spend a sixth of its time on collecting garbage among so many templates. So it
        starts that only at 1 GiB.
        """
        return [] if self.is_clang else ["-fms-extensions", "--param=ggc-min-heapsize=1048576"]

    @property
    def hooks(self) -> list[str]:
        """Flags that call a hook at each access and call, and copy no code."""
        if self.is_clang:
            # -Xclang bypasses clang's driver, which refuses systems with no sanitizer library.
            return ["-Xclang", "-fsanitize=thread", "-mllvm", "-tsan-distinguish-volatile", "-O0"]
        return [
            *("-fsanitize=thread", "--param=tsan-distinguish-volatile=1", "-O1"),
            *("-fno-thread-jumps", "-fno-tree-dominator-opts", "-fno-tree-ch"),
        ]

    @property
    def in_source_order(self) -> list[str]:
        """With `hooks`, these let an address in the code tell which lanes are further back."""
        return [] if self.is_clang else ["-fno-reorder-blocks"]

    @property
    def checks(self) -> list[str]:
        """Flags for a checked build. Each access of the source stays, even one with no effect."""
        flags = [*self.hooks, "-g1", "-gdwarf-4"]
        if not self.is_clang:
            # Scalars stay in registers, and a local array whose address goes nowhere gets no hooks.
            flags += ["-Og", "-ftree-pta"]
            flags += [f"-fno-{name}" for name in (*_BEFORE_THE_HOOKS, *_AFTER_THE_HOOKS)]
            flags += [f"-fno-builtin-{name}" for name in _HOOKED_FUNCTIONS]
            undefined = f"-fsanitize=bounds-strict,{_UNDEFINED}"
            # GCC reports no struct that a call takes or gives, unless a constructor copies it.
            flags.append("-fno-elide-constructors")
            return [*flags, undefined, "-fno-sanitize-undefined-trap-on-error"]
        for option in ("-fsanitize", "-fsanitize-recover"):
            flags += ["-Xclang", f"{option}=array-bounds,{_UNDEFINED}"]
        return [*flags, "-mllvm", "-tsan-instrument-read-before-write"]

    @property
    def merges_reads(self) -> bool:
        """Whether `checks` makes one read of `p->x == 0 && p->y == 0`. Only -O0 prevents that."""
        return not self.is_clang and self.gcc_version < 15

    @property
    def for_debugger(self) -> list[str]:
        """LLVM drops all debug data if code on line 0 has a column."""
        return ["-O0", "-g2", "-gdwarf-4", "-gno-column-info"]

    @property
    def literal_assembly(self) -> list[str]:
        """Flags for assembly that has each of the source's calls, with its line."""
        return ["-S", "-O0", "-fno-builtin", "-gdwarf-4", "-g1"]

    @property
    def symbol_prefix(self) -> str:
        return "_" * (self.system == "macos")

    @property
    def why_it_cannot_check(self) -> str | None:
        name, version = ("clang", self.llvm_version) if self.is_clang else ("GCC", self.gcc_version)
        if version >= 11:
            return None
        return f"Checking needs GCC or clang 11 or later, and this is {name} {version}."

    def flags_to_link(self, library: Path) -> list[str]:
        return linking.shared_library_flags(library) if self.system == "linux" else [str(library)]

    def link_flags(self, definition_file: str) -> list[str]:
        if self.system == "linux":
            return [*linking.linker_flags(linking.GUARDED_FUNCTIONS), "-ldl"]
        if self.system == "macos":
            return ["-Wl,-dead_strip"]
        if self.is_msvc:
            return [f"-Wl,/DEF:{definition_file}"]
        return [definition_file, "-static", "-Wl,--gc-sections"]
