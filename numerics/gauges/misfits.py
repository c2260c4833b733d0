"""What measures the residual r in place of ‖r‖: any gauge, or Huber's function."""

import math
from dataclasses import dataclass
from typing import Any, TypeAlias

from gaugecheck import syntax
from gaugecheck.arithmetic import calculate
from gaugecheck.errors import InputError, blaming
from numerics.gauges.base import FullGauge
from numerics.gauges.formula import make_gauge
from numerics.gauges.group import Euclidean


@dataclass(frozen=True)
class HuberMisfit:
    """The g for which ½g(r)² is the sum of Huber's function: r²/2 up to delta, and linear beyond."""

    delta: float


Misfit: TypeAlias = FullGauge | HuberMisfit

EUCLIDEAN = HuberMisfit(math.inf)


def make_misfit(spec: Any, m: int) -> Misfit:
    """The misfit on m residuals for "huber(delta=…)", anything that `make_gauge` takes, or None, which means ‖r‖."""
    if spec is None or isinstance(spec, HuberMisfit):
        return spec or EUCLIDEAN
    with blaming("misfit"):
        if not (isinstance(spec, str) and spec.partition("(")[0].strip().lower() == "huber"):
            return EUCLIDEAN if (gauge := make_gauge(spec, m)) == Euclidean(m) else gauge
        if (arguments := syntax.call(spec)[1]).keys() != {"delta"}:
            raise InputError("huber takes one argument, as in huber(delta=1)")
        if not (delta := float(calculate(arguments["delta"], {"m": m}))) > 0:
            raise InputError(f"huber's delta must be positive, not {delta:g}")
        return HuberMisfit(delta)
