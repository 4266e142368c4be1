"""Each column as a target's only driver, and the columns that only look like one."""

import numpy as np
import pytest

from tests.estimation.driver import close, message, read, refused
from tests.estimation.samples import projects


def ask(columns, target="y"):
    return read(columns).library.drivers(target).model_dump(mode="json")


def ranked(columns, target="y"):
    return {item["column"]: item for item in ask(columns, target)["items"]}


def flagged(columns, code, target="y"):
    return {name for name, item in ranked(columns, target).items() if message(item, code)}


def r2_of(actual, estimates):
    return 1 - np.mean((actual - np.array(estimates)) ** 2) / np.var(actual)


def sized(rows=60, seed=0):
    random = np.random.default_rng(seed)
    length = np.exp(random.normal(2.5, 0.9, rows)).round(1)
    return random, length, 140 * length * np.exp(random.normal(0, 0.4, rows))


def test_the_score_is_that_of_refitting_without_each_row():
    random = np.random.default_rng(0)
    mass, site = np.exp(random.normal(4, 1, 30)), np.resize(["air", "land", "sea"], 30)
    logs = np.log(mass) * 1.6 + 2 * (site == "sea") + random.normal(0, 0.2, 30)
    gappy = np.where(np.arange(30) < 10, None, mass)
    found = ranked({"y": np.exp(logs), "site": site, "gappy": gappy, "mass": mass})
    others = [np.delete(np.arange(30), row) for row in range(30)]

    def on_the_line(row, kept):
        return np.polyval(np.polyfit(np.log(mass[kept]), logs[kept], 1), np.log(mass[row]))

    assert list(found) == ["mass", "gappy", "site"]
    assert [(item["form"], item["rows"]) for item in found.values()] == [("power", 30), ("power", 20), ("linear", 30)]
    close(found["mass"]["r2"], r2_of(logs, [on_the_line(row, kept) for row, kept in enumerate(others)]))
    filled = [logs[kept].mean() if row < 10 else on_the_line(row, kept[kept >= 10]) for row, kept in enumerate(others)]
    close(found["gappy"]["r2"], r2_of(logs, filled))
    by_level = [logs[kept][site[kept] == site[row]].mean() for row, kept in enumerate(others)]
    close(found["site"]["r2"], r2_of(logs, by_level))


@pytest.mark.parametrize(
    ("form", "cost"),
    [
        ("linear", lambda x: 50 + 3 * x),
        ("power", lambda x: 2 * x**0.6),
        ("exponential", lambda x: np.exp(x / 9)),
        ("square_root", lambda x: (4 + np.sqrt(x)) ** 2),
        ("linear", lambda x: 3 * x - 50),
    ],
)
def test_the_best_form_is_the_one_that_made_the_data(form, cost):
    x = np.arange(1.0, 31)
    item = ranked({"x": x, "y": cost(x)})["x"]
    assert (item["form"], item["r2"], item["warnings"]) == (form, pytest.approx(1), [])


@pytest.mark.parametrize("values", [(0, 1), (2, 7), (False, True), ("old", "new")])
def test_two_values_show_no_shape(values):
    logs = np.resize([0, 3], 40) + np.random.default_rng(0).normal(size=40)
    item = ranked({"x": list(values) * 20, "y": np.exp(logs)})["x"]
    assert (item["form"], item["shift"]) == ("linear", None)
    close(item["r2"], r2_of(logs, [(logs[row % 2 :: 2].sum() - logs[row]) / 19 for row in range(40)]))


def test_one_huge_project_does_not_decide_the_ranking():
    columns = {name: projects(25)[name] for name in ("y", "mass", "speed")}
    usual = ranked({name: cells[1:] for name, cells in columns.items()})
    columns["y"][0], columns["speed"][0] = 1e9, 1e7
    answer = ask(columns | {"name": ["Giant", *"abcdefghijklmnopqrstuvwx"]})
    assert answer["items"][:2] == [usual["mass"], usual["speed"]]
    assert "row 1 is Giant" in message(answer, "rows_dropped")


def test_a_lone_zero_does_not_cost_skewed_costs_their_log():
    _, length, cost = sized()
    answer = ask({"y": [0, None, *cost[2:]], "length": length})
    assert (answer["scale"], answer["rows"]) == ("log", 58)
    assert "row 1, where 'y' is zero" in message(answer, "rows_dropped")
    assert "row 2, where 'y' is missing" in message(answer, "rows_dropped")


@pytest.mark.parametrize("decimals", [1, 12])
def test_what_was_computed_from_the_target_is_flagged_and_what_it_was_divided_by_is_not(decimals):
    random, length, cost = sized()
    cost, index = cost.round(), random.uniform(0.5, 2, 60).round(3)
    derived = {
        "rate": (cost / length).round(decimals),
        "inverse": length / cost,
        "thousands": cost / 1000,
        "escalated": (cost * index).round(decimals),
        "restated": np.where(np.arange(60) % 2, cost, 1.2 * cost),
        "net_rate": cost / (length * random.uniform(0.93, 1.07, 60)),
    }
    derived["rate"][:5] *= 3
    honest = {"length": length, "index": index, "tunnel": (length * random.uniform(0.9, 1, 60)).round(1)}
    columns = {"y": cost, **derived, **honest}
    assert flagged(columns, "leakage") == set(derived)
    assert "'y' over 'length'" in message(ranked(columns)["rate"], "leakage")


def test_a_cost_in_local_money_is_flagged_though_most_rows_share_one_exchange_rate():
    random, _, local = sized()
    rate = np.where(np.arange(60) < 42, 1.3, random.uniform(0.1, 1, 60).round(2))
    cost = local * rate * np.where(np.arange(60) < 10, random.uniform(0.9, 1.1, 60), 1)
    assert flagged({"y": cost, "exchange": rate, "local": local}, "leakage") == {"local"}


@pytest.mark.parametrize("spelling", ["{}", "FY{}", "{}-06-30"])
@pytest.mark.parametrize("decimals", [1, 9])
def test_a_cost_before_inflation_is_flagged_with_what_was_computed_from_it(spelling, decimals):
    random, length, cost = sized()
    years, cost = random.integers(1995, 2020, 60), cost.round(1)
    columns = {
        "y": (cost * 1.04 ** (2024 - years)).round(decimals),
        "year": [spelling.format(year) for year in years],
        "length": length,
        "per_km": cost / length,
    }
    assert flagged(columns, "leakage") == {"per_km"}
    assert flagged(columns | {"as_spent": cost}, "leakage") == {"per_km", "as_spent"}


def test_a_total_is_flagged_when_the_target_is_its_rate():
    _, length, cost = sized()
    assert flagged({"y": cost.round() / length, "length": length, "total": cost.round()}, "leakage") == {"total"}


def test_honest_drivers_are_not_flagged_however_strong():
    random = np.random.default_rng(1)
    a, b, noise = np.exp(random.normal(3, 1, (3, 60)))
    y = a * b * noise**0.01
    found = ranked({"y": y, "a": a, "b": b, "bid": y * np.exp(random.normal(0, 0.01, 60))})
    assert found["bid"]["r2"] > 0.9999
    assert [item["warnings"] for item in found.values()] == [[], [], []]
    count = np.arange(1, 21)
    assert flagged({"y": (10 * count + random.normal(0, 1, 20)).round(2), "count": count}, "leakage") == set()


def test_a_derived_column_is_found_among_many():
    random, length, cost = sized()
    noise = {f"x{number}": cells for number, cells in enumerate(np.exp(random.normal(0, 1, (200, 60))))}
    assert flagged({**noise, "rate": cost / length, "y": cost, "length": length}, "leakage") == {"rate"}


def test_identifiers_gaps_and_constants_are_flagged():
    random, year = np.random.default_rng(0), np.arange(1980, 2020)
    columns = {
        "y": np.exp(year / 20 - 95 + random.normal(0, 0.1, 40)),
        "year": year,
        "ProjectID": 7 * year,
        "e": random.permutation(40) + 7000,
        "name": [f"P{one}" for one in year],
        "number_of_parts": random.permutation(40) * 97 + 5,
        "rare": [1.5, 2.5, 4, 8, 9] + [None] * 35,
        "same": [3] * 40,
    }
    found = ranked(columns)
    assert {name: [one["code"] for one in item["warnings"]] for name, item in found.items() if item["warnings"]} == {
        **{name: ["identifier"] for name in ("ProjectID", "e", "name")},
        "rare": ["mostly_missing"],
        "same": ["constant"],
    }
    assert [(name, item["r2"]) for name, item in found.items()][-2:] == [("name", None), ("same", None)]


def test_a_yes_or_no_target_is_ranked_too():
    late = np.resize(["no", "yes"], 20)
    found = ranked({"y": late, "noise": np.arange(20) % 7, "novel": late == "yes"})
    assert list(found) == ["novel", "noise"]
    close(found["novel"]["r2"], 1)


@pytest.mark.parametrize(
    ("cells", "target", "code"),
    [
        ([1, 2, 3, 5], "cost", "unknown_column"),
        (list("abcd"), "y", "invalid_request"),
        ([1, 2, 3, None], "y", "too_few_rows"),
        ([2, 2, 2, 2], "y", "constant_term"),
    ],
)
def test_a_target_that_cannot_be_ranked_is_refused(cells, target, code):
    assert f"'{target}'" in refused(code, ask, {"y": cells, "x": [1, 2, 3, 4]}, target)


def test_a_column_with_zeros_is_logged_after_the_shift_that_a_comparison_would_use():
    x = np.array([0, 0, 1, 2, 4, 8, 16, 32, 64])
    item = ranked({"x": x, "y": 5 * (x + 2) ** 0.7})["x"]
    assert (item["form"], item["shift"], item["r2"]) == ("power", 2, pytest.approx(1))
