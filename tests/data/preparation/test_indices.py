"""Indices in their publishers' layouts, with invented figures, against arithmetic."""

from math import prod

import pytest

from tests.data.preparation.steps import Prepared, formula, inflation, refusal

LEVELS = {2019: 98, 2020: 100, 2021: 104, 2022: 112, 2023: 118, 2024: 125}
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
COSTS = {"year": [2020, 2022], "cost": [100, 100]}
REAL = [125, 100 * 125 / 112]


def step(base_year=2024, **index):
    made = inflation(base_year=base_year)
    made["index"] = {"dataset_id": "index", **index}
    return made


def lines(row, parts=1):
    """Each year's parts rise through it, and average its level."""
    return "".join(
        row(year, part, level + part - (parts + 1) / 2) + "\n"
        for year, level in LEVELS.items()
        for part in range(1, parts + 1)
    )


def yearly(values, name="x"):
    return {"year": list(range(2025 - len(values), 2025)), name: values}


MONTHLY = "date,x\n" + lines(lambda y, m, v: f"{y}-{m:02}-01,{v}", 12)
ACROSS = ",".join(map(str, LEVELS))
ABS = (
    ",Index Numbers ; Sydney ;,Index Numbers ; Australia ;\nUnit,Index Numbers,Index Numbers\n"
    "Series Type,Original,Original\nData Type,INDEX,INDEX\nFrequency,Quarter,Quarter\nCollection Month,3,3\n"
    "Series Start,Mar-2019,Mar-2019\nSeries End,Dec-2024,Dec-2024\nNo. Obs,24,24\nSeries ID,A1K,A2C\n"
) + lines(lambda y, q, v: f"{MONTHS[3 * q - 1]}-{y},{v + 9},{v}", 4)
BLS = "series_id,year,period,value\n" + lines(lambda y, m, v: f"CU0,{y},M{m:02},{v}{'(P)' * (y > 2023)}", 12)
ONS = (
    "Title,CPI\nCDID,D7\nUnit,Index\nRelease date,15-01-2025\n"
    + lines(lambda y, _, v: f"{y},{v}")
    + lines(lambda y, q, v: f"{y} Q{q},{v}", 4)
    + lines(lambda y, m, v: f"{y} {MONTHS[m - 1].upper()},{v}", 12)
)
LAYOUTS = {
    "FRED": (MONTHLY, "date", "x"),
    "FRED by year": ("date,x\n" + lines(lambda y, _, v: f"{y}-01-01,{v}") + "2025-01-01,.\n", "date", "x"),
    "ABS": (ABS, "column_1", "Index Numbers ; Australia ;"),
    "BLS": (BLS, "year", "value"),
    "BLS with averages": (BLS + lines(lambda y, _, v: f"CU0,{y},M13,{v}"), "year", "value"),
    "numbered quarters": ("year,quarter,x\n" + lines(lambda y, q, v: f"{y},{q},{v}", 4), "year", "x"),
    "ONS": (ONS, "Title", "CPI"),
    "Eurostat by quarter": ("TIME_PERIOD,x\n" + lines(lambda y, q, v: f"{y}-Q{q},{v}", 4), "TIME_PERIOD", "x"),
    "Eurostat by month": ("TIME_PERIOD,x\n" + lines(lambda y, m, v: f"{y}M{m:02},{v}", 12), "TIME_PERIOD", "x"),
    "Eurostat across": (
        "freq,unit,geo\\TIME_PERIOD\t" + " \t".join(map(str, LEVELS)) + " \n"
        "A,INX,AT\t: \t100.0 b\t104.0 d\t112.0 e\t118.0 \t125.0 p\n"
        "A,INX,BE\t97.0 \t100.0 \t101.0 \t102.0 \t103.0 \t104.0 p\n"
        "A,INX,CY\t97.0 \t100.0 \t101.0 \t102.0 \t103.0 \t104.0 \n",
        None,
        "AT",
    ),
    "World Bank": (f"Name,Code,{ACROSS}\nSud,SUD,1,2,3,4,5,6\nNorland,NOR,98,100,104,112,118,125\n", None, "nor"),
    "US budget": (
        "Fiscal Year,x\n1976,29\nTQ,30\n" + lines(lambda y, _, v: f"{y}{' estimate' * (y > 2021)},{v}") + "2025,0\n",
        "Fiscal Year",
        "x",
    ),
    "flags": (
        "year,x\n2019,98\n2020,100\n2021,104\n2022,112\n2023 (r),118\n2024p,125\n",
        "year",
        "x",
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_index_is_read_as_published(layout):
    index, year, raw = LAYOUTS[layout]
    made = Prepared(COSTS, step(year=year, raw=raw), index=index)

    assert made["real"] == pytest.approx(REAL)
    assert not made.warnings


def test_a_year_that_lacks_months_is_named():
    made = Prepared(COSTS, step(2025, year="date", raw="x"), index=MONTHLY + "2025-01-01,130\n2025-02-01,132\n")

    assert made["real"][0] == pytest.approx(131)
    assert "of 2025 (2 of 12)." in made.warnings["partial_year"]


@pytest.mark.parametrize(("index", "year", "raw"), [LAYOUTS[one] for one in ("FRED", "ONS", "BLS with averages")])
def test_a_fiscal_year_is_named_for_its_end(index, year, raw):
    costs = {"year": ["2020-09-30", "2020-10-01"], "cost": [100, 100]}
    made = Prepared(costs, step(year=year, raw=raw, fiscal_start=10), index=index)

    level = {year: (LEVELS[year - 1] + 3 * LEVELS[year]) / 4 for year in (2020, 2021, 2024)}
    assert made["real"] == pytest.approx([100 * level[2024] / level[2020], 100 * level[2024] / level[2021]])
    assert "wrong_calendar" not in made.warnings


@pytest.mark.parametrize(
    ("years", "index", "options", "is_wrong"),
    [
        (["FY20", "FY22"], "FRED by year", {}, True),
        (["FY20", "FY22"], "FRED by year", {"fiscal_start": 10}, True),
        (["FY20", "FY22"], "FRED", {}, True),
        (["FY20", "FY22"], "US budget", {}, False),
        (["2020-03-01", "2022-03-01"], "US budget", {}, True),
        (["2019-11-01", "2022-03-01"], "US budget", {"fiscal_start": 10}, False),
    ],
)
def test_years_of_another_calendar_draw_a_warning(years, index, options, is_wrong):
    index, year, raw = LAYOUTS[index]
    made = Prepared(COSTS | {"year": years}, step(year=year, raw=raw, **options), index=index)

    assert made["real"] == pytest.approx(REAL)
    assert ("wrong_calendar" in made.warnings) == is_wrong


def test_split_years_match_only_their_like_or_a_stated_fiscal_year():
    index = "year,x\n" + lines(lambda y, _, v: f"{y - 1}-{y % 100},{v}")
    by_year = step(year="year", raw="x")

    assert Prepared(COSTS | {"year": ["2019/20", "2021–22"]}, by_year, index=index)["real"] == pytest.approx(REAL)
    assert "`fiscal_start`" in refusal("year_not_in_index", COSTS, by_year, index=index)
    dated = COSTS | {"year": ["2019-07-01", "2022-06-30"]}
    assert Prepared(dated, step(year="year", raw="x", fiscal_start=7), index=index)["real"] == pytest.approx(REAL)


@pytest.mark.parametrize(
    ("rates", "rates_in"),
    [
        (["4%", "8%", "0%", "-3%"], None),
        (["4%", "8%", "0%", "-3%"], "percent"),
        ([4, 8, 0, -3], "percent"),
        ([0.04, 0.08, 0, -0.03], "share"),
    ],
)
def test_rates_are_compounded_from_the_year_before_the_first(rates, rates_in):
    made = Prepared(COSTS, step(year="year", rates="x", rates_in=rates_in), index=yearly(rates))

    assert made["real"] == pytest.approx([104 * 1.08 * 0.97, 97])


@pytest.mark.parametrize(
    ("rates", "rates_in", "said"),
    [
        ([4, 8, 5, 3], None, "if that is 3%"),
        ([4, 8, 5, 3], "share", '"percent"'),
        ([0.04, 0.08, 0.05, 0.03], "percent", '"share"'),
        ([100, 104, 112, 118], "percent", "price levels"),
        ([4, -100, 5, 3], "percent", "fall by 100%"),
    ],
)
def test_rates_of_a_doubtful_scale_are_refused(rates, rates_in, said):
    assert said in refusal(
        "invalid_request", COSTS, step(year="year", rates="x", rates_in=rates_in), index=yearly(rates)
    )


def test_rates_are_not_compounded_across_a_gap():
    by_rates = step(year="year", rates="x", rates_in="percent", future_rate=0.02)

    assert "2020" in refusal("year_not_in_index", COSTS, by_rates, index=yearly([2, 3, None, 4, 5, 6]))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", [1, 4, 8, 5, 3]),
        ("x", [1.2, 4.7, 8, 4.1, 4.2]),
        ("cpi", [1.2, 1.4, 1.8, 4.7, 8]),
        ("cpi", [0.012, 0.014, 0.018, 0.047, 0.08]),
        ("x", [0.02, 0.02, 0.02, 0.021, 0.022]),
        ("x", ["1%", "2%", "3%", "4%", "5%"]),
        ("x", [1.2, -0.3, 2, 3, 4]),
        ("inflation", [2, 2.1, 2.2, 2.3, 2.4]),
        ("Annual change", [12, 19, 72, 54, 58]),
        ("x", [2, 2.1, 2.2, 2.3, 2.4]),
        ("x", [2.15, 2.21, 2.34, 2.36, 2.5]),
        ("x", [2.1, 2.15, 2.2, 2.25, 2.3]),
        ("index", [0.02, 0.02, 0.02, 0.021, 0.022]),
        ("raw", [1.2, 1.4, 1.8, 4.7, 8]),
        ("x", [3.2, 3.1, 3, 2.9, 2.8]),
        ("x", [2.5, 2.5, 2.5, 2.5, 2.5]),
        ("x", [1.1, 1.2, 1.3, 1.4, 1.5]),
        ("x", [2.413, 2.371, 2.296, 2.305, 2.288]),
        ("x", [0.021, 0.022, 0.023, 0.024, 0.026]),
        ("Index, % change", [2, 2.1, 2.2, 2.3, 2.4]),
    ],
)
def test_rates_are_not_taken_for_levels(name, values):
    assert "`rates`" in refusal("invalid_request", COSTS, step(year="year", raw=name), index=yearly(values, name))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", [1, 3, 12, 80, 2400]),
        ("x", [0.0001, 0.002, 0.01, 0.05, 0.2]),
        ("x", [100, 64, 120, 95, 80]),
        ("inflation", [1, 1.5, 2.6, 6, 19]),
        ("Inflation index", [250, 260, 280, 290, 300]),
        ("labour rate", [50, 52, 55, 58, 60]),
        ("x", [1, 1.02, 1.04, 1.035, 1.07]),
        ("x", [1.02, 1.04, 1.07, 1.09, 1.12]),
        ("x", [0.91, 0.93, 0.92, 0.96, 0.98]),
        ("x", [1.25, 1.31, 1.3, 1.38, 1.42]),
        ("x", [2.31, 2.38, 2.45, 2.53, 2.59]),
        ("x", [1.05, 1.1, 1.15, 1.2, 1.25]),
        ("x", [2.312, 2.381, 2.45, 2.533, 2.59]),
        ("x", [100, 99.9, 100.4, 101.3, 101.8]),
        ("x", [101.2, 102.1, 103.3, 104.8, 105.1]),
        ("price level", [2, 2.1, 2.2, 2.3, 2.4]),
        ("price level", [1.02, 1.03, 1.021, 1.025, 1.02]),
    ],
)
def test_high_inflation_and_volatile_prices_are_levels(name, values):
    made = Prepared(COSTS, step(year="year", raw=name), index=yearly(values, name))

    assert made["real"][0] == pytest.approx(100 * values[-1] / values[0])


@pytest.mark.parametrize(
    ("name", "base", "values"),
    [
        ("x", 1, [1.02, 1.03, 1.021, 1.025]),
        ("x", 1, [1.02, 1.021, 1.022, 1.023]),
        ("x", 1, [1, 1.02, 1.03, 1.021]),
        ("Inflation index", 1, [1.018, 1.012, 1.047, 1.08]),
        ("escalation factor", 1, [1.021, 1.021, 1.021, 1.021]),
        ("x", 100, [102, 103, 102.1, 102.5]),
        ("CPI (preceding year = 100)", 100, [101.4, 102, 103.6, 105.9]),
    ],
)
def test_year_on_year_factors_are_refused_and_the_way_out_compounds_them(name, base, values):
    index, rates_in = yearly(values, name), "share" if base == 1 else "percent"
    for series in {"raw": name}, {"rates": name, "rates_in": "percent"}, {"rates": name, "rates_in": "share"}:
        detail = refusal("invalid_request", COSTS, step(year="year", **series), index=index)
        assert "year-on-year factors" in detail and f"Subtract {base} " in detail and f'"{rates_in}"' in detail

    mended = Prepared(index, formula("growth", f"[{name}] - {base}"))
    made = Prepared(COSTS, step(year="year", rates="growth", rates_in=rates_in), index=mended)
    assert made["real"][0] == pytest.approx(100 * prod(value / base for value in values))


@pytest.mark.parametrize("weighted", [[2, 4, 8, 5, 3, 2], [2, 2.1, 2.2, 2.3, 2.4, 2.5], [1.02, 1.03] * 3, [-1] * 6])
def test_a_weighted_index_cannot_be_given_as_rates_so_that_is_not_advised(weighted):
    index = yearly(list(LEVELS.values())) | {"w": weighted}
    detail = refusal("invalid_request", COSTS, step(year="year", raw="x", weighted="w"), index=index)

    assert "leave `weighted` out" in detail and "`rates`" not in detail


def test_a_rise_over_many_years_is_no_leap():
    index = {"year": [2005, 2020, 2022, 2024], "x": [0.8, 1.25, 1.4, 1.5]}

    assert Prepared(COSTS, step(year="year", raw="x"), index=index)["real"][0] == pytest.approx(100 * 1.5 / 1.25)


@pytest.mark.parametrize("times", [0.01, 0.8, 2])
def test_a_weighted_index_on_another_base_is_refused(times):
    index = yearly(list(LEVELS.values())) | {"w": [times * level for level in LEVELS.values()]}

    assert "one base" in refusal("invalid_request", COSTS, step(year="year", raw="x", weighted="w"), index=index)


def test_a_zero_that_is_needed_and_two_series_in_one_are_refused():
    assert "2022" in refusal("year_not_in_index", COSTS, step(year="year", raw="x"), index=yearly([9, 10, 0, 11, 12]))
    assert "several" in refusal("invalid_request", COSTS, step(year="date", raw="x"), index=MONTHLY + "2020-01-01,5\n")
    twice = f"Name,Kind,{ACROSS}\nA,cpi,1,2,3,4,5,6\nA,ppi,2,3,4,5,6,8\n"
    assert "rows 1 and 2" in refusal("invalid_request", COSTS, step(raw="A"), index=twice)


def test_growth_over_a_quarter_is_not_taken_for_a_years():
    name = "Percentage Change from Previous Period"
    index = f"date,{name}\n" + lines(lambda y, q, _: f"{y}-Q{q},0.5", 4)

    assert "not over a year" in refusal(
        "invalid_request", COSTS, step(year="date", rates=name, rates_in="percent"), index=index
    )


def test_levels_that_look_like_codes_of_parents_with_no_amount_are_all_kept():
    assert Prepared("x,n\n100,0\n104,3\n112,5\n118,9\n", formula("y", "x"))["y"] == [100, 104, 112, 118]
