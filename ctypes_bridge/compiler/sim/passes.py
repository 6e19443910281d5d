"""Joins the two views that nvcc has of a file: with `__CUDA_ARCH__` defined, and without it."""

from __future__ import annotations

from collections import Counter, defaultdict

from ..syntax import texts
from ..tokens import Token, flatten, string_literal
from .outline import Declaration
from .rewriter import Rewriter

_Place = tuple[str, int, str | None, int]


def merge_host_view(device: Rewriter, host: Rewriter) -> None:
    """Give host functions the bodies that the host sees, and add what only the host declares."""
    _merge_lambdas(device, host)
    ours = _by_place(device)
    names = {each.name for each in device.declarations if not each.is_member}
    waiting: list[Declaration] = []
    for place, theirs in _by_place(host).items():
        own = ours.get(place)
        if own is None:
            is_new = theirs.name is not None and theirs.name not in names
            if is_new and not theirs.is_member and not theirs.runs_on_device:
                waiting.append(theirs)
            continue
        for added in [each for each in waiting if each.scope == own.scope]:
            first, last = added.tokens[0], added.tokens[-1]
            text = f"{_marker(first)}{host.result(first.start, last.end)};{_marker(own.tokens[0])}"
            device.insert(own.tokens[0].start, text)
            waiting.remove(added)
        if own.body and theirs.body and own.runs_on_host and _differ(own.body, theirs.body):
            on_host = host.result(theirs.body.start, theirs.body.end)
            if not own.runs_on_device:
                device.replace(own.body, on_host)
            elif "constexpr" not in texts(own.plain):
                device.replace(own.body, _both(device, own.body, on_host))


def _merge_lambdas(device: Rewriter, host: Rewriter) -> None:
    """A host function's body is about to replace the device's, and its device lambdas with it."""
    ours = defaultdict(list)
    for body, _ in device.lambdas:
        ours[body.file, body.line].append(body)
    for theirs, is_for_both in host.lambdas:
        if on_this_line := ours[theirs.file, theirs.line]:
            own = on_this_line.pop(0)
            if is_for_both:
                host.replace(theirs, _both(device, own, host.result(theirs.start, theirs.end)))
            else:
                host.replace(theirs, device.result(own.start, own.end))


def _both(device: Rewriter, body: Token, on_host: str) -> str:
    on_device = device.result(body.start, body.end)
    return f"{{ if (::cb_sim::on_device()) {on_device} else{_marker(body)}{on_host} }}"


def _by_place(view: Rewriter) -> dict[_Place, Declaration]:
    seen: Counter[object] = Counter()
    found = {}
    for declaration in view.declarations:
        last = declaration.tokens[-1]
        place = (last.file, last.line, declaration.name)
        seen[place] += 1
        found[(*place, seen[place])] = declaration
    return found


def _differ(a: Token, b: Token) -> bool:
    return list(flatten([a])) != list(flatten([b]))


def _marker(token: Token) -> str:
    return f"\n# {token.line} {string_literal(token.file)}\n"
