"""The signal of a model at unit amplitude, with the gauge that measures it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

import numpy as np
from numpy.random import Generator

from gaugecheck import hooks
from gaugecheck.errors import InputError
from gaugecheck.syntax import call
from numerics.cones import Cone, average, descent_cone, mean_cone, projection
from numerics.gauges import FullGauge, make_gauge
from numerics.gauges.base import norm
from numerics.gauges.catalogue import MAX_STORED
from numerics.gauges.roots import RootFinder
from numerics.laws import At, Law, rows_of, supplied_law
from numerics.problem import Array

_SYMMETRIC = ("l1", "nonnegative", "group", "l2", "linf", "slope", "ksupport")
_PROBES = 200  # equal draws after which a signal function is taken to be constant


@dataclass(frozen=True, eq=False)
class Signal:
    """Signals of `kind` with s parts, or those of the `supplied` law, as the gauge f sees them."""

    N: int
    s: int
    f: FullGauge
    kind: FullGauge
    supplied: Law | None
    at: At = field(repr=False)
    movable: int  # both gauges are blind to the order of blocks of this many entries; 0 if they are not

    def draw(self, rng: Generator, *, scatter: bool = False) -> Array:
        """One signal. With `scatter` its parts take random places, if that changes nothing else."""
        if self.supplied:
            return self._admitted(self.supplied.draw(rng, self.at))
        x = self._admitted(self.kind.signal(rng, self.N, self.s))
        return rng.permutation(x.reshape(-1, self.movable)).ravel() if scatter and self.movable else x

    @property
    def block(self) -> int:
        """The size of the blocks if f is the plain sum of their lengths and the signal fills the first few, else 0."""
        return 0 if self.supplied or not self.kind.block else self.f.block

    def head(self, rng: Generator) -> Array:
        """Where `block` is positive, the whole blocks of one signal after which it is zero."""
        length = self.s * self.kind.block
        x = np.zeros(self.parts * self.block)
        x[:length] = self._admitted(self.kind.signal(rng, length, self.s))
        return x

    @property
    def parts(self) -> int:
        """The number of blocks in `head`."""
        return -(-self.s * self.kind.block // self.block)

    @cached_property
    def rough_dimension(self) -> float:
        """‖projection of g onto the descent cone‖² for one fixed normal g. It costs about ten proxes."""
        rng = np.random.default_rng(0)
        x = self.draw(rng)
        path = self.f.shrinkage(rng.standard_normal(self.N), self.f.origin(x * (1e8 / (norm(x) or 1.0))))
        return projection(path, RootFinder(), 1e-3)[1]

    @property
    def own(self) -> bool:
        """Whether the signal is of f's own kind, so that f(x₀) and the cone's shape are known without drawing it."""
        return not self.supplied and (self.kind == self.f or self.kind.block == self.f.block == 1)

    @property
    def supplied_file(self) -> bool:
        return self.supplied is not None and self.supplied.name == "file"

    def examples(self) -> Iterator[Array]:
        """Endless signals, as short as `block` allows, and the same at every call."""
        rng = np.random.default_rng(0)
        while True:
            yield (self.head if self.block else self.draw)(rng)

    @cached_property
    def fixed(self) -> Array | None:
        """The signal, unless it is of f's own kind or random."""
        if self.own:
            return None
        first = next(examples := self.examples())
        probes = 0 if self.supplied_file else min(_PROBES, 2 + MAX_STORED // len(first))
        return first if all(np.array_equal(x, first) for x in islice(examples, probes)) else None

    @property
    def random(self) -> bool:
        """Whether f(x₀), the cone or the risk may differ between draws."""
        return not self.own and self.fixed is None

    @cached_property
    def gauges(self) -> Array:
        """f(x₀) on enough draws for their mean, or just once if it does not vary."""
        return self.gauges_at(1)

    def gauges_at(self, precision: int) -> Array:
        if not self.random:
            return np.array([self.f.signal_gauge(self.N, self.s) if self.fixed is None else self.f.value(self.fixed)])
        values = average(map(self.f.value, self.examples()), len(next(self.examples())), precision)
        return values[:1] if np.allclose(values, values[0], rtol=1e-12, atol=0) else values

    @cached_property
    def tau_star(self) -> float:
        """The mean of f(x₀)."""
        return float(self.gauges.mean())

    @cached_property
    def cone(self) -> Cone:
        """The descent cone, averaged over the signal if that is random."""
        return self.cone_at(1)

    def cone_at(self, precision: int) -> Cone:
        if self.block:
            return replace(descent_cone(self.f, self.N, self.parts, precision=precision), tau_star=self.tau_star)
        if self.random:
            return mean_cone(self.f, self.examples, self.tau_star, precision=precision)
        return descent_cone(self.f, self.N, self.s, self.fixed, precision=precision)

    def _admitted(self, x: Array) -> Array:
        if self.f.nonnegative and (x < 0).any():
            raise InputError("the signal has a negative entry, at which the non-negative gauge is infinite")
        return x


def signal_law(
    N: int, s: int, gauge: Any, kind: Any, spec: str | None, at: tuple[tuple[str, Any], ...], version: object
) -> Signal:
    """The law for these settings of a model. It is kept, with its cone, for as long as `version` stays the same."""
    # A user's gauge object may have been changed since its last use. What `make_gauge` makes of it then differs too.
    gauge, kind = (given if isinstance(given, str) else make_gauge(given, N) for given in (gauge, kind))
    return _signal_law(N, s, gauge, kind, spec, at, version)


@lru_cache(maxsize=512)
def _signal_law(
    N: int, s: int, gauge: Any, kind: Any, spec: str | None, at: tuple[tuple[str, Any], ...], version: object
) -> Signal:
    supplied = None if spec is None else supplied_law("signal", spec, (N,))
    if spec is not None and supplied is None:
        raise InputError(f"signal must be an array file or file.py:function, not {spec!r}")
    shaped = spec is not None and isinstance(gauge, str) and gauge.lower().replace(" ", "") in ("nuclear", "nuclear()")
    rows = rows_of(spec, dict(at)) if spec and shaped else None
    f = make_gauge(gauge if rows is None else f"nuclear(rows={rows})", N)
    drawn = f if kind is gauge or supplied else make_gauge(kind, N)
    if supplied is None:
        drawn.check_sparsity(N, s)
    named = all(isinstance(g, str) and not hooks.is_hook(g) and call(g)[0] in _SYMMETRIC for g in (gauge, kind))
    movable = int(np.lcm(f.block or 1, drawn.block or 1)) if named else 0
    return Signal(N, s, f, drawn, supplied, dict(at), movable)
