"""Running jobs with progress bars on standard error."""

from collections.abc import Sequence

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from checks.execution import runner
from checks.execution.runner import Job, T
from checks.execution.workers import Pool


def run(jobs: Sequence[Job[T]], pool: Pool, *, job_label: str = "", task_label: str = "") -> list[T]:
    """As `runner.run`, with a bar for the jobs and one for their tasks. A bar without a label is not shown."""
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    console = Console(stderr=True)
    bars = Progress(*columns, console=console, transient=True, refresh_per_second=4, disable=not console.is_terminal)
    job_bar = bars.add_task(job_label, total=len(jobs), visible=bool(job_label))
    task_bar = bars.add_task(task_label, total=None, visible=bool(task_label))

    def counted(job: Job[T]) -> Job[T]:
        value = yield from job
        bars.advance(job_bar)
        return value

    def show_tasks(done: int, total: int) -> None:
        bars.update(task_bar, completed=done, total=total)

    with bars:
        return runner.run(list(map(counted, jobs)), pool, show_tasks)
