import re

import numpy as np
import pytest

from tests.data.tables.reading import cells, columns, read, skipped, warned

HEADER = "lot,qty,cost\n"
ROWS = "A,1,110\nB,2,118\nC,3,133\nD,4,138\n"
COSTS = [110, 118, 133, 138]


@pytest.mark.parametrize(
    "below",
    [
        "Total,10,499",
        "TOTAL:,,$499",
        "Grand Total,,",
        "Total,12,640",
        "Total,0,0",
        "Total,#REF!,#REF!",
        "Total FY24,10,499",
        "All lots,,499",
        "Gesamt,10,499",
        "Total / Average,10,124.75",
        "Weighted average,,129.7",
        "Yhteensä,10,499",
        ",10,499",
        ",,499",
        ",Total,499",
        "Total,499",
        "Average,2.5,124.75",
        "Avg.,3,125",
        "Average cost,,124.75",
        ",2.5,124.75",
        "Median,2.5,125.5",
        "Min,1,110\nMax,4,138",
        "Std dev,1.29,12.99",
        "Count,4,4",
        "\nTotal,10,499\nAverage,2.5,124.75\n\nSource: quotes",
    ],
)
def test_summaries_below_are_left_out(below):
    upload = read(HEADER + ROWS + below)
    assert columns(upload)["cost"] == COSTS
    assert "keep_totals" in warned(upload)["total_row_skipped"]


@pytest.mark.parametrize(
    ("first", "second", "last"),
    [
        ("Subtotal", "Subtotal", "Total"),
        ("Total", "Total", "Total"),
        ("Air total", "Sea total", "Grand total"),
        ("", "", ""),
    ],
)
def test_subtotals_are_left_out(first, second, last):
    rows = f"A,1,110\nB,2,118\n{first},3,228\nC,3,133\nD,4,138\n{second},7,271\n{last},10,499\n"
    upload = read(HEADER + rows)
    assert (columns(upload)["cost"], skipped(upload)) == (COSTS, dict.fromkeys([4, 7, 8], "total"))


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "Total,10,499\n" + ROWS,
        "qty,cost\n1,110\n2,118\n3,133\n4,138\nTotal,499\n",
        "year,cost\n2020,110\n2021,118\n2022,133\n2023,138\n,499\n",
        "kind,lot,cost\nair,A,110\nair,B,118\nair,Total,228\nsea,C,133\nsea,D,138\nsea,Total,271\n",
        "kind,lot,cost\nair,A,110\nair,B,118\nair,,228\nsea,C,133\nsea,D,138\nsea,,271\n",
    ],
)
def test_totals_in_other_places(text):
    assert cells(text)["cost"] == COSTS


def test_subtotals_that_carry_only_their_group_name():
    text = HEADER + ROWS + "Airframe,10,499\nE,2,51\nF,5,72\nG,1,33\nEngine,8,156\nProgram,18,655\n"
    assert cells(text)["cost"] == [*COSTS, 51, 72, 33]


def test_a_total_of_rounded_parts_is_still_a_total():
    assert cells("lot,cost\nA,110.4\nB,118.4\nC,133.4\n,362.3\n")["cost"] == [110.4, 118.4, 133.4]


@pytest.mark.parametrize(
    "text",
    [
        HEADER + ROWS + "Mega project,40,5000\n",
        "complexity,qty,cost\nLow,1,10\nHigh,3,30\nAverage,2,20\n",
        "complexity,cost\nAverage,20\nLow,10\nHigh,30\nAverage,20\nAverage,26\nAverage,22\n",
        "lot,new,qty,cost\nA,Y,1,10\nB,Y,2,20\nC,Y,4,35\nD,N,,50\n",
        "qty,cost\n1,10\n2,20\n3,30\n",
        "mass,cost\n1,50\n1.1,50\n2,90\n",
        "qty,cost\n0,0\n1,7.13\n2,14.26\n3,21.39\n4,28.52\n",
        "a,b\n100,200\n200,200\n100,300\n200,300\n150,250\n",
        HEADER + "Lump sum,1,110\nAll-up round,2,118\nFan,4,133\n",
    ],
)
def test_real_items_stay(text):
    upload = read(text)
    assert (upload.table.row_count, upload.warnings) == (text.count("\n") - 1, [])


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (HEADER + "Pump,1,110\nValve,2,118\nTotal station,3,133\n", 4),
        (HEADER + "Appendectomy,2,9100\nSubtotal gastrectomy,8,31400\nHernia repair,1,6200\n", 3),
        (HEADER + ROWS + "Totals for 2024,11,540\n", 6),
        (HEADER + ROWS + "Total cost,,600\nFunds needed,,499\n", 6),
        (HEADER + ROWS + "Median,7,90\n", 6),
        (HEADER + ROWS + ",5,150\n", 6),
        (HEADER + "Program,10,499\n" + ROWS, 2),
        ("cost\n110\n118\n133\n138\n499\n", 6),
        ("qty,cost\n1,110\n2,118\n3,133\n4,138\n10,499\n2.5,124.75\n", 6),
        ("qty,cost\n1,100\n2,200\n3,300\n6,600\n", 5),
        ("qty,cost\n2,16\n3,27\n11,74\n16,117\n18,123\n", 5),
        ("scope,qty,cost\nPartial,1,100\nTotal,1,250\nPartial,2,180\nTotal,3,900\n", 3),
        ("client,project,cost\nShell,Rig A,120\nTotal,Rig B,95\nEni,Rig C,410\n", 3),
        ("version,kloc,cost\n1,12,100\n1.1,14,40\n1.2,15,60\n2,30,250\n", 2),
    ],
)
def test_with_one_kind_of_evidence_a_row_stays_and_is_named(text, line):
    upload = read(text)
    assert upload.table.row_count == text.count("\n") - 1
    assert f"row {line - 1} (line {line})" in warned(upload)["possible_total"]


@pytest.mark.parametrize(
    "rows",
    [
        "a,7.4,87 b,3.2,17 c,218.1,1721 d,228.9,1572 e,52.1,486 f,1,9 g,53.2,379 h,22.8,287",
        "P8,46.1,349 P9,401.5,3821 P10,90.3,1494 P11,8.3,612 P12,1.2,130 P13,20.1,752",
    ],
    ids=["two groups", "serial numbers"],
)
def test_sums_in_one_column_of_two_are_chance(rows):
    assert read("name,size,cost\n" + rows.replace(" ", "\n")).table.row_count == rows.count(" ") + 1


def test_items_that_double_or_follow_a_count_stay():
    doubling = "qty,cost\n" + "".join(f"{2**power},{3 * 2**power}\n" for power in range(14))
    counts = [1, 2, 3, 2, 2, 4, 1, 5, 6]
    priced = "qty,cost\n" + "".join(f"{count},{713.27 * count:.2f}\n" for count in counts)
    assert (read(doubling).table.row_count, read(priced).table.row_count) == (14, len(counts))


@pytest.mark.parametrize(
    "codes",
    [
        "2 21 211 212 22 221 222",
        "20 21 211 212 22 22A 22B",
        "1000 1100 1110 1120 1200 1210 1220",
        "A A10 A1010 A1020 A20 A2010 A2020",
        "1 2 3 3 2 3 3",
    ],
)
def test_parents_under_any_kind_of_code(codes):
    costs = [12730, 7310, 3120, 4190, 5420, 3520, 1900]
    rows = [f"{code},part {cost},{cost}\n" for code, cost in zip(codes.split(), costs, strict=True)]
    assert cells("code,name,cost\n" + "".join(rows))["cost"] == [3120, 4190, 3520, 1900]


def test_a_parent_that_does_not_add_up_stays_and_is_named():
    upload = read("wbs,cost\n1,12730\n1.1,7310\n1.1.1,3120\n1.1.2,4190\n1.2,5420\n1.2.1,3520\n1.2.2,1800\n")
    assert columns(upload)["cost"] == [3120, 4190, 5420, 3520, 1800]
    assert "row 3 (line 6)" in warned(upload)["possible_total"]


def test_an_item_between_a_subtotal_and_the_total_stays():
    assert cells(HEADER + "A,1,110\nB,2,118\nC,3,133\nSubtotal,6,361\nD,,138\nTotal,6,499\n")["cost"] == COSTS


def test_a_row_under_the_total_stays_and_is_named():
    assert "row 5 (line 7)" in warned(read(HEADER + ROWS + "Total,10,499\nCost per unit,,49.9\n"))["possible_total"]


def test_every_subtotal_of_a_long_pivot_table_is_left_out_and_named():
    costs = np.random.default_rng(0).integers(1_000, 90_000, (900, 3))
    rows = [f"Site {at},{a + b + c}\nPump,{a}\nValve,{b}\nFan,{c}\n" for at, (a, b, c) in enumerate(costs)]
    upload = read("name,cost\n" + "".join(rows))
    assert columns(upload)["cost"] == costs.ravel().tolist()
    assert set(map(str, range(2, 3_600, 4))) <= set(re.findall(r"\d+", warned(upload)["total_row_skipped"]))


def test_keep_totals():
    assert cells(HEADER + ROWS + "Total,10,499\n", keep_totals=True)["cost"] == [*COSTS, 499]


def test_skewed_random_items_are_not_taken_for_totals():
    random = np.random.default_rng(0)
    for _ in range(300):
        size = random.lognormal(3, 1.5, random.integers(4, 30))
        cost = 7 * size * random.lognormal(0, 0.3, len(size))
        text = "size,cost\n" + "".join(f"{x:.1f},{y:.0f}\n" for x, y in zip(size, cost, strict=True))
        assert read(text).table.row_count == len(size)


@pytest.mark.parametrize("total", ["", "Total,,740\n"])
def test_the_parents_of_a_wbs_are_left_out(total):
    rows = "1.0,Vehicle,600\n1.1,Frame,350\n1.1.1,Wing,150\n1.1.2,Body,200\n1.2,Engine,250\n2,Data,140\n"
    upload = read("wbs,name,cost\n" + rows + total)
    assert columns(upload)["name"] == ["Wing", "Body", "Engine", "Data"]
    assert "line 2 " in warned(upload)["total_row_skipped"]


def test_the_average_of_two_items_is_left_out():
    assert cells(HEADER + "A,1,10\nB,2,20\nAverage,1.5,15\n")["cost"] == [10, 20]


def test_numbers_of_both_signs_make_no_totals_by_chance():
    values = np.random.default_rng(0).normal(size=(5_000, 6)).round(4)
    upload = read("a,b,c,d,e,f\n" + "\n".join(",".join(map(str, row)) for row in values))
    assert (upload.table.row_count, warned(upload)) == (5_000, {})


def test_a_total_of_gains_and_losses_is_still_found():
    rows = "job,variance\nA,510.25\nB,-498.5\nC,220.75\nD,-215.25\n"
    assert cells(rows + "All jobs,17.25\n")["job"] == list("ABCD")
    assert "possible_total" in warned(read(rows + "Net,17.25\n"))


@pytest.mark.parametrize("ids", ["P{}", "7{}"])
def test_a_project_with_its_own_name_and_id_is_no_total_because_one_figure_matches(ids):
    random = np.random.default_rng(0)
    for count in [*range(8, 30), 1_200]:
        figures = random.lognormal([10, 5, 18], 1, (count, 3)).round()
        figures[5, 0], figures[7, 1] = figures[:5, 0].sum(), figures[:7, 1].mean().round(2)
        links = [f"example.org/{at}" * (at not in (5, 7, count - 1) and random.random() < 0.9) for at in range(count)]
        rows = [f"Line {at},{links[at]},{ids.format(at)},{a},{b},{c}\n" for at, (a, b, c) in enumerate(figures)]
        upload = read("name,link,id,capacity,km,cost\n" + "".join(rows))
        assert (upload.table.row_count, upload.warnings) == (count, [])


def test_a_named_subtotal_with_no_id_is_left_out():
    rows = "P1,Wing,12,3120\nP2,Body,31,4190\n,Airframe,43,7310\nP3,Radar,9,3520\nP4,Radio,5,1800\n"
    assert cells("id,name,hours,cost\n" + rows)["cost"] == [3120, 4190, 3520, 1800]


def test_a_long_sparse_register_has_no_totals_by_chance():
    random = np.random.default_rng(1)
    figures = np.where(random.random((1_300, 3)) < 0.6, random.lognormal([6, 5, 9], 1.2, (1_300, 3)).round(-1), 0)
    rows = [
        f"Line {random.integers(3_000)},{f'example.org/{at}' * (random.random() < 0.7)},P{at},"
        + ",".join(f"{one:.0f}" * bool(one) for one in row)
        for at, row in enumerate(figures)
    ]
    upload = read("name,link,id,capacity,km,cost\n" + "\n".join(rows))
    assert (upload.table.row_count, upload.warnings) == (1_300, [])
