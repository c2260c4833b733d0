"""One draw of a model, and the randomness that several models share."""

from collections.abc import Callable, Hashable
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.random import SFC64, Generator, SeedSequence
from numpy.typing import ArrayLike

from gaugecheck.errors import InputError
from numerics import programs, witness
from numerics.engines import choice, implicit, proximal
from numerics.engines.gaussian import Gaussian
from numerics.engines.identity import Denoising, Identity
from numerics.laws import EXCHANGEABLE, Law, noise_energy
from numerics.problem import Array, Fits, Program, Requests, check_programs

if TYPE_CHECKING:
    from numerics.model import Model

T = TypeVar("T")
_MATRIX, _SIGNAL, _NOISE, _OWN = range(4)


def _stream(entropy: Any, key: tuple[int, ...], part: int) -> Generator:
    # SFC64 is the fastest of numpy's generators. `spawn` is avoided because it changes the seed that it is called on.
    return Generator(SFC64(SeedSequence(entropy, spawn_key=(*key, part))))


class _Store:
    """The parts drawn from one seed. Draws refer to this and not to their Sample, so no cycle keeps a matrix alive."""

    def __init__(self, seed: SeedSequence, fixed: SeedSequence) -> None:
        self.seed, self.fixed = seed, fixed
        self._parts: dict[Hashable, Any] = {}

    def shared(self, part: int, settings: Hashable, make: Callable[[Generator], T]) -> T:
        """What `make` draws from the start of a stream, made once for these settings."""
        if (part, settings) not in self._parts:
            self._parts[part, settings] = make(_stream(self.seed.entropy, self.seed.spawn_key, part))
        return self._parts[part, settings]


class Sample:
    """One draw's randomness. Models drawn from it share A, x₀ and z wherever their settings and engines agree.

    `fixed` seeds the matrix of models with `fixed_matrix`.
    """

    def __init__(self, seed: SeedSequence, fixed: SeedSequence) -> None:
        self._store = _Store(seed, fixed)
        self._draws: dict[Model, Draw] = {}

    @property
    def rng(self) -> Generator:
        """A stream for the caller's own use, independent of every draw."""
        return self._store.shared(_OWN, (), lambda rng: rng)

    @property
    def draws(self) -> list["Draw"]:
        return list(self._draws.values())

    def draw(self, model: "Model") -> "Draw":
        if (draw := self._draws.get(model)) is None:
            draw = self._draws[model] = Draw(model, self._store)
        return draw


class Draw:
    """One (A, x₀, z) of a model. Nothing is drawn until it is needed, and the arrays are read-only."""

    omission = 0.0
    """A bound on the chance that a column dropped by the tail engine would have changed any answer so far."""

    def __init__(self, model: "Model", store: _Store) -> None:
        self.model, self._store = model, store

    @property
    def A(self) -> Array:
        return self._dense()._design.A

    @property
    def x0(self) -> Array:
        return self._dense()._x0

    @property
    def z(self) -> Array:
        return self._dense()._z

    @cached_property
    def y(self) -> Array:
        return _frozen(self.A @ self.x0 + self.model.eta * self.z)

    @property
    def tau_star(self) -> float:
        """f(x₀) of this draw."""
        return self.model.signal_law.f.value(self._signal)

    @property
    def signal_norm(self) -> float:
        """‖x₀‖."""
        return float(np.linalg.norm(self._signal))

    @property
    def injective(self) -> bool:
        """Whether A is, so that LS has one minimiser even where its constraint is slack."""
        if self.model.matrix_law.name in ("gaussian", "correlated", "dct", "identity"):
            return self.model.m >= self.model.N
        return self._design.null_vector is None

    @property
    def energy(self) -> float:
        """‖z‖², which is all that a fresh Gaussian matrix sees of the noise."""
        model = self.model
        if model.engine in ("dense", "identity"):
            return float(self._z @ self._z)
        settings = ("energy", model.noise, model.m, self._told(model.noise_law))
        return self._store.shared(_NOISE, settings, lambda rng: noise_energy(model.noise, model.m, rng, model.symbols))

    def fit(self, requests: Requests, *, keep_x: bool = False) -> dict[Program, Fits]:
        """Every program at every parameter. Asking for all at once is much cheaper than one by one."""
        model, law = self.model, self.model.signal_law
        check_programs(requests)
        if model.engine == "dense" or keep_x:
            return self._dense()._fit_arrays(requests, keep_x)
        if choice.quicker_in_full(model, requests):
            return self._fit_arrays(requests, keep_x)
        answers = implicit.Answers(requests, law.f, self._signal, model.eta, self.energy)
        matrix = Identity(self._z, law.block or 1) if model.engine == "identity" else self._gaussian
        forecast = choice.tail_forecast(model) if law.block and model.engine != "matrix-free" else None
        self.omission += implicit.fit(matrix, answers, law.block, forecast)
        left = {program: ~(fits.certified | fits.infeasible) for program, fits in answers.fits.items()}
        rest = {
            program: np.asarray(requests[program], dtype=float)[mask] for program, mask in left.items() if mask.any()
        }
        if rest and (model.engine == "identity" or choice.comfortable(model, "dense")):
            for program, fits in self._fit_arrays(rest, keep_x).items():
                for name, values in vars(answers.fits[program]).items():
                    if values is not None:
                        values[left[program]] = getattr(fits, name)
        return answers.fits

    def solve(self, program: Program, parameters: ArrayLike) -> Fits:
        return self.fit({program: np.atleast_1d(np.asarray(parameters, dtype=float))})[program]

    def farthest_loss(self, offsets: ArrayLike) -> tuple[Array, Array]:
        """Bounds on the loss of the farthest LS minimiser at τ = f(x₀) + offset. Both are NaN where uncertified."""
        model, values = self.model, np.atleast_1d(np.asarray(offsets, dtype=float))
        fits = self.solve("ls_offset", values)
        low, high, slack = fits.loss.copy(), fits.loss.copy(), np.flatnonzero(fits.slack > 0)
        if slack.size and model.eta and not self.injective:
            points = self._fit_arrays({"ls_offset": values[slack]}, keep_x=True)["ls_offset"].x
            assert points is not None
            for i, x in zip(slack, points, strict=True):
                far = witness.farthest(
                    self._design, self._x0, model.eta, x, self.tau_star + values[i], model.signal_law.f
                )
                low[i], high[i] = max(low[i], np.sum(((far - self._x0) / model.eta) ** 2)), np.inf
        return low, high

    def _fit_arrays(self, requests: Requests, keep_x: bool) -> dict[Program, Fits]:
        model, f = self.model, self.model.signal_law.f
        if model.engine == "identity":
            return proximal.fit(Denoising(self._z), self._x0, model.eta, requests, f)[0]
        return programs.fit(self._design, self._x0, model.eta, self._z[None], requests, f, keep_x=keep_x)[0]

    @cached_property
    def _design(self) -> programs.Design:
        model, law, fixed = self.model, self.model.matrix_law, self._store.fixed
        told = self._told(law)
        if model.engine != "dense":
            return self._store.shared(_MATRIX, self._gaussian, lambda _: programs.Design(self._gaussian.complete()))
        if law.name in ("file", "identity"):
            return _fixed_design(law, (), 0, ())
        if model.fixed_matrix:
            return _fixed_design(law, told, tuple(np.ravel(np.array(fixed.entropy, object))), fixed.spawn_key)
        settings = (model.matrix, model.m, model.N, told)
        return self._store.shared(_MATRIX, settings, lambda rng: programs.Design(_frozen(law.draw(rng, dict(told)))))

    @cached_property
    def _gaussian(self) -> Gaussian:
        m, N = self.model.m, self.model.N
        block = self.model.signal_law.block if self.model.engine == "tail" else 1
        return self._store.shared(_MATRIX, (m, N, block), lambda rng: Gaussian(m, N, block, rng, choice.MEMORY // 2))

    @cached_property
    def _signal(self) -> Array:
        """x₀, without its trailing blocks of zeros where the engine has no use for them."""
        law, scatter = self.model.signal_law, self.model.matrix_law.name not in EXCHANGEABLE
        short = law.block > 0 and self.model.engine != "dense"
        make = law.head if short else partial(law.draw, scatter=scatter)
        return _frozen(self.model.amplitude * self._store.shared(_SIGNAL, (law, scatter, short), make))

    @cached_property
    def _x0(self) -> Array:
        missing = self.model.N - len(self._signal)
        return np.pad(self._signal, (0, missing)) if missing else self._signal

    @cached_property
    def _z(self) -> Array:
        model, law = self.model, self.model.noise_law
        if model.engine in ("matrix-free", "tail"):
            return np.sqrt(self.energy) * np.eye(1, model.m)[0]
        settings = (model.noise, model.m, self._told(law))
        return self._store.shared(_NOISE, settings, lambda rng: _frozen(law.draw(rng, model.symbols)))

    def _dense(self) -> "Draw":
        if self.model.engine != "dense":
            raise InputError(f"the {self.model.engine} engine forms no arrays; ask for them with needs_arrays=True")
        return self

    def _told(self, law: Law) -> tuple[tuple[str, Any], ...]:
        return tuple(self.model.symbols.items()) if law.name == "hook" else ()


@lru_cache(maxsize=2)
def _fixed_design(law: Law, told: tuple[tuple[str, Any], ...], entropy: Any, key: tuple[int, ...]) -> programs.Design:
    """Kept between draws, and its Gram matrix with it."""
    return programs.Design(_frozen(law.draw(_stream(entropy, key, _MATRIX), dict(told))))


def _frozen(array: Array) -> Array:
    """Shared arrays must survive users' functions."""
    array.flags.writeable = False
    return array
