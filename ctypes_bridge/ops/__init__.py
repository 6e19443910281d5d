"""Everyday kernels, with NumPy's names and meaning."""

from .arithmetic import add, axpy, divide, multiply, subtract
from .assignment import arange, astype, fill
from .reductions import argmax, argmin, dot, max, mean, min, norm, sum, var
from .scan import cumsum
from .transposition import transpose

__all__ = [
    "add",
    "arange",
    "argmax",
    "argmin",
    "astype",
    "axpy",
    "cumsum",
    "divide",
    "dot",
    "fill",
    "max",
    "mean",
    "min",
    "multiply",
    "norm",
    "subtract",
    "sum",
    "transpose",
    "var",
]
