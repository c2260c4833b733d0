"""One thread for everyone, and a closing table of our time against the fastest peer's."""

import os
from collections import defaultdict
from statistics import geometric_mean

import pytest

# Read by each library as it loads, which is after this file.
os.environ.update(
    dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"], "1")
)

OURS = "gaugecheck"
_results = defaultdict(lambda: defaultdict(dict))


def pytest_addoption(parser):
    parser.addoption("--all-peers", action="store_true", help="also run the peers that take minutes on a workload")


@pytest.fixture
def record(benchmark):
    """A function that enters the benchmark's least time, divided by `draws`, in the closing table."""

    def enter(table, workload, solver, *, draws=1, error=0.0, accurate=True):
        benchmark.extra_info.update(draws=draws, error=error)
        if benchmark.stats:
            _results[table][workload][solver] = (benchmark.stats.stats.min / draws, accurate)

    return enter


def pytest_terminal_summary(terminalreporter):
    for table, workloads in _results.items():
        terminalreporter.section(f"{table}: milliseconds (* stopped short of the accuracy, so its time is too low)")
        ratios = []
        for workload, solvers in workloads.items():
            peers = [seconds for solver, (seconds, _) in solvers.items() if not solver.startswith(OURS)]
            ratio = ""
            if peers and OURS in solvers:
                ratios.append(min(peers) / solvers[OURS][0])
                ratio = f"{ratios[-1]:.1f}x"
            times = ", ".join(
                f"{solver} {1e3 * seconds:.{2 if seconds < 0.01 else 0}f}{'' if accurate else '*'}"
                for solver, (seconds, accurate) in sorted(solvers.items(), key=lambda item: item[1])
            )
            terminalreporter.line(f"{workload:26}{ratio:>7}  {times}")
        if ratios:
            terminalreporter.line(f"{'geometric mean':26}{geometric_mean(ratios):6.1f}x")
