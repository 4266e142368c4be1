"""A breakdown as people keep it gives the budget that they mean, or a refusal that names the cell."""

import pytest
from xlsxwriter import Workbook

import costline
from tests.simulation.asking import triangular

LEAST = """WBS,Name,Low,Most likely,High,Probability,Start,Years
1,Development,,,,,2027,3
1.1,Design,90,100,140,,,
1.2,Management,,0.1 * Design,,,,
2,Retest,,50,,30%,2029,1
"""


@pytest.fixture
def estimate(tmp_path):
    """Of a CSV's text, whose lines may also end at a |, or of sheets by name."""

    def estimate(content, **options):
        path = tmp_path / "breakdown"
        if isinstance(content, str):
            path.write_text(content.replace("|", "\n") + "\n", encoding="utf-8")
        else:
            with Workbook(path) as book:
                for name, rows in content.items():
                    sheet = book.add_worksheet(name)
                    for at, row in enumerate(rows):
                        sheet.write_row(at, 0, row)
        return costline.estimate(path, trials=200, **options)

    return estimate


def test_the_least_table_is_the_request_that_it_spells(estimate):
    elements = [
        {"name": "Development", "spend": {"start": 2027, "years": 3}},
        {"name": "Design", "parent": "Development", "cost": triangular(90, 100, 140)},
        {"name": "Management", "parent": "Development", "cost": "0.1 * Design"},
        {"name": "Retest", "cost": 50, "probability": 0.3, "spend": {"start": 2029, "years": 1}},
    ]
    read, typed = estimate(LEAST), costline.estimate({"elements": elements}, trials=200)
    assert (read.total, read.years, read.warnings) == (typed.total, typed.years, typed.warnings)


@pytest.mark.parametrize(
    ("text", "point"),
    [
        (
            'Trainer||WBS,Name,Cost|1,Dev,3|1.1,Management,1|1.10,B,2|2,Make,|2.1,Management,"1,200"|,Total,"1,203"',
            1203,
        ),
        ("WBS,Name,Cost|1.0,Ship,120|1.1,Hull,100|1.2,Mast,20|2.0,Trials,7", 127),
        ("Code,Name,Cost|2000,Ship,12|2100,Hull,9|2110,Keel,4|2120,Deck,5|2200,Mast,3", 12),
        ("WBS;Name;Cost|1;Ship;1.220,50 €|1.1;Hull;1.200,00 €|1.2;Mast;20,50 €", 1220.5),
        ("WBS,Name,Cost|0,Project,127|1,Ship,|1.1,Hull,100|1.2,Mast,20|2,Trials,7", 127),
        ("WBS,Name,Cost|,Project,127|1,Ship,|1.1,Hull,100|1.2,Mast,20|2,Trials,7", 127),
        ("WBS,Name,Cost|1.1,Hull,100|1.2,Mast,20|1,Ship,120|Total,,120", 120),
        ("WBS,Name,Cost|1,Ship,100.0|1.1,A,33.3|1.2,B,33.3|1.3,C,33.3", 99.9),
        ("WBS,Name,Cost|1,Ship,110|1.1,Hull,100|1.2,Fee,0.1 * [1.1]", 110),
        ("WBS,Name,Low,Likely,High|1,Ship,110,120,160|1.1,Hull,90,100,140|1.2,Mast,,20,", 120),
        ("WBS,Name,Cost,Probability|1,Ship,150,|1.1,Hull,100,|1.2,Leak,50,10%|,Total,100,", 100),
        ("WBS,Name,Cost|1,Total station,5|2,Tripod,2", 7),
        ("Name,Cost|Hull,100|Mast,20|Subtotal,120|Trials,7|Crew,2|Total services,9|Grand total,129", 129),
        ("Name,Cost|Hull,100|Credit,-30|Subtotal,70|Refund,-70|Crew,2|Subtotal,-68|Total,2", 2),
        ("Name,Cost|Yard,1e15|Subtotal,1e15|Nut,0.25|Bolt,0.5|Subtotal,0.75", 1e15 + 0.75),
        ("Name,Qty,Unit cost|Pump,4,100|Pipe,3,7|Total,,421", 421),
        ("WBS,Name,Times,Cost|1,Pumps,7,|1.1,Large,4,100|1.2,Small,3,7", 2947),
        ("WBS,Name,Qty,Unit cost|1,Stations,2,|1.1,Large,4,100|1.2,Small,3,7", 842),
        ("Name,Cost|  Hull,100|  Mast,20|Ship,120|  Dock,4|Yard,4", 124),
        ("Name,Cost|  Hull,100|  Mast,20|Subtotal,120|  Dock,4|  Crane,5|Subtotal,9", 129),
        ("Name,Cost|Hull,100|Mast,20||  Source: the yard,", 120),
        ("Name,Cost|Total,120|Hull,100|Mast,20", 120),
        ("Name,Cost|Hull,100|Mast,20|,120", 120),
        ("WBS,Name,Cost|１,Ship,|1.1,Hull,1|1.2,Mast,2|,Ship,3|2,Yard,|2.1,Dock,5|2,Total yard,5||Prepared by,Ann", 8),
        ("WBS,Name,Cost|1,Ship,|1.1,Hull,1|1.2,Mast,2|1.3,Deck,3|2,Trials,6", 12),
        ("Name,Cost (low),Cost (likely),Cost (high),Cost (last year)|Hull,1,2,4,3", 2),
        ("Name,Cost|Ship,|Hull,100|Mast,20|Total ship,120||Source: the yard", 120),
        ("Name,Cost|Ship,120|  Hull,100|  Management,20|Yard,|  Management,3", 123),
        ("Level,Name,Cost|1,Ship,120|2,Hull,100|3,Keel,100|2,Mast,20|1,Trials,7", 127),
        ("WBS element,Cost|1 Ship,120|1.1 Hull,100|1.2 Mast,20", 120),
        ("Name,Cost,Low,Most likely,High|Hull,,90,100,140|Mast,20,,,", 120),
        ("Name,Cost|,$K|Hull,100|Name,Cost|Mast,20", 120),
        ("Name,Cost|Hull,$1.2M|Mast,$500K", 1_700_000),
        ("Name,Cost each,Quantity|Hull,100,2|Mast,7,", 207),
        ("Item,Qty,Unit,Unit cost,Total|Deck,40,m2,5,200|Mast,2,each,7,14|Total,,,,214", 214),
        ("Item,Qty,Rate,Cost|Deck,40,5,200|Mast,2,7,14", 214),
        ("Item,Qty,Amount|Deck,40,200|Mast,2,14", 214),
        ('Name,Cost,Times|Hull,100,"triangular(1, 2, 4)"', 200),
        ("Name,Cost,Unit,Convert|Hull,100,USD K,0.001|Mast,2,USD M,", 2.1),
    ],
)
def test_nothing_is_added_twice_or_left_out(estimate, text, point):
    assert estimate(text).total.point == pytest.approx(point)


@pytest.mark.parametrize(("costs", "codes"), [((123, 100, 23), ["possible_total"]), ((150, 100, 50), [])])
def test_a_lone_row_that_adds_up_its_neighbours_is_named_unless_the_figures_are_round(estimate, costs, codes):
    text = "Name,Cost|Ship,{}|Hull,{}|Mast,{}|Trials,17".format(*costs)
    assert [one.code for one in estimate(text).warnings] == codes


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("WBS,Name,Low,Most likely,High|1,Hull,90,100,140|2,Mast,9,1O,14", "D3"),
        ("WBS,Name,Cost,Probability|1,A,TBD,|2,B,5,30|2,C,0.1 * Z,|3,D,,|4,E,90-120,", "C2 D3 A4 C4 C5 C6"),
        ("WBS,Name,Cost|1,Ship,130|1.1,Hull,100|1.2,Mast,20|,Total,130", "C2 C5"),
        ("WBS,Name,Low,Likely,High|1,Ship,99,120,190|1.1,Hull,90,100,140|1.2,Mast,9,20,30", "E2"),
        ("WBS,Name,Cost|1,Ship,150|1.1,Hull,100|1.2,Fee,0.1 * Hull", "C2"),
        ("WBS,Name,Cost|1,Ship,0.1 * Hull|1.1,Hull,100", "C2"),
        ("WBS,Name,Cost|1,Ship,|2027-01-01,Hull,100|1.2,Mast,5", "A3"),
        ("Name,Low,Likely,High|Hull,90,,140|Mast,9,10,|Deck,12,10,14|Keel,-10%,10,20%", "C2 D3 C4 B5 D5"),
        ("Name,Cost|Ship,120|Hull,100|Mast,20|Yard,9|Dock,4|Crane,5", "B2 B5"),
        ("WBS,Name,Cost|1,Ship,|1.1,Hull,10|1.2,Mast,20|,Direct,30|2,Fee,5|3,Tax,1", "C5"),
        ("WBS,Name,Cost|A,Ship,30|A1,Hull,10|A2,Mast,20|B,Fee,5", "C2"),
        ("WBS,Name,Cost|1,Ship,30|11,Hull,10|12,Mast,20|2,Fee,5", "C2"),
        ("WBS,Name,Cost|1,Ship,30|,Hull,10|,Mast,20|2,Fee,5", "C2"),
        ("Name,Cost|Hull,10|Mast,20|Total,30|Inflation,3", "A5"),
        ("WBS,Name,Cost|1,Ship,|1.1,Hull,100|,Keel,60|,Deck,40|1.2,Mast,7|2,Fee,5", "C3"),
        ("Name,Qty,Cost|Pump,4,100|Pipe,3,7", "B1"),
        ("Name,Cost|Ship,12345|Hull,10022|Mast,2323|Trials,17", "B2"),
        ("Name,Cost|Crew,4|Trials,17|Dock,3|Hull,100.22|Mast,23.23|Ship,123.45|Fee,9", "B7"),
        ("WBS,Name,Qty,Unit cost|1,Pumps,7,|1.1,Large,4,100|1.2,Small,3,7", "C2"),
        ("WBS,Name,Qty,Unit cost|1,Pumps,4,|1.1,Body,4,100|1.2,Motor,4,7", "C2"),
        ("WBS,Name,Cost,Probability|1,Flood,,30%|1.1,Repairs,100,30%|1.2,Delay,7,30%", "D2"),
        ("Name,Cost|Hull,100|Mast,|Deck,5|Hull,3", "B3 A5"),
        ("Name,Cost|Hull,$100|Mast,€20|Deck,$5|Fee,10%|Crew,40 hours", "B3 B5 B6"),
        ("Name,Cost|Hull,100|Mast,$1.2M", "B3"),
        ("Name,Low ($K),Likely ($M),High ($K)|Hull,1,2,3", "C1"),
        ("Name,Cost|Hull,1,200|Mast,20|Deck,5", "A2"),
        ("WBS,Name,Cost|1,Hull,100|2,Mast,20|3,Deck,7||,Labour rate,95", "B6"),
        ("Name,Cost,Probability (%)|Hull,100,30|Mast,20,0.5", "C3"),
        ("Name,Cost,Start,Years|Hull,100,2027,|Mast,20,2027-2029,3|Deck,5,2027,1.5", "D2 C3 D4"),
        ("Name,Cost|Hull,0.1 * Mast|Mast,2 * Hull", "B2"),
        ("Name,Cost,Model|Hull,5,|Mast,,mast@approved", "C3"),
    ],
)
def test_every_fault_comes_back_with_its_cell(estimate, text, cells):
    with pytest.raises(costline.Refusal) as caught:
        estimate(text)
    assert [one.cell for one in caught.value.faults] == cells.split()
    assert caught.value.cell == cells.split()[0]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Name,Cost,Probability|Leak,5,130%", "C2: Probability is 130%. It cannot be above 100%."),
        ("Name,Cost,Probability|Leak,5,-0.1", "C2: Probability is -10%. It cannot be below 0%."),
        ("Name,Low,Likely,High|Hull,1,9,3", "C2: Most likely must lie between Low and High."),
        ("Name,Mean,SD|Hull,5,-1", "C2: SD is -1. It cannot be below 0."),
        ("Name,Mean,CV|Hull,5,30", "C2: CV is 3000%. It cannot be above 500%."),
        ("Name,Cost,Start,Years|Hull,5,2027,0", "D2: Years is 0. It cannot be below 1."),
        ("Name,Cost,Years|Hull,5,3", "A2: Start is required."),
        ("Name,Cost,Start,Years|Hull,5,2027,", "D2: Give Years, or a list of shares as Profile."),
        (
            "Name,Cost,Start,Years,Profile|Hull,5,2027,2,front",
            "E2: Profile must be uniform, rayleigh, by_row, or shares that add up to 100%, such as 20%; 50%; 30%.",
        ),
    ],
)
def test_a_fault_is_worded_by_the_sheets_headings(estimate, text, said):
    with pytest.raises(costline.Refusal) as caught:
        estimate(text)
    assert caught.value.detail == said


def test_a_cost_with_no_year_of_its_own_is_not_moved_from_its_headings_year(estimate):
    with pytest.raises(costline.Refusal) as caught:
        estimate("Name,Cost (FY24 $M),Base year|Hull,100,|Mast,20,2026", base_year=2026)
    assert (caught.value.code, caught.value.cell) == ("mismatched_money", "B1")


def test_usual_spellings_of_years_chances_money_and_distributions(estimate):
    header = "Name,Low (P10),Likely (FY24 $M),High (P90),Distribution,SD,Chance %,Start,End,Owner,Reserve"
    budget = estimate(f"{header}|A,1,2,4,PERT,,30,FY27,FY 2029,Ann,7|B,1,,3,Uniform,,,,,,|C,,5,,Normal,1,,,,,")
    first, second, third = budget.document.spec.model_dump(exclude_none=True)["elements"]
    assert first["cost"] == {"distribution": "pert", "low": 1, "mode": 2, "high": 4, "bounds_at": (10, 90)}
    assert (first["probability"], first["spend"]) == (0.3, {"start": 2027, "years": 3})
    assert (second["cost"]["distribution"], third["cost"]) == (
        "uniform",
        {"distribution": "normal", "mean": 5, "sd": 1},
    )
    assert (budget.document.unit, budget.document.base_year) == ("$M", 2024)
    unread = {one.column: "not in the budget" in one.message for one in budget.warnings if one.code == "unread_column"}
    assert unread == {"Owner": False, "Reserve": True}


def test_a_workbook_s_codes_stored_as_numbers_and_its_uncalculated_formulas_are_refused(estimate):
    rows = [["WBS", "Name", "Cost"], [1, "Ship"], [1.1, "Hull", 5], [1.10, "Mast", 2], [2, "Fee", "=C3*0.1"]]
    with pytest.raises(costline.Refusal) as caught:
        estimate({"Cover": [["Prepared for the board"]], "Costs": rows})
    assert [one.cell for one in caught.value.faults] == ["Costs!A4", "Costs!C5"]
    assert "1.10 as 1.1" in caught.value.detail


def test_of_two_sheets_that_hold_a_breakdown_one_must_be_chosen(estimate):
    sheets = {"March": [["Name", "Cost"], ["Hull", 5]], "June": [["Name", "Cost"], ["Hull", 6]]}
    with pytest.raises(costline.Refusal) as caught:
        estimate(sheets)
    assert (caught.value.field, estimate(sheets, sheet="June").total.point) == ("sheet", 6)
