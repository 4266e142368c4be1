"""How well a learning curve forecasts the lots that came next: in a file of series, or on simulated ones.

The file is a CSV with the columns series, first, last and cost, and a row for each lot.
"""

import argparse
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import polars as pl

import costline
from benchmarks.measure import print_table

LOTS = {"first_unit": "first", "last_unit": "last"}
LOTS_KNOWN, LOTS_AHEAD, FEWEST_AHEAD = (4, 6, 9, 13, 20), 5, 3
PERCENTILES = np.arange(10, 100, 10)
HEADINGS = ["Forecasts", "Total covered", "Total's pinball", "Next lot covered", "Next lot's pinball"]

# The lots that are known, and those that came next.
Split = tuple[pl.DataFrame, pl.DataFrame]


def real_splits(path: Path) -> Iterator[Split]:
    for series in pl.read_csv(path).sort("series", "first").partition_by("series", include_key=False):
        for count in LOTS_KNOWN:
            known, later = series.head(count), series.slice(count, LOTS_AHEAD)
            if len(later) >= FEWEST_AHEAD and known["cost"].n_unique() > 1:
                yield known, later


def independent_splits(count: int, repeats: int) -> Iterator[Split]:
    """An 85% unit curve, on which each lot misses by 10% of its own."""
    rng, sizes = np.random.default_rng(count), np.minimum(5 + 3 * np.arange(count + LOTS_AHEAD), 30)
    last = sizes.cumsum()
    curve = np.add.reduceat(np.arange(1, last[-1] + 1) ** np.log2(0.85), last - sizes) / sizes
    for _ in range(repeats):
        lots = pl.DataFrame({"first": last - sizes + 1, "last": last, "cost": curve * rng.lognormal(0, 0.1, len(last))})
        yield lots.head(count), lots.slice(count)


def _marks(actual: float, deciles: list[float]) -> list[float]:
    """Whether the 80% interval holds the actual, and the mean quantile loss in logs."""
    misses = np.log(actual / np.array(deciles))
    return [deciles[0] <= actual <= deciles[-1], np.mean(misses * (PERCENTILES / 100 - (misses < 0)))]


def scores(splits: Iterable[Split], method: str | None) -> list[str]:
    """Without a `method`, those of the default comparison's recommendation."""
    marks = []
    for known, later in splits:
        if method:
            model = costline.fit(known, "cost", [], form="unit_curve", method=method, lots=LOTS)
        else:
            model = costline.compare(known, "cost", [], lots=LOTS).model
        row = []
        for lots in (later, later.head(1)):
            total = model.total(lots.drop("cost"), percentiles=PERCENTILES.tolist())
            actual = (lots["cost"] * (lots["last"] - lots["first"] + 1)).sum()
            row += _marks(actual, [total[f"p{one}"] for one in PERCENTILES])
        marks.append(row)
    return [str(len(marks)), *map(format, np.mean(marks, axis=0), [".0%", ".3f"] * 2)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("series", type=Path, nargs="?", help="left out, lots with independent misses are simulated")
    parser.add_argument("--repeats", type=int, default=300)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", costline.CostlineWarning)
    if arguments.series:
        studies = {arguments.series.name: list(real_splits(arguments.series))}
    else:
        studies = {f"{count} independent": list(independent_splits(count, arguments.repeats)) for count in (6, 10, 20)}
    rows = (
        [name, method or "default", *scores(splits, method)]
        for name, splits in studies.items()
        for method in (None, "ols")
    )
    print_table(["Lots", "Method", *HEADINGS], rows)


if __name__ == "__main__":
    main()
