"""What the trials say of the total and of each element."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from costline.documents.estimates import CostDriver, DriverKind, Total
from costline.estimation.arrays import BLOCK, Floats, Ints, Mask, pieces
from costline.estimation.terms.notation import exact
from costline.simulation.evaluation import Costs
from costline.simulation.sources import Source
from costline.simulation.swings import Swings
from costline.simulation.trials import Simulation
from costline.specs.estimates import EstimateSpec
from costline.threads import in_threads

# Of the largest part: what sums of the same numbers in another order can differ by.
ROUNDING = 1e-12


class ByElement(NamedTuple):
    mean: Floats
    sd: Floats
    # With the total.
    covariance: Floats
    negative_share: Floats
    # Elements by the shares that were asked for.
    quantiles: Floats


def places_at(count: int, shares: Sequence[float] | Floats) -> Ints:
    """Among ascending trials, the first that has each share of them at or below it."""
    return np.clip(np.ceil(np.asarray(shares) * count - 1e-6).astype(np.intp) - 1, 0, count - 1)


def quantiles_at(ascending: Floats, shares: Sequence[float] | Floats) -> Floats:
    """Along the last axis. Each is the cost in some trial, since one between two trials may be unable to occur."""
    return ascending[..., places_at(ascending.shape[-1], shares)]


def keyed(percentiles: Sequence[float], quantiles: Floats) -> dict[str, float]:
    return dict(zip(map(exact, percentiles), quantiles.tolist(), strict=True))


def of_total(played: Simulation, request: EstimateSpec, rounding: float) -> Total:
    totals, roots = played.totals, played.breakdown.tree.roots
    ascending, point = np.sort(totals), sum(played.points[roots].tolist())
    if ascending[-1] - ascending[0] <= rounding:
        totals = ascending = ascending[:1].repeat(len(totals))
    above_least = totals - ascending[0]
    mean, sd = ascending[0] + above_least.mean() + played.means_left_out[roots].sum(), above_least.std()
    funded = quantiles_at(ascending, [request.fund_at / 100])[0]

    def percentile_of(amount: float) -> float:
        return 100 * int(ascending.searchsorted(amount + rounding, "right")) / len(totals)

    return Total(
        point=point,
        mean=mean,
        sd=sd,
        cv=sd / mean if mean > 0 else None,
        percentiles=keyed(request.percentiles, quantiles_at(ascending, np.divide(request.percentiles, 100))),
        point_percentile=percentile_of(point),
        budget_percentile=None if request.budget is None else percentile_of(request.budget),
        funded=funded,
        standard_error=_standard_error(ascending, totals[played.expected_order] <= funded + rounding, request.fund_at),
        curve=quantiles_at(ascending, np.arange(1, 100) / 100).tolist(),
    )


def _standard_error(ascending: Floats, is_covered: Mask, fund_at: float) -> float:
    """`is_covered` is in the order of the strata, so neighbours differ only by what stratifying leaves to chance."""
    of_share = max(np.sqrt(np.count_nonzero(np.diff(is_covered)) / 2), 1) / len(ascending)
    low, high = quantiles_at(ascending, fund_at / 100 + np.array([-2, 2]) * of_share)
    return float(high - low) / 4


def of_elements(costs: Costs, totals: Floats, percentiles: Sequence[float]) -> ByElement:
    count, total_deviations = len(totals), totals - totals.mean()

    def of_rows(rows: slice) -> ByElement:
        # Measured from its first trial, a certain cost has a mean that is exact and no spread.
        block = np.array(costs[rows])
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


def drivers(sources: Sequence[Source], moved: Swings, rounding: float) -> list[CostDriver]:
    """A model's coefficients, like the steps of a curve's path, are independent, so their swings add in squares."""
    found, of_models = [], dict[tuple[str, DriverKind], list[tuple[float, float]]]()
    for source, low, high in zip(sources, moved.low.tolist(), moved.high.tolist(), strict=True):
        if source.kind and source.identity[0] in ("coefficients", "path"):
            of_models.setdefault((source.name, source.kind), []).append((min(low, high), max(low, high)))
        elif source.kind:
            found.append(CostDriver(name=source.name, kind=source.kind, low=low, high=high))
    for (name, kind), changes in of_models.items():
        fall, rise = np.linalg.norm(changes, axis=0)
        found.append(CostDriver(name=name, kind=kind, low=-fall, high=rise))
    return sorted((one for one in found if _swing(one) > rounding), key=_swing, reverse=True)


def _swing(driver: CostDriver) -> float:
    return max(driver.low, driver.high, 0) - min(driver.low, driver.high, 0)
