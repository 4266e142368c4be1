"""A workbook that shows its hierarchy only by indentation or bold type is never counted twice."""

from contextlib import nullcontext, suppress
from random import Random

import pytest
from xlsxwriter import Workbook

import costline
from tests.support.office import convert


def written(path, text):
    """Rows end at a |. Each > before a name is a step of indentation, and a * makes the name bold."""
    with Workbook(path) as book:
        book.add_worksheet("Cover").write(0, 0, "For the board", book.add_format({"bold": True}))
        sheet = book.add_worksheet("Costs")
        for row, line in enumerate(text.split("|"), start=2):
            for column, cell in enumerate(line.split(","), start=1):
                look = book.add_format({"bold": "*" in cell, "indent": cell.count(">")})
                is_number = cell.replace(".", "").isdigit()
                sheet.write(row, column, float(cell) if is_number else cell.strip(">*"), look)
    return path


def parents(path):
    budget = costline.estimate(path, trials=100)
    return budget.total.point, {one.name: one.parent for one in budget.elements if one.parent}


SHIP = {"Hull": "Ship", "Mast": "Ship"}
TREES = [
    ("Name,Cost|Ship,120|>Hull,100|>Mast,20", 120, SHIP),
    ("Name,Cost|*Ship,120|Hull,100|Mast,20|*Trials,7", 127, SHIP),
    ("Name,Cost|*Ship,100|Hull,100|*Yard,4|Dock,4", 104, {"Hull": "Ship", "Dock": "Yard"}),
    ("Name,Cost|Hull,100|Mast,20|*Ship,120|Dock,4|*Yard,4|*Total,124", 124, SHIP | {"Dock": "Yard"}),
    ("Name,Cost|*Ship,100|Hull,66.6|Mast,33.3", 99.9, SHIP),
    ("Name,Cost|*Ship,120|>*Hull,100|>>Keel,100|>*Mast,20", 120, SHIP | {"Keel": "Hull"}),
    ("No,Name,Cost|1,*Ship,120|2,Hull,100|3,Mast,20", 120, SHIP),
    ("WBS,Name,Cost|1,Ship,|1.1,>Hull,100|,>>Keel,100|1.2,>Mast,20", 120, SHIP | {"Keel": "Hull"}),
    ("WBS,Name,Cost|1,*Ship,120|1.1,Hull,100|1.2,Mast,20|2,*Trials,120", 240, SHIP),
    ("Name,Cost|Hull,100|Mast,20|*Subtotal,120|Fee,5|*Total,125", 125, {}),
    ("Name,Cost|*Hull,100|*Mast,20|*Total,120", 120, {}),
    ("Name,Cost|Hull,100|Mast,20||*Notes|Prices exclude tax", 120, {}),
    ("Name,Parent,Cost|*Hull,,100|>Mast,,20", 120, {}),
]


@pytest.mark.parametrize(("text", "point", "tree"), TREES)
def test_the_looks_give_the_tree(tmp_path, text, point, tree):
    assert parents(written(tmp_path / "costs.xlsx", text)) == (pytest.approx(point), tree)


def test_an_ods_has_the_same_looks(tmp_path):
    convert([written(tmp_path / f"{at}.xlsx", text) for at, (text, _, _) in enumerate(TREES[:6])], "ods", tmp_path)
    for at, (_, point, tree) in enumerate(TREES[:6]):
        assert parents(tmp_path / f"{at}.ods") == (pytest.approx(point), tree)


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("Name,Cost|*Ship,130|Hull,100|Mast,20", "C4"),
        ("Name,Cost|Ship,130|>Hull,100|>Mast,20", "C4"),
        ("Name,Cost|*Build,129|*Ship,120|Hull,100|Mast,20|*Yard,9|Dock,9|*Fee,3", "C4"),
        ("Name,Cost|*Ship,|Hull,66.6|Mast,33.3|*Afloat,100|*Fee,3", "C7"),
    ],
)
def test_a_subtotal_that_cannot_be_placed_is_refused(tmp_path, text, cell):
    with pytest.raises(costline.Refusal) as caught:
        parents(written(tmp_path / "costs.xlsx", text))
    assert [one.cell for one in caught.value.faults] == [f"Costs!{cell}"]


@pytest.mark.parametrize("look", ["indented", "bold"])
@pytest.mark.parametrize("seed", range(8))
def test_any_tree_gives_its_sum_or_a_refusal(tmp_path, look, seed):
    random, leaves = Random(seed), []

    def rows(name, depth):
        first, under = len(leaves), []
        if depth < 2 and random.random() < 0.7:
            under = [row for at in range(random.randint(1, 3)) for row in rows(f"{name}x{at}", depth + 1)]
        else:
            leaves.append(random.randint(1, 999))
        mark = ">" * depth if look == "indented" else "*" * bool(under or not depth)
        own = f"{mark}{name},{sum(leaves[first:])}"
        return [*under, own] if seed % 2 else [own, *under]

    every = [*rows("A", 0), *rows("B", 0), *rows("C", 0)]
    path = written(tmp_path / "costs.xlsx", "|".join(["Name,Cost", *every]))
    # Bold type shows only two levels. Parents that stand below are told by a table that opens with parts.
    may_be_unclear = look == "bold" or (seed % 2 and not every[0].startswith(">"))
    with suppress(costline.Refusal) if may_be_unclear else nullcontext():
        assert parents(path)[0] == sum(leaves)
