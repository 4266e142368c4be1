"""Write software_sustainment.csv, which is synthetic: no row describes a real release."""

import csv
import random
from pathlib import Path

RELEASES = 316
NOISE = 0.35


def release(generator: random.Random, number: int) -> dict[str, str | int]:
    changes = max(1, round(generator.lognormvariate(4.0, 1.0)))
    # Larger releases tend to take longer, so the two drivers are correlated, as in real data.
    months = max(1, round(3.5 * changes**0.25 * generator.lognormvariate(0, 0.4)))
    hours = 130 * changes**0.7 * months**0.45 * generator.lognormvariate(0, NOISE)
    return {
        "release": f"synthetic-{number:03}",
        "software_changes": changes,
        "duration_months": months,
        "hours": round(hours),
    }


def main() -> None:
    generator = random.Random(316)
    rows = [release(generator, number) for number in range(1, RELEASES + 1)]
    with Path(__file__).with_name("software_sustainment.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main()
