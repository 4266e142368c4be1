"""A workbook that is saved for an item shows its prediction, before and after it is recalculated."""

import pytest

from costline.estimation.prediction.one_item import input_types
from tests.reports.catalogue import ITEMS
from tests.reports.excel.spreadsheets import named, recalculated, typed_into, values_of

CHANGES = {
    "dates and booleans": {"started": 2012.3456},
    "curves": {},
    "weights": {},
    "pooled": {"site": "orbit"},
    "zero costs": {},
    "square root": {},
    "weighted curve with rate": {"first": 2000, "last": 2040},
    "published": {},
    "published percentage": {},
}


def test_it_shows_the_items_estimate_and_p80(models, tmp_path, monkeypatch):
    monkeypatch.setattr("costline.reports.excel.item_list.MOST_ITEMS", 1)
    items = {
        kind: {name: (ITEMS[0][0] | changes)[name] for name in input_types(models[kind].fit.model)}
        for kind, changes in CHANGES.items()
    }
    files = {kind: models[kind].workbook(item=item, data=False) for kind, item in items.items()}
    books = recalculated({kind: typed_into(content, {}) for kind, content in files.items()}, tmp_path)

    for kind, item in items.items():
        expected = models[kind].predict(item, percentiles=[80])
        for book in values_of(files[kind]), books[kind]:
            shown = [named(book, name).value for name in ("estimate", "item_p80")]
            assert shown == pytest.approx([expected["estimate"], expected["p80"]], rel=1e-9), kind
