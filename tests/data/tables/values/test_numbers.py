from fractions import Fraction

import pytest

from tests.data.tables.reading import cells, columns, read, refusal, warned


def column_of(*texts, **options):
    return read("item\tcost\n" + "".join(f"i{at}\t{text}\n" for at, text in enumerate(texts)), **options)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("$1,200", 1200),
        ("-$7", -7),
        ("$-7.25", -7.25),
        ("($1,200.50)", -1200.5),
        ("$ (300)", -300),
        ("300-", -300),
        ("−4.5", -4.5),
        ("+4", 4),
        ("1.200,50 €", 1200.5),
        ("1\xa0234\u202f567,5", 1234567.5),
        ("1'234.5", 1234.5),
        ("12,34,567", 1234567),
        ("USD 12.5", 12.5),
        ("12.3%", 0.123),
        ("12,5 %", 0.125),
        ("(5%)", -0.05),
        ("1.5E+03", 1500),
        ("1,234e3", 1234),
        (".5", 0.5),
        ("0,125", 0.125),
        ("１２．５", 12.5),
        ('="007"', 7),
        ("$1.2M", 1_200_000),
        ("12.5 kg", 12.5),
        ("$ -", 0),
        ("40:30:00", 40.5),
        ("7:45", 7.75),
        ("1.200,- €", 1200),
    ],
)
def test_a_number_as_people_write_it(text, value):
    assert columns(column_of(text))["cost"] == [value]


@pytest.mark.parametrize(
    "text",
    ["TBD", "#DIV/0!", "NaN", "inf", "1e999", "1,2,3", "10-20", "<5", "about 5", "(5", "--5", "TRUE", "-"],
)
def test_anything_else_among_numbers_is_missing_and_named(text):
    upload = column_of("10", text, "35")
    assert columns(upload)["cost"] == [10, None, 35]
    assert f"'{text}' in row 2 (line 3)" in warned(upload)["unreadable_cell"]


@pytest.mark.parametrize("text", ["0.1", "-6.860120914", "9007199254740993", "0.30000000000000004441", "4.9e-324"])
def test_digits_round_once(text):
    assert columns(column_of(text))["cost"] == [float(Fraction(text))]


@pytest.mark.parametrize(
    ("text", "costs"),
    [
        ("mass;cost\n1,5;1.200\n2;3.400\n", [1200, 3400]),
        ("mass;cost\n1.5;1.125\n2.5;3.400\n", [1.125, 3.4]),
        ('phase,cost\n1,"$1,200"\n"1,2","$3,100"\n', [1200, 3100]),
        ("mass;cost\n1,5;£1,200\n2,5;£950\n", [1200, 950]),
        ('phase,cost\n1,"1,200"\n"1,2","3,100"\n', [1200, 3100]),
        ("mass;cost\n1,5;1.200 €\n2,5;950 €\n", [1200, 950]),
        ("mass;cost\n1,5;1,200\n2;3,400\n", [1.2, 3.4]),
        ("mass;cost\n1;1,200\n2;3,400,000\n", [1200, 3_400_000]),
        ("wbs;cost\n1.1;1.200\n1.2;3,5\n", [1200, 3.5]),
        ('mass,cost\n1,"1,200"\n2,980\n', [1200, 980]),
        ("mass,cost\n1,1.234\n2,980\n", [1.234, 980]),
        ('cost\n"1,200"\n980\n', [1200, 980]),
        ("cost\n1,5\n2,25\n", [1.5, 2.25]),
        ("cost\n1.125\n", [1.125]),
        ("mass\tcost\n500\t1.234\n600\t2\n", [1.234, 2]),
        ("mass|cost\n1|1.200\n2|3.400\n", [1.2, 3.4]),
        ("wbs;mass;cost\n1.1;2,5;1.200\n1.2;3,5;3.400\n", [1200, 3400]),
    ],
)
def test_the_whole_file_settles_the_decimal_mark(text, costs):
    assert cells(text)["cost"] == costs


@pytest.mark.parametrize(
    "text",
    [
        "item;cost\nA;1,200\nB;3,400\n",
        "item\tcost\nA\t1.200\nB\t980\n",
        "item,cost\nA,€1.200\nB,€980\n",
        "cost\n1,200\n980\n",
        "item;cost\nA;1.5\nB;2,5\n",
        "a;b;cost\n1.5;2,5;1.200\n2.5;3,5;1.234\n",
        "Kapitel;cost\n1.1;1.200 €\n1.2;2.400 €\n2.1;950 €\n",
        "Kapitel\tcost\n1.1\t1.234\n1.2\t950\n",
        "mass;cost\n1.5;1.200\n2.5;3.400\n",
        "mass,cost\n1,1.200\n2,980\n",
        'lots,cost\n"1,2","1,234"\n"3,4","2,400"\n',
        "item;cost\nA;1.234\nB;2.345\n",
        "wbs;cost\n1.1;1.200\n1.2;3.400\n",
        'item,cost\nA,"1,20"\nB,"1,200"\nC,"3,400"\n',
    ],
)
def test_two_readings_are_refused(text):
    error = refusal(text)
    assert error.code == "ambiguous_number"
    assert all(part in error.detail for part in ("'cost'", "line 2", "'decimal'"))


@pytest.mark.parametrize(("decimal", "costs"), [("comma", [1.2, 3400]), (".", [1200, 3.4])])
def test_the_option_settles_them(decimal, costs):
    assert cells("item;cost\nA;1,200\nB;3.400\n", decimal=decimal)["cost"] == costs


def test_labels_do_not_settle_or_unsettle_anything():
    assert cells("code;cost\n1,200;5\nA;6\nB;7\n")["code"] == ["1,200", "A", "B"]


@pytest.mark.parametrize(
    ("texts", "options", "costs"),
    [
        (["$5", "-", "(3)"], {}, [5, None, -3]),
        ([" $ 5.00 ", " $ -   ", "-"], {}, [5, 0, None]),
        (["5", " -   ", "3"], {}, [5, 0, 3]),
        (["5", "–", "3"], {"dash": "zero"}, [5, 0, 3]),
        (["$5", "-", "$3"], {"dash": "missing"}, [5, None, 3]),
    ],
)
def test_only_the_accounting_dash_is_zero(texts, options, costs):
    upload = column_of(*texts, **options)
    assert columns(upload)["cost"] == costs
    assert "line 3" in warned(upload)["value_changed" if costs[1] == 0 else "unreadable_cell"]


@pytest.mark.parametrize(
    ("texts", "costs"),
    [
        (["$5", "£6", "$7", "9"], [5, None, 7, 9]),
        (["5 kg", "6 lb", "7 kg"], [5, None, 7]),
        (["5%", "12", "7%"], [0.05, None, 0.07]),
        (["5%", "0.12", "7%"], [0.05, 0.12, 0.07]),
        (["1.5", "$2.5M", "3.5"], [1.5, None, 3.5]),
        (["$1.2M", "$950,000", "$800K"], [1_200_000, 950_000, 800_000]),
        (["$1.2M", "$1,500", "$800K"], [1_200_000, None, 800_000]),
        (["4G", "5G", "3G"], ["4G", "5G", "3G"]),
    ],
)
def test_scales_are_never_mixed(texts, costs):
    assert columns(column_of(*texts))["cost"] == costs
