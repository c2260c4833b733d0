"""The problem to advise on: a model, in which the user's files stand for the matrix, the signal or both."""

from dataclasses import dataclass
from pathlib import Path

from checks.conjecture.values import Context, Scope
from checks.execution.fingerprint import UserFiles
from gaugecheck import arrays
from gaugecheck.errors import InputError
from numerics.engines.choice import MEMORY
from numerics.model import Model


@dataclass(frozen=True)
class Problem:
    model: Model
    given: dict[str, float | str | None]  # the settings, with files named as the user named them
    files: UserFiles


def pose(
    N: int | None = None,
    m: int | None = None,
    s: int | None = None,
    *,
    eta: float = 1.0,
    amplitude: float = 1.0,
    gauge: str = "l1",
    matrix: str = "gaussian",
    signal: str | None = None,
    noise: str = "gaussian",
) -> Problem:
    """Sizes that are not given are taken from the files."""
    if (s is None) == (signal is None):
        raise InputError("give either --s, or an example with --signal")
    if eta == 0:
        raise InputError("--eta must be positive, since the risk divides by it")
    names = {"gauge": gauge, "matrix": matrix, "signal": signal, "noise": noise}
    scope = Scope(names, context := Context(Path(), set(), set()))
    located = {name: scope[name] for name in names}
    files = UserFiles.of(context.files)
    if arrays.is_array_file(matrix):
        rows, columns = arrays.shape_of(matrix)
        m, N = rows if m is None else m, columns if N is None else N
    if N is None and signal is not None and arrays.is_array_file(signal):
        N = len(arrays.read_vector(signal))
    if N is None or m is None:
        raise InputError(f"give --{'N' if N is None else 'm'}, or a file with --matrix")
    if 8 * m * N > MEMORY:
        raise InputError(f"advise holds the matrix, so m·N must be at most {MEMORY / 8:.0e}; use gaugecheck predict")
    model = Model(N, m, s or 0, eta, amplitude, needs_arrays=True, **located)
    return Problem(model, {"N": N, "m": m, "s": s, "eta": eta, "amplitude": amplitude} | names, files)
