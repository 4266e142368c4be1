import re

import pytest

from costline.data.tables.stored import from_bytes, to_bytes
from tests.data.tables.reading import cells, columns, read, refusal, skipped, warned

HEADER, ROWS = "item,mass,cost\n", "A,1,10\nB,2,21\nC,4,29\n"
CLEAN = {"item": ["A", "B", "C"], "mass": [1, 2, 4], "cost": [10, 21, 29]}


@pytest.mark.parametrize(
    ("text", "skips"),
    [
        ("Pump study\nFY24, in dollars\n\n" + HEADER + ROWS, {1: "title", 2: "title"}),
        ("Report,Pumps\nRows,3\nExported,2024-01-31\n\n" + HEADER + ROWS, dict.fromkeys([1, 2, 3], "title")),
        ("# Exported, by someone\n" + HEADER + ROWS, {1: "title"}),
        ("Details,Values,\n" + HEADER + ROWS, {1: "group_names"}),
        ("Details,Values,Values\n" + HEADER + ROWS, {1: "group_names"}),
        ("item,Values,\n,mass,cost\n" + ROWS, {1: "group_names"}),
        ("A remark\n" * 40 + HEADER + ROWS, dict.fromkeys(range(1, 41), "title")),
        (HEADER + ROWS + "Notes:\n1. No fee, G&A\n", {5: "note", 6: "note"}),
        (HEADER + ",,-\n" + ROWS, {2: "units"}),
        (HEADER + ",-,-\n" + ROWS, {2: "units"}),
        (HEADER + ",kg,FY24 $M\n" + ROWS, {2: "units"}),
        (HEADER + "name,(slugs),[kEUR]\n" + ROWS, {2: "units"}),
        (HEADER + ",slugs,doubloons\n" + ROWS, {2: "units"}),
        (
            HEADER + "A,1,10\n" + HEADER + "B,2,21\n\nITEM,Mass,cost\nC,4,29\n",
            {3: "repeated_header", 6: "repeated_header"},
        ),
        (HEADER + ROWS + "Source: quotes, 2023\n", {5: "note"}),
        (HEADER + ROWS + "* estimated,,\nsee annex,,\n", {5: "note", 6: "note"}),
        (HEADER + ROWS + "\nNotes:\n1,Includes spares\n", {6: "note", 7: "note"}),
        (HEADER + ROWS + ",,\nInflation:,3%,\n", {6: "note"}),
        (HEADER + "A,1,10\n# checked\nB,2,21\nC,4,29\n", {3: "note"}),
        ("```csv\n" + HEADER + ROWS + "```\n", {1: "title", 6: "note"}),
        (",,,,\n,item,,mass,cost,\n,A,,1,10,\n   \n,B,,2,21,\n,C,,4,29,\n,,,,,\n", {}),
        (HEADER + ROWS.replace("\n", ",\n"), {}),
        ((HEADER + ROWS).replace("\n", "\r\r\n"), {}),
        ((HEADER + ROWS).replace("\n", "\r"), {}),
        ('item, mass, "cost"\n"A", 1, "10"\n"B", 2, 21\nC, 4, 29', {}),
        ("Pumps, new\n" + (HEADER + ROWS).replace(",", "|"), {1: "title"}),
    ],
)
def test_the_table_is_found_and_the_rest_reported(text, skips):
    upload = read(text)
    assert (columns(upload), skipped(upload)) == (CLEAN, skips)
    named = re.findall(r"line (\d+) \(", " ".join(warning.message for warning in upload.warnings))
    assert sorted(map(int, named)) == [line for line in skips if line > upload.reading.header_row]


@pytest.mark.parametrize(
    ("text", "table"),
    [
        ("Pump study, 2024\nitem,cost\nA,1\nB,2\n", {"item": ["A", "B"], "cost": [1, 2]}),
        ("Study,Pumps\nBy,Ann\n\nflow,cost\n1,5\n2,6\n", {"flow": [1, 2], "cost": [5, 6]}),
        ("Costs, new\nitem;cost\nA;1,5\nB;2,5\nSource: a, b\n", {"item": ["A", "B"], "cost": [1.5, 2.5]}),
        ("Date:,2024-01-31\nRate:,0.03\nx,y\n1,5\n2,6\n", {"x": [1, 2], "y": [5, 6]}),
        ("| item | cost |\n|---|---:|\n| A | 2 |\n", {"item": ["A"], "cost": [2]}),
        ("tags,cost\na;b,1\nc;d,2\n", {"tags": ["a;b", "c;d"], "cost": [1, 2]}),
        ("Programs\n\nname,kind\nA,air\nB,sea\n", {"name": ["A", "B"], "kind": ["air", "sea"]}),
        ("Costs\nitem,2020,2021\nA,5,6\nB,7,9\n", {"item": ["A", "B"], "2020": [5, 7], "2021": [6, 9]}),
        (",Cost,\nitem,2020,2021\nA,5,6\nB,7,9\n", {"item": ["A", "B"], "2020": [5, 7], "2021": [6, 9]}),
        ("start,end\n2020,2021\n2019,2018\n", {"start": [2020, 2019], "end": [2021, 2018]}),
        ("octane,900,902\n85,0.1,0.2\n", {"octane": [85], "900": [0.1], "902": [0.2]}),
        (",cost\n0,5\n1,6\n", {"column_1": [0, 1], "cost": [5, 6]}),
        (",cost\nA,5\nB,6\n", {"column_1": ["A", "B"], "cost": [5, 6]}),
        (
            ",a,b,c\nx,1,2,3\ny,4,5,7\nz,1,1,1\n",
            {"column_1": list("xyz"), "a": [1, 4, 1], "b": [2, 5, 1], "c": [3, 7, 1]},
        ),
        ("#,t\n1,5\n2,6\n", {"#": [1, 2], "t": [5, 6]}),
        (
            "item,qty,cost\nDemolition,lump sum,excluded\nPipe,120,4190\nTee,4,350\n",
            {"item": ["Demolition", "Pipe", "Tee"], "qty": [None, 120, 4], "cost": [None, 4190, 350]},
        ),
        (
            "item,mass,cost\nAlpha,(est.),(pending)\nB,12,410\nC,15,530\n",
            {"item": ["Alpha", "B", "C"], "mass": [None, 12, 15], "cost": [None, 410, 530]},
        ),
        (
            "item,cost\nA,5\nStrike Fighter Block Four B,\n",
            {"item": ["A", "Strike Fighter Block Four B"], "cost": [5, None]},
        ),
        ("item,qty,cost\nA,1,5\nNotes,3,\n", {"item": ["A", "Notes"], "qty": [1, 3], "cost": [5, None]}),
        ("item,cost\nA,secret\nB,2\nC,5\n", {"item": ["A", "B", "C"], "cost": [None, 2, 5]}),
        ("item,cost\nA,(later)\nB,2\nC,5\n", {"item": ["A", "B", "C"], "cost": [None, 2, 5]}),
        ("item,cost\nA,1\nB,2\nC,\n", {"item": ["A", "B", "C"], "cost": [1, 2, None]}),
        ("cost,remark\n1,new\n2\n", {"cost": [1, 2], "remark": ["new", None]}),
        ('item,cost\n12" pipe,1\n"two\nlines",2\n', {"item": ['12" pipe', "two lines"], "cost": [1, 2]}),
    ],
)
def test_other_shapes(text, table):
    assert cells(text) == table


LATER_ITEMS = "B,25,47,51,93\nC,28,49,55,99\n"


@pytest.mark.parametrize(
    "header",
    ["n,low,high,low,high", ",low,high,low,high", "n,cost,cost,cost,cost", "n,a,,c,d", "n,cost,,,", "n,a,a,b,b\n"],
)
@pytest.mark.parametrize("first", ["A,1,2,3,4", "A,1900,1950,2000,2100", "A,low,some,much,7"])
def test_an_item_that_looks_like_names_does_not_replace_the_header(header, first):
    text = f"{header}\n{first}\n{LATER_ITEMS}"
    error = refusal(text)
    assert error.code == "unreadable_file" and "'header_row' to 1 " in error.detail and "('A" in error.detail
    labels, *_, last = cells(text, header_row=1).values()
    assert (labels, last) == (["A", "B", "C"], [int(first.split(",")[-1]), 93, 99])


@pytest.mark.parametrize(
    "text",
    [
        "n,year,year\nA,2020,2021\nB,2022,2022\nC,2019,2023\n",
        "n,day,day\nA,2024-01-31,2024-02-28\nB,2024-03-31,\nC,2024-04-30,2024-05-31\n",
        "Z,5,7,9,8\nA,1,2,3,4\n" + LATER_ITEMS,
    ],
)
def test_values_like_those_around_them_are_not_taken_for_names(text):
    assert "line 2 ('A')" in refusal(text).detail


@pytest.mark.parametrize("above", ["", "Costs by lot\n", ",Lot,,,\n", "Report,Pumps\n\n"])
def test_a_header_that_may_be_an_item_is_named(above):
    text, line = f"{above}A,1,2,3,4\n{LATER_ITEMS}", above.count("\n") + 1
    assert read(text).table.names == list("A1234")
    assert f"line {line} ('A')" in warned(read(text))["row_skipped"]
    assert not read(text, header_row=line).warnings


def test_an_item_above_the_header_is_named():
    text = f"n,cost,,,\nZ,4,5,9,7\nA,low,some,much,all\n{LATER_ITEMS}"
    assert "line 2 ('Z')" in warned(read(text))["row_skipped"]
    assert cells(text, header_row=1)["n"] == ["Z", "A", "B", "C"]


@pytest.mark.parametrize(
    "header",
    [
        "item,Lot,Lot,Lot,Lot\n,1,2,3,4",
        "item,Lot,,,\nitem,1,2,3,4",
        "Status,Actual,Actual,Plan,Plan\nitem,2020,2021,2022,2023",
        ",Actual,,Plan,\nitem,2024-01,2024-04,2024-07,2024-10",
    ],
)
def test_values_that_can_be_no_item_are_names(header):
    upload = read(f"{header}\n{LATER_ITEMS}")
    assert (upload.reading.header_row, columns(upload)["item"], upload.warnings) == (2, ["B", "C"], [])


def test_repeated_names_are_told_apart():
    plain = read("cost,cost,cost_2\n1,2,3\n")
    assert columns(plain) == {"cost": [1], "cost_3": [2], "cost_2": [3]}
    assert "'cost_3'" in warned(plain)["duplicate_column"]
    grouped = read(",Mass,,Cost,\nitem,low,high,low,high\nA,1,2,3,4\nB,1,2,3,4\n")
    assert grouped.table.names == ["item", "Mass low", "Mass high", "Cost low", "Cost high"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("qty,cost\n1,10\n2,1,200\n3,30\n", "Line 3 has 3 cells"),
        ("qty,cost,\n1,10,\n2,1,200,\n3,30,\n", "Line 3 has 4 cells"),
        ("qty,cost,fee\n1,10,\n2,1,200,\n3,30,5\n", "Line 3 has 4 cells"),
        ("qty,cost\n1,5,2,5\n2,5,3,5\n", "Line 2 has 4 cells"),
        (HEADER + "A,1,10\nB,21\nC,4,29\n", "Line 3 has 2 cells"),
        ('"a\nb",cost\n1,10\n2,20\n3', "Line 5 has 1 cell "),
        ('qty,item\n1,"pump\n2,fan\n3,valve\n', "line 2"),
        ('item,kind,cost\nA,x,1\nB,",2\nC,",3\n', "line 3"),
        ("item,cost,fee\nA,900\nB,1,200\nC,800\nD,700\n", "Line 2 has 2 cells"),
        ("qty cost\n1 110\n2 118\n", "Spaces"),
        (ROWS, "'header_row'"),
        ("1,10\n2,20\n", "'header_row'"),
        (HEADER + ROWS + "\nyear,index,rate\n2020,1.1,3\n", "line 6"),
        (HEADER + ROWS + "item,cost,mass\nD,40,5\n", "line 5"),
        (HEADER + ROWS + "Note: see annex\n" * 9, "Most of the rows"),
        (HEADER, "no rows"),
        (",,\n \n", "empty"),
    ],
)
def test_rows_that_do_not_line_up_are_refused(text, cause):
    error = refusal(text)
    assert error.code == "unreadable_file" and cause in error.detail


def test_every_choice_can_be_overridden():
    two_tables = HEADER + ROWS + "\nyear,index\n2020,1.1\n"
    assert cells(two_tables, last_row=5) == CLEAN
    assert cells(two_tables, header_row=6) == {"year": [2020], "index": [1.1]}
    assert cells("1,10\n2,20\n", header_row=0) == {"column_1": [1, 2], "column_2": [10, 20]}
    assert cells(HEADER + ROWS + "* spare,,\n", keep_notes=True)["item"][-1] == "* spare"
    assert cells(HEADER + "A,1,10\nB,12\n", pad_rows=True)["cost"] == [10, None]
    assert cells("a;b,c\n1;2,3\n", separator="comma") == {"a;b": ["1;2"], "c": [3]}
    assert "empty" in refusal(two_tables, header_row=5).detail


@pytest.mark.parametrize(
    ("rows", "costs"),
    [("A,1,10\nB,2\nC,4,29\n", [10, None, 29]), ("A,1,10\nB,9\nC,12\nD,15\n", [10, None, None, None])],
)
def test_a_line_that_only_lacks_its_last_cells_is_read_and_named(rows, costs):
    upload = read(HEADER + rows)
    assert columns(upload)["cost"] == costs
    assert "line 3" in warned(upload)["unreadable_cell"]


def test_a_column_keeps_what_the_row_of_units_said_of_it():
    table = read("name,area,floors,cost\n,(m2),-,$K\nAsh,100,2,1250\nBeech,80,1,980\nElm,60,1,700\n").table
    for one in table, from_bytes(to_bytes(table)):
        assert [whole.file_unit for whole in one.wholes()] == ["", "m2", "", "$K"]


@pytest.mark.parametrize(
    "between", ["", "Contract 17,,,,,\n2024-03-05,,,,,\n", ",,1 Quay St,,Town Hall,\n", "Bid,,20670,,20850,\n\n"]
)
def test_a_bid_tabulation_keeps_its_bidders_names(between):
    rows = "Item,Qty,Rate,Price,Rate,Price\nPiles,12,910,10920,850,10200\nCapping,75,130,9750,142,10650\n"
    names = read("Harbour wall,,North Ltd,,Owner,\n" + between + rows, header_row=2 + between.count("\n")).table.names
    assert names == read("Harbour wall,,North Ltd,,Owner,\n" + between + rows).table.names
    assert names[2:] == ["North Ltd Rate", "North Ltd Price", "Owner Rate", "Owner Price"]
