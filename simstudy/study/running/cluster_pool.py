"""Run tasks on a dask.distributed cluster. Results come back, so no file system is shared."""

import logging
import pickle
import queue
import time
import warnings
from collections.abc import Callable, Generator
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from simstudy.errors import InputError, RunError
from simstudy.study.running.environment import fingerprint
from simstudy.study.running.tasks import Done, Task

_ANSWER_SECONDS = 10
_RESUME = "Finished work is stored; run the command again to resume."


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            import dask
            import distributed
        except ImportError:
            raise InputError(
                "--scheduler needs dask.distributed: install simstudy with its `dask` extra."
            ) from None
        self._address, self._fingerprint = address, fingerprint()
        self._patience = dask.utils.parse_timedelta(
            dask.config.get("distributed.comm.timeouts.connect")
        )
        try:
            # Dask warns about any package that differs; each task checks those that matter.
            with warnings.catch_warnings(action="ignore"):
                self._client = distributed.Client(
                    address, timeout=min(_ANSWER_SECONDS, self._patience), set_as_default=False
                )
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(
                f"--scheduler: no Dask scheduler answers at {address} ({error}). Start one with "
                "`dask scheduler`, and give the address that it prints."
            ) from None

    def close(self) -> None:
        with suppress(OSError):
            self._client.close(timeout=1)

    def threads(self) -> int:
        """Wait until there is a worker, and count the workers' threads."""
        deadline, said = time.monotonic() + self._patience, False
        while not (threads := self._ask_threads()):
            if time.monotonic() > deadline:
                raise RunError(
                    f"The scheduler at {self._address} has had no workers for {self._patience:g} "
                    f"seconds: none started, or a task killed them all. {_RESUME}"
                )
            if not said:
                logging.getLogger("simstudy").warning(f"Waiting for workers at {self._address}.")
                said = True
            time.sleep(0.2)
        return threads

    def _ask_threads(self) -> int:
        try:
            return sum(self._client.nthreads(callback_timeout=self._patience).values())
        except Exception as error:  # a client that has lost its scheduler raises many kinds
            raise self._lost() from error

    def _lost(self) -> RunError:
        return RunError(f"The scheduler at {self._address} stopped answering. {_RESUME}")

    def run(self, tasks: list[Task]) -> Generator[Done, None, None]:
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        remote, waiting = _remote_function(self._fingerprint), {}
        for task in tasks:
            future = self._client.submit(remote, pickle.dumps(task), pure=False)
            future.add_done_callback(finished.put)
            waiting[future] = task
        while waiting:
            try:
                future = finished.get(timeout=1)
            except queue.Empty:
                self.threads()
                continue
            try:
                yield self._result(future, waiting[future])
            except TimeoutError:  # its worker died after finishing, so it is computed again
                self.threads()
                finished.put(future)
            else:
                del waiting[future]
                future.release()

    def _result(self, future: Any, task: Task) -> Done:
        from distributed import KilledWorker

        try:
            result = future.result(timeout=1)
        except KilledWorker:
            raise RunError(
                f"The task with {task.describe()} "
                "killed every worker that tried them. Look for a crash in a plug-in, or give the "
                f"workers more memory. {_RESUME}"
            ) from None
        except CancelledError:
            raise self._lost() from None
        if isinstance(result, str):
            raise RunError(
                f"A worker has another version ({result}), so its draws would differ. Install the "
                "same packages on the workers as here."
            )
        return pickle.loads(result)


def _remote_function(ours: dict[str, str]) -> Callable[[bytes], bytes | str]:
    """A closure travels by value, so even a worker without simstudy can say what is wrong."""

    def simstudy_draws(task: bytes) -> bytes | str:
        try:
            from simstudy.study.running import environment, tasks

            theirs = environment.fingerprint()
        except (ImportError, AttributeError) as error:
            return f"it cannot load simstudy {ours['simstudy']}: {error}"
        different = [
            f"{name} {theirs.get(name)} there, {version} here"
            for name, version in ours.items()
            if theirs.get(name) != version
        ]
        return "; ".join(different) or pickle.dumps(tasks.perform(pickle.loads(task)))

    return simstudy_draws
