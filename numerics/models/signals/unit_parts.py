"""The gauges' own kinds of signal, which have s parts of size 1."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gaugecheck.errors import InputError
from numerics.models.signals import Signal
from numerics.problem import Array


class SparseSignal(Signal):
    """The first s entries are 1."""

    name, block = "sparse", 1
    fixed = movable = True

    def draw(self, rng: Generator, N: int, s: int) -> Array:
        x = np.zeros(N)
        x[:s] = 1.0
        return x


@dataclass(frozen=True)
class GroupSignal(Signal):
    """The first s groups are random unit vectors."""

    size: int
    name, example, movable = "groups", "size=4", True

    def __post_init__(self) -> None:
        vars(self).update(block=self.size)

    def most_parts(self, N: int) -> int:
        return _quotient(N, "size", self.size)

    def draw(self, rng: Generator, N: int, s: int) -> Array:
        x, head = np.zeros(N), rng.standard_normal((s, self.size))
        x[: head.size] = (head / np.sqrt(np.square(head) @ np.ones(self.size))[:, None]).ravel()
        return x


@dataclass(frozen=True)
class LowRankSignal(Signal):
    """A matrix, read row by row, with s singular values equal to 1 and uniformly random singular vectors."""

    rows: int = 0  # by default those of the nuclear gauge, or else it is square
    name = "lowrank"

    def matrix_rows(self) -> int | None:
        return self.rows

    def most_parts(self, N: int) -> int:
        if not self.rows and math.isqrt(N) ** 2 != N:
            raise InputError(f"N = {N} is not a square; write lowrank(rows=…)")
        return min(rows := self.rows or math.isqrt(N), _quotient(N, "rows", rows))

    def draw(self, rng: Generator, N: int, s: int) -> Array:
        rows = self.rows or math.isqrt(N)
        U, V = (np.linalg.qr(rng.standard_normal((n, s))).Q for n in (rows, N // rows))
        return ((U * rng.choice([-1.0, 1.0], s)) @ V.T).ravel()


class SignSignal(Signal):
    """s zeros, followed by random signs."""

    name, movable = "signs", True

    def most_parts(self, N: int) -> int:
        return N - 1

    def draw(self, rng: Generator, N: int, s: int) -> Array:
        return np.concatenate([np.zeros(s), rng.choice([-1.0, 1.0], N - s)])


class PiecewiseSignal(Signal):
    """0 and 1 in turn, with s evenly placed jumps."""

    name, fixed = "piecewise", True

    def most_parts(self, N: int) -> int:
        return N - 1

    def draw(self, rng: Generator, N: int, s: int) -> Array:
        return (np.arange(N) * (s + 1) // N % 2).astype(float)


def _quotient(N: int, key: str, divisor: int) -> int:
    if divisor < 1 or N % divisor:
        raise InputError(f"N = {N} is not a multiple of {key} = {divisor}")
    return N // divisor
