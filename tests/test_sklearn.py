import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from simstudy import covariance_test
from simstudy.sklearn import LassoTestSelector


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(120, 6)), columns=list("abcdef")).assign(b=1.0)
    return X, X.e - X.c + rng.normal(size=120)


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_own_checks():
    results = check_estimator(LassoTestSelector(), on_fail=None)
    assert len(results) > 30
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


def test_it_keeps_forward_stops_columns_and_their_names(data):
    X, y = data
    selector = LassoTestSelector(0.01).set_output(transform="pandas").fit(X, y)
    assert sorted(covariance_test(X, y).forward_stop(0.01)) == ["c", "e"]
    assert selector.transform(X).equals(X[["c", "e"]])
    assert list(LassoTestSelector(0.01).fit(X.values, y).get_support(indices=True)) == [2, 4]


def test_it_is_tuned_inside_a_pipeline(data):
    pipeline = make_pipeline(LassoTestSelector(), LinearRegression())
    search = GridSearchCV(pipeline, {"lassotestselector__alpha": [0.01, 0.2]}, cv=3).fit(*data)
    assert search.best_score_ > 0.5
    assert {"c", "e"} <= set(search.best_estimator_[:-1].get_feature_names_out())


def test_a_missing_scikit_learn_names_the_extra():
    code = "import sys; sys.modules['sklearn'] = None; import simstudy.sklearn"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=Path(__file__).parents[1], capture_output=True, text=True
    )
    assert "pip install scikit-learn" in done.stderr.splitlines()[-1]
