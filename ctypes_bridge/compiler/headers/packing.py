"""Turns `#pragma pack`, in each of its spellings, into an attribute of the structs after it."""

from __future__ import annotations

PACK = "cb_pack"
# Ends a body within which the packing changed. Compilers disagree on what that means.
REPACKED = "__cb_repacked"


def with_packing(words: list[str]) -> list[str]:
    """The words without their pragmas, each of which is `__pragma ( ... )`."""
    output: list[str] = []
    pushed: list[tuple[list[str], str]] = []
    at_braces: list[str] = []
    size, rest = "", iter(words)
    for word in rest:
        if word == "__pragma":
            pragma, depth = [], 0
            for each in rest:
                pragma.append(each)
                if not (depth := depth + (each == "(") - (each == ")")):
                    break
            if pragma[1:2] == ["pack"]:
                size = _obey([each for each in pragma[3:-2] if each != ","], size, pushed)
            continue
        if word == "{":
            at_braces.append(size)
        elif word == "}" and at_braces and at_braces.pop() != size:
            output += [REPACKED, ";"]
        output.append(word)
        if size and word in ("struct", "union", "class"):
            output.append(f"__attribute__(({PACK}({size})))")
    return output


def _obey(arguments: list[str], size: str, pushed: list[tuple[list[str], str]]) -> str:
    label = [each for each in arguments[1:] if each.isidentifier()]
    if arguments[:1] == ["push"]:
        pushed.append((label, size))
    while arguments[:1] == ["pop"] and pushed:
        own_label, size = pushed.pop()
        if label in ([], own_label):
            break
    sizes = [each for each in arguments if each.isdigit()] if arguments else ["0"]
    return sizes[0].lstrip("0") if sizes else size
