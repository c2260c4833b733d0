"""Compile every kernel, and solve with every gauge. Numba accepts other code on other versions of Python."""

from importlib import import_module
from pkgutil import walk_packages

import numpy as np

import numerics
from numerics.compiled import jit
from numerics.engines.thresholding import step

for module in walk_packages(numerics.__path__, "numerics."):
    import_module(module.name)
jit.load()

rng = np.random.default_rng(0)
A, y = rng.standard_normal((24, 36)), rng.standard_normal(24)
for gauge in "l1", "nonnegative", "group(size=4)", "slope", "nuclear", "tv":
    for program in "qp", "ls", "bp":
        numerics.solve(A, y, program, 3.0, gauge=gauge)  # raises unless the answer is certified

# The one loop that is compiled by its first call and that no stored matrix reaches.
step(y, y[:2], 1, False, False, False, 0.5, 0.5, np.empty_like(y), np.empty_like(y))
