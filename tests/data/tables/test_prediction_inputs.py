import numpy as np
import pytest

from costline.data.tables import column_from_cells, read_columns
from costline.errors import Refusal
from costline.estimation.prediction import inputs
from costline.estimation.terms.design import Input
from costline.limits import Limits
from tests.data.tables.reading import cells, read, refusal

MASS = {"mass": "number"}


@pytest.mark.parametrize(
    ("text", "masses"),
    [
        ("mass\n5", [5]),
        ("New items\n\n MASS \n5\n7\n\n", [5, 7]),
        ("item,mass\nA,2\nB,3\n# 2 Hull,\n", [2, 3, None]),
        ("item,mass\nA,120\nB,345\nTotal knee,465\n", [120, 345, 465]),
        ("grade,mass\nBasic,1\nAverage,2\n", [1, 2]),
        ("mass\nabc\n5\nxyz\n", [None, 5, None]),
        ("item,mass\nA,5\nB,\n", [5, None]),
        ("item,mass\nA,5\nB\n", [5, None]),
        ("item,mass\nA,5\n\nA new and rather large pump,abc\n", [5, None]),
        ("item,mass\n,abc\nB,5\n", [None, 5]),
        ("item,mass\nA,1\nB,2\nC,4\nMax,\n", [1, 2, 4, None]),
        ("item,mass\nA,1\nB,2\n,3\n", [1, 2, 3]),
        ("mass,power\n1,111\n2,112\n3,113\n6,336\n", [1, 2, 3, 6]),
        ("item,mass\nA,5 t\nB,$5M\n", [None, None]),
        ("item,mass\n,kg\nA,5\nB,7\nTotal,12\n\nSource: plans\n", [5, 7]),
        ("mass;price;day;x;x\n5;1,200;01/02/2024;1;2\n", [5]),
        ("item,mass,Cost,\n,,low,high\nA,5,1,2\nB,6,1,3\n", [5, 6]),
    ],
)
def test_each_item_of_a_file_reaches_the_model(text, masses):
    assert cells(text, MASS) == {"mass": masses}


def test_the_model_gives_the_types():
    wanted = {"wbs": "category", "new": "boolean", "day": "date", "absent": "number"}
    text = "WBS,new,day\n1.10,1,2024.5\n2.0,no,2024-01-01\nNA,2,45000\n"
    assert cells(text, wanted) == {
        "wbs": ["1.10", "2.0", "NA"],
        "new": [True, False, None],
        "day": ["2024-07-02", "2024-01-01", None],
    }


@pytest.mark.parametrize("header", ["mass,mass", "Mass,MASS"])
def test_an_input_given_twice_is_refused(header):
    assert refusal(header + "\n1,2\n", MASS).code == "unknown_column"


def test_one_column_does_not_serve_two_inputs():
    assert cells("a\n1\n", {"a": "number", "A": "number"}) == {"a": [1]}


@pytest.mark.parametrize(
    ("type", "given", "values"),
    [
        ("number", [1, 2.5, "$1,200", " 3 "], [1, 2.5, 1200, 3]),
        ("number", [None, "", True, [1], {}, "abc", "5 t", 10**400, float("inf")], [np.nan] * 9),
        ("number", [1.5] * 20 + [float("inf")], [1.5] * 20 + [np.nan]),
        ("number", [1] * 20 + [10**400, True], [1] * 20 + [np.nan] * 2),
        ("number", [1.5, 1, 0, True, False], [1.5, 1, 0, np.nan, np.nan]),
        ("boolean", [True, 0, "Yes", "1", 2, "maybe"], [1, 0, 1, 1, np.nan, np.nan]),
        ("date", ["2023-07-02", 2024.5, 45000], [2023 + 182 / 365, 2024.5, np.nan]),
    ],
)
def test_json_cells(type, given, values):
    np.testing.assert_array_equal(column_from_cells("x", given, type).values, values)


@pytest.mark.parametrize(
    "texts",
    [["1,5", "2"], ["$1,200", "$ -"], ["5%", "12", "7%"], ["$5", "£6", "$7"], ["7:30", "40:00"], ["(3)", "-", "TBD"]],
)
def test_one_rule_reads_a_cell_in_training_and_prediction_from_a_file_and_from_json(texts):
    file = "item,x\n" + "".join(f'i{at},"{text}"\n' for at, text in enumerate(texts))
    trained = read(file).table.column("x").values
    np.testing.assert_array_equal(read_columns({"x": texts}, Limits()).table.column("x").values, trained)
    np.testing.assert_array_equal(read(file, {"x": "number"}).table.column("x").values, trained)
    np.testing.assert_array_equal(column_from_cells("x", texts, "number").values, trained)


@pytest.mark.parametrize(("type", "text"), [("number", "€1.200"), ("date", "01/02/2024")])
def test_a_json_cell_with_two_readings_is_refused(type, text):
    with pytest.raises(Refusal, match="two ways"):
        column_from_cells("x", [text], type)


def test_json_labels():
    column = column_from_cells("x", ["b ", 1, 1.0, True, "1.10", None, [1], " "], "category")
    assert column.labels == ("1", "1.10", "b", "true")
    np.testing.assert_array_equal(column.values, [2, 0, 0, 3, 1, np.nan, np.nan, np.nan])


@pytest.mark.parametrize(("text", "line"), [("mass\n5\n\n7\n", 3), ("mass\n\n5\n", 2)])
def test_an_empty_line_in_a_single_column_may_be_an_item(text, line):
    error = refusal(text, MASS)
    assert (error.code, error.rows) == ("missing_value", [line])


def in_json_rows(row):
    lookup = inputs.in_rows([row]).lookup
    return [lookup(Input(name, "number")).values[0] for name in row]


def in_json_columns(row):
    lookup = inputs.in_columns({name: [cell] for name, cell in row.items()}).lookup
    return [lookup(Input(name, "number")).values[0] for name in row]


def in_csv(row):
    text = ",".join(row) + "\n" + ",".join(f'"{cell}"' for cell in row.values())
    return [column[0] for column in cells(text, dict.fromkeys(row, "number")).values()]


@pytest.mark.parametrize("sent", [in_json_rows, in_json_columns, in_csv])
@pytest.mark.parametrize("cap", ["1,200", "1.200"])
def test_a_decimal_comma_in_one_input_leaves_another_in_doubt(sent, cap):
    for row in ({"cap": cap, "year": "69,5"}, {"year": "69,5", "cap": cap}):
        with pytest.raises(Refusal, match=f"'cap', '{cap}'") as caught:
            sent(row)
        assert caught.value.code == "ambiguous_number"


@pytest.mark.parametrize("sent", [in_json_rows, in_json_columns, in_csv])
@pytest.mark.parametrize(
    ("cap", "year"), [("1,200", "69.5"), ("$1,200", "69,5"), ("1200", "69,5"), ("1.200,0", "69,5")]
)
def test_inputs_that_leave_no_doubt_are_read(sent, cap, year):
    assert sent({"cap": cap, "year": year}) == [1200, 69.5]


@pytest.mark.parametrize("years", [["69,5", "70,5"], ["69,5", 70], ["69,5 €", "70,5 €"]])
def test_a_decimal_comma_in_any_json_row_counts(years):
    lookup = inputs.in_columns({"cap": [980, "1,200"], "year": years}).lookup
    lookup(Input("cap", "number"))
    with pytest.raises(Refusal, match=r"'1,200' in row 2 .* since 'year' has a decimal comma"):
        lookup(Input("year", "number"))
