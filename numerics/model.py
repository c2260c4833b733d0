"""A random problem y = A·x₀ + η·z, and what can be said of it before anything is drawn."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from numpy.typing import ArrayLike

from numerics.asymptotics import formulas
from numerics.engines import choice
from numerics.engines.choice import LARGEST_SIZE
from numerics.formulations import Program
from numerics.problem import Array
from numerics.requests import ProgramName, as_request
from numerics.sampling.draw import Draw, Sample
from numerics.signal_law import SignalLaw
from numerics.tuning.candidates import Pilot, pilot

__all__ = ["LARGEST_SIZE", "Draw", "Model", "Sample", "paired"]

_QUIET = 1e-6  # of f(x₀); below this η, the best parameter no longer depends on the size of the signal


class Model(choice.Solvable):
    """The law of a signal x₀, an operator A, noise z and what is seen of A·x₀ + η·z, with the gauge that recovers x₀.

    Each of the four parts is a name such as "student(df=5)", an object from `numerics.models`, an array, a function
    f(rng, at), or a file that holds either. An array is copied. Bad settings raise `InputError` at once.

    Args:
        N, m: The entries of x₀ and the rows of A. By default they are those of your own matrix or signal.
        s: The signal's parts: non-zeros, active groups, rank or jumps.
        eta, amplitude: The factors on the noise and on the signal.
        gauge: A name, or an object with `value` and `prox`.
        matrix, noise: The laws of A and z. A sparse matrix or a `LinearOperator` stays what it is.
        signal: By default the own kind of `signal_gauge`, or else of `gauge`.
        fixed_matrix: Whether all draws share one matrix.
        at: Pairs of a name and a value that your functions are given, besides N, m, s, eta and amplitude.
        observe: By default "linear". A function is called as f(rng, u, at), and returns y.
        misfit: A gauge that measures the residual in place of ‖r‖, or "huber(delta=…)".
        needs_arrays: Whether A, x₀, z or x will be read, which only the dense engine allows.
        force_engine: "dense", "matrix-free", "tail" or "identity", in place of the fastest.

    >>> model = Model(N=10**10, m=10**9, s=3, eta=1e-6)
    >>> model.engine, round(model.dim)
    ('tail', 107)
    >>> Model(matrix=[[1, 0, 1], [0, 1, 1]], signal=[0, 0, -2]).tau_star
    2.0
    """

    def tuned(self, program: ProgramName | Program) -> float:
        """The parameter that is best as η → 0. Raises InputError for a model on which no formula for it is known."""
        return formulas.tuned(self, program)

    def predicted(self, program: ProgramName | Program, parameters: ArrayLike) -> Array:
        """The risk at each parameter by state evolution. Raises InputError for a model on which that does not hold."""
        return formulas.predicted(self, program, parameters).risk

    def candidates(self, program: ProgramName | Program) -> Array:
        """Increasing parameters, the best of which has a risk within about 1% of the least."""
        request = as_request(program)
        return _pilot(self, self.signal_law).candidates(self, request.program, absolute=request.absolute)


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
def _pilot(model: Model, law: SignalLaw) -> Pilot:
    """The law tells a gauge that has been changed from what it was."""
    linear = model.observe.linear  # any other observation has a scale of its own, beside which the signal's size counts
    if linear and not model.euclidean and 0 < model.eta < _QUIET * model.tau_star and model.dim < model.m:
        # The pilot would raise η, past the scale of a misfit such as Huber's. A weaker signal serves as well.
        model = replace(model, amplitude=model.amplitude * model.eta / (_QUIET * model.tau_star))
    return pilot(model)
