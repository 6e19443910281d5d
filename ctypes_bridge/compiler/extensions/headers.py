"""Sends a source's includes of PyTorch's headers to ours, and words the refusal of what they lack.

Each header that the user's folders do not have gets a stand-in, whatever its name. So a source is
refused only at a line that uses something which is lacking.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from ..locations import INCLUDE

_OF_PYTORCH = re.compile(r"(torch|ATen|c10|THC)(/[\w-]+)+\.(h|cuh)")
_OF_PYBIND11 = re.compile(r"pybind11(/\w+)+\.h")
_WITH_ATOMICS = re.compile(r"(Atomics?|ApplyUtils|KernelUtils)\.cuh")
# PyTorch's headers include all of these. To save time, ours include those that a source may need.
_STANDARD_HEADERS = {
    "atomic": r"atomic(_\w+)?|memory_order\w*",
    "bit": "bit_(cast|ceil|floor|width)|count[lr]_(one|zero)|has_single_bit|popcount|rot[lr]"
    "|endian",
    "chrono": "chrono",
    "condition_variable": "condition_variable",
    "deque": "deque",
    "fstream": "[io]?fstream",
    "functional": "function|bind|plus|multiplies|greater",
    "iomanip": "setw|setprecision|setfill",
    "list": "list",
    "map": "map",
    "memory": r"(shared|unique|weak|auto)_ptr|(make|allocate)_(shared|unique)\w*|default_delete"
    r"|enable_shared_from_this|\w+_pointer_cast|bad_weak_ptr|owner_less|align|assume_aligned"
    r"|uninitialized_\w+|destroy(_at|_n)?",
    "mutex": "(recursive_)?mutex|lock_guard|(unique|scoped)_lock|call_once",
    "numeric": "accumulate|reduce|partial_sum|inner_product|iota|gcd|lcm",
    "queue": "(priority_)?queue",
    "random": r"mt19937(_64)?|random_device|default_random_engine|\w+_distribution",
    "set": "set",
    "thread": "(this_)?thread",
    "unordered_map": "unordered_map",
    "unordered_set": "unordered_set",
    "variant": "variant",
}
# These are used with no `std::`. <vector> already has `min` and `max` of two values.
_BARE_USES = {
    "algorithm": r"(?<![\w.])((all|any|none)_of|\w*(sort|partition|permutation)\w*"
    r"|\w+_(element|heap|bound)|(adjacent_)?find\w*|(binary_)?search(_n)?|(inplace_)?merge"
    r"|(copy|count|fill|for_each|generate|remove|replace|reverse|rotate|unique)(_copy)?(_if|_n)?"
    r"|set_(union|intersection|\w*difference)|(copy|move)_backward|swap_ranges"
    r"|(random_)?shuffle|is_heap_until|shift_(left|right)|equal_range"
    r"|clamp|includes|iter_swap|lexicographical_compare|minmax|mismatch|sample|transform)\s*[(<;]"
    r"|\b(min|max)\s*(<.*>)?\s*\(\s*\{|\binitializer_list\b|\branges::",
    "cuda.h": r"\b(CUDA_VERSION|CU(result|device|deviceptr|stream|tensorMap))\b",
}

# How GCC, clang and nvcc's front end say that a class or a namespace lacks a name.
_QUOTED = r"""['"\u2018](?:const |class |struct )*(?P<{}>[\w:]+)(?:<.*?>)?\W"""
_OWNER, _NAME = _QUOTED.format("owner"), _QUOTED.format("name")
_LACKS = [
    rf"{_OWNER}\}}? has no member (?:named )?{_NAME}",
    rf"{_NAME} is not a member of {_OWNER}",
    rf"{_NAME} in namespace {_OWNER} does not name",
    rf"no (?:member|type|template) named {_NAME} in (?:namespace )?{_OWNER}",
    rf"{_NAME} has not been declared",
]
# How GCC and nvcc's front end say that a method lacks an overload. clang leaves out the class.
_LACKS_FORM = re.compile(r"(?:for call to|of overloaded function) .(at::Tensor::\w+)")
_OUR_NAMESPACE = re.compile(r"(torch|at|c10|py|pybind11)(::|$)")
_MACRO = re.compile(r"\b(?:STABLE_TORCH|TORCH|AT|C10|THC|PYBIND11)_\w+")
_QUALIFIED = re.compile(r"(?<![\w:])(?:torch|at|c10|py|pybind11)(?:::\w+)+")
_OPERATOR = re.compile(
    r"no match for .operator|no operator|invalid (operands|argument)|no viable over"
)
_OPERANDS = re.compile(r"operand types are: .*")  # nvcc has them on a later line.


def uses_pytorch(other_headers: Collection[str]) -> bool:
    return any(map(_OF_PYTORCH.fullmatch, other_headers))


def has_our_header(included: Iterable[Path]) -> bool:
    """Whether the preprocessor came to a header of PyTorch, which an `#if` may have skipped."""
    return any(each.parts[-3:] == ("ctypes_bridge", "torch", "extension.h") for each in included)


def write_stand_ins(folder: Path, other_headers: Collection[str], text: str) -> None:
    """Write a header for each of those that are PyTorch's. `text` is all of the user's code."""
    prefix = "" if "using namespace std" in text else "std::"
    uses = {header: rf"\b{prefix}({names})\b" for header, names in _STANDARD_HEADERS.items()}
    standard = [
        f"#include <{header}>"
        for header, use in (uses | _BARE_USES).items()
        if re.search(use, text)
    ]
    # An unknown macro's own name is the error, and not the `scalar_t` that it would have defined.
    dispatchers = (each for each in _lacking_macros(text, text) if each.startswith("AT_DISPATCH"))
    refusals = [f"#define {each}(...) {each}" for each in dispatchers]
    for name in other_headers:
        if name == "Python.h":
            own = ["python_module.h"]
        elif _OF_PYTORCH.fullmatch(name) or _OF_PYBIND11.fullmatch(name):
            own = ["extension.h", *["atomics.h"] * bool(_WITH_ATOMICS.search(name))]
        else:
            continue
        lines = [*standard, *refusals, *(f"#include <ctypes_bridge/torch/{each}>" for each in own)]
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("\n".join([*lines, ""]), "utf-8")


def refused_name(code: str, complaint: str, log: str, sources: Iterable[str]) -> str | None:
    """A message, if a compiler's complaint about a line is of a name that only libtorch has."""
    if not _OF_PYTORCH.search(text := "\n".join(sources)):
        return None
    name = _named_by_compiler(complaint, log) or _named_in_line(code.partition("//")[0], text)
    return name and (
        f"{name} is not in ctypes_bridge's own <torch/extension.h>, which has what a launcher "
        "needs and little computing. Do that step in Python, or build with "
        f"torch.utils.cpp_extension. The compiler says: {complaint}"
    )


def _named_by_compiler(complaint: str, log: str) -> str | None:
    for match in filter(None, (re.search(each, complaint) for each in _LACKS)):
        name = "::".join(filter(None, (match.groupdict().get("owner"), match["name"])))
        if _OUR_NAMESPACE.match(name) and "::" in name:
            return name
    if method := _LACKS_FORM.search(complaint):
        return f"this form of {method[1]}"
    operands = complaint + "".join(_OPERANDS.findall(log)[:1])
    if _OPERATOR.search(complaint) and re.search(r"\b(at|torch)::Tensor\b", operands):
        return "this operator on tensors"
    return None


def _named_in_line(code: str, text: str) -> str | None:
    """A name that neither our headers nor the user's `text` declare, whatever the complaint."""
    for name in _QUALIFIED.findall(code):
        for word in name.split("::")[1:]:
            if word not in _our_words() and not re.search(rf"(?<!::)\b{word}\b", text):
                return str(name)
    return next(iter(_lacking_macros(code, text)), None)


def _lacking_macros(code: str, text: str) -> list[str]:
    handled = re.findall(r"\b(?:define|defined|ifdef|ifndef)[\s(]+(\w+)", text)
    known = {*_our_words(), *handled, "TORCH_EXTENSION_NAME"}
    return [each for each in dict.fromkeys(_MACRO.findall(code)) if each not in known]


@functools.cache
def _our_words() -> frozenset[str]:
    folder = INCLUDE / "ctypes_bridge" / "torch"
    headers = set(folder.glob("*.h")) - {folder / "adapter.h"}  # That has none of PyTorch's names.
    code = re.sub(r"//.*", "", "\n".join(each.read_text("utf-8") for each in headers))
    words = re.findall(r"\w+", code)
    return frozenset([*words, *(f"k{each}" for each in words)])  # A macro makes kFloat of Float.
