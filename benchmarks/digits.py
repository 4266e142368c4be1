"""The correct digits of OLS on NIST's linear reference sets, against the exact solution of their decimal data."""

import argparse
import csv
from fractions import Fraction
from math import log10
from pathlib import Path

import numpy as np

from benchmarks.measure import print_table
from benchmarks.service import Costline, running_costline
from tests.support.rational import exact_least_squares

DEGREES = {"Norris": 1, "Pontius": 2, "NoInt1": 1, "NoInt2": 1, "Filip": 10, "Longley": 1}
DEGREES |= {f"Wampler{number}": 5 for number in range(1, 6)}
# NIST certifies no more.
MOST_DIGITS = 15


def worst_digits(service: Costline, file: Path) -> float:
    (target, *names), *rows = csv.reader(file.read_text().splitlines())
    y, *xs = np.array([list(map(Fraction, row)) for row in rows], dtype=object).T
    degree, intercept = DEGREES[file.stem], not file.stem.startswith("NoInt")
    terms = [x**power for x in xs for power in range(1, degree + 1)]
    exact = exact_least_squares([y**0, *terms] if intercept else terms, y)
    predictors = [{"column": name, "polynomial": degree} for name in names]
    model = service.fit(
        dataset_id=service.upload(file.read_bytes()), target=target, predictors=predictors, intercept=intercept
    )
    pairs = zip(model["coefficients"], exact, strict=True)
    error = max(abs(Fraction(found["estimate"]) / true - 1) for found, true in pairs)
    return -log10(max(error, 10.0**-MOST_DIGITS))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.digits", description=__doc__)
    parser.add_argument("folder", type=Path, help="of CSV files named as the sets are, whose first column is y")
    folder = parser.parse_args().folder
    with running_costline() as service:
        print_table(list(DEGREES), [[f"{worst_digits(service, folder / f'{name}.csv'):.1f}" for name in DEGREES]])


if __name__ == "__main__":
    main()
