"""What formulas give, against arithmetic."""

from itertools import product
from math import e

import numpy as np
import pytest

from costline.data.formulas.evaluation import evaluate
from costline.data.formulas.parsing import parse
from costline.data.tables import read_columns
from costline.errors import Refusal
from costline.limits import Limits

LIMITS = Limits()
TABLE = read_columns(
    {
        "Unit Cost ($K)": [10, 20, None, 40],
        "qty": [2, 0, 5, 8],
        "kind": ["Air", "sea", None, "it's [new]"],
        "was": ["air", "land", "sea", "SEA"],
        "reused": [True, False, None, True],
        "rr": [0, 1, 1, None],
        "start": ["2020-01-01", "2020-07-02", "2021-01-01", None],
        "wbs": ["1.1", "1.10", "1.2", "2"],
        "in": [1, 2, 3, 4],
        "min": [4, 3, 2, 1],
    },
    LIMITS,
).table


def values(text, table=TABLE, **options):
    operand = evaluate(parse(text, LIMITS), table, **options).operand
    cells = [None if np.isnan(value) else value for value in operand.values.tolist()]
    return [cell if cell is None or not operand.labels else operand.labels[int(cell)] for cell in cells]


def refusal(text, **options):
    with pytest.raises(Refusal) as raised:
        values(text, **options)
    return raised.value


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2 * 3", 7),
        ("10 - 4 - 3", 3),
        ("24 / 4 / 2", 3),
        ("-3^2", -9),
        ("(-3)^2", 9),
        ("2^3^2", 512),
        ("2^-1 * 4", 2),
        ("2 * -3 - -1", -5),
        ("1.5E3 + .5 + 2.", 1502.5),
        ("LN(Exp(2)) + log10(1000) + sqrt(16) + abs(-1)", 10),
        ("exp(1)", e),
        ("min(3, 1, 2) + max(3, 7)", 8),
        ("NOT 1 > 2 And 2 <> 2", 0),
        ("true or true and false", 1),
        ("1 + 1 in (3, 4 - 2)", 1),
    ],
)
def test_precedence_and_functions(text, expected):
    assert values(text) == pytest.approx([expected] * 4)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[unit cost ($k)] / QTY", [5, None, None, 5]),
        ("[in] + min(min, 2)", [3, 4, 5, 5]),
        ("1 / (1 / qty)", [2, None, 5, 8]),
        ("rr^0 + 1^[Unit Cost ($K)]", [2, 2, None, None]),
        ("max(rr, 0.5)", [0.5, 1, 1, None]),
        ("if(qty = 0, -1, 40 / qty)", [20, -1, 8, 5]),
        ("if(rr, 1, 2)", [2, 1, 1, None]),
        ("if(missing(rr), 9, rr)", [0, 1, 1, 9]),
        ("missing(kind) + missing(ln(qty))", [0, 1, 1, 0]),
        ("kind = 'AIR'", [1, 0, None, 0]),
        ("'it''s [new]' != kind", [1, 1, None, 0]),
        ("kind not in ('air', 'sea')", [0, 0, None, 1]),
        ("kind = was", [1, 0, None, 0]),
        ("3 * kind[sea] + kind[it's [new]]]", [0, 3, None, 1]),
        ("if(qty > 2, was, kind)", ["air", "sea", "sea", "sea"]),
        ("if(qty > 2, 'big', 'small')", ["small", "small", "big", "big"]),
        ("reused = 'yes'", [1, 0, None, 1]),
        ("reused[false] + 2 * reused", [2, 1, None, 2]),
        ("start + 0", [2020, 2020.5, 2021, None]),
        ("year(start)", [2020, 2020, 2021, None]),
        ("'2020-07-02' <= start", [0, 1, 1, None]),
        ("start = '2020-07-02'", [0, 1, 0, None]),
        ("2021 > start", [1, 1, 0, None]),
        ("2 < qty", [0, 0, 1, 1]),
        ("wbs = '1.10'", [0, 1, 0, 0]),
        ("wbs = 1.10", [0, 1, 0, 0]),
        ("1.1 <> wbs", [0, 1, 1, 1]),
        ("wbs in (1.1, 2.0, 7)", [1, 0, 0, 1]),
        ("wbs[1.1] + 2 * wbs[2.0]", [1, 0, 0, 2]),
    ],
)
def test_columns_of_each_type_with_gaps(text, expected):
    assert values(text) == expected


def test_logic_has_three_values():
    # Kleene's order: false, not known, true. `and` takes the lesser, and `or` the greater.
    order = [0, None, 1]
    pairs = list(product(order, repeat=2))
    table = read_columns({"a": [a for a, _ in pairs], "b": [b for _, b in pairs], "n": range(9)}, LIMITS).table

    assert values("a and b", table) == [min(pair, key=order.index) for pair in pairs]
    assert values("a or b", table) == [max(pair, key=order.index) for pair in pairs]
    assert values("not a", table) == [order[2 - order.index(a)] for a, _ in pairs]


def test_only_rows_that_arithmetic_lost_are_named():
    def named(text):
        return np.flatnonzero(evaluate(parse(text, LIMITS), TABLE).not_finite).tolist()

    assert named("[Unit Cost ($K)] / qty") == [1]
    assert named("sqrt(qty - 3) + exp(100 * qty)") == [0, 1, 3]
    assert named("if(qty = 0, 0, 1 / qty)") == []


def test_a_level_that_no_row_has_counts_as_zero_beside_one_that_some_have():
    text = "kind[sea] + 2 * kind[orbit]"

    assert values(text) == [0, 1, None, 0]
    assert evaluate(parse(text, LIMITS), TABLE).absent_levels == [("kind", "orbit")]


@pytest.mark.parametrize(
    ("text", "code", "position", "said"),
    [
        ("1 + qtty", "unknown_column", 5, "Did you mean 'qty'"),
        ("kind in ('air', 'see')", "unknown_category", 6, "Did you mean 'sea'"),
        ("kind[orbit]", "unknown_category", 1, "no label 'orbit'"),
        ("reused = 'maybe'", "unknown_category", 8, "true or false"),
        ("kind * 2", "invalid_formula", 6, "'kind' holds text"),
        ("kind > 'air'", "invalid_formula", 6, "no order"),
        ("qty + 1 = 'a'", "invalid_formula", 9, "compared with text"),
        ("qty and rr", "invalid_formula", 5, "a test is needed"),
        ("if(rr, kind, 0)", "invalid_formula", 1, "one type"),
        ("year(qty)", "invalid_formula", 1, "needs dates"),
        ("start > '1/2/2020'", "invalid_formula", 7, "2024-01-31"),
        ("start <= 2020", "invalid_formula", 7, "year(date)"),
        ("2020 < start", "invalid_formula", 6, "year(date)"),
    ],
)
def test_what_cannot_be_worked_out_is_refused_at_its_position(text, code, position, said):
    found = refusal(text)

    assert found.code == code
    assert f"position {position} " in found.detail
    assert said in found.detail


def test_a_test_must_give_yes_or_no():
    assert values("rr", as_test=True) == [0, 1, 1, None]
    assert refusal("qty", as_test=True).code == "invalid_formula"
