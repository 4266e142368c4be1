"""Run in OpenTURNS' environment: simulate correlated elements and their total, for each line of JSON."""

import json
import math
import os
import sys
import time
from functools import partial
from multiprocessing import Pool

import numpy as np
import openturns as ot

CORES = len(os.sched_getaffinity(0))


def marginal(cost):
    if cost["distribution"] == "triangular":
        return ot.Triangular(cost["low"], cost["mode"], cost["high"])
    return ot.LogNormal(math.log(cost["median"]), math.sqrt(math.log1p(cost["cv"] ** 2)))


def share_of_trials(request, core):
    marginals = [marginal(element["cost"]) for element in request["elements"]]
    matrix = np.full((len(marginals), len(marginals)), request["correlation"])
    np.fill_diagonal(matrix, 1)
    project = ot.JointDistribution(marginals, ot.NormalCopula(ot.CorrelationMatrix(matrix)))
    ot.RandomGenerator.SetSeed(request["seed"] * CORES + core)
    return np.array(project.getSample(len(range(core, request["trials"], CORES))))


def simulate(pool, request):
    costs = np.vstack(pool.map(partial(share_of_trials, request), range(CORES)))
    totals, shares = ot.Sample(costs.sum(axis=1, keepdims=True)), [one / 100 for one in request["percentiles"]]
    return {
        "mean": totals.computeMean()[0],
        "total": np.ravel(totals.computeQuantilePerComponent(shares)).tolist(),
        "elements": np.array(ot.Sample(costs).computeQuantilePerComponent(shares)).tolist(),
    }


def main():
    # A normal copula is sampled on one thread, whatever OpenTURNS is allowed, so each core gets a process.
    with Pool(CORES) as pool:
        ot.TBB.SetThreadsNumber(CORES)
        for line in sys.stdin:
            request = json.loads(line)
            start = time.perf_counter()
            answer = simulate(pool, request)
            print(json.dumps({"seconds": time.perf_counter() - start, "answer": answer}), flush=True)


if __name__ == "__main__":
    main()
