"""What the trials say of the total and of each element."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from costline.documents.estimates import CostDriver, Total
from costline.estimation.arrays import BLOCK, Floats, pieces
from costline.estimation.terms.notation import exact
from costline.simulation.sampling import BATCHES, Swings, batch_edges
from costline.simulation.sources import Source
from costline.threads import in_threads

# Of the largest part: what sums of the same numbers in another order can differ by.
_ROUNDING = 1e-12


class ByElement(NamedTuple):
    mean: Floats
    sd: Floats
    # With the total.
    covariance: Floats
    negative_share: Floats
    # Elements by the shares that were asked for.
    quantiles: Floats


def quantiles_at(ascending: Floats, shares: Sequence[float] | Floats) -> Floats:
    """Quantiles along the last axis. Each trial stands in the middle of its share, as a stratified one does."""
    last = ascending.shape[-1] - 1
    places = np.clip(np.asarray(shares) * (last + 1) - 0.5, 0, last)
    below, above = ascending[..., np.floor(places).astype(np.intp)], ascending[..., np.ceil(places).astype(np.intp)]
    return np.asarray(below + (places % 1) * (above - below))


def keyed(percentiles: Sequence[float], quantiles: Floats) -> dict[str, float]:
    return dict(zip(map(exact, percentiles), quantiles.tolist(), strict=True))


def of_total(totals: Floats, point: float, percentiles: Sequence[float], fund_at: float, size: float) -> Total:
    """`size` is that of the largest element."""
    ascending, rounding = np.sort(totals), _ROUNDING * size
    if ascending[-1] - ascending[0] <= rounding:
        totals = ascending = ascending[:1].repeat(BATCHES)
    by_batch = [quantiles_at(np.sort(totals[a:b]), [fund_at / 100])[0] for a, b in pairwise(batch_edges(len(totals)))]
    above_least = totals - ascending[0]
    mean, sd = ascending[0] + above_least.mean(), above_least.std()
    return Total(
        point=point,
        mean=mean,
        sd=sd,
        cv=sd / mean if mean > 0 else None,
        percentiles=keyed(percentiles, quantiles_at(ascending, np.divide(percentiles, 100))),
        point_percentile=100 * np.mean(totals <= point + rounding),
        funded=quantiles_at(ascending, [fund_at / 100])[0],
        standard_error=np.std(by_batch - by_batch[0], ddof=1) / np.sqrt(BATCHES),
        curve=quantiles_at(ascending, np.arange(1, 100) / 100).tolist(),
    )


def of_elements(costs: Floats | list[Floats], totals: Floats, percentiles: Sequence[float]) -> ByElement:
    """`costs` is elements by trials. One array is sorted in place."""
    count, total_deviations = len(totals), totals - totals.mean()

    def of_rows(rows: slice) -> ByElement:
        # Measured from its first trial, a certain cost has a mean that is exact and no spread.
        block = np.asarray(costs[rows])
        deviations = block - block[:, :1]
        shift = deviations.mean(axis=1)
        mean = block[:, 0] + shift
        deviations -= shift[:, None]
        block.sort(axis=1)
        return ByElement(
            mean,
            np.sqrt(np.einsum("et,et->e", deviations, deviations) / count),
            np.einsum("et,t->e", deviations, total_deviations) / count,
            np.array([row.searchsorted(0) / count for row in block]),
            quantiles_at(block, np.divide(percentiles, 100)),
        )

    blocks = in_threads(of_rows, list(pieces(len(costs), count, BLOCK)))
    return ByElement(*map(np.concatenate, zip(*blocks, strict=True)))


def drivers(sources: Sequence[Source], moved: Swings, size: float) -> list[CostDriver]:
    """A model's coefficients are independent scores, so their swings add in squares."""
    found, of_models = [], dict[str, list[tuple[float, float]]]()
    for source, low, high in zip(sources, moved.low.tolist(), moved.high.tolist(), strict=True):
        if source.kind == "coefficients":
            of_models.setdefault(source.name, []).append((min(low, high), max(low, high)))
        elif source.kind:
            found.append(CostDriver(name=source.name, kind=source.kind, low=low, high=high))
    for name, changes in of_models.items():
        fall, rise = np.linalg.norm(changes, axis=0)
        found.append(CostDriver(name=name, kind="coefficients", low=-fall, high=rise))
    return sorted((one for one in found if _swing(one) > _ROUNDING * size), key=_swing, reverse=True)


def _swing(driver: CostDriver) -> float:
    return max(driver.low, driver.high, 0) - min(driver.low, driver.high, 0)
