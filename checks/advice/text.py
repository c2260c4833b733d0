"""Predictions and advice as text. Whatever users typed is printed as it is, and never read as markup."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from gaugecheck.escapes import printable

if TYPE_CHECKING:
    from checks.advice.advice import Advice
    from checks.advice.prediction import Prediction


def as_json(answer: "Advice | Prediction") -> str:
    return json.dumps(asdict(answer), allow_nan=False)


def settings_line(model: Mapping[str, float | str | None]) -> str:
    shown = {key: f"{value:g}" if isinstance(value, float) else value for key, value in model.items()}
    return ", ".join(f"{key} = {value}" for key, value in shown.items() if value is not None)


def show_prediction(found: "Prediction") -> None:
    low, high = found.dimension_interval
    dim, tuned = found.statistical_dimension, found.tuned
    side = "on the side of recovery" if found.phase == "recovery" else "beyond it"
    unreachable = "none" if found.target_risk else None
    rows: list[tuple[str, float | str | None, str]] = [
        ("Statistical dimension", dim, f"99.9% interval {low:.5g} to {high:.5g}" if high > low else ""),
        ("Phase transition", f"m ≥ {found.measurements_for_recovery}", f"m = {found.model['m']} is {side}"),
        (
            f"Measurements for risk {found.target_risk or 0:g}",
            str(found.measurements_needed) if found.measurements_needed else unreachable,
            "in the worst case" if found.measurements_needed else "the worst case never falls below dim",
        ),
        ("Worst-case risk", "unbounded" if found.worst_case_risk is None else found.worst_case_risk, "E‖x̂ − x₀‖²/η²"),
        ("Risk at this amplitude", found.risk_at_amplitude, "of QP at the λ below"),
        ("τ for LS", tuned["tau"], "min ‖r‖ with f(x) ≤ τ"),
        ("λ for QP", tuned["lambda"], f"min ½‖r‖² + λ·f(x); λ/η = {found.lambda_over_eta or 0:.5g}"),
        ("σ for BP", tuned["sigma"], "min f(x) with ‖r‖ ≤ σ"),
        ("ν for the square-root Lasso", tuned["nu"], "min ‖r‖ + ν·f(x)"),
        ("scikit-learn's alpha", found.sklearn_alpha, "fit_intercept=False"),
        ("glmnet's lambda", found.glmnet_lambda, "standardize=FALSE, intercept=FALSE"),
        ("Either, standardised", found.glmnet_lambda_standardized, "columns of variance 1 (glmnet's default)"),
    ]
    table = Table.grid(padding=(0, 2))
    for label, value, remark in rows:
        if value is not None:
            table.add_row(label, value if isinstance(value, str) else f"{value:.5g}", Text(remark, "dim"))
    scaling = "A has independent entries of variance 1/m, so its columns have length about 1, and r = y − Ax."
    _show(found.model, table, [scaling, *found.notes])


def show_advice(advice: "Advice", headings: Iterable[str]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        table.add_column(Text(heading), overflow="fold")
    for name, row in zip(advice.programs, advice.rows, strict=True):
        table.add_row(*map(Text, row), style="bold" if name == advice.recommended else None)
    lines = [
        f"Use {advice.recommended.upper()}. {advice.reason}\n",
        f"Risk is E‖x̂ − x₀‖²/η², from {advice.draws} draws. f(x₀) = {advice.programs['ls'].origin:.12g}.",
    ]
    if advice.sklearn_alpha is not None:
        lines.append(
            f"QP's best λ is alpha = {advice.sklearn_alpha:.4g} in scikit-learn, and lambda in glmnet with "
            "standardize=FALSE; both without an intercept."
        )
    _show(advice.model, table, [*lines, *advice.notes])


def _show(model: Mapping[str, float | str | None], table: Table, lines: Iterable[str]) -> None:
    Console(highlight=False, emoji=False).print(
        Text(printable(settings_line(model)), "dim"),
        "",
        table,
        "",
        *(Text(printable(line)) for line in lines),
        sep="\n",
    )
