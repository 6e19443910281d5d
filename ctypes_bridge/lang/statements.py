"""Translates statements. Loops are in loops.py."""

from __future__ import annotations

import ast
import functools
from collections.abc import Sequence

from . import indexing, loops
from .body import LOCAL, Body
from .expressions import SYMBOLS, condition, evaluate, evaluate_all
from .names import quoted
from .operators import binary, negation
from .types import Array, Refusal, Scalar, Tuple, described
from .values import NONE, Value, literal, tuple_of

_OUTSIDE = "Move it out of the function."
_UNSUPPORTED: dict[type, str] = {
    ast.FunctionDef: "a function inside it. Define that outside, with @cuda.jit(device=True).",
    ast.ClassDef: f"a class. {_OUTSIDE}",
    ast.Import: f"an import. {_OUTSIDE}",
    ast.ImportFrom: f"an import. {_OUTSIDE}",
    ast.Try: "`try`, since it cannot catch anything. Test with `if`.",
    ast.With: f"`with`. {_OUTSIDE}",
    ast.Match: "`match`. Use `if` and `elif`.",
    ast.Delete: "`del`. Leave it out.",
}


def block(body: Body, statements: Sequence[ast.stmt]) -> None:
    """In a loop, a statement may fail only because the types are not yet settled."""
    for statement in statements:
        if body.scope is None:
            return
        body.number, before = statement.lineno, body.scope
        try:
            _statement(body, statement)
        except Refusal as refusal:
            refusal.line = refusal.line or statement.lineno
            if not body.loops:
                raise
            body.loops[-1].refusals.append(refusal)
            body.scope = before


def stop(body: Body, text: str) -> None:
    body.act(f"CB_PY_STOP({quoted(text)})")


def _statement(body: Body, node: ast.stmt) -> None:
    match node:
        case ast.Pass() | ast.Global() | ast.Nonlocal() | ast.AnnAssign(value=None):
            pass
        case ast.Expr(ast.Constant()):
            pass
        case ast.Expr(expression):
            value = evaluate(body, expression)
            undone = body.taken_back(value)
            # On its own, a cast such as `int64(f(x));` would declare f.
            if undone is not value and not undone.code.startswith(f"{undone.cpp}("):
                body.emit(f"{undone.code};")
            elif undone is not value or (isinstance(value.type, Scalar) and not value.is_stable):
                body.emit(f"static_cast<void>({undone.code});")
        case ast.Assign(targets, given):
            _assignment(body, targets, given)
        case ast.AnnAssign(target, _, given) if given:
            _assignment(body, [target], given)
        case ast.AugAssign(op=operator) if type(operator) in SYMBOLS:
            _update(body, node)
        case ast.If():
            _if(body, node)
        case ast.For():
            loops.translate_for(body, node, block, bind)
        case ast.While():
            loops.translate_while(body, node, block)
        case ast.Break() | ast.Continue():
            loop, is_break = body.loops[-1], isinstance(node, ast.Break)
            (loop.breaks if is_break else loop.continues).append(body.path_from_here())
            body.emit("break;" if is_break else "continue;")
            body.scope = None
        case ast.Return(given):
            value = body.taken_back(evaluate(body, given)) if given else NONE
            if any(LOCAL in leaf.origins for leaf in value.leaves()):
                raise Refusal("a local array ends with its function. Make it in the caller.")
            body.returns.append((value, body.path_from_here().lines, node.lineno))
            body.scope = None
        case ast.Assert(test, message):
            _assert(body, test, message)
        case ast.Raise(exception):
            stop(body, f"raised {ast.unparse(exception) if exception else 'an exception'}")
            body.scope = None
        case _:
            otherwise = "this statement. Write it with assignments, `if`, `for` and `while`."
            raise Refusal(f"a kernel cannot have {_UNSUPPORTED.get(type(node), otherwise)}")


def _assignment(body: Body, targets: list[ast.expr], given: ast.expr) -> None:
    first = targets[0]
    body.target = first.id if isinstance(first, ast.Name) else ""
    value = evaluate(body, given)
    body.target = ""
    if len(targets) == 1 and isinstance(first, ast.Name) and not value.items:
        value = body.taken_back(value)
    elif len(targets) > 1 or (not isinstance(first, ast.Subscript) and _may_disturb(first, given)):
        value = body.copied(value)
    for target in targets:
        bind(body, target, value, given if len(targets) == 1 else None)


def _may_disturb(target: ast.expr, given: ast.expr) -> bool:
    """Whether assigning one part of a tuple could change a later part, as in `a, b = b, a`."""
    written = [node for node in ast.walk(target) if isinstance(node, (ast.Name, ast.Subscript))]
    read = {node.id for node in ast.walk(given) if isinstance(node, ast.Name)}
    return any(not isinstance(node, ast.Name) or node.id in read for node in written)


def bind(body: Body, target: ast.expr, value: Value, given: ast.expr | None = None) -> None:
    match target:
        case ast.Name(name):
            code = body.function.code
            if name not in code.co_varnames + code.co_cellvars:
                raise Refusal(f"{name} is global, and so a constant. Write to an array argument.")
            body.assign(name, value)
        case ast.Subscript(owner, key):
            parts = [lambda: value, lambda: tuple_of(evaluate_all(body, [owner, key]))]
            value, place = body.in_order(parts)
            indexing.store(body, place.items[0], place.items[1], value)
            if given:
                body.wrapping.excuse(given, place.items[0].array.element)
        case ast.Tuple(targets) | ast.List(targets):
            for each, item in zip(targets, _unpacked(body, targets, value), strict=True):
                bind(body, each.value if isinstance(each, ast.Starred) else each, item)
        case _:
            raise Refusal("a kernel cannot assign to an attribute. Use a variable, or an array.")


def _unpacked(body: Body, targets: list[ast.expr], value: Value) -> Sequence[Value]:
    count = len(targets)
    star = next((i for i, each in enumerate(targets) if isinstance(each, ast.Starred)), None)
    if isinstance(value.type, Array) and value.type.ndim and star is None:
        value = body.copied(value)
        length = indexing.length_of(value, 0).exact
        message = f'"unpacked %lld elements into {count} names", {length}'
        body.emit(f"CB_PY_CHECK({length} == {count}, {message});")
        return [body.copied(indexing.subscript(body, value, literal(i))) for i in range(count)]
    items = value.items
    if not isinstance(value.type, Tuple) or (
        len(items) != count if star is None else len(items) < count - 1
    ):
        raise Refusal(f"{described(value.type)} cannot be unpacked into {count} names.")
    if star is None:
        return items
    end = len(items) - (count - star - 1)
    return [*items[:star], tuple_of(items[star:end]), *items[end:]]


def _update(body: Body, node: ast.AugAssign) -> None:
    target, symbol, given = node.target, SYMBOLS[type(node.op)], node.value
    if not isinstance(target, ast.Subscript):
        value = body.wrapping.note(node, binary(symbol, *evaluate_all(body, [target, given])))
        bind(body, target, body.copied(value) if value.items else value)
        return
    owner, key = map(body.kept, evaluate_all(body, [target.value, target.slice]))
    old = functools.partial(indexing.subscript, body, owner, key)
    value = binary(symbol, *body.in_order([old, lambda: evaluate(body, given)]))
    indexing.store(body, owner, key, value)


def _if(body: Body, node: ast.If) -> None:
    test = condition(body, node.test)
    if test.constant is not None:
        block(body, node.body if test.constant else node.orelse)
        return
    yes, _ = body.branch(test.if_true, lambda: block(body, node.body))
    no, _ = body.branch(test.if_false, lambda: block(body, node.orelse))
    body.number = node.lineno
    body.join([yes, no])
    body.emit_if(test, yes.lines, no.lines)


def _assert(body: Body, node: ast.expr, message: ast.expr | None) -> None:
    if not __debug__:
        return
    failed = negation(condition(body, node))
    shown = message.value if isinstance(message, ast.Constant) else message and ast.unparse(message)
    if failed.constant is not False:
        text = f"failed `assert {ast.unparse(node)}`" + f": {shown!s}" * bool(message)
        path, _ = body.branch({}, lambda: stop(body, text))
        body.emit_if(failed, path.lines, [])
    body.assume(failed.if_false)
