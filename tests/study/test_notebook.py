"""Studies as dicts, with functions that have no file."""

import os
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from simstudy import InputError, run_study
from simstudy.api import replay_study
from simstudy.core.plugin_functions import capture
from simstudy.core.reachable import reachable_source
from tests.projects import stored_files

CELL = """
import dataclasses, functools
import numpy as np

WEIGHTS, NAMES = np.array([1.0, 2.0]), {"a", "b", "c", "d"}

@dataclasses.dataclass
class Scaler:
    by: float
    def __call__(self, value):
        return self.by * value * 1

@functools.cache
def helper(depth):
    return helper(depth - 1) if depth else 10

def make(shift):
    scaler = Scaler(3.0)
    @np.errstate(over="ignore")
    def method(x, power=1):
        return {"estimate": scaler(x[:2] @ WEIGHTS) ** power + shift + helper(2) + len(NAMES)}
    return method

method = make(0.5)
"""


def defined(source):
    names = {"__name__": "__main__"}
    exec(source, names)
    return names["method"]


def sample(rng, n=3):
    return {"x": rng.normal(size=n), "truth": 0.0}


def study(*methods, **keys):
    usual = {"name": "study", "replications": 50, "grid": {"data": sample}, "measures": "bias"}
    return usual | {"methods": list(methods)} | keys


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("2.0]", "2.5]"),
        ('"d"}', '"d", "e"}'),
        ("value * 1", "value * 2"),
        ("else 10", "else 11"),
        ("Scaler(3.0)", "Scaler(4.0)"),
        ("power=1", "power=2"),
        ("make(0.5)", "make(0.6)"),
        ("+ shift", "- shift"),
    ],
)
def test_any_edit_is_noticed_and_a_rerun_of_the_cell_is_not(old, new):
    before, files = run_study(study(defined(CELL)), jobs=1), stored_files()
    assert_frame_equal(run_study(study(defined("\n# moved\n" + CELL)), jobs=1), before)
    assert stored_files() == files
    edited = run_study(study(defined(CELL.replace(old, new))), jobs=1)
    assert edited.estimate.item() != before.estimate.item()


@pytest.mark.parametrize("inside", [False, True])
def test_an_edit_to_the_users_own_module_is_noticed(inside, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    body = "def method(x):\n    import tools" if inside else "import tools\ndef method(x):"
    for value in (1, 2):
        Path("tools.py").write_text(f"def value():\n    return {value}")
        method = defined(body + "\n    return {'estimate': tools.value()}")
        assert run_study(study(method), jobs=1).estimate.item() == value
        sys.modules.pop("tools", None)


def test_a_function_has_the_same_hash_in_another_session():
    script = (
        f"{CELL}\nfrom simstudy.core.plugin_functions import capture\nprint(capture(method).digest)"
    )
    other = subprocess.run(
        [sys.executable, "-c", script],
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONHASHSEED": "7"},
    )
    assert other.stdout.strip() == capture(defined(CELL)).digest, other.stderr


def test_lambdas_and_partials_run_in_fresh_processes_as_in_a_notebook():
    def scaled(x, by):
        return {"estimate": by * x[0]}

    methods = [lambda x: {"estimate": x[0]}, partial(scaled, by=2), defined(CELL)]
    both = study(*methods, grid={"data": sample, "n": np.array([2, 3])})
    forked, done = run_study(both, "forked", jobs=1), threading.Event()
    threading.Thread(target=done.wait).start()  # a notebook has threads, which rule out a fork
    try:
        assert_frame_equal(run_study(both, jobs=2), forked, check_exact=True)
    finally:
        done.set()
    assert list(forked.method[:3]) == ["lambda", "scaled", "method"]
    assert forked.estimate[1] == 2 * forked.estimate[0]


def test_designs_and_statistics_may_be_functions_too():
    grid = {"n": 10, "p": 2, "design": lambda rng, n, p: rng.random((n, p))}
    statistic = lambda X, y, *, rng: rng.random()  # noqa: E731
    found = run_study({"name": "s", "replications": 400, "grid": grid, "statistics": statistic})
    assert abs(found["mean"].item() - 0.5) < 4 * found.mean_se.item()


def test_replay_raises_the_functions_own_error():
    def fragile(x):
        return {"estimate": 1 / int(x[0] > 0)}

    outcomes = set()
    for replication in range(10):
        try:
            outcomes.add(replay_study(study(fragile), replication)["fragile"]["estimate"])
        except ZeroDivisionError:
            outcomes.add("raised")
    assert outcomes == {1, "raised"}


def test_bad_dicts_are_refused():
    lock = threading.Lock()
    with pytest.raises(InputError, match="lambda refers to something that cannot be copied"):
        run_study(study(lambda x: {"estimate": lock.locked()}))
    for name in (None, "../up"):
        with pytest.raises(InputError, match="needs a 'name'"):
            run_study(study(lambda x: {}, name=name))
    assert not Path("results").exists()


MODULE = """
import numpy as np, math
from helper import twice
A, TABLE, REGISTRY = 1, {}, []
TABLE["k"] = 2
def register(f):
    REGISTRY.append(f)
@register
def entry(): return 3
def inner(): return A + TABLE["k"] + REGISTRY[0]()
def ours(x): return twice(inner()) + np.pi
def x(): return 4
def theirs(x): return math.e
if __name__ == "__main__":
    print(theirs(5))
"""


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("= 1,", "= 0,", True),
        ("] = 2", "] = 0", True),
        ("return 3", "return 0", True),
        ("numpy as np", "cupy as np", True),
        ("2 * v", "3 * v", True),
        ("math.e", "math.pi", False),
        ("return 4", "return 0", False),
        (", math", ", math, os", False),
        ("theirs(5)", "ours(6)", False),
    ],
)
def test_the_source_behind_one_function_of_a_file(old, new, matters):
    sources = {"mine": MODULE, "helper": "def twice(v): return 2 * v"}
    edited = {name: text.replace(old, new) for name, text in sources.items()}
    before, after = (reachable_source(item, "mine", "ours") for item in (sources, edited))
    assert (before != after) == matters
