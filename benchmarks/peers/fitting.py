"""Fits and comparisons. Each side starts with the data loaded: stored for Costline, in memory for a peer."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import statsmodels.api as sm

from benchmarks.data import as_parquet, linear_table, study
from benchmarks.measure import Timed, shape, timed
from benchmarks.peers import scikit
from benchmarks.peers.environments import PROGRAMS, conversation, scratch_folder
from benchmarks.peers.race import Peer, Result, Setting, race, relative_gap
from benchmarks.servers import program

NO_VALIDATION = {"folds": 0}
COMPARED = [
    *({"name": name} for name in ("ols", "ridge", "lasso", "elastic_net", "pcr", "pls")),
    {"name": "stepwise", "direction": "forward", "criterion": "cv"},
]
# Each tool draws its own folds and has its own grids, which moves a cross-validated error by a percent or two.
FOLD_NOISE = 0.04


@dataclass(frozen=True)
class Problem:
    x: np.ndarray
    y: np.ndarray
    study: dict[str, Any]

    def fitted(self, coefficients: list[float]) -> np.ndarray:
        return coefficients[0] + self.x @ coefficients[1:]


AskR = Callable[..., Timed]


@contextmanager
def r_session() -> Iterator[AskR]:
    with scratch_folder() as folder, conversation([program("Rscript"), PROGRAMS / "fits.R"]) as ask:

        def ask_about(work: str, problem: Problem | None = None, **options: Any) -> Timed:
            if problem is None:
                return ask(work=work)
            file = folder / "table.bin"
            np.vstack([problem.x.T, problem.y]).tofile(file)
            return ask(work=work, file=str(file), rows=len(problem.y), **options)

        yield ask_about


def _problem(setting: Setting, rows: int, predictors: int, seed: int) -> Problem:
    table = linear_table(rows, predictors, setting.correlation, seed)
    cells = table.to_numpy()
    return Problem(cells[:, :-1], cells[:, -1], study(setting.service.upload(as_parquet(table)), table))


def _race_fit(work: str, setting: Setting, rows: int, predictors: int, method: str, peers: list[Peer]) -> list[Result]:
    def fit(problem: Problem) -> Timed:
        return timed(setting.service.fit, **problem.study, method=method, validation=NO_VALIDATION)

    prepare = partial(_problem, setting, rows, predictors)
    return race(f"{work}, {shape(rows, predictors)}", setting, prepare, fit, peers)


def _coefficients(model: dict[str, Any], field: str = "estimate") -> list[float]:
    return [coefficient[field] for coefficient in model["coefficients"]]


def _comparison_gap(_: Problem, comparison: dict[str, Any], theirs: dict[str, dict[str, float]]) -> float:
    ours = {entry["name"]: entry["metrics"] for entry in comparison["ranking"]}
    # Least squares on all the rows owes nothing to the folds, so it shows that the data is the same.
    if ours.keys() != theirs.keys() or relative_gap(ours["ols"]["train"]["rmse"], theirs["ols"]["train"]) > 1e-9:
        return np.inf
    return max(relative_gap(ours[name]["cv"]["rmse"], theirs[name]["cv"]) for name in theirs)


def nested_comparison(setting: Setting, rows: int, predictors: int, always_scikit: bool) -> list[Result]:
    candidates = [{"name": method["name"], "method": method} for method in COMPARED]

    def compare(problem: Problem) -> Timed:
        return timed(setting.service.compare, **problem.study, candidates=candidates, validation={"folds": 10})

    def compare_in_scikit(problem: Problem) -> Timed:
        return timed(scikit.compare, problem.x, problem.y)

    with r_session() as ask_r:
        peers = [Peer("R", partial(ask_r, "compare"), _comparison_gap, FOLD_NOISE, target_ratio=30)]
        if always_scikit or setting.slow:
            peers.append(Peer("scikit-learn", compare_in_scikit, _comparison_gap, FOLD_NOISE, once=True))
        work = f"Seven methods, 10 folds inside 10, {shape(rows, predictors)}"
        return race(work, setting, partial(_problem, setting, rows, predictors), compare, peers)


def _lasso_gap(exact_fit: Callable[[Problem, float], np.ndarray]) -> Callable[..., float]:
    """Other folds choose another penalty, so the peer is asked again, at the one that Costline chose."""

    def gap(problem: Problem, model: dict[str, Any], _: Any) -> float:
        # Both peers halve the squared error, and so the penalty.
        theirs = exact_fit(problem, model["details"]["l1"] / 2)
        return relative_gap(problem.fitted(_coefficients(model)), theirs)

    return gap


def glmnet(ask_r: AskR, target_ratio: float | None = None) -> Peer:
    def exact_fit(problem: Problem, penalty: float) -> np.ndarray:
        return problem.fitted(ask_r("exact_lasso", problem, **{"lambda": penalty}).answer)

    return Peer("cv.glmnet", partial(ask_r, "tuned_lasso"), _lasso_gap(exact_fit), 1e-4, target_ratio)


def lasso_tall(setting: Setting) -> list[Result]:
    def tune(problem: Problem) -> Timed:
        return timed(scikit.tuned_lasso, problem.x, problem.y)

    def exact_fit(problem: Problem, penalty: float) -> np.ndarray:
        return scikit.exact_lasso(problem.x, problem.y, penalty).predict(problem.x)

    with r_session() as ask_r:
        peers = [Peer("LassoCV", tune, _lasso_gap(exact_fit), 1e-4, target_ratio=10), glmnet(ask_r)]
        return _race_fit("Tuned lasso", setting, 200_000, 50, "lasso", peers)


def lasso_wide(setting: Setting) -> list[Result]:
    with r_session() as ask_r:
        return _race_fit("Tuned lasso", setting, 100, 1000, "lasso", [glmnet(ask_r)])


def ols_tall(setting: Setting) -> list[Result]:
    def fit(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
        result = sm.OLS(problem.y, sm.add_constant(problem.x)).fit()
        return result.params, result.bse

    def gap(_: Problem, model: dict[str, Any], theirs: tuple[np.ndarray, np.ndarray]) -> float:
        return max(map(relative_gap, (_coefficients(model), _coefficients(model, "std_error")), theirs))

    peer = Peer("statsmodels", partial(timed, fit), gap, 1e-9, target_ratio=5)
    return _race_fit("OLS with standard errors", setting, 200_000, 50, "ols", [peer])


def best_subsets(setting: Setting) -> list[Result]:
    def predictors_in_dispute(_: Problem, model: dict[str, Any], theirs: list[str]) -> float:
        return len(set(model["details"]["selected"]) ^ set(theirs))

    with r_session() as ask_r:
        peer = Peer("leaps", partial(ask_r, "best_subset"), predictors_in_dispute, 0, target_ratio=2)
        return _race_fit("Best subsets", setting, 316, 30, "best_subsets", [peer])
