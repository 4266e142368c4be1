"""Rank correlations, which neither a curve nor one huge project distorts."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from costline.columns import Column
from costline.estimation.arrays import Floats, Ints
from costline.estimation.exploration.ranking_target import FEWEST_ROWS


@np.errstate(all="ignore")
def rank_correlations(columns: Sequence[Column]) -> Floats:
    """Spearman's, for each pair over the rows that have both. NaN where those are too few, or do not vary."""
    places = [np.unique(column.values, return_inverse=True)[1] for column in columns]
    known = [~np.isnan(column.values) for column in columns]
    matrix = np.eye(len(columns))
    for one, other in combinations(range(len(columns)), 2):
        in_both, correlation = known[one] & known[other], np.nan
        if in_both.sum() >= FEWEST_ROWS:
            x, y = _centred_ranks(places[one][in_both]), _centred_ranks(places[other][in_both])
            correlation = float(x @ y / np.sqrt((x @ x) * (y @ y)))
        matrix[one, other] = matrix[other, one] = correlation
    return matrix


def _centred_ranks(places: Ints) -> Floats:
    """Ties share their average rank."""
    counts = np.bincount(places)
    return (counts.cumsum() - counts / 2 - len(places) / 2)[places]
