"""Explained predictions, with each row's contributions gathered by input."""

import numpy as np

PREFIX = "contribution of "


def explained(model, *rows):
    predictions = model.predict_rows(list(rows), explain=True)
    for row in predictions:
        row["contributions"] = {name.removeprefix(PREFIX): row[name] for name in row if name.startswith(PREFIX)}
    return {"predictions": predictions, "typical_inputs": model.library.typical_inputs}


def combined(row):
    parts = list(row["contributions"].values())
    return row["typical_estimate"] + sum(parts) if row["combine"] == "sum" else row["typical_estimate"] * np.prod(parts)
