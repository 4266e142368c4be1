"""Costline's models as a scikit-learn regressor."""

import warnings
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import (
    assert_all_finite,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from costline.arguments import warn
from costline.columns import Column
from costline.data import frames
from costline.data.tables.table import WholeColumn
from costline.dataset import Dataset, as_dataset
from costline.errors import CostlineWarning, Refusal
from costline.estimation.arrays import Floats
from costline.fitting import fit
from costline.limits import DEFAULT_LIMITS


class CostRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A model that works in ``Pipeline``, ``cross_val_score`` and ``GridSearchCV``. It predicts the mean.

    A frame may have text and categorical columns. An array's columns are named ``x0``, ``x1`` and so on.

    Parameters
    ----------
    form : str, default "linear"
    method : str or dict, optional
    predictors : list of str or dict, optional
        By default, every column.
    lots, validation, intercept, interval, bias_correction
        As for `costline.fit`.

    Attributes
    ----------
    model_ : Model
        For intervals, the equation and reports.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Where ``X`` was a frame.

    Notes
    -----
    It passes scikit-learn's ``check_estimator``, but for ``check_sample_weight_equivalence_on_dense_data``. That check
    fits 30 columns to 15 rows, which least squares refuses, since any of many lines would pass through every row.

    Examples
    --------
    >>> import polars as pl
    >>> from sklearn.model_selection import GridSearchCV, KFold
    >>> from costline.sklearn import CostRegressor
    >>> plants = pl.read_csv("examples/nuclear.csv")
    >>> search = GridSearchCV(CostRegressor(), {"form": ["linear", "power"]}, cv=KFold(4, shuffle=True, random_state=0))
    >>> search.fit(plants["cap", "date"], plants["cost"]).best_params_
    {'form': 'linear'}
    """

    def __init__(
        self,
        form: str = "linear",
        method: Any = None,
        *,
        predictors: Any = None,
        lots: Any = None,
        validation: Any = None,
        intercept: bool = True,
        interval: str | None = None,
        bias_correction: str | None = None,
    ) -> None:
        self.form, self.method, self.predictors, self.lots = form, method, predictors, lots
        self.validation, self.intercept = validation, intercept
        self.interval, self.bias_correction = interval, bias_correction

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model. A row's weight is the inverse of its variance.

        Raises
        ------
        ValueError
            Where `costline.fit` would refuse, with the `Refusal` as its cause.
        """
        frame = self._frame(X, y)
        if sample_weight is not None and not np.asarray(sample_weight).any():
            raise ValueError("Every sample weight is zero.")
        extras = {"target": y} if sample_weight is None else {"target": y, "weights": sample_weight}
        options = {name: value for name, value in self.get_params().items() if value is not None}
        try:
            dataset = as_dataset(frame, DEFAULT_LIMITS)
            lot_ends = [self.lots.get("first_unit"), self.lots.get("last_unit")] if self.lots else []
            features = dataset.table.names[: self.n_features_in_]
            options.setdefault("predictors", [name for name in features if name not in lot_ends])
            for role, values in extras.items():
                check_consistent_length(frame, values := np.asarray(values))
                dataset, options[role] = _with_column(dataset, role, column_or_1d(values, dtype=float, warn=True))
            model = fit(dataset, **options)
        except Refusal as refusal:
            raise ValueError(str(refusal)) from refusal
        warn(one for one in model.warnings if one.code == "rows_dropped")
        self.model_ = model
        return self

    def predict(self, X: Any) -> Floats:
        """The mean estimate for each row. ``model_.predict`` gives intervals too."""
        check_is_fitted(self)
        frame = self._frame(X, reset=False)
        try:
            with warnings.catch_warnings(action="ignore", category=CostlineWarning):
                return np.array(self.model_.predict(frame, fields=["estimate"])["estimate"], dtype=float)
        except Refusal as refusal:
            raise ValueError(str(refusal)) from refusal

    def _frame(self, X: Any, y: Any = "no_validation", reset: bool = True) -> Any:
        """Checked as scikit-learn checks its inputs. A frame keeps its types."""
        if frames.is_frame(X):
            validate_data(self, X, y, reset=reset, skip_check_array=True)
            if hasattr(self, "feature_names_in_") and all(isinstance(name, str) for name in frames.names_of(X)):
                return X
        array = validate_data(self, X, y, reset=reset, dtype=np.float64, ensure_min_samples=2 if reset else 1)
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(self.n_features_in_)])
        return pl.DataFrame(array[0] if reset else array, schema=list(names), orient="row")


def _with_column(dataset: Dataset, name: str, values: Floats) -> tuple[Dataset, str]:
    """Under that name, or one like it that no feature has."""
    while dataset.table.has(name):
        name += "_"
    assert_all_finite(values, input_name="y" if name.startswith("target") else "sample_weight")
    table = dataset.table.with_columns(WholeColumn(Column(name, "number", values.copy())))
    return Dataset(table, dataset.history, dataset.ratings, dataset.limits), name
