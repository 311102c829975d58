"""Run a study in 50 forked processes, killing each at a random moment. Prints the count reached.

Forking from a warm process puts every kill inside the work, rather than inside start-up.
"""

import os
import random
import signal
import sys
import time
from pathlib import Path

from simstudy import run_study

study, step = sys.argv[1], int(sys.argv[2])
run_study(study, "warm-up", replications=step, jobs=2)

usual = 0.02  # seconds until a run stores something; learnt on the way, as machines differ
moments, killed, count, kept = random.Random(0), 0, step, {}
while killed < 50:
    if not (child := os.fork()):
        run_study(study, replications=count, jobs=2)
        os._exit(0)
    time.sleep(moments.uniform(0, 2 * usual))
    os.kill(child, signal.SIGKILL)
    status = os.waitpid(child, 0)[1]
    assert status in (0, signal.SIGKILL), "a run that followed a kill failed"
    killed += bool(status)
    stored = {path: path.stat().st_mtime_ns for path in Path("results").rglob("*.npz")}
    assert kept.items() <= stored.items(), "finished work was lost or redone"
    progressed = len(stored) > len(kept) or not status
    count += step * progressed
    usual *= 0.85 if progressed else 1.2
    kept = stored
print(count)
