"""A search that would pass its limit is refused before it takes the time or the memory."""

import tracemalloc

import numpy as np
import polars as pl
import pytest

import costline


def test_best_subsets_of_200_predictors_is_refused_before_its_nodes_are_made():
    x = np.random.default_rng(0).normal(size=(400, 201))
    data = pl.DataFrame(x, schema=[f"x{at}" for at in range(201)])
    tracemalloc.start()
    try:
        with pytest.raises(costline.Refusal, match="max_subset_nodes"):
            costline.fit(data, "x0", data.columns[1:], method="best_subsets")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    # The 9,000 nodes that the limit allows would take 160 kB each.
    assert peak < 150e6
