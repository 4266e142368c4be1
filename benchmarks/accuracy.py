"""The error of the default comparison's recommendation, on rows that the comparison never saw."""

import argparse
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LassoCV
from sklearn.model_selection import RepeatedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.cost_sets import CostSet, public_sets, simulated_sets
from benchmarks.measure import print_table
from benchmarks.service import Costline, running_costline

Rival = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def _least_squares(x: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    scaler = StandardScaler().fit(x)
    return y.mean() + scaler.transform(new) @ np.linalg.lstsq(scaler.transform(x), y - y.mean())[0]


RIVALS: dict[str, Rival] = {
    "Plain OLS": _least_squares,
    "LassoCV": lambda x, y, new: make_pipeline(StandardScaler(), LassoCV(max_iter=50_000)).fit(x, y).predict(new),
    "Random forest": lambda x, y, new: RandomForestRegressor(random_state=0).fit(x, y).predict(new),
    "Gradient boosting": lambda x, y, new: GradientBoostingRegressor(random_state=0).fit(x, y).predict(new),
}
ESTIMATORS = ["Costline", *RIVALS]


def _recommended(service: Costline, data: CostSet, train: pl.DataFrame, new: pl.DataFrame) -> np.ndarray:
    dataset = service.post("/v1/datasets", {"columns": train.to_dict(as_series=False)})["id"]
    comparison = service.compare(dataset_id=dataset, target=data.target, predictors=data.predictors)
    answer = service.predict(comparison["recommendation"]["model_id"], columns=new.to_dict(as_series=False))
    return np.array(answer["columns"]["estimate"])


def relative_errors(service: Costline, data: CostSet, repeats: int) -> np.ndarray:
    """Estimators by (MAE, RMSE), over plain OLS's, pooled over repeated five-fold splits."""
    drivers = data.table.select(data.predictors)
    x = drivers.to_dummies(pl.selectors.string(), drop_first=True).to_numpy().astype(float)
    y = data.table[data.target].to_numpy().astype(float)
    misses = []
    for train, new in RepeatedKFold(n_splits=5, n_repeats=repeats, random_state=0).split(x):
        own = _recommended(service, data, data.table[train], drivers[new])
        misses.append(np.array([own, *(rival(x[train], y[train], x[new]) for rival in RIVALS.values())]) - y[new])
    pooled = np.hstack(misses)
    errors = np.column_stack([np.abs(pooled).mean(axis=1), np.sqrt((pooled**2).mean(axis=1))])
    return errors / errors[ESTIMATORS.index("Plain OLS")]


def _rows(service: Costline, groups: dict[str, Iterable[CostSet]], repeats: int) -> Iterator[list[str]]:
    def row(name: str, errors: np.ndarray) -> list[str]:
        return [name, *(f"{mae:.2f} / {rmse:.2f}" for mae, rmse in errors)]

    logs: dict[str, list[np.ndarray]] = {group: [] for group in groups}
    for group, sets in groups.items():
        for data in sets:
            errors = relative_errors(service, data, repeats)
            logs[group].append(np.log(errors))
            yield row(data.name, errors)
    for group, own in {**logs, "all": [one for part in logs.values() for one in part]}.items():
        yield row(f"**Geometric mean, {group}**", np.exp(np.mean(own, axis=0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder of the public sets in cost_sets.py")
    parser.add_argument("--repeats", type=int, default=4)
    options = parser.parse_args()
    groups = ({"public": public_sets(options.data)} if options.data else {}) | {"simulated": simulated_sets()}
    with running_costline() as service:
        print_table(["MAE / RMSE, over plain OLS's", *ESTIMATORS], _rows(service, groups, options.repeats))


if __name__ == "__main__":
    main()
