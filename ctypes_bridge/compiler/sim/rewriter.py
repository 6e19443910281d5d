"""Rewrites preprocessed CUDA C++ as plain C++, leaving every line where it is.

`cuda_src/simulator/include/sim/kernel.h` shows what each construct becomes.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, takewhile

from .. import syntax
from ..parameters import scan_parameters
from ..syntax import ASM, Tokens, take_attributes, texts
from ..tokens import Token, spell, string_literal, tokenize
from . import shared_uses, symbols
from .device_library import DeviceLibrary
from .lockstep import Lockstep
from .notes import notes_in
from .outline import Declaration, device_lambdas, outline, without_class_body
from .shifts import Shifts, variables_in

_MARKS = symbols.SPACES | {"global", "host", "shared", "launch_bounds"}


class Rewriter:
    """With `for_host`, the text is the host's view, and none of it is taken for device code."""

    def __init__(
        self, text: str, system_dirs: Sequence[str], *, is_checked: bool, for_host: bool = False
    ) -> None:
        self.text = text
        self._is_checked = is_checked
        self._edits: dict[tuple[int, int], str] = {}
        self.tokens = tokens = tokenize(text, system_dirs)
        self.declarations = list(outline(tokens))
        found = [
            (each, *one)
            for each in self.declarations
            if not each.runs_on_device and not each.defines_class
            for one in device_lambdas(each.plain)
        ]
        self.lambdas = [(body, is_for_both) for _, body, is_for_both in found]
        self.lockstep = Lockstep(
            self.declarations, [token for each, *_ in found for token in each.plain]
        )
        self._scopes = {each.tokens[0].start: each.scope for each in self.declarations}
        self._extern_shared: set[tuple[object, str]] = set()
        self._library = DeviceLibrary(tokens, self.declarations)
        self._shifts = Shifts(tokens, self.declarations)
        templates = symbols.variable_templates(self.declarations)
        for declaration in self.declarations:
            if declaration.body is None:
                self._declare_symbols(declaration)
            elif declaration.runs_on_device and not for_host:
                self._rewrite_device_function(declaration, declaration.body)
                if declaration.is_kernel:
                    self._wrap_kernel(declaration, declaration.body)
            elif templates and not declaration.runs_on_device:
                self._apply(symbols.instance_edits(declaration.body.inside, templates))
        for declaration, body, _ in [] if for_host else found:
            self._rewrite_device_function(declaration, body)
        kernels = {each.body.start for each in self.declarations if each.body and each.is_kernel}
        self._rewrite_everywhere(tokens, kernels, in_kernel=False)

    def result(self, start: int = 0, end: int | None = None) -> str:
        """The rewritten form of a part of the text."""
        end = len(self.text) if end is None else end
        pieces, done = [], start
        for (first, last), replacement in sorted(self._edits.items()):
            if done <= first and last <= end and not start == first == last:
                pieces += [self.text[done:first], replacement]
                done = last
        return "".join([*pieces, self.text[done:end]])

    def replace(self, token: Token, replacement: str) -> None:
        """Replace a token, or a bracket with all that it encloses, and any edits within it."""
        for place in [
            each for each in self._edits if token.start <= each[0] < each[1] <= token.end
        ]:
            del self._edits[place]
        self._edits[token.start, token.end] = replacement

    def insert(self, position: int, text: str) -> None:
        self._edits[position, position] = self._edits.get((position, position), "") + text

    def _apply(self, edits: Iterable[tuple[Token, str]]) -> None:
        self._edits.update(((token.start, token.end), text) for token, text in edits)

    def _erase(self, tokens: Tokens) -> None:
        """Token by token, since newlines and line markers may lie between them."""
        for token in tokens:
            if token.text in ("(", "[", "{"):
                self._edits[token.start, token.start + 1] = " "
                self._edits[token.end - 1, token.end] = " "
                self._erase(token.inside)
            else:
                self._edits[token.start, token.end] = " "

    def _wrap_kernel(self, kernel: Declaration, body: Token) -> None:
        tokens = kernel.untemplated
        place = syntax.parameter_list(tokens)
        if place is None:
            return
        self._rename(tokens[place].inside, {"__restrict"}, " ")  # host_defines.h says why.
        parameters, arguments = [], ""
        scanned = scan_parameters(tokens[place].inside)
        before_packs = takewhile(lambda each: not each.type.endswith("..."), scanned)
        names = string_literal("".join(f"{each.name}," for each in before_packs))
        for each in scanned:
            if each.name:
                declared, pack = f"decltype({each.name})", "..." * each.type.endswith("...")
                parameters.append(f"::cb_sim::Parameter<{declared}>{pack} {each.name}")
                arguments += f", ::cb_sim::Argument<{declared}>({each.name}){pack}"
            else:
                parameters.append("int")
                arguments += f", ::cb_sim::Unnamed<void({each.type})>()"
        name = string_literal(kernel.name or "")
        bounds = spell(kernel.attributes.get("launch_bounds", ()))
        self._edits[body.start, body.start + 1] = (
            f"{{ struct __cb_kernel; ::cb_sim::record<__cb_kernel>({name}, {names}, "
            f"::cb_sim::launch_bounds({bounds}), []({', '.join(parameters)}) -> void {{"
        )
        self._edits[body.end - 1, body.end] = f"}}{arguments}); }}"
        self._rename(body.inside, {"__func__", "__FUNCTION__"}, name)

    def _rename(self, tokens: Tokens, names: set[str], replacement: str) -> None:
        for token in tokens:
            if token.text in names:
                self._edits[token.start, token.end] = replacement
            self._rename(token.inside, names, replacement)

    def _declare_symbols(self, declaration: Declaration) -> None:
        if not symbols.defines_variables(declaration) or declaration.plain[0].text == "template":
            return
        is_managed = str("managed" in declaration.attributes).lower()
        end = declaration.tokens[-1].end
        names = list(symbols.qualified_names(without_class_body(declaration.plain)))
        if self._is_checked and names:
            guard, definition = symbols.guard_after(declaration, names[-1])
            self.insert(end, f"; {definition}")
        for name in names:
            call = f"::cb_sim::declare_symbol(&{name.text}, sizeof({name.text}), {is_managed})"
            if self._is_checked:
                call += (
                    f" && ::cb_sim::name_symbol({name.text}, {string_literal(name.text)}, {guard})"
                )
            self.insert(end, f"; static const bool __cb_symbol_{name.start} = {call}")

    def _rewrite_device_function(self, declaration: Declaration, body: Token) -> None:
        self._rewrite_device_code(body.inside, variables_in(declaration.plain))
        for start, end, text in self.lockstep.steps(declaration.plain, body):
            self._edits[start, end] = text
        if self._is_checked and "constexpr" not in texts(declaration.plain):
            self._edits.update(((start, end), text) for start, end, text in notes_in(body.inside))

    def _rewrite_device_code(self, tokens: Tokens, variables: set[str]) -> None:
        for shift in self._shifts.unbounded(tokens, variables):
            self._edits[shift.start, shift.end] = f"{shift.text} ::cb_sim::Clamp() {shift.text}"
        self._apply(self._library.edits(tokens))
        words = texts(tokens)
        for i, token in enumerate(tokens):
            self._rewrite_device_code(token.inside, variables)
            if token.text in ASM and "(" in words[i:]:
                self._refuse_ptx(tokens[i : words.index("(", i) + 1])

    def _refuse_ptx(self, statement: Tokens) -> None:
        if texts(statement[-1].inside[:1]) != ['""']:  # That is only a barrier for the compiler.
            self._erase(statement)
            first = statement[0]
            place = f"{string_literal(os.path.normpath(first.file))}, {first.line}"
            self._edits[first.start, first.end] = f'::cb_sim::refuse("inline PTX", {place})'

    def _rewrite_everywhere(self, tokens: Tokens, kernels: set[int], in_kernel: bool) -> None:
        i = 0
        while i < len(tokens):
            token = tokens[i]
            if token.text == "__attribute__" and (mark := _mark(tokens[i : i + 2])):
                self._erase(tokens[i : i + 2])
                if mark == "shared":
                    self._rewrite_shared(tokens, i, in_kernel)
            elif token.text in ("<<", "<"):
                i = self._rewrite_launch(tokens, i)
            elif token.inside:
                self._rewrite_everywhere(token.inside, kernels, in_kernel or token.start in kernels)
            i += 1

    def _rewrite_launch(self, tokens: Tokens, start: int) -> int:
        """Rewrite a launch, if one starts here. Returns the index of the last token used."""
        first = start
        while "".join(texts(tokens[start:first])) in ("", "<", "<<") and first < len(tokens):
            first += 1
        if "".join(texts(tokens[start:first])) != "<<<" or tokens[start - 1].text == "operator":
            return start
        for call in range(first, len(tokens)):
            last = call
            while tokens[call].text == "(" and tokens[last - 1].text in (">", ">>"):
                last -= 1
            if len(closing := "".join(texts(tokens[last:call]))) >= 3:
                self._erase(tokens[start:call])
                configuration = spell(tokens[first:last]) + closing[3:]
                self.insert(tokens[call].end, f", ::cb_sim::Call()({configuration})")
                return call - 1
        return start

    def _rewrite_shared(self, tokens: Tokens, mark: int, in_kernel: bool) -> None:
        words = texts(tokens)
        start = mark
        while start > 0 and words[start - 1] not in (";", "{", ":"):
            start -= 1
        statement = tokens[start : words.index(";", mark) if ";" in words[mark:] else None]
        plain, _ = take_attributes(statement)
        dropped = ("static", "extern", '"C"')
        kept = {token.start for token in plain if token.text not in dropped}
        self._erase([token for token in statement if token.start not in kept])
        self.insert(statement[0].start, " typedef ")
        rest = tokens[start + len(statement) :]
        after_label = shared_uses.from_first_label(rest)
        lasting = "static" if self._is_checked else "static thread_local"
        owner = "__cb_kernel" if in_kernel else "void"
        alignments = "".join(f", {each}" for each in _alignments(statement))
        for name in syntax.declared_names(without_class_body(plain)):
            alias = f"__cb_shared_{name.start}"
            arguments = f"{alias}, {owner}, {name.start}{alignments}"
            storage = f"shared<{arguments}>({string_literal(name.text)})"
            self._edits[name.start, name.end] = alias
            if "extern" in texts(plain):
                storage = f"dynamic_shared<{alias}>({string_literal(name.text)})"
                declared = (self._scopes.get(statement[0].start, id(tokens)), name.text)
                if declared in self._extern_shared:
                    continue
                self._extern_shared.add(declared)
            definition = f"{lasting} {alias}& {name.text} = ::cb_sim::{storage}"
            if "decltype" in self.text[name.end : tokens[-1].end]:
                self._apply(shared_uses.decltypes(rest, name.text))
            if after_label:
                call = f"{alias}_variable::get()"
                getter = f"static {alias}& get() {{ {definition}; return {name.text}; }}"
                definition = f"struct {alias}_variable {{ {getter} }}; "
                definition += f"{lasting} {alias}& {name.text} = {call}"
                self._apply((use, call) for use in shared_uses.uses(after_label, name.text))
            elif self._is_checked and in_kernel and "extern" in texts(plain):
                definition += f"; static_cast<void>(::cb_sim::{storage})"  # For its name.
            self.insert(statement[-1].end, f"; {definition}")


def _mark(attribute: Tokens) -> str | None:
    """The CUDA keyword that an attribute stands for."""
    return next(iter(_MARKS & take_attributes(attribute)[1].keys()), None)


def _alignments(statement: Tokens) -> Iterator[str]:
    """The alignments that a declaration asks for, as constant expressions."""
    for word, arguments in pairwise(statement):
        if word.text == "alignas":
            yield f"::cb_sim::alignment<{spell(arguments.inside)}>()"
        elif bytes_ := take_attributes([word, arguments])[1].get("aligned"):
            yield f"({spell(bytes_)})"
