"""Simulation studies of any methods, and p-values along the lasso path."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from simstudy.errors import InputError, RunError

if TYPE_CHECKING:
    from simstudy.analysis.covariance import covariance_test
    from simstudy.analysis.inference import lasso_inference
    from simstudy.analysis.splitting import split_inference
    from simstudy.api import compare_study, load_draws, plot_study, replay_study, run_study
    from simstudy.report.page import report_study

__version__ = "0.2.0"
__all__ = [
    "InputError",
    "RunError",
    "compare_study",
    "covariance_test",
    "lasso_inference",
    "load_draws",
    "plot_study",
    "replay_study",
    "report_study",
    "run_study",
    "split_inference",
]

_HOMES = {
    "covariance_test": "analysis.covariance",
    "lasso_inference": "analysis.inference",
    "report_study": "report.page",
    "split_inference": "analysis.splitting",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that each command loads only what it needs."""
    if name not in __all__:
        raise AttributeError(f"module 'simstudy' has no attribute {name!r}")
    return getattr(import_module(f"simstudy.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
