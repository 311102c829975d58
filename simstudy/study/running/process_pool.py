"""Run tasks in other processes, one task to each at a time, so that a crash can be named."""

import faulthandler
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Generator
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any

import numpy as np

from simstudy.errors import RunError
from simstudy.study.running.tasks import Done, Task, perform

# These keep native threads that a forked child would wait on for ever.
_FORK_UNSAFE = {"polars", "jax", "torch", "tensorflow", "duckdb", "numba.np.ufunc.omppool"}


def _can_fork() -> bool:
    """A fork starts in milliseconds with everything imported; a fresh Python takes a second."""
    alone = threading.active_count() == 1 and _FORK_UNSAFE.isdisjoint(sys.modules)
    return sys.platform == "linux" and alone


def _context() -> Any:
    if _can_fork():
        return multiprocessing.get_context("fork")
    # Unlike the standard library's `spawn`, loky does not run the user's script again.
    from joblib.externals.loky.backend import get_context

    return get_context("loky")


class ProcessPool:
    def __init__(self, jobs: int) -> None:
        self._jobs = jobs
        self._workers: dict[Any, Any] = {}  # each process, by our end of its pipe

    def _start(self, count: int) -> None:
        while len(self._workers) < count:
            ours, theirs = multiprocessing.Pipe()
            process = _context().Process(target=_serve, args=(theirs, os.getpid()))
            process.start()
            theirs.close()
            self._workers[ours] = process

    def close(self) -> None:
        for process in self._workers.values():
            with suppress(OSError):
                os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        for connection, process in self._workers.items():
            process.join()
            connection.close()
        self._workers.clear()

    def run(self, tasks: list[Task]) -> Generator[Done, None, None]:
        # All forks come first, as a progress bar will bring a thread.
        self._start(self._jobs if _can_fork() else min(self._jobs, len(tasks)))
        waiting, busy = iter(tasks), dict[Any, Task]()

        def feed(connection: Any) -> None:
            if task := next(waiting, None):
                busy[connection] = task
                with suppress(OSError):  # a worker that has died shows when it is read
                    connection.send(task)

        for connection in self._workers:
            feed(connection)
        while busy:
            # A process that a plug-in started may keep the pipe of a dead worker open.
            ready = wait(list(busy), 1) or [c for c in busy if not self._workers[c].is_alive()]
            for connection in ready:
                done = self._receive(connection, busy.pop(connection))
                feed(connection)
                yield done

    def _receive(self, connection: Any, task: Task) -> Done:
        found = None
        with suppress(EOFError, OSError):
            found = connection.recv() if connection.poll() else None
        if isinstance(found, Done):
            return found
        if found is not None:
            raise found
        process = self._workers[connection]
        process.join(5)
        code = process.exitcode or 0
        how = f"with status {code}" if code >= 0 else f"by the signal {signal.Signals(-code).name}"
        raise RunError(
            f"A worker process died, {how}, in {task.describe()}: a plug-in exited or crashed, or "
            "memory ran out. Finished work is stored. Mend the plug-in, or use fewer --jobs, and "
            "run again to resume."
        )


def _serve(connection: Connection, parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    faulthandler.disable()  # the parent reports a crash
    threading.Thread(target=watch, daemon=True).start()
    with suppress(OSError):  # standard output is for results, not for what plug-ins print
        os.dup2(2, 1)
    sys.stdout = sys.stderr
    np.random.seed()  # noqa: NPY002  (forked workers would otherwise repeat each other)
    with suppress(EOFError, OSError):
        while True:
            task = connection.recv()
            try:
                found: Done | Exception = perform(task)
            except Exception as error:
                found = error
            sys.stderr.flush()
            connection.send(found)
