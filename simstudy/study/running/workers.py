"""Choose where tasks run: on threads, in processes or on a cluster."""

import multiprocessing
import sys
import warnings
from collections.abc import Generator
from contextlib import ExitStack, closing, redirect_stdout
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from simstudy.errors import InputError
from simstudy.study.running.cluster_pool import Cluster
from simstudy.study.running.environment import one_blas_thread
from simstudy.study.running.process_pool import ProcessPool
from simstudy.study.running.tasks import Done, Pool, Task, perform

MOST_JOBS = 1024
# Work that repays starting processes: compiled, and in Python.
_PROCESS_SECONDS, _PYTHON_SECONDS = 60, 3


@dataclass(frozen=True)
class RunOptions:
    jobs: int | None = None  # None and -1 mean every core
    scheduler: str | None = None
    force: bool = False
    progress: bool = True

    def __post_init__(self) -> None:
        if self.jobs not in (None, -1) and self.jobs not in range(1, MOST_JOBS + 1):
            raise InputError(f"--jobs must be from 1 to {MOST_JOBS}, not {self.jobs}.")


class Workers(ExitStack):
    """Nothing starts until there is work, and all ends with the `with`."""

    def __init__(self, options: RunOptions) -> None:
        super().__init__()
        self.options, self._limited = options, False

    def __enter__(self) -> Self:
        return self

    @cached_property
    def _jobs(self) -> int:
        if self.options.jobs and self.options.jobs > 0:
            return self.options.jobs
        from joblib import cpu_count

        return cpu_count()

    @cached_property
    def _cluster(self) -> Cluster:
        return self.enter_context(closing(Cluster(str(self.options.scheduler))))

    @cached_property
    def _processes(self) -> ProcessPool:
        return self.enter_context(closing(ProcessPool(self._jobs)))

    def pool(
        self, runs_python: bool, seconds: float = 0, holding_gil: float = 0
    ) -> tuple[Pool, int]:
        """Return it with its number of workers, for `seconds` of work, some `holding_gil`.

        Threads start at once and suit the kernels, which release the GIL. Python code does not
        release it, and may crash, so it gets another process even with one job.
        """
        if not self._limited:
            self.enter_context(one_blas_thread())
            self._limited = True
        if self.options.scheduler:
            return self._cluster.run, self._cluster.threads()
        long = seconds > _PROCESS_SECONDS or holding_gil > _PYTHON_SECONDS
        worthwhile = runs_python or (long and self._jobs > 1)
        if worthwhile and not multiprocessing.current_process().daemon:  # which may start none
            return self._processes.run, self._jobs
        return (
            (_in_this_thread, 1) if runs_python or self._jobs == 1 else (self._threads, self._jobs)
        )

    def _threads(self, tasks: list[Task]) -> Generator[Done, None, None]:
        from joblib import Parallel, delayed

        parallel = Parallel(self._jobs, "threading", return_as="generator_unordered", batch_size=1)
        results = parallel(map(delayed(perform), tasks))
        try:
            for done in results:  # noqa: UP028  (`yield from` would close it outside the filter)
                yield done
        finally:
            # joblib warns of the tasks that an interruption cancels.
            with warnings.catch_warnings(action="ignore"):
                results.close()


def _in_this_thread(tasks: list[Task]) -> Generator[Done, None, None]:
    for task in tasks:
        with redirect_stdout(sys.stderr):
            done = perform(task)
        yield done
