"""A formula written as in Excel gives Excel's answer, or is told what to change."""

import random
from decimal import ROUND_HALF_UP, Decimal

import pytest

from costline.data.tables import read_columns
from costline.errors import Refusal
from costline.limits import Limits
from tests.data.formulas.test_evaluation import values

TABLE = read_columns(
    {
        "kind": ["air", 'a "b"', "sea", "air"],
        "start": ["2003-05-10", "2012-12-31", "2020-06-15", None],
        "fy": [2003, 2012, 2020, 2021],
        "cost": [430, 1000, 2750, 200],
    },
    Limits(),
).table


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("=cost*2", [860, 2000, 5500, 400]),
        (" =ROUND(Cost*15%, 0)", [65, 150, 413, 30]),
        ("round(-cost, -2)", [-400, -1000, -2800, -200]),
        ("round(cost / 400)", [1, 3, 7, 1]),
        ("MONTH(start)", [5, 12, 6, None]),
        ("start >= 2020-06-15", [0, 0, 1, None]),
        ("2012/12/31 = start", [0, 1, 0, None]),
        ("start in (2003-5-10, 2020-06-15)", [1, 0, 1, None]),
        ("AND(cost > 300, cost < 2000, OR(fy = 2003, fy = 2020))", [1, 0, 0, 0]),
        ("cost > 300 and(fy = 2003) or(fy = 2021)", [1, 0, 0, 1]),
        ("NOT(cost > 500) * 5 + 2 * NOT(FALSE())", [7, 2, 2, 7]),
        ("not (cost + 1) > 500", [1, 0, 0, 1]),
        ('IF(kind<>"air",100,200)', [200, 100, 100, 200]),
        ('kind = "a ""b"""', [0, 1, 0, 0]),
        ("IF(cost > 300, cost, 0/0)", [430, 1000, 2750, None]),
        ("cost in (100,200,430)", [1, 0, 0, 1]),
        ("max(cost*1,500)", [500, 1000, 2750, 500]),
        ("min(cost, 1, 500)", [1, 1, 1, 1]),
        ("2020 - 21 + 2080/10", [2207] * 4),
        ("=-(2^2) + (-2)^2 + 2^-1 + (2^3)^2 + 2^(1^2)", [66.5] * 4),
        ("999999999999999 = 999999999999998 or 1e-300 = 0", [0] * 4),
        ("(1 - 2/3) * 3 = 1", [1] * 4),
    ],
)
def test_it_works(text, expected):
    assert values(text, TABLE) == expected


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("min(cost, 1,500)", "1,500 may be one number"),
        ("max(cost,1,500,000)", "1,500 may be one number"),
        ("min(cost, 1,5)", "1,5 may be one number"),
        ("if(cost > 1,500, 1, 0)", "1,500 may be one number"),
        ("if(cost > 1, 1,500)", "1,500 may be one number"),
        ("cost in (1,000)", "1,000 may be one number"),
        ("cost in (430, 2,750)", "2,750 may be one number"),
        ("start >= 15/06/2020", "2024-01-31"),
        ("start >= 15.06.2020", "2024-01-31"),
        ("start >= 6/15/20", "2024-01-31"),
        ("start >= 2020-06", "2024-01-31"),
        ("start >= 2020-02-30", "2024-01-31"),
        ("start >= 43997", "2024-01-31"),
        ("start >= DATE(2020,6,15)", "2024-01-31"),
        ("fy >= 2020-21", "spaces around"),
        ("fy >= 2020-06-15", "is a date"),
        ("(start - 2000-01-01) / 365", "in years"),
        ("start - 2000-01-01 < 90", "in years"),
        ("180 >= start - 2000-01-01", "in years"),
        ("month(fy)", "needs dates"),
        ("if(cost>1;2,5;3)", "commas between"),
        ("=A2*2", "in place of cells"),
        ("=$A$2*2", "in place of cells"),
        ("=SUM(A2:A9)", "in place of cells"),
        ("=SUM(cost, fy)", "a + b"),
        ("ISBLANK(cost)", "missing(x)"),
        ('cost = ""', "missing(x)"),
        ('missing("cost")', "brackets"),
        ('IF(cost > 300, cost, "")', "0/0"),
        ("IF(cost > 300, 1)", "both answers"),
        ("TODAY()", "2024-01-31"),
        ("=-cost^2", "Add parentheses"),
        ("=cost^2^3", "Add parentheses"),
    ],
)
def test_it_is_told_what_to_change(text, said):
    with pytest.raises(Refusal) as refused:
        values(text, TABLE)
    assert said in refused.value.detail


def test_a_row_on_its_threshold_is_on_it_as_in_decimal_arithmetic():
    chance = random.Random(0)
    a, b = ([Decimal(chance.randrange(1, 10**5)) / 100 for _ in range(2_000)] for _ in "ab")
    exact = {
        "a": a,
        "b": b,
        "total": [x + y for x, y in zip(a, b, strict=True)],
        "fifth": [x / 5 for x in a],
        "cents": [(x * y).quantize(Decimal("0.001"), ROUND_HALF_UP) for x, y in zip(a, b, strict=True)],
    }
    table = read_columns({name: list(map(float, cells)) for name, cells in exact.items()}, Limits()).table
    for test in "a + b = total", "total - a = b", "total - a - b = 0", "fifth / a >= 20%", "not fifth / a > 0.2":
        assert set(values(test, table)) == {1}, test
    assert set(values("a + b = total + 0.0000001", table)) == {0}
    assert values("round(a * b, 3)", table) == list(map(float, exact["cents"]))
