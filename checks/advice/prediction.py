"""What theory says of a problem with a Gaussian matrix. No Lasso is solved, and nothing slow is imported."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from checks.advice import scalings
from checks.advice.given import described, settings_line, specified
from checks.arguments import positive
from gaugecheck.errors import InputError
from gaugecheck.escapes import printable
from numerics.asymptotics import formulas
from numerics.cones import magnitudes_of
from numerics.models.operators import Operator
from numerics.prediction import tuned
from numerics.specification import Specification

_LARGEST_SAMPLED = 10**7
_NEGLIGIBLE = 0.05


@dataclass(frozen=True, repr=False)
class RiskPrediction:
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

    @property
    def rows(self) -> list[tuple[str, str, str]]:
        """Its table: a label, a value and a remark."""
        low, high = self.dimension_interval
        dim, tuned = self.statistical_dimension, self.tuned
        side = "on the side of recovery" if self.phase == "recovery" else "beyond it"
        unreachable = "none" if self.target_risk else None
        rows: list[tuple[str, float | str | None, str]] = [
            ("Statistical dimension", dim, f"99.9% interval {low:.5g} to {high:.5g}" if high > low else ""),
            ("Phase transition", f"m ≥ {self.measurements_for_recovery}", f"m = {self.model['m']} is {side}"),
            (
                f"Measurements for risk {self.target_risk or 0:g}",
                str(self.measurements_needed) if self.measurements_needed else unreachable,
                "in the worst case" if self.measurements_needed else "the worst case never falls below dim",
            ),
            ("Worst-case risk", "unbounded" if self.worst_case_risk is None else self.worst_case_risk, "E‖x̂ − x₀‖²/η²"),
            ("Risk at this amplitude", self.risk_at_amplitude, "of QP at the λ below"),
            ("τ for LS", tuned["tau"], "min ‖r‖ with f(x) ≤ τ"),
            ("λ for QP", tuned["lambda"], f"min ½‖r‖² + λ·f(x); λ/η = {self.lambda_over_eta or 0:.5g}"),
            ("σ for BP", tuned["sigma"], "min f(x) with ‖r‖ ≤ σ"),
            ("ν for the square-root Lasso", tuned["nu"], "min ‖r‖ + ν·f(x)"),
            ("scikit-learn's alpha", self.sklearn_alpha, "fit_intercept=False"),
            ("glmnet's lambda", self.glmnet_lambda, "standardize=FALSE, intercept=FALSE"),
            ("Either, standardised", self.glmnet_lambda_standardized, "columns of variance 1 (glmnet's default)"),
        ]
        return [(label, v if isinstance(v, str) else f"{v:.5g}", remark) for label, v, remark in rows if v is not None]

    @property
    def remarks(self) -> list[str]:
        scaling = "A has independent entries of variance 1/m, so its columns have length about 1, and r = y − Ax."
        return [scaling, *self.notes]

    def __repr__(self) -> str:
        values = "; ".join(f"{label}: {value}" for label, value, _ in self.rows)
        return printable("\n  ".join([f"Predicted for {settings_line(self.model)}", values, *self.notes]))

    def _repr_html_(self) -> str:
        from checks.report.page import render

        return render("prediction.html", notebook=True, prediction=self, settings=settings_line(self.model))


def predict(
    N: float | str | None = None,
    m: float | str | None = None,
    s: float | str | None = None,
    *,
    eta: float = 1.0,
    amplitude: float = 1.0,
    gauge: Any = "l1",
    signal: Any = None,
    matrix: Any = "gaussian",
    noise: Any = "gaussian",
    target_risk: float | None = None,
) -> RiskPrediction:
    """The risk and the tuned parameters for y = A·x₀ + η·z, by formula. The result has the keys of `predict --json`.

    The worst case over the signal's size is m·dim/(m − dim), which the tuned programs reach as η → 0.

    Args:
        N, m, s: The entries of x₀, the rows of A, and the non-zeros, active groups, rank or jumps of x₀.
        eta, amplitude: The noise level, and the size of the signal's parts or a factor on `signal`.
        gauge: Such as "l1", "group(size=4)", or a gauge object.
        signal: A kind of signal; or in place of `s` a prior, an example of x₀ or a function f(rng, at).
        matrix, noise: The laws of the entries of A and z.
        target_risk: Also give the measurements needed for this risk.

    >>> found = predict(N=1e4, m=2500, s=10)
    >>> found.phase, round(found.statistical_dimension)
    ('recovery', 94)
    """
    parts = {"gauge": gauge, "signal": signal, "matrix": matrix, "noise": noise}
    model = specified(N, m, s, eta, positive("amplitude", amplitude), **parts)
    target_risk = None if target_risk is None else positive("target_risk", target_risk)
    if not model.matrix.independent:
        raise InputError("the formulas need independent entries; for this `matrix`, use `advise`")
    if not model.noise.unit_variance:
        raise InputError("the formulas need a variance of 1; for this `noise`, use `advise`")
    if model.N > _LARGEST_SAMPLED and not magnitudes_of(model.signal_law.f):
        raise InputError(f"the cone of the gauge {gauge} is sampled, which needs N at most {_LARGEST_SAMPLED:.0e}")
    m, eta, cone, f = model.m, model.eta, model.cone, model.signal_law.f
    dim = cone.dimension.estimate
    recovers = m > dim
    lam, sigma, nu = (tuned(program, cone, m, eta) if recovers else None for program in ("qp", "bp", "sqrt"))
    if not all(math.isfinite(value or 0) for value in (model.tau_star, lam, sigma)):
        raise InputError("the tuned parameters overflow; take a smaller `eta` or `amplitude`")
    return RiskPrediction(
        model=described(model, **parts),
        statistical_dimension=dim,
        dimension_interval=(cone.dimension.low, cone.dimension.high),
        phase="recovery" if recovers else "failure",
        measurements_for_recovery=math.floor(dim) + 1,
        target_risk=target_risk,
        measurements_needed=None if target_risk is None else _measurements(dim, target_risk),
        worst_case_risk=m * dim / (m - dim) if recovers else None,
        risk_at_amplitude=None if lam is None else _risk(model, lam),
        tuned={"tau": model.tau_star, "lambda": lam, "sigma": sigma, "nu": nu},
        lambda_over_eta=tuned("qp", cone, m, 1.0) if recovers else None,
        sklearn_alpha=scalings.as_given(f, lam, m),
        glmnet_lambda=scalings.as_given(f, lam, m),
        glmnet_lambda_standardized=scalings.standardized(f, lam, m),
        notes=_notes(dim, m, model.matrix),
    )


def _measurements(dim: float, risk: float) -> int | None:
    """The least m with m·dim/(m − dim) ≤ risk. The left side falls to dim, and no further."""
    return max(math.ceil(dim / (1 - dim / risk)), math.floor(dim) + 1) if risk > dim else None


def _risk(model: Specification, lam: float) -> float | None:
    """Only where it has a closed form, since sampling it would take far longer than all the rest."""
    if (law := model.signal_law).f.group_size != 1 or (law.random and not law.prior):
        return None
    try:
        risk = float(formulas.predicted(model, "qp", lam).risk[0])
    except InputError:  # the risk differs too much between draws of the prior
        return None
    # State evolution counts min D in place of dim, and with few rows to spare that small excess decides the risk.
    spare, excess = model.m - model.dim, law.cone.distance(law.cone.t) - model.dim
    return risk if math.isfinite(risk) and excess < _NEGLIGIBLE * spare else None


def _notes(dim: float, m: int, matrix: Operator) -> list[str]:
    notes = {
        "With m at most dim, the error does not vanish with η, so no parameter bounds the risk.": m <= dim,
        "m is within 4·√dim of the phase transition, where these limits are a poor guide to a finite problem.": (
            abs(m - dim) < 4 * math.sqrt(dim)
        ),
        "BP can do much worse than this, since ‖z‖² varies by about √(2m) between draws and σ cannot follow it.": (
            dim < min(m / 2, 10 * math.sqrt(m))
        ),
        "The descent cone is a point, so every larger λ, σ or ν does at least as well.": dim == 0,
        f"The formulas are those of a Gaussian matrix; for {matrix} they rest on universality.": not matrix.gaussian,
    }
    return [note for note, applies in notes.items() if applies]
