"""The Python library on a pandas frame, beside what a Python or R user would otherwise call."""

import subprocess
import sys
import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score

import costline
from benchmarks.data import TARGET, linear_table, predictor_names
from benchmarks.measure import Timed, shape, timed
from benchmarks.peers import scikit
from benchmarks.peers.fitting import NO_VALIDATION, Problem, glmnet, r_session
from benchmarks.peers.race import Peer, Result, Setting, race, relative_gap

ROWS, PREDICTORS = 100, 5
NAMES = predictor_names(PREDICTORS)
FORMULA = f"{TARGET} ~ {' + '.join(NAMES)}"
# Two different models of the same 100 rows, as a share of the largest estimate.
MODEL_NOISE = 0.3

warnings.filterwarnings("ignore", category=costline.CostlineWarning)


def _frame(setting: Setting, rows: int, predictors: int, seed: int) -> pd.DataFrame:
    return linear_table(rows, predictors, setting.correlation, seed).to_pandas()


def _costs(setting: Setting, seed: int) -> pd.DataFrame:
    """All positive, as costs and their drivers are, so that a comparison tries every form."""
    frame = _frame(setting, ROWS, PREDICTORS, seed)
    return frame - frame.min() + frame.std()


def fit(setting: Setting) -> list[Result]:
    def in_statsmodels(frame: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
        result = smf.ols(FORMULA, frame).fit()
        cross_val_score(LinearRegression(), frame[NAMES], frame[TARGET], cv=10)
        return result.params, result.bse

    def gap(_: pd.DataFrame, model: costline.Model, theirs: tuple[pd.Series, pd.Series]) -> float:
        ours = zip(*((one.estimate, one.std_error) for one in model.coefficients), strict=True)
        return max(map(relative_gap, ours, theirs))

    peer = Peer("statsmodels and cross_val_score", partial(timed, in_statsmodels), gap, 1e-9, target_ratio=3)
    work = f"Python: fit with standard errors and ten-fold scores, {shape(ROWS, PREDICTORS)}"
    return race(work, setting, partial(_costs, setting), lambda one: timed(costline.fit, one, TARGET, NAMES), [peer])


def compare(setting: Setting) -> list[Result]:
    def gap(frame: pd.DataFrame, comparison: costline.Comparison, theirs: Any) -> float:
        return relative_gap(comparison.model.predict(frame)["estimate"], theirs.predict(frame[NAMES]))

    peer = Peer("LassoCV", lambda one: timed(scikit.tuned_lasso, one[NAMES], one[TARGET]), gap, MODEL_NOISE, 2)
    work = f"Python: the default comparison, {shape(ROWS, PREDICTORS)}"
    prepare = partial(_costs, setting)
    return race(work, setting, prepare, lambda one: timed(costline.compare, one, TARGET, NAMES), [peer])


def lasso_wide(setting: Setting) -> list[Result]:
    rows, names = 100, predictor_names(1000)

    def prepare(seed: int) -> Problem:
        frame = _frame(setting, rows, len(names), seed)
        study = {"data": frame, "target": TARGET, "predictors": names}
        return Problem(frame[names].to_numpy(), frame[TARGET].to_numpy(), study)

    def ours(problem: Problem) -> Timed:
        seconds, model = timed(costline.fit, **problem.study, method="lasso", validation=NO_VALIDATION)
        return Timed(seconds, model.fit.document.model_dump(include={"coefficients", "details"}))

    with r_session() as ask_r:
        work = f"Python: tuned lasso, {shape(rows, len(names))}"
        return race(work, setting, prepare, ours, [glmnet(ask_r, target_ratio=2)])


def predict(setting: Setting, rows: int) -> list[Result]:
    training = _frame(setting, ROWS, PREDICTORS, setting.seed)
    model, theirs = costline.fit(training, TARGET, NAMES), smf.ols(FORMULA, training).fit()

    def in_statsmodels(items: pd.DataFrame) -> pd.DataFrame:
        return theirs.get_prediction(items).summary_frame(alpha=0.2)

    def gap(_: pd.DataFrame, ours: pd.DataFrame, answer: pd.DataFrame) -> float:
        return relative_gap(ours[["estimate", "lower", "upper"]], answer[["mean", "obs_ci_lower", "obs_ci_upper"]])

    def items(seed: int) -> pd.DataFrame:
        return pd.DataFrame(np.random.default_rng(seed).standard_normal((rows, PREDICTORS)), columns=NAMES)

    peer = Peer("statsmodels", partial(timed, in_statsmodels), gap, 1e-9, target_ratio=3)
    work = f"Python: predict with intervals, {shape(rows, PREDICTORS)}"
    return race(work, setting, items, partial(timed, model.predict), [peer])


def _import_seconds(statement: str, _: object) -> Timed:
    script = f"import time; start = time.perf_counter(); {statement}; print(time.perf_counter() - start)"
    return Timed(float(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout), None)


def importing(setting: Setting) -> list[Result]:
    """`import costline` loads almost nothing, so the second race also loads all that a fit needs."""

    def raced(statement: str, target_ratio: float | None) -> list[Result]:
        theirs = partial(_import_seconds, "import statsmodels.api")
        peer = Peer("import statsmodels.api", theirs, lambda *_: 0.0, 0, target_ratio)
        return race(f"Python: {statement}", setting, lambda seed: None, partial(_import_seconds, statement), [peer])

    return raced("import costline", 2) + raced("from costline import fit", None)
