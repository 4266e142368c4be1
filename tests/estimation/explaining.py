"""Explained predictions, with each row's contributions gathered by input."""

import numpy as np

from costline.estimation.prediction.answers import answer
from costline.estimation.prediction.inputs import in_rows
from costline.specs.predictions import PredictionOptions

PREFIX = "contribution of "


def explained(model, *rows):
    predictions = model.predict_rows(list(rows), explain=True)
    for row in predictions:
        row["contributions"] = {name.removeprefix(PREFIX): row[name] for name in row if name.startswith(PREFIX)}
    # `Model.predict` gives the typical item's estimate, and not its inputs.
    whole = answer(model.library.fit.forecaster, in_rows(list(rows)), PredictionOptions(explain=True), ())
    return {"predictions": predictions, "typical_inputs": whole.typical_inputs}


def combined(row):
    parts = list(row["contributions"].values())
    return row["typical_estimate"] + sum(parts) if row["combine"] == "sum" else row["typical_estimate"] * np.prod(parts)
