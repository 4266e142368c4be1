"""Tells price levels from yearly rates (2.1) and year-on-year factors (1.021). A mix-up gives a plausible wrong cost.

A few numbers cannot always prove which they are. A series in doubt is refused, unless its name says that it is levels.
"""

import re

import numpy as np

from costline.data.preparation.index_layouts import Published
from costline.data.tables.grid import Floats
from costline.errors import Refusal, listing
from costline.messages import option

_NAMED_AS_RATES = re.compile(r"infl|escalation|(?<!ex)change|growth|percent|pct|yoy|%|(?<![a-z])(rch|pch|pc1)(?![a-z])")
_NAMED_AS_LEVELS = re.compile(r"level|deflator|cumul|exchange|\d ?= ?1")
# Year-on-year factors go by these names too.
_NAMED_AS_LEVELS_OR_FACTORS = re.compile(rf"{_NAMED_AS_LEVELS.pattern}|index|factor|= ?100")
_NAMED_AS_FACTORS = re.compile(r"(previous|preceding|prior|last) year|year.(on|over|to).year|y[o/]y")
_NAMED_AS_SHORT_GROWTH = re.compile(r"previous (period|month|quarter)|_pch$|rch_[mq]\b|\b(m[o/]m|q[o/]q)\b")
# Yearly rates in percent are mostly under this, and as shares under a hundredth of it.
_HIGH_RATE = 25
# So many rises in a row are rare among rates.
_LONG_RUN = 8
# An exported estimate holds only a few years of its index, under these names.
_OWN_NAMES = ("raw", "weighted")
_IF_LEVELS = " If they are price levels after all, put the word 'level' in their name."


def check_levels(published: Published, years: Floats, values: Floats, is_weighted: bool) -> None:
    last = ", ".join(f"{value:.4g}" for value in values[-5:])
    way_out: str = "Give it as " + option("rates") + ", or name a series of levels such as 100, 103."
    if_levels = ""
    if (values <= 0).any():
        fault = f"is negative in {listing([f'{year:.0f}' for year in years[values <= 0]])}, so it holds no price levels"
    elif base := _base_of_factors(published, years, values):
        fault = f"looks like year-on-year factors, and not like price levels: it ends {last}"
        way_out = _advice_for_factors(base)
        if_levels = "" if _NAMED_AS_FACTORS.search(published.description.lower()) else _IF_LEVELS
    elif _are_plainly_rates(published, years, values):
        fault = f"looks like yearly rates, and not like price levels: it ends {last}"
    # A weighted series is also checked against the raw one, which settles any doubt.
    elif not is_weighted and _may_be_rates(published, years, values):
        fault, if_levels = f"may be yearly rates, and not price levels: it ends {last}", _IF_LEVELS
    else:
        return
    if is_weighted:
        way_out = "Name a series of levels weighted by outlays, or leave " + option("weighted") + " out."
    raise Refusal("invalid_request", f"'{published.name}' {fault}. " + way_out + if_levels)


def _advice_for_factors(base: int) -> str:
    unit = "share" if base == 1 else "percent"
    return (
        f"Subtract {base} with a formula step, and give the result as " + option("rates") + ", with " + _in(unit) + "."
    )


def _in(unit: str) -> str:
    return option("rates_in", f'"rates_in": "{unit}"', unit)


def _is_yearly(years: Floats) -> bool:
    """Rates and factors are of no use with gaps, so a series that mostly skips years is neither."""
    return len(years) > 1 and bool(np.median(np.diff(years)) == 1)


def _base_of_factors(published: Published, years: Floats, values: Floats) -> int | None:
    """1 or 100, if the values look like factors. Levels climb away from their base, and factors hover just above it."""
    base, name = (1 if np.median(values) < 10 else 100), published.description.lower()
    growth = values / base - 1
    if not _is_yearly(years) or name in _OWN_NAMES or growth.min() < -0.1 or growth.max() > 1:
        return None
    if _NAMED_AS_FACTORS.search(name):
        return base
    # A level is exactly 1 or 100 in its base year. Factors may start so too.
    if _NAMED_AS_LEVELS.search(name) or (growth[1:] == 0).any() or np.median(growth) < 0.01 or growth.min() > 0.1:
        return None
    starts_at_base = growth[0] == 0
    steps = np.diff(growth[1:] if starts_at_base else growth)
    if not steps.size:
        return None
    falls, is_flat = steps < -0.1 * np.median(growth), steps.mean() < 0.01 and np.median(growth) < 0.08
    # Few publishers put factors on a base of 100, so that needs more evidence.
    if base == 100:
        return base if is_flat and falls.any() and (steps <= 0).mean() >= 1 / 3 and not starts_at_base else None
    if starts_at_base:
        return base if is_flat and (steps <= 0).mean() >= 1 / 3 else None
    return base if (is_flat and np.median(steps) < 0.01) or falls.mean() >= 0.2 else None


def _are_plainly_rates(published: Published, years: Floats, values: Floats) -> bool:
    """By their signs, name, leaps or falls: prices may rise at any speed, but seldom fall far."""
    steps, name = values[1:] / values[:-1], published.description.lower()
    is_small = np.median(values) < _HIGH_RATE
    nears_base = any((abs(values / base - 1) < 0.15).any() for base in (1, 100)) and not (steps < 0.9).any()
    if published.has_percent_signs:
        return not nears_base
    is_named_so = _NAMED_AS_RATES.search(name) or (is_small and re.search(r"(?<![a-z])rate", name))
    if is_named_so and not (nears_base or _NAMED_AS_LEVELS_OR_FACTORS.search(name)):
        return True
    if not steps.size:
        return False
    if values.max() < _HIGH_RATE / 100 and (steps <= 1).any():
        return True
    # A real index of high inflation passes through its base, climbs further than rates do, or says what it is.
    leaps = steps ** (1 / np.diff(years)) > 1.25
    if leaps.any() and _is_sized_as_rates(values) and not _NAMED_AS_LEVELS_OR_FACTORS.search(name):
        return True
    # Levels that leap every year do so only upwards.
    if is_small and (steps < 0.9).any() and np.median(abs(np.log(steps))) > 0.12:
        return True
    return bool((steps < (0.9 if is_small else 0.6)).mean() >= 0.25)


def _is_sized_as_rates(values: Floats) -> bool:
    return bool(values.max() < min(_HIGH_RATE, 100 * values.min()) and not (abs(values - 1) < 0.005).any())


def _may_be_rates(published: Published, years: Floats, values: Floats) -> bool:
    """Numbers of the size of rates must show that they are levels: by their name, or by a steady, precise rise."""
    name = published.description.lower()
    says_levels = _NAMED_AS_LEVELS if _NAMED_AS_RATES.search(name) else _NAMED_AS_LEVELS_OR_FACTORS
    if not (_is_yearly(years) and _is_sized_as_rates(values)) or name in _OWN_NAMES or says_levels.search(name):
        return False
    percents = values * 100 if values.max() < _HIGH_RATE / 100 else values
    steps, typical = values[1:] / values[:-1], np.median(percents)
    # Rates are quoted in round figures, or to two decimals. Small levels have two decimals too, but rise evenly.
    is_even = len(values) >= _LONG_RUN or np.log(steps.max()) < 4 * np.log(steps.min())
    in_last_digits = percents / (0.1 if typical < 1.5 else 0.05 if is_even else 0.01)
    if typical < 10 and np.allclose(in_last_digits, in_last_digits.round(), rtol=1e-9):
        return True
    return not (abs(values - 1) < 0.15).any() and bool((steps <= 1).mean() > 0.25)


def check_yearly_growth(published: Published) -> None:
    """For rates that come several times a year."""
    if _NAMED_AS_SHORT_GROWTH.search(published.description.lower()):
        message = f"'{published.name}' is growth over the month or quarter before, and not over a year. "
        raise Refusal("invalid_request", message + "Name the price levels as " + option("raw") + ".")


def rates_as_shares(published: Published, rates: Floats, rates_in: str | None) -> Floats:
    name, last = published.name, f"{rates[-1]:.4g}"
    as_percent, as_share = _in("percent"), _in("share")
    if published.has_percent_signs:
        shares = rates
    elif rates_in is None:
        message = f"'{name}' ends with {last}. Give " + as_percent + f" if that is {last}%, or " + as_share
        raise Refusal("invalid_request", message + f" if it is {100 * rates[-1]:.4g}%.")
    else:
        shares = rates / 100 if rates_in == "percent" else rates
    steps = shares[1:] / shares[:-1]
    is_steady = (
        np.median(shares) > 0.8 and steps.size and ((steps > 0.97) & (steps < 1.15)).all() and shares.min() < 1.5
    )
    # Real rates do not stay so close to 1% or to 100%, unless they are round figures.
    base = 1 if np.median(rates) < 10 else 100
    hovers = len(rates) > 2 and (abs(rates / base - 1.05) < 0.1).all() and (base > 1 or (rates != rates.round(1)).any())
    if is_steady or (hovers and not published.has_percent_signs):
        fault = "looks like price levels or year-on-year factors, and not like yearly rates. Give levels as "
        fault += option("raw") + ". Are they factors? " + _advice_for_factors(base)
        if not is_steady and base == 1 and rates_in == "percent":
            fault += " Are they rates of about 1%? Divide them by 100, and give " + as_share + "."
    elif not published.has_percent_signs and rates_in == "share" and np.median(shares) > 1:
        fault = f"would make prices grow by {np.median(shares):,.0%} in a typical year. Give " + as_percent + "."
    elif not published.has_percent_signs and rates_in == "percent" and len(rates) > 2 and 0 < abs(rates).max() < 0.2:
        fault = f"would make prices move by at most {abs(rates).max():.2g}% in any year. Give " + as_share + "."
    elif (shares <= -1).any():
        fault = "has prices fall by 100% or more. Correct it."
    else:
        return shares
    raise Refusal("invalid_request", f"'{name}' " + fault)
