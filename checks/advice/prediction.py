"""What theory says of a problem with a Gaussian matrix. No Lasso is solved, and nothing slow is imported."""

import math
from dataclasses import dataclass
from typing import Literal

from checks.advice import scalings
from gaugecheck import arrays
from gaugecheck.errors import InputError
from numerics.cones import magnitudes_of
from numerics.laws import UNIVERSAL, matrix_law, noise_law, stamp
from numerics.prediction import predicted_risk, tuned
from numerics.signals import Signal, signal_law

_LARGEST_SAMPLED = 10**7
_NEGLIGIBLE = 0.05


@dataclass(frozen=True)
class Prediction:
    """Risks are E‖x̂ − x₀‖²/η², for A with entries of variance 1/m. What does not exist is None."""

    model: dict[str, float | str | None]
    statistical_dimension: float
    dimension_interval: tuple[float, float]
    phase: Literal["recovery", "failure"]
    measurements_for_recovery: int
    target_risk: float | None
    measurements_needed: int | None  # for a worst-case risk of at most `target_risk`
    worst_case_risk: float | None
    risk_at_amplitude: float | None  # of tuned QP
    tuned: dict[str, float | None]  # tau, lambda, sigma and nu
    lambda_over_eta: float | None
    sklearn_alpha: float | None
    glmnet_lambda: float | None  # with standardize = FALSE
    glmnet_lambda_standardized: float | None
    notes: list[str]


def predict(
    N: int | None,
    m: int,
    s: int | None,
    *,
    eta: float = 1.0,
    amplitude: float = 1.0,
    gauge: str = "l1",
    signal: str | None = None,
    matrix: str = "gaussian",
    noise: str = "gaussian",
    target_risk: float | None = None,
) -> Prediction:
    """The worst case over the signal's size is m·dim/(m − dim), which the tuned programs reach as η → 0."""
    for name, value in ("eta", eta), ("amplitude", amplitude), ("target-risk", target_risk):
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"--{name} must be a positive number, not {value:g}")
    law = _signal(N, s, gauge, signal)
    if arrays.is_array_file(matrix) or matrix_law(matrix, law.N, law.N).name not in UNIVERSAL:
        raise InputError(f"--matrix: the formulas need independent entries; for {matrix}, use gaugecheck advise")
    if arrays.is_array_file(noise) or noise_law(noise, m).name == "hook":
        raise InputError(f"--noise: the formulas need a variance of 1; for {noise}, use gaugecheck advise")
    cone, f = law.cone, law.f
    dim = cone.dimension.estimate
    recovers = m > dim
    lam, sigma, nu = (tuned(program, cone, m, eta) if recovers else None for program in ("qp", "bp", "sqrt"))
    tau = amplitude * law.tau_star
    if not all(math.isfinite(value or 0) for value in (tau, lam, sigma)):
        raise InputError("the tuned parameters overflow; take a smaller --eta or --amplitude")
    return Prediction(
        model={"N": law.N, "m": m, "s": s, "eta": eta, "amplitude": amplitude}
        | {"gauge": gauge, "signal": signal, "matrix": matrix, "noise": noise},
        statistical_dimension=dim,
        dimension_interval=(cone.dimension.low, cone.dimension.high),
        phase="recovery" if recovers else "failure",
        measurements_for_recovery=math.floor(dim) + 1,
        target_risk=target_risk,
        measurements_needed=None if target_risk is None else _measurements(dim, target_risk),
        worst_case_risk=m * dim / (m - dim) if recovers else None,
        risk_at_amplitude=None if lam is None else _risk(law, m, amplitude, eta, lam),
        tuned={"tau": tau, "lambda": lam, "sigma": sigma, "nu": nu},
        lambda_over_eta=tuned("qp", cone, m, 1.0) if recovers else None,
        sklearn_alpha=scalings.as_given(f, lam, m),
        glmnet_lambda=scalings.as_given(f, lam, m),
        glmnet_lambda_standardized=scalings.standardized(f, lam, m),
        notes=_notes(dim, m, matrix),
    )


def _signal(N: int | None, s: int | None, gauge: str, signal: str | None) -> Signal:
    if (s is None) == (signal is None):
        raise InputError("give either --s, or an example with --signal")
    if N is None and signal is not None:
        N = len(arrays.read_vector(signal))
    if N is None:
        raise InputError("give --N, the number of entries of the signal")
    if signal is not None and not arrays.is_array_file(signal):
        raise InputError(f"--signal: {signal} is of no known file type; use one of {', '.join(arrays.SUFFIXES)}")
    law = signal_law(N, s or 0, gauge, gauge, signal, (), (stamp(gauge), stamp(signal)))
    if N > _LARGEST_SAMPLED and not magnitudes_of(law.f):
        raise InputError(f"the cone of the gauge {gauge} is sampled, which needs N at most {_LARGEST_SAMPLED:.0e}")
    return law


def _measurements(dim: float, risk: float) -> int | None:
    """The least m with m·dim/(m − dim) ≤ risk. The left side falls to dim, and no further."""
    return max(math.ceil(dim / (1 - dim / risk)), math.floor(dim) + 1) if risk > dim else None


def _risk(law: Signal, m: int, amplitude: float, eta: float, lam: float) -> float | None:
    """Only where it has a closed form, since sampling it would take far longer than all the rest."""
    if (parts := magnitudes_of(law.f)) is None or parts.size > 1:
        return None
    x0 = None if law.fixed is None else amplitude * law.fixed
    risk = float(predicted_risk(law.f, law.N, m, law.s, amplitude, eta, "qp", lam, x0)[0])
    # State evolution counts min D in place of dim, and with few rows to spare that small excess decides the risk.
    spare, excess = m - law.cone.dimension.estimate, law.cone.distance(law.cone.t) - law.cone.dimension.estimate
    return risk if math.isfinite(risk) and excess < _NEGLIGIBLE * spare else None


def _notes(dim: float, m: int, matrix: str) -> list[str]:
    notes = {
        "With m at most dim, the error does not vanish with η, so no parameter bounds the risk.": m <= dim,
        "m is within 4·√dim of the phase transition, where these limits are a poor guide to a finite problem.": (
            abs(m - dim) < 4 * math.sqrt(dim)
        ),
        "BP can do much worse than this, since ‖z‖² varies by about √(2m) between draws and σ cannot follow it.": (
            dim < min(m / 2, 10 * math.sqrt(m))
        ),
        "The descent cone is a point, so every larger λ, σ or ν does at least as well.": dim == 0,
        f"The formulas are those of a Gaussian matrix; for {matrix} they rest on universality.": matrix != "gaussian",
    }
    return [note for note, applies in notes.items() if applies]
