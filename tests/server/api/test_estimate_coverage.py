"""A project's 80% interval, from models fitted to a known truth, holds that truth's costs 80% of the time."""

import pytest

from benchmarks.project_coverage import TOTAL, misses


@pytest.mark.filterwarnings("ignore::costline.CostlineWarning")
def test_the_totals_interval_covers_four_true_projects_in_five():
    # One fit's coverage varies with its data, with an sd of 3 points. The average of this many has 0.4.
    below, above = misses(rows=20, correlation=0.3, repeats=80)[TOTAL].mean(axis=0)

    assert 0.76 <= 1 - below - above <= 0.84
    assert 0.07 <= below <= 0.13
    assert 0.07 <= above <= 0.13
