"""Print the report as a Markdown table, a line at a time."""

import argparse
import tempfile
import warnings
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks import built_ins, commands, effects, families, methods, own_data, studies

GROUPS = {
    "grid": studies.main_grid,
    "precision": built_ins.precision,
    "studies": studies.other_studies,
    "fixed": studies.fixed_x,
    "cv": studies.cross_validation,
    "methods": methods.plug_ins,
    "cv_lasso": built_ins.cv_lasso,
    "family_study": built_ins.family_study,
    "scaling": studies.scaling,
    "test": own_data.default_test,
    "spacing": own_data.spacing_test,
    "outcomes": own_data.outcomes,
    "knots": families.knots,
    "families": families.replication,
    "tall": families.tall,
    "penalty": own_data.intervals,
    "entries": effects.entries,
    "splits": effects.splitting,
    "folds": effects.cross_validation,
    "start": commands.start_up,
    "compile": commands.first_compile,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    chosen = parser.parse_args().groups or list(GROUPS)
    if unknown := set(chosen) - set(GROUPS):
        parser.error(f"there is no group {min(unknown)}; choose from {', '.join(GROUPS)}")
    print("| job | ours | peer | theirs | ratio | goal |\n|---|--:|---|--:|--:|---|")
    # scikit-learn warns at the degenerate end of every wide path.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for name in chosen:
            with tempfile.TemporaryDirectory() as folder:
                for line in GROUPS[name](Path(folder)):
                    print(f"| {' | '.join(line.cells())} |", flush=True)


if __name__ == "__main__":
    main()
