"""Reads a compiler's log, to say what went wrong in the user's own terms."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..errors import BuildError
from .build_directory import CommandFailed
from .encoding import pasted_character
from .extensions.headers import refused_name
from .wrapper.source import ENTRY_FILE

_PLACE = r"(?P<file>[^\s].*?)(?:\((?P<paren>\d+)(?:,\d+)?\)|:(?P<colon>\d+)(?::\d+)?) ?"
_DIAGNOSTIC = re.compile(
    rf"(?:{_PLACE}|At end of source): (?:fatal |catastrophic )?(?P<severity>error|warning)"
    r"(?: #?[\w-]+)?: (?P<text>.*)"
)
# GCC says where a template was used before the error, and nvcc's front end and clang after it.
_BEFORE = re.compile(rf"{_PLACE}: +(?:required |in )")
_INCLUDER = re.compile(rf"(?:In file included| +) from {_PLACE}[,:]$")
_AFTER = re.compile(rf".* at line (?P<line>\d+) of (?P<of>.*)|{_PLACE}: (?:note: |here$)")
_TOOL_ERROR = re.compile(r"undefined reference|multiple definition|cannot find|\b(error|fatal)\b")
_ANNOTATION = re.compile(r"\bCB_(DEVICE|(HOST_)?ELEMENTS)\b")
_TEXTURE_REFERENCE = re.compile(
    r"\b(?:(texture|surface)(?=\s*< *[A-Za-z_][\w: ]*[,>]| is not a template)"
    r"|(cuda(?:Unbind|Bind)(?:Texture|Surface)\w*|(?:texture|surface)Reference)\b)"
)

Place = tuple[str, int]


@dataclass
class Diagnostic:
    """One error. `places` has its file and line, then those of the code that instantiated it."""

    text: str
    places: list[Place] = field(default_factory=list)
    includers: list[Place] = field(default_factory=list)


def errors_in(log: str) -> list[Diagnostic]:
    errors: list[Diagnostic] = []
    current = Diagnostic("")
    leading: list[Place] = []
    includers: list[Place] = []
    for line in log.split("\n"):
        if match := _DIAGNOSTIC.match(line):
            text = match["text"].strip().removeprefix("#error ")
            current = Diagnostic(text, [*_place(match), *leading], includers)
            leading, includers = [], []
            if match["severity"] == "error":
                errors.append(current)
        elif match := _AFTER.match(line):
            current.places += [(match["of"], int(match["line"]))] if match["of"] else _place(match)
        elif match := _BEFORE.match(line):
            leading += _place(match)
        elif match := _INCLUDER.match(line):
            # GCC lists the innermost file first, and clang, on lines of their own, last.
            is_clangs = line.startswith("In file") and line.endswith(":")
            includers = _place(match) + includers if is_clangs else includers + _place(match)
    return errors


def blamed_entries(log: str) -> dict[int, str]:
    """The wrapper entries that did not compile, and why. Empty if the user's code failed first."""
    blamed: dict[int, str] = {}
    for error in errors_in(log):
        files = [file for file, _ in error.places if file.startswith(ENTRY_FILE)]
        if not files and not blamed:
            break
        for file in files:
            blamed.setdefault(int(file.removeprefix(ENTRY_FILE)), error.text)
    return blamed


def build_error(
    failure: CommandFailed, texts: Mapping[str, str], fallback: str | None = None
) -> BuildError:
    """The error that the user sees for a failed command. The other arguments are `summarize`'s."""
    return BuildError(summarize(failure.log, texts, fallback), failure.command, failure.log)


def summarize(log: str, texts: Mapping[str, str], fallback: str | None = None) -> str:
    """The first error and its line. `texts` holds the user's files by name.

    `fallback` is returned when the log names no line of the user's.
    """
    if "No space left on device" in log:
        return "The disk is full. Free some space, or set CTYPES_BRIDGE_CACHE to another disk."
    if not (errors := errors_in(log)):
        return fallback or _tool_error(log)
    complaint = _undefined(errors[0].text) or errors[0].text
    for file, line in errors[0].places + errors[0].includers:
        if (name := os.path.normpath(file)) in texts:
            pasted = pasted_character(texts[name])
            line, text = pasted if pasted and pasted[0] <= line else (line, complaint)
            code = texts[name].split("\n")[line - 1 : line]
            is_included = any("ctypes_bridge.h" in each for each in texts.values())
            if not is_included and (macro := _ANNOTATION.search("".join(code))):
                text = f"{macro[0]} is not defined. Add #include <ctypes_bridge.h>."
            text = removed_reference("".join(code), text) or text
            text = refused_name("".join(code), text, log, texts.values()) or text
            return "\n    ".join(
                [f"{name}:{line}: error: {text}", *(c.strip()[:200] for c in code)]
            )
    place = "".join(f"{file}:{line}: " for file, line in errors[0].places[:1])
    return fallback or f"{place}error: {complaint}"


def removed_reference(code: str, complaint: str) -> str | None:
    """Advice for an error about texture or surface references, which CUDA 12 removed."""
    for match in _TEXTURE_REFERENCE.finditer(f"{code}\n{complaint}"):
        if re.search(rf"\b{match[0]}\b", complaint):
            kind = "surface" if "surface" in match[0].lower() else "texture"
            return (
                f"{kind} references ({match[0]}) were removed in CUDA 12. Use a {kind} object: "
                f"make a cuda{kind.title()}Object_t with cudaCreate{kind.title()}Object, and pass "
                "it to the kernel."
            )
    return None


def _undefined(complaint: str) -> str | None:
    match = re.search(r"undefined reference to .*", complaint)
    remedy = "Add the file that defines it, or name its library in libraries=."
    return f"{match[0]}. {remedy}" if match else None


def _tool_error(log: str) -> str:
    lines = [line.strip() for line in log.split("\n") if line.strip()]
    first = next(filter(_TOOL_ERROR.search, lines), lines[-1] if lines else "it printed nothing")
    if advice := _undefined(first):
        return f"error: {advice}"
    if match := re.search(r"([^/\\:\s]+\.[ao])(\(\S+\))?: relocation .*recompile with -fPIC", log):
        return f"error: {match[1]} cannot be part of a shared library. Compile it with -fPIC."
    return f"The compiler failed: {first}"


def _place(match: re.Match[str]) -> list[Place]:
    return [(match["file"], int(match["paren"] or match["colon"]))] if match["file"] else []
