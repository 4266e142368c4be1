"""Run in H2O's environment: upload, fit and predict through its Python client, for each line of JSON."""

import io
import json
import sys
import time

import h2o
from h2o.estimators import H2OGeneralizedLinearEstimator

# The client prints as it works, and only replies may go to the harness.
replies, sys.stdout = sys.stdout, io.StringIO()
h2o.connect(url=sys.argv[1], verbose=False)
h2o.no_progress()

for line in sys.stdin:
    request = json.loads(line)
    start = time.perf_counter()
    model = H2OGeneralizedLinearEstimator(family="gaussian", lambda_=0, compute_p_values=True)
    model.train(y=request["target"], training_frame=h2o.upload_file(request["training"]))
    rows = model.predict(h2o.upload_file(request["new"])).as_data_frame(use_pandas=False, header=False)
    seconds = time.perf_counter() - start
    h2o.remove_all()
    print(json.dumps({"seconds": seconds, "answer": [float(row[0]) for row in rows]}), file=replies, flush=True)
