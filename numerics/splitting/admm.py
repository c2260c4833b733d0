"""ADMM with Anderson's acceleration, on a batch of problems. It chooses its own step."""

import numpy as np

from numerics.problem import Array, Mask
from numerics.splitting.atoms import Huber
from numerics.splitting.problem import Problem, State, Step

_RELAXATION = 1.6
_MEMORY = 6
_SETBACK = 2.0  # an extrapolation that lengthens the step by this factor is undone
_FIRST_REVIEW = 8  # steps before ρ is first reviewed; each later review waits half as long again
_WIDEST_RATIO = 4.0**10


class Iteration:
    """Call `advance` until `step`, which belongs to `state`, is short enough. `keep` drops the rows that are done."""

    history: list[Array]
    last: list[Array]

    def __init__(self, problem: Problem, state: State) -> None:
        self.problem, self.state = problem, state
        self.step, self.count = problem.step(state), 0
        self.review = self.wait = float(_FIRST_REVIEW)
        self.cold = not state.e.any()
        self._restart()
        self.mark = self._position()

    def keep(self, rows: Mask) -> None:
        self.problem, self.state = self.problem[rows], self.state[rows]
        self.step = Step(*(part[rows] for part in self.step))
        self.history = [part[rows] for part in self.history]
        self.last, self.mark = [part[rows] for part in self.last], [part[rows] for part in self.mark]

    def advance(self) -> None:
        self.count += 1
        if self.count >= self.review:
            self._review()
        state, step, n = self.state, self.step, self.problem.system.size
        de = step.removed - state.e
        target = np.concatenate([state.w + _RELAXATION * step.dw, state.e + _RELAXATION * de], axis=1)
        target = self._extrapolate(target, de)
        state.w, state.e = target[:, :n], target[:, n:]
        self.step = self.problem.step(state)

    def _restart(self) -> None:
        count, width = len(self.state.w), self.state.w.shape[1] + self.state.e.shape[1]
        self.filled, self.last = 0, []
        # Differences of steps and of targets, and the Gram matrix of the former. They need only a few digits.
        shapes = (_MEMORY, width), (_MEMORY, width), (_MEMORY, _MEMORY)
        self.history = [np.zeros((count, *shape), kind) for shape, kind in zip(shapes, "ffd", strict=True)]

    def _extrapolate(self, target: Array, de: Array) -> Array:
        """The combination of recent targets whose steps would combine to the shortest, in the norm of M and ρ."""
        step, (steps, targets, gram) = self.step, self.history
        unit = np.maximum(step.primal, step.dual)[:, None] * 1e-8 if not self.last else self.last[4]
        move = np.concatenate([step.dw, de], axis=1)
        weighted = np.concatenate([step.force, de], axis=1)
        weighted[:, step.dw.shape[1] :][:, self.problem.system.blocks[0]] *= self.state.rho[0] / self.state.rho[1]
        last, self.last = self.last, [move, weighted, target, step.length.copy(), unit]
        if not last:
            return target
        slot, self.filled = self.filled % _MEMORY, self.filled + 1
        np.divide(move - last[0], unit, out=steps[:, slot], casting="same_kind")
        np.divide(target - last[2], unit, out=targets[:, slot], casting="same_kind")
        probes = np.empty((len(move), 2, move.shape[1]), "f")
        np.divide(weighted - last[1], unit, out=probes[:, 0], casting="same_kind")
        np.divide(weighted, unit, out=probes[:, 1], casting="same_kind")
        products = np.nan_to_num(probes @ steps.mT, posinf=0, neginf=0).astype(float)
        gram[:, slot] = gram[:, :, slot] = products[:, 0]
        # The second part of the ridge keeps a steady drift, whose steps differ only by rounding, from a wild leap.
        ridge = 1e-6 * np.abs(gram.diagonal(0, 1, 2)) + 1e-9 * (step.length[:, None] / unit) ** 2 + 1e-100
        mix = np.linalg.solve(gram + ridge[:, :, None] * np.eye(_MEMORY), products[:, 1, :, None])
        result = target - (mix.mT.astype("f") @ targets)[:, 0] * unit
        if (undone := ~(step.length <= _SETBACK * last[3])).any():
            result[undone] = last[2][undone]
            for now, before in zip(self.last[:3], last, strict=False):
                now[undone] = before[undone]
            self.last[3][undone] = np.inf
            steps[undone] = targets[undone] = gram[undone] = 0.0
        return result

    def _position(self) -> list[Array]:
        """The point that the prox leaves, and the multipliers."""
        scale = np.repeat(self.state.rho, self.problem.system.rows)
        return [self.step.image + self.state.e - self.step.removed, self.step.removed * scale]

    def _review(self) -> None:
        """Move each ρ towards the distance that its multipliers have travelled, over that of its point."""
        problem, state, step = self.problem, self.state, self.step
        self.wait *= 1.5
        self.review, before, self.mark = self.count + self.wait, self.mark, self._position()
        primal, dual = (problem.squares(now - then) * state.rho for now, then in zip(self.mark, before, strict=True))
        dual /= state.rho**2
        # A term whose point or multipliers are held fixed follows the other.
        primal, dual = (part + 0.01 * part.sum(axis=1, keepdims=True) + 1e-300 for part in (primal, dual))
        factors = np.log2(dual / primal).clip(-16, 16) / 4  # half way, in bits
        mean, balance = factors.mean(axis=1, keepdims=True), np.log2((step.dual + 1e-300) / step.primal)[:, None]
        # From a cold start, little has travelled yet, and the sizes themselves are the better guide.
        leeway = 5 if (early := self.cold and self.count <= 3 * _FIRST_REVIEW) else 24
        factors += mean.clip(balance - leeway, balance + leeway).clip(-12, 12) - mean
        first, second = np.median(np.nan_to_num(factors), axis=0)
        if not early:  # a larger ρ helps only while the constraints lag behind the multipliers' condition
            lag = problem.squares(step.removed - state.e) @ (state.rho / state.rho[1]) / np.vecdot(step.dw, step.force)
            second = min(second, max(np.median(np.nan_to_num(np.log2(lag))) / 2 - 1, 0.0))
        if (term := problem.terms[0]).limit is None and isinstance(term.atom, Huber) and np.isinf(term.atom.delta):
            first = np.clip(np.log2(term.price / state.rho[0]), second - 3, second + 3)  # its curvature is its best ρ
        before = state.rho[0] / state.rho[1]
        # A new ratio needs a new factorisation, so it must be well worth it.
        ratio = before * 4.0 ** np.trunc((first - second) / (2.5 if problem.system.size > 300 else 1.5))
        ratio = np.clip(ratio, 1 / _WIDEST_RATIO, _WIDEST_RATIO if problem.system.exact else 1.0)
        change = round(second if ratio != before else (first + 3 * second) / 4)
        if ratio != before or change:
            state.rescale(state.rho[1] * 2.0**change * np.array([ratio, 1.0]), problem.system.rows)
            self.step = problem.step(state)
            self._restart()
