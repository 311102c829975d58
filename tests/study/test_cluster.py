"""A real scheduler and worker processes on loopback, each in a folder of its own."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from simstudy import run_study
from tests.projects import SUMMARY, simstudy, start, stored_files, wait_until, write_study

PLUGINS = """
import os, time
def slow(X, y):
    time.sleep(0.002)
    return abs(y[0]) % 1
def crash(X, y):
    os._exit(1)
"""
IMPATIENT = os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "3s"}


class Cluster:
    def __init__(self):
        self.processes = []
        file = Path("scheduler.json").resolve()
        self.scheduler = self._start(
            "scheduler",
            "--port",
            "0",
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            file,
        )
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_workers(self, count, *options):
        arguments = ["--nthreads", "1", "--no-nanny", "--dashboard-address", "127.0.0.1:0"]
        workers = [self._start("worker", self.address, *arguments, *options) for _ in range(count)]
        logs = [Path(f"node{self.processes.index(worker)}/log") for worker in workers]
        wait_until(lambda: all("Registered to" in log.read_text() for log in logs))
        return workers

    def _start(self, *arguments):
        folder = Path(f"node{len(self.processes)}")
        folder.mkdir()
        with (folder / "log").open("w") as log:
            command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1"]
            self.processes.append(
                subprocess.Popen([*command, "--no-dashboard"], cwd=folder, stderr=log)
            )
        return self.processes[-1]


@pytest.fixture
def cluster(empty_folder):
    Path("mine.py").write_text(PLUGINS)
    started = Cluster()
    yield started
    for process in started.processes:
        process.kill()
        process.wait()


def assert_same_as_local():
    run_study("study", "local", jobs=1)
    assert SUMMARY.read_bytes() == Path("local/study/summary.csv").read_bytes()


def test_the_same_bits_as_here_even_when_a_worker_is_killed(cluster):
    workers = cluster.add_workers(2)
    write_study({"x": ["random", "fixed"]}, precision={"tail": 0.001})
    simstudy("run", "study", "--scheduler", cluster.address)
    assert_same_as_local()

    before = len(stored_files())
    write_study(statistics=["covariance", "mine:slow"], replications=600)
    run = start("run", "study", "--scheduler", cluster.address)
    wait_until(lambda: len(stored_files()) > before + 4)
    workers[0].kill()
    assert run.poll() is None
    errors = run.communicate(timeout=120)[1]
    assert run.returncode == 0, errors
    assert_same_as_local()
    assert not list(Path().glob("node*/results"))


@pytest.mark.parametrize(("workers", "message"), [(2, "no workers"), (4, "killed every worker")])
def test_a_task_that_always_kills_its_worker(cluster, workers, message):
    cluster.add_workers(workers)
    study = write_study({"rho": 0}, statistics="mine:crash", replications=1)
    done = simstudy("run", study, "--scheduler", cluster.address, status=1, env=IMPATIENT)
    assert message in done.stderr


def test_workers_on_another_version(cluster):
    cluster.add_workers(2, "--preload", "import simstudy; simstudy.__version__ = '0.0.1'")
    done = simstudy("run", write_study(), "--scheduler", cluster.address, status=1)
    assert "another version (simstudy 0.0.1 there" in done.stderr
    assert not stored_files()


def test_workers_on_another_python(cluster):
    Path("pretend.py").write_text(
        "from distributed import versions\n"
        "other = versions.get_system_info() | {'python': '3.99.0.final.0'}\n"
        "versions.get_system_info = other.copy\n"
    )
    cluster.add_workers(1, "--preload", str(Path("pretend.py").resolve()))
    done = simstudy("run", write_study(), "--scheduler", cluster.address, status=1)
    assert "has Python 3.99" in done.stderr
    assert "Traceback" not in done.stderr


SLOW_TRANSFER = """
import asyncio, distributed
get_data = distributed.Worker.get_data
def dask_setup(worker):
    async def slowly(comm, **options):
        await asyncio.sleep(1.5)
        return await get_data(worker, comm, **options)
    worker.handlers["get_data"] = slowly
"""


def test_a_methods_study_whose_results_are_slow_to_fetch(cluster):
    Path("slow.py").write_text(SLOW_TRANSFER)
    cluster.add_workers(1, "--preload", str(Path("slow.py").resolve()))
    study = {
        "name": "study",
        "replications": 20,
        "grid": {"data": lambda rng: {"x": rng.normal(), "truth": 0}},
        "methods": [lambda x: {"estimate": x}],
    }
    assert run_study(study, scheduler=cluster.address).equals(run_study(study, "local", jobs=1))


def test_a_scheduler_that_dies(cluster):
    cluster.add_workers(1)
    study = write_study(statistics="mine:slow", replications=100_000)
    run = start("run", study, "--scheduler", cluster.address, env=IMPATIENT)
    wait_until(stored_files)
    cluster.scheduler.kill()
    errors = run.communicate(timeout=90)[1]
    assert run.returncode == 1
    assert "stopped answering" in errors
    assert "Traceback" not in errors, errors


def test_no_scheduler_at_the_address():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        done = simstudy("run", write_study(), "--scheduler", address, status=2, env=IMPATIENT)
    assert "no Dask scheduler answers" in done.stderr
    assert "Traceback" not in done.stderr
