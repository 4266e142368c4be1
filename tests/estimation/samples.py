"""Seeded data. The target is always `y`."""

import numpy as np

DRIVERS = ["mass", "power", "speed"]


def projects(rows=24, seed=0, noise=0.2):
    """Costs that follow a power law, with a category, a 0/1 flag, weights and programmes to group by."""
    random = np.random.default_rng(seed)
    mass = np.exp(random.normal(4, 0.6, rows))
    power = mass**0.5 * np.exp(random.normal(1, 0.4, rows))
    site = random.permutation(np.resize(["air", "land", "sea"], rows))
    new = random.permutation(np.resize([0.0, 1.0], rows))
    line = 1 + 0.6 * np.log(mass) + 0.3 * np.log(power) + 0.4 * (site == "sea") + 0.2 * new
    return {
        "mass": mass,
        "power": power,
        "speed": random.uniform(2, 9, rows),
        "site": site,
        "new": new,
        "w": random.uniform(0.3, 4, rows),
        "programme": np.resize(["p", "q", "r", "s"], rows),
        "y": np.exp(line + random.normal(0, noise, rows)),
    }


def outcomes(rows=60, seed=0):
    """The same projects with a 0/1 target."""
    columns = projects(rows, seed)
    odds = (columns["mass"] / 55) ** 1.5 * np.exp(0.2 * (columns["speed"] - 5))
    return columns | {"y": 1.0 * (np.random.default_rng([seed, 1]).random(rows) < odds / (1 + odds))}


def correlated(rows, width, correlation=0.5, seed=0):
    """The columns, and the predictors' names. Units differ widely, and every other predictor is noise."""
    random = np.random.default_rng(seed)
    z = correlation**0.5 * random.normal(size=(rows, 1)) + (1 - correlation) ** 0.5 * random.normal(size=(rows, width))
    y = 50 + z[:, ::2] @ (4 / np.arange(1, (width + 1) // 2 + 1)) + random.normal(0, 1.5, rows)
    columns = {f"x{index}": (z[:, index] + 3) * 10.0 ** (index % 5 - 2) for index in range(width)}
    return columns | {"y": y, "w": random.uniform(0.3, 4, rows)}, list(columns)


def lot_average(form, exponent, first, last):
    """A lot's average cost over the first unit's, straight from the definitions."""
    if form == "unit_curve":
        return np.array([np.mean(np.arange(a, b + 1.0) ** exponent) for a, b in zip(first, last, strict=True)])
    return (last ** (exponent + 1.0) - (first - 1) ** (exponent + 1.0)) / (last - first + 1)


def production(form="unit_curve", slope=0.85, rate_slope=1.0, noise=0.04):
    size = np.array([1, 6, 15, 24, 25, 60, 40, 130, 90, 400])
    last = size.cumsum()
    first = last - size + 1
    cost = 500 * lot_average(form, np.log2(slope), first, last) * size ** np.log2(rate_slope)
    return {"first": first, "last": last, "y": cost * np.exp(np.random.default_rng(0).normal(0, noise, len(size)))}


def lots(rate=False):
    return {"first_unit": "first", "last_unit": "last", "rate": rate}


def matrix(columns, names):
    return np.column_stack([columns[name] for name in names])


def with_ones(*parts):
    return np.column_stack([np.ones(len(parts[0])), *parts])


def indicators(cells):
    """One column for each level but the first."""
    return 1.0 * (np.asarray(cells)[:, None] == np.unique(cells)[1:])
