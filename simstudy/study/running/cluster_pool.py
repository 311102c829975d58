"""Run tasks on a dask.distributed cluster. Results come back, so no file system is shared."""

import logging
import pickle
import queue
import threading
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
        fetched: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._check_python()
        remote, waiting = _remote_function(self._fingerprint), {}
        for task in tasks:
            future = self._client.submit(remote, pickle.dumps(task), pure=False)
            future.add_done_callback(finished.put)
            waiting[future] = task
        threading.Thread(target=_fetch, args=(finished, fetched), daemon=True).start()
        try:
            while waiting:
                try:
                    future, result = fetched.get(timeout=1)
                except queue.Empty:
                    self.threads()
                    continue
                yield self._done(result, waiting.pop(future))
                future.release()
        finally:
            finished.put(None)

    def _check_python(self) -> None:
        """Code travels as bytecode, which another version of Python cannot even unpickle."""
        try:
            found = self._client.get_versions()
        except Exception as error:
            raise self._lost() from error
        ours = _python_of(found["client"])
        others = {"the scheduler": found["scheduler"]}
        others |= {f"the worker at {address}": own for address, own in found["workers"].items()}
        for who, versions in others.items():
            if (theirs := _python_of(versions)) != ours:
                raise RunError(
                    f"This is Python {ours}, and {who} has Python {theirs}. Use the same version "
                    "of Python on the whole cluster."
                )

    def _done(self, result: bytes | str | BaseException, task: Task) -> Done:
        from distributed import KilledWorker

        if isinstance(result, bytes):
            return pickle.loads(result)
        if isinstance(result, str):
            raise RunError(
                f"A worker has another version ({result}), so its draws would differ. Install the "
                "same packages on the workers as here."
            )
        self._check_python()  # a worker may have joined since
        if isinstance(result, KilledWorker):
            raise RunError(
                f"The task with {task.describe()} killed every worker that tried it. Look for a "
                f"crash in a plug-in, or give the workers more memory. {_RESUME}"
            )
        if isinstance(result, CancelledError):
            raise self._lost()
        raise RunError(
            f"A worker could not draw {task.describe()}: {type(result).__name__}: {result}. It "
            f"needs the packages and the files that the plug-ins use. {_RESUME}"
        ) from result


def _python_of(versions: dict[str, Any]) -> str:
    return ".".join(versions["host"]["python"].split(".")[:2])


def _fetch(finished: queue.SimpleQueue[Any], fetched: queue.SimpleQueue[Any]) -> None:
    """With no timeout, since that would count the transfer. The caller watches the cluster."""
    while (future := finished.get()) is not None:
        try:
            fetched.put((future, future.result()))
        except BaseException as error:
            fetched.put((future, error))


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
        # Never undone: a worker's threads share the limit, and one must not lift it for another.
        environment.one_blas_thread()
        return "; ".join(different) or pickle.dumps(tasks.perform(pickle.loads(task)))

    return simstudy_draws
