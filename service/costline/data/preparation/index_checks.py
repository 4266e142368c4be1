"""Tells price levels from yearly rates. Either taken for the other gives a plausible wrong cost."""

import re

import numpy as np

from costline.data.preparation.index_layouts import Published
from costline.data.tables.grid import Floats
from costline.errors import Refusal, listing
from costline.messages import option

_SPEAKS_OF_GROWTH = re.compile(r"infl|escalation|change|growth|percent|pct|yoy|%|(?<![a-z])(rch|pch|pc1)(?![a-z])")
_SPEAKS_OF_LEVELS = re.compile(r"index|level|factor|deflator|cumul|exchange|= ?100")
_SPEAKS_OF_SHORT_PERIODS = re.compile(r"previous (period|month|quarter)|_pch$|rch_[mq]\b|\b(m[o/]m|q[o/]q)\b")
# Yearly rates in percent are mostly under this, and as shares under a hundredth of it.
_HIGH_RATE = 25


def check_levels(published: Published, years: Floats, levels: Floats) -> None:
    if (levels <= 0).any():
        fault = f"is negative in {listing([f'{year:.0f}' for year in years[levels <= 0]])}, so it holds no price levels"
    elif _look_like_rates(published, years, levels):
        last = ", ".join(f"{level:.4g}" for level in levels[-5:])
        fault = f"looks like yearly rates, and not like price levels: it ends {last}"
    else:
        return
    raise Refusal(
        "invalid_request",
        f"'{published.name}' {fault}. Give it as " + option("rates") + ", or name a series of levels such as 100, 103.",
    )


def _look_like_rates(published: Published, years: Floats, values: Floats) -> bool:
    """Prices may rise at any speed, but seldom fall far. Rates fall as often as they rise."""
    steps = values[1:] / values[:-1]
    is_small, words = np.median(values) < _HIGH_RATE, published.description.lower()
    # A level is 1 or 100 in its base year.
    nears_base = any((abs(values / base - 1) < 0.15).any() for base in (1, 100)) and not (steps < 0.9).any()
    if published.has_percent_signs:
        return not nears_base
    speaks_of_rates = _SPEAKS_OF_GROWTH.search(words) or (is_small and re.search(r"(?<![a-z])rate", words))
    if speaks_of_rates and not (nears_base or _SPEAKS_OF_LEVELS.search(words)):
        return True
    if not steps.size:
        return False
    if values.max() < _HIGH_RATE / 100 and (steps <= 1).any():
        return True
    # A real index of high inflation passes through its base, climbs further than rates do, or says what it is.
    is_an_index = (abs(values - 1) < 0.005).any() or values.max() >= min(_HIGH_RATE, 100 * values.min())
    yearly_steps = steps ** (1 / np.maximum(np.diff(years), 1))
    if (yearly_steps > 1.25).any() and not (is_an_index or _SPEAKS_OF_LEVELS.search(words)):
        return True
    # Levels that leap every year do so only upwards.
    if is_small and (steps < 0.9).any() and np.median(abs(np.log(steps))) > 0.12:
        return True
    return bool((steps < (0.9 if is_small else 0.6)).mean() >= 0.25)


def check_yearly_growth(published: Published) -> None:
    """For rates that come several times a year."""
    if _SPEAKS_OF_SHORT_PERIODS.search(published.description.lower()):
        message = f"'{published.name}' is growth over the month or quarter before, and not over a year. "
        raise Refusal("invalid_request", message + "Name the price levels as " + option("raw") + ".")


def rates_as_shares(published: Published, rates: Floats, rates_in: str | None) -> Floats:
    name, last = published.name, f"{rates[-1]:.4g}"
    as_percent, as_share = (option("rates_in", f'"rates_in": "{one}"', one) for one in ("percent", "share"))
    if published.has_percent_signs:
        shares = rates
    elif rates_in is None:
        message = f"'{name}' ends with {last}. Give " + as_percent + f" if that is {last}%, or " + as_share
        raise Refusal("invalid_request", message + f" if it is {100 * rates[-1]:.4g}%.")
    else:
        shares = rates / 100 if rates_in == "percent" else rates
    steps = shares[1:] / shares[:-1]
    if np.median(shares) > 0.8 and steps.size and ((steps > 0.97) & (steps < 1.15)).all() and shares.min() < 1.5:
        fault: str = "looks like price levels, and not like yearly rates. Give it as " + option("raw") + "."
    elif not published.has_percent_signs and rates_in == "share" and np.median(shares) > 1:
        fault = f"would make prices grow by {np.median(shares):,.0%} in a typical year. Give " + as_percent + "."
    elif not published.has_percent_signs and rates_in == "percent" and len(rates) > 2 and 0 < abs(rates).max() < 0.2:
        fault = f"would make prices move by at most {abs(rates).max():.2g}% in any year. Give " + as_share + "."
    elif (shares <= -1).any():
        fault = "has prices fall by 100% or more. Correct it."
    else:
        return shares
    raise Refusal("invalid_request", f"'{name}' " + fault)
