"""Run in a peer's environment: fit least squares to a table and save the model as that peer loads it."""

import sys
from pathlib import Path

import joblib
import numpy as np
from sklearn.linear_model import LinearRegression

peer, table, destination = sys.argv[1:]
cells = np.load(table)
model = LinearRegression().fit(cells[:, :-1], cells[:, -1])
if peer == "mlflow":
    import mlflow.sklearn

    mlflow.sklearn.save_model(model, destination, pip_requirements=[])
else:
    Path(destination).mkdir()
    joblib.dump(model, Path(destination, "model.joblib"))
