"""A random problem y = A·x₀ + η·z, and what can be said of it before anything is drawn."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, lru_cache
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gaugecheck import hooks
from gaugecheck.errors import InputError
from numerics import formulas
from numerics.candidates import Pilot, pilot
from numerics.cones import Cone
from numerics.draw import Draw, Sample
from numerics.engines import choice
from numerics.formulations import LS, Program
from numerics.laws import Law, matrix_law, noise_law, stamp
from numerics.problem import Array
from numerics.requests import Parameters, ProgramName, as_request, as_requests
from numerics.signals import Signal, signal_law

__all__ = ["Draw", "Model", "Sample", "paired"]

LARGEST_SIZE = 10**18  # of N and m, which must fit a 64-bit integer


@dataclass(frozen=True)
class Model(choice.ModelFacts):
    """The law of (A, x₀, z), with the gauge that recovers x₀. Bad settings raise `InputError` at once."""

    N: int
    m: int
    s: int = 1
    eta: float = 1.0
    amplitude: float = 1.0
    gauge: Any = field(default="l1", hash=False)  # a name, or an object with `value` and `prox`
    matrix: str = "gaussian"
    noise: str = "gaussian"
    signal: str | None = None  # an array file or file.py:function, in place of the gauge's own kind
    fixed_matrix: bool = False
    signal_gauge: Any = field(default=None, hash=False)  # whose kind of signal is drawn, if not `gauge`'s
    at: tuple[tuple[str, Any], ...] = ()  # what users' functions are told, besides N, m, s, eta and amplitude
    needs_arrays: bool = False  # the caller will read A, x₀, z or x
    force_engine: str | None = None

    def __post_init__(self) -> None:
        for key, least in ("N", 1), ("m", 1), ("s", 0), ("eta", 0), ("amplitude", 0):
            value = getattr(self, key)
            if not isinstance(value, Real) or not math.isfinite(value):
                raise InputError(f"{key} must be a finite number, not {value!r}")
            if value < least:
                raise InputError(f"{key} must be at least {least}, not {float(value):g}")
            object.__setattr__(self, key, round(value) if key in ("N", "m", "s") else float(value))
        if max(self.N, self.m) > LARGEST_SIZE:
            raise InputError(f"N and m must be at most 1e18, not {max(self.N, self.m):.3g}")
        if self.s > self.N:
            raise InputError(f"s = {self.s} exceeds N = {self.N}")
        _ = self.matrix_law, self.noise_law, self.signal_law
        choice.check(self)

    def __reduce__(self) -> tuple[type["Model"], tuple[Any, ...]]:
        """Workers receive the settings alone, since the cached parts may hold users' code and large arrays."""
        return type(self), tuple(getattr(self, setting.name) for setting in fields(self))

    @cached_property
    def matrix_law(self) -> Law:  # type: ignore[override]
        return _matrix_law(self.matrix, self.m, self.N, stamp(self.matrix))

    @cached_property
    def noise_law(self) -> Law:  # type: ignore[override]
        return noise_law(self.noise, self.m)

    @cached_property
    def signal_law(self) -> Signal:  # type: ignore[override]
        kind = self.gauge if self.signal_gauge is None else self.signal_gauge
        told = tuple(self.symbols.items()) if isinstance(self.signal, str) and hooks.is_hook(self.signal) else ()
        settings = (self.gauge, kind, self.signal)
        return signal_law(self.N, self.s, *settings, told, tuple(map(stamp, settings)))

    @cached_property
    def symbols(self) -> dict[str, Any]:
        """The `at` of users' functions."""
        return {**dict(self.at), "N": self.N, "m": self.m, "s": self.s, "eta": self.eta, "amplitude": self.amplitude}

    @cached_property
    def engine(self) -> str:  # type: ignore[override]
        """How draws are solved: "dense", "matrix-free", "tail" or "identity"."""
        return choice.choose(self)

    @cached_property
    def cost(self) -> float:
        """CPU seconds for one draw and one tuned solve, roughly. It depends on the model alone."""
        return self.cost_of({LS: np.zeros(1)})

    def cost_of(self, requests: Parameters) -> float:
        """The same for one draw and these solves. At huge N, BP can take a thousand times as long as tuned LS."""
        return choice.cost(self, as_requests(requests))

    @property
    def accuracy(self) -> float:
        """The relative accuracy of certified losses."""
        return choice.accuracy(self)

    @property
    def tau_star(self) -> float:
        """f(x₀). Where that is random it is the mean, and `Draw.tau_star` has each draw's own."""
        return self.amplitude * self.signal_law.tau_star

    @property
    def cone(self) -> Cone:
        """The descent cone of the gauge at x₀."""
        return self.signal_law.cone

    @property
    def dim(self) -> float:
        """The statistical dimension of the descent cone, averaged over the signal if that is random."""
        return float(self.cone.dimension.estimate)

    def tuned(self, program: ProgramName | Program) -> float:
        """The parameter that is best as η → 0. Raises InputError for a model on which no formula for it is known."""
        return formulas.tuned(self, program)

    def predicted(self, program: ProgramName | Program, parameters: ArrayLike) -> Array:
        """The risk at each parameter by state evolution. Raises InputError for a model on which that does not hold."""
        return formulas.predicted(self, program, parameters).risk

    def candidates(self, program: ProgramName | Program) -> Array:
        """Increasing parameters, the best of which has a risk within about 1% of the least."""
        request = as_request(program)
        found = _pilot(self, self.signal_law, stamp(self.matrix), stamp(self.noise))
        return found.candidates(self, request.program, absolute=request.absolute)


def paired(models: Iterable[Model]) -> list[Model]:
    """The same models, moved where possible to one engine for each matrix, so that a `Sample` gives them the same A."""
    models = list(models)

    def moved(model: Model) -> Model:
        peers = [other for other in models if (other.m, other.N) == (model.m, model.N)]
        if len({(other.engine, other.signal_law.block * (other.engine == "tail")) for other in peers}) == 1:
            return model
        common = "dense" if any(other.engine == "dense" for other in peers) else "matrix-free"
        movable = model.force_engine is None and model.engine != common and choice.comfortable(model, common)
        return replace(model, force_engine=common) if movable else model

    return [moved(model) for model in models]


@lru_cache(maxsize=10_000)
def _pilot(model: Model, *version: object) -> Pilot:
    return pilot(model)


@lru_cache(maxsize=4)
def _matrix_law(spec: str, m: int, N: int, version: tuple[int, ...]) -> Law:
    return matrix_law(spec, m, N)
