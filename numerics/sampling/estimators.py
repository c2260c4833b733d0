"""A user's own estimator in place of a program: a function f(A, y, at), or a scikit-learn regressor."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from uuid import uuid4
from zlib import crc32

import numpy as np

from gaugecheck import hooks
from gaugecheck.errors import InputError, blaming
from numerics.gauges.base import norm
from numerics.models.source import Provided, label, source_of
from numerics.problem import Array, Fits, SparseSolution, Uncertified
from numerics.sampling.draw import Draw

ACCURACY = 1e-4
"""The most that the rounding of y and x can do to a loss, relative."""

_FAINTEST = 1e-10  # of ‖y‖ or ‖x₀‖; noise of this length keeps six digits, two of which A may cost
_ROUNDED = 1e-14  # of the largest entry of x; a smaller part is the rounding of none
_LINEAR = 1e-5  # relative; a regressor's predictions are this close to A·x plus a constant, even in single precision
_ROWS = 256  # of the identity that a regressor is shown at a time


def is_regressor(given: Any) -> bool:
    return hasattr(given, "fit") and hasattr(given, "predict")


def regressor_source(regressor: Any) -> Provided:
    return Provided(label(regressor), True, uuid4().hex, held=regressor)


@dataclass(frozen=True)
class OwnEstimator:
    """Nothing is known of it, so its estimates pass no test but that of being N finite numbers."""

    source: Provided
    at: tuple[tuple[str, Any], ...]

    @classmethod
    def of(cls, given: Any, at: Mapping[str, Any]) -> "OwnEstimator":
        with blaming("estimator"):
            if (source := source_of(given)) is None or not source.is_function:
                raise InputError(f"should name a function, as in file.py:function, not {label(given)}")
            found = (made := cls(source, tuple(at.items())))._function()
            if isinstance(found, type) and is_regressor(found):
                raise InputError(f"{source} is a class; give an instance of it, such as {found.__name__}()")
            if not (callable(found) or is_regressor(found)):
                raise InputError(f"{source} is neither a function nor a scikit-learn regressor")
        return made

    def fit(self, draw: Draw) -> Fits:
        """The estimate on this draw, as the only entry."""
        model, x0, y = draw.model, draw.x0, draw.y
        if 0 < model.eta * norm(draw.z) < _FAINTEST * max(norm(y), norm(x0)):
            raise InputError(
                f"at eta = {model.eta:g} the noise is lost in the rounding of y, so an estimator's error cannot be "
                f"measured; keep eta·‖z‖ above {_FAINTEST:g}·‖x0‖, or take eta = 0"
            )
        x, f = self._estimate(draw.A, y, model.N), model.signal_law.f
        fits, error = Fits.blank(1, model.N, solutions=True), x - x0
        assert fits.x is not None and fits.solutions is not None
        fits.x[0], fits.solutions[0] = x, SparseSolution(x, x0, error, model.eta, model.N)
        fits.certified[0], fits.slack[0], fits.error[0] = True, 0.0, norm(error)
        fits.residual[0] = model.misfit_of(y - draw.A @ x)
        if model.eta:
            fits.loss[0], fits.prediction[0] = norm(error / model.eta) ** 2, norm(draw.A @ error / model.eta) ** 2
        with suppress(InputError, Uncertified):  # outside the gauge's domain, x has no parts
            fits.gauge[0] = f.value(x)
            fits.support[0] = f.parts(x, _ROUNDED * np.abs(x).max())
        return fits

    def _function(self) -> Any:
        return hooks.load(self.source.label) if self.source.held is None else self.source.held

    def _estimate(self, A: Any, y: Array, N: int) -> Array:
        """It is given copies, which it may overwrite."""
        found, data = self._function(), (A.copy() if hasattr(A, "copy") else A, y.copy())
        with blaming("estimator"):
            if is_regressor(found):
                x = replace(self.source, held=_coefficients)(found, *data)
            else:
                x = self.source(*data, dict(self.at))
            if np.prod(x.shape) != N:
                shape = "×".join(map(str, x.shape)) or "one number"
                raise InputError(f"{self.source} must return N = {N} entries, not {shape}")
        return (x.toarray() if hasattr(x, "toarray") else x).ravel()


def _coefficients(regressor: Any, A: Any, y: Array) -> Array:
    """The slopes of a clone, fitted with the settings that it has. An intercept is no part of x."""
    from sklearn.base import clone  # type: ignore[import-untyped]

    fitted, N = clone(regressor), A.shape[1]
    unseeded = [key for key, value in fitted.get_params().items() if key.endswith("random_state") and value is None]
    fitted.set_params(**dict.fromkeys(unseeded, crc32(y.tobytes())))  # so that a run can be repeated
    fitted.fit(A, y)
    offset = np.ravel(fitted.predict(np.zeros((1, N))))
    x = np.ravel(getattr(fitted, "coef_", ()))
    if len(x) != N:  # a pipeline or a search, whose slopes are read off its predictions
        blocks = (np.eye(min(_ROWS, N - first), N, first) for first in range(0, N, _ROWS))
        x = np.concatenate([np.ravel(fitted.predict(rows)) - offset for rows in blocks])
    if norm(np.ravel(fitted.predict(A)) - offset - A @ x) > _LINEAR * norm(y):
        raise ValueError("its predictions are not linear in the rows of A, so it estimates no x")
    return x
