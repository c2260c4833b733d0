"""The settings of a model, checked and turned into objects. Nothing here knows how a draw is solved."""

import math
from dataclasses import dataclass, field, fields
from functools import cached_property
from numbers import Real
from typing import Any, cast

import scipy

from gaugecheck.errors import InputError, blaming
from numerics.cones import Cone
from numerics.gauges.misfits import EUCLIDEAN, HuberMisfit, Misfit, make_misfit
from numerics.models.noise import SuppliedNoise
from numerics.models.observations import SuppliedObservation
from numerics.models.operators import SuppliedOperator
from numerics.models.part import as_part
from numerics.models.signals import SuppliedSignal
from numerics.models.source import implied_sizes, source_of
from numerics.problem import Array
from numerics.signal_law import SignalLaw, signal_law

PARTS = {kind.key: kind for kind in (SuppliedOperator, SuppliedNoise, SuppliedSignal, SuppliedObservation)}
_SIZES = {"N": "entries of the signal", "m": "measurements"}


@dataclass(frozen=True)
class Specification:
    """The fields of `Model`, which describes them. Each of the four parts becomes an object, however it was given."""

    N: int = cast(int, None)
    m: int = cast(int, None)
    s: int = 1
    eta: float = 1.0
    amplitude: float = 1.0
    gauge: Any = field(default="l1", hash=False)
    matrix: Any = "gaussian"
    noise: Any = "gaussian"
    signal: Any = None
    fixed_matrix: bool = False
    signal_gauge: Any = field(default=None, hash=False)
    at: tuple[tuple[str, Any], ...] = ()
    observe: Any = None
    misfit: Any = field(default=None, hash=False)

    def __post_init__(self) -> None:
        settings = vars(self)
        settings["observe"] = "linear" if self.observe is None else self.observe
        if self.N is None or self.m is None:
            for key in "matrix", "signal":
                with blaming(key):  # so that an array is copied only once
                    settings[key] = source_of(settings[key]) or settings[key]
            sizes = implied_sizes([self.matrix], [self.signal])
            settings |= {key: size for key, size in sizes.items() if settings[key] is None}
        for key, least in ("N", 1), ("m", 1), ("s", 0), ("eta", 0), ("amplitude", 0):
            if (value := settings[key]) is None and key in _SIZES:
                raise InputError(f"give `{key}`, the number of {_SIZES[key]}")
            if not isinstance(value, Real) or not math.isfinite(value):
                raise InputError(f"{key} must be a finite number, not {value!r}")
            if value < least:
                raise InputError(f"{key} must be at least {least}, not {float(value):g}")
            settings[key] = round(value) if key in ("N", "m", "s") else float(value)
        if self.s > self.N:
            raise InputError(f"s = {self.s} exceeds N = {self.N}")
        at = dict(self.at) | {key: settings[key] for key in ("N", "m", "s", "eta", "amplitude")}
        for key, kind in PARTS.items():
            if key != "signal" or self.signal is not None:
                settings[key] = as_part(settings[key], kind, at)
        _ = self.signal_law, self.g

    def __reduce__(self) -> tuple[Any, ...]:
        """Workers receive the settings alone, since the cached parts may hold users' code and large arrays."""
        return type(self), tuple(self.settings.values())

    @property
    def settings(self) -> dict[str, Any]:
        return {setting.name: getattr(self, setting.name) for setting in fields(self)}

    @cached_property
    def signal_law(self) -> SignalLaw:
        return signal_law(self.N, self.s, self.gauge, self.signal_gauge, self.signal)

    @cached_property
    def g(self) -> Misfit:
        """What measures the residual."""
        return make_misfit(self.misfit, self.m)

    @property
    def euclidean(self) -> bool:
        """Whether the misfit is ‖r‖, on which every formula and every engine but the dense one relies."""
        return self.g == EUCLIDEAN

    def misfit_of(self, r: Array) -> float:
        if isinstance(self.g, HuberMisfit):
            return math.sqrt(2 * scipy.special.huber(self.g.delta, r).sum())
        return self.g.value(r)

    @property
    def live(self) -> bool:
        """Whether it runs code that is in no file, so that its draws must not be stored."""
        gauges = (not isinstance(gauge, str | None) for gauge in (self.gauge, self.signal_gauge, self.misfit))
        return any(gauges) or any(part and part.live for part in (getattr(self, key) for key in PARTS))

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
