"""Warns of the priors that disagree with the model they update."""

from collections.abc import Mapping

import numpy as np
from scipy.special import chdtrc, fdtrc

from costline.documents.common import Notice
from costline.errors import listing
from costline.estimation.model.fitted import FittedModel
from costline.estimation.model.prior_observations import PriorObservation

_SIGNIFICANCE = 0.01


def conflict_warnings(model: FittedModel, observations: Mapping[int, PriorObservation]) -> list[Notice]:
    """Each prior is held against the model alone, by Wald's test with both of their variances."""
    numbers, uncertainty = [], model.uncertainty
    for index, seen in sorted(observations.items()):
        if count := len(seen.rows):
            gap, image = seen.values - seen.rows @ model.parameters, seen.rows @ uncertainty.root * uncertainty.unit
            wald = gap @ np.linalg.lstsq(image @ image.T + seen.sd**2 * np.eye(count), gap)[0]
            # Only the data's share of the variance is estimated, so only it takes few degrees of freedom.
            share = np.sum(image**2) / (np.sum(image**2) + count * seen.sd**2)
            df = (uncertainty.df or np.inf) / share**2
            if (fdtrc(count, df, wald / count) if df < 1e6 else chdtrc(count, wald)) < _SIGNIFICANCE:
                numbers.append(index + 1)
    message = (
        f"The model and {'prior' if len(numbers) == 1 else 'priors'} {listing(numbers)} disagree by more than both "
        "their uncertainties allow, so the answer is a compromise that neither supports. Check the prior's units, "
        "and whether it speaks of items like these."
    )
    return [Notice(code="prior_conflict", message=message)] if numbers else []
