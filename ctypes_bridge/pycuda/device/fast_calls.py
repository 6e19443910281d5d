"""The hot path of a Function: code for one signature, which knows only the usual arguments.

It unwraps them for our launcher, and at any doubt hands the call to the slow path, which explains
mistakes. Its source is made of numbers and fixed text alone.
"""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ...abi.dtypes import dtype_of
from ...abi.signature import Signature
from ...binding.launch.fast_path import Launcher
from ...errors import ArgumentError

# A launcher refuses a call before anything has run, so the slow path can try it again.
_CALL = """
def call({head}{parameters}*extra, {keywords}**rare):
    try:
        if not (extra or rare){checks}:
            return launchers[{key}]({values})
    except DOUBTS:
        pass
    return slow_path({head}*takewhile(is_given, ({arguments}*extra,)), {passed_on}**rare)
"""
_FORMS = {
    "plain": {
        "head": "",
        "keywords": "block=None, grid=(1, 1), stream=None, shared=0, ",
        "key": "grid, block, stream, shared",
        "passed_on": "block=block, grid=grid, stream=stream, shared=shared, ",
    },
    "prepared": {
        "head": "grid, block, ",
        "keywords": "shared_size=0, ",
        "key": "grid, block, None, shared_size",
        "passed_on": "shared_size=shared_size, ",
    },
    "prepared, in a stream": {
        "head": "grid, block, stream, ",
        "keywords": "shared_size=0, ",
        "key": "grid, block, stream, shared_size",
        "passed_on": "shared_size=shared_size, ",
    },
    "elementwise": {
        "head": "",
        "keywords": "stream=None, ",
        "key": "map_blocks(count), MAP_THREADS, stream, 0",
        "passed_on": "stream=stream, ",
    },
}
# The geometry of an ElementwiseKernel.
MAP_THREADS, MOST_MAP_BLOCKS = 256, 8192
_ABSENT = object()
_INTEGERS = [np.dtype(code) for code in np.typecodes["AllInteger"]]


class CallOfInstance(property):
    """A `__call__` that gives the instance's own function, so Python makes one call and not two."""

    def __call__(self, instance: object, /, *args: Any, **named: Any) -> Any:
        """A subclass may call it as a method, as in `Base.__call__(self, x)`."""
        return self.__get__(instance)(*args, **named)


def map_blocks(count: int) -> int:
    return -(-count // MAP_THREADS) if count < MAP_THREADS * MOST_MAP_BLOCKS else MOST_MAP_BLOCKS


def fast_call(
    form: str,
    signature: Signature,
    launchers: Mapping[Any, Launcher],
    slow_path: Callable[..., Any],
) -> Callable[..., Any]:
    """A function of one of the `_FORMS`. The slow path must fill `launchers`, by their `key`."""
    names: dict[str, Any] = {
        "__name__": __name__,  # So that a traceback or a warning knows the frame for ours.
        "ABSENT": _ABSENT,
        "ADDRESSES": {int, *(each.type for each in _INTEGERS if each.itemsize == 8)},
        "DOUBTS": (ArgumentError, AttributeError, KeyError, TypeError),
        "MAP_THREADS": MAP_THREADS,
        "count": 0,  # With no array to set it, no launcher is found.
        "is_given": functools.partial(operator.is_not, _ABSENT),
        "launchers": launchers,
        "map_blocks": map_blocks,
        "slow_path": slow_path,
        "takewhile": itertools.takewhile,
    }
    checks, values, is_map = "", "", form == "elementwise"
    parameters = signature.parameters[:-3] if is_map else signature.parameters
    for i, parameter in enumerate(parameters):
        ctype = parameter.type
        if ctype.is_address and is_map:
            names[f"dtype{i}"] = dtype_of(ctype.inner)
            checks += "" if checks else f" and (count := a{i}._layout.size)"
            checks += f" and a{i}._layout.flags.forc"
            values += f"a{i}._views[dtype{i}], "
        elif ctype.is_address:
            names[f"dtype{i}"] = dtype_of(ctype.inner)
            values += f"int(a{i}) if type(a{i}) in ADDRESSES else a{i}._views[dtype{i}], "
        elif form == "plain":
            # Only a number of the parameter's own size is sure to be packed rightly.
            dtype, is_real = dtype_of(ctype), ctype.kind == "float"
            alike = [x for x in _INTEGERS if x.itemsize == ctype.size] if ctype.is_integer else []
            is_number = dtype.kind in "bfc" and not dtype.shape
            names[f"types{i}"] = {each.type for each in alike + [dtype] * is_number}
            checks += f" and type(a{i}) in types{i}"
            values += f"int(a{i}), " if alike else f"float(a{i}), " if is_real else f"a{i}, "
        else:
            values += f"a{i}, "
    places = range(len(parameters))
    source = _CALL.format(
        parameters="".join(f"a{i}=ABSENT, " for i in places),
        arguments="".join(f"a{i}, " for i in places),
        checks=checks,
        values=values + "count, 0, 1" * is_map,  # Its last parameters are the range of `i`.
        **_FORMS[form],
    )
    exec(compile(source, "<pycuda call>", "exec"), names)
    call: Callable[..., Any] = names["call"]
    return call
