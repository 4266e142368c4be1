"""What was learned of a column survives a step, and a model is told only of its own columns."""

import numpy as np
import pytest

import costline
from costline.modelling.drivers import ranked_drivers
from costline.reports.source_listings import data_warnings
from tests.data.preparation.steps import Prepared, formula, keep

pytestmark = pytest.mark.filterwarnings("ignore::costline.CostlineWarning")

RANDOM = np.random.default_rng(0)
RECORDS = {"e": list(range(7_001, 7_061)), "lane": [1, 2, 3, 4] * 15, "cost": RANDOM.uniform(10, 90, 60).tolist()}
FILE = (
    b"name,kind,x,year,cost,spare,spare\n"
    b"Ash,a,1,2020,12,1,1\nBeech,a,2,2021,19,n/a,2\nCedar,a,3,2020,TBD,3,3\nDeal,b,?,2021,38,4,7\n"
    b"Elm,a,5,2020,52,5,2\nFir,a,6,2021,61,6,1\nGum,,7,2021,69,9,4\nHolly,a,8,2020,83,2,2\nTotal,,,,334,,\n"
)
INDEX = b"year,level,other\n2019,n/a,1\n2020,100,2\n2021,104,n/a\n2022,108,4\n"


def flags(prepared):
    return {one.column: [w.code for w in one.warnings] for one in ranked_drivers(prepared.table, "cost")[1].items}


def test_record_numbers_keep_their_flag_when_rows_are_removed():
    assert flags(Prepared(RECORDS, keep("lane < 3"), keep("cost < 50"), formula("copy", "e"))) == {
        "e": ["identifier"],
        "copy": ["identifier"],
        "lane": [],
    }


def test_a_column_worked_out_from_the_target_is_flagged_whatever_the_formula():
    assert flags(Prepared(RECORDS, formula("dear", "if(cost > 50, 2, 1)")))["dear"] == ["leakage"]


def test_lost_rows_come_first_and_a_model_shows_only_its_own_warnings():
    index = {"dataset": costline.read(INDEX), "year": "year", "raw": "level"}
    inflate = {"kind": "inflation", "column": "cost", "into": "real", "year": "year", "base_year": 2022, "index": index}
    ready = costline.read(FILE).prepare([formula("odd", "1 / (x - 1)"), keep("kind = 'a'"), inflate])
    shown = data_warnings(costline.fit(ready, "real", ["x"], form="linear").fit)

    assert [one.code for one in ready.warnings[:3]] == ["rows_dropped", "total_row_skipped", "result_missing"]
    assert len(shown.rows) == 4
    for words in "Gum", "Total", "column 'cost'", "column 'level'":
        assert any(words in message for _, message in shown.rows)
    assert f"{len(ready.warnings) - 4} more" in shown.note


def test_a_warning_stored_without_its_column_is_still_shown():
    dataset = costline.read(FILE)
    dataset.document.warnings = [one.model_copy(update={"column": None, "columns": ()}) for one in dataset.warnings]

    assert len(data_warnings(costline.fit(dataset, "cost", ["x"], form="linear").fit).rows) == len(dataset.warnings)


def test_a_cell_that_could_not_be_read_in_a_row_since_removed_is_not_shown():
    for where, is_shown in ("name <> 'Deal'", False), ("name <> 'Ash'", True):
        model = costline.fit(costline.read(FILE).prepare([keep(where)]), "cost", ["x"], form="linear")
        assert any("column 'x'" in message for _, message in data_warnings(model.fit).rows) == is_shown


def test_the_files_unit_survives_a_step_that_keeps_the_unit():
    index = {"dataset_id": "index", "year": "year", "raw": "level"}
    inflate = {"kind": "inflation", "column": "a", "into": "real", "year": 2020, "base_year": 2022, "index": index}
    steps = formula("sum", "round(a + b, 0)"), formula("scaled", "a / 1000"), inflate
    table = Prepared("name,a,b\n,$K,$K\nAsh,12,3\nElm,19,5\n", *steps, index=INDEX.decode()).table

    assert [table.whole(name).file_unit for name in ("sum", "scaled", "real")] == ["$K", "", "$K"]
