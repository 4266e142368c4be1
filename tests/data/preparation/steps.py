"""Steps on small tables, without the service."""

import pytest

from costline.data.preparation.common import StepContext
from costline.data.preparation.steps import prepare
from costline.data.tables import read_columns, read_file
from costline.data.tables.stored import from_bytes, to_bytes
from costline.errors import Refusal
from costline.limits import Limits
from costline.specs.preparation import DerivationRequest
from costline.specs.reading import ReadOptions

LIMITS = Limits()


def _upload(data):
    return read_file(data.encode(), ReadOptions(), LIMITS) if isinstance(data, str) else read_columns(data, LIMITS)


class Prepared:
    """`data` is columns, or a CSV's text. So are the `others`, by id, unless they are `Prepared` themselves."""

    def __init__(self, data, *steps, limits=LIMITS, **others):
        upload = _upload(data)
        tables = {id: one.table if isinstance(one, Prepared) else _upload(one).table for id, one in others.items()}
        context = StepContext(limits, upload.reading, tables.__getitem__)
        table, self.effects = prepare(upload.table, DerivationRequest(steps=steps).steps, context)
        # Whatever a step makes must survive being stored.
        self.table = from_bytes(to_bytes(table))

    def __getitem__(self, name):
        return [row[name] for row in self.table.rows(0, self.table.row_count)]

    def codes(self, name):
        column = self.table.column(name, as_category=True)
        return [column.labels[int(code)] if code == code else None for code in column.values]

    def money(self, name):
        money = self.table.whole(name).money
        return money.unit, money.base_year

    @property
    def warnings(self):
        return {warning.code: warning.message for effect in self.effects for warning in effect.warnings}


def refusal(code, data, *steps, **others):
    with pytest.raises(Refusal) as raised:
        Prepared(data, *steps, **others)
    assert raised.value.code == code, raised.value.detail
    return raised.value.detail


def keep(where):
    return {"kind": "filter", "where": where}


def formula(column, text):
    return {"kind": "formula", "column": column, "formula": text}


def describe(column, unit=None, base_year=None):
    return {"kind": "describe", "column": column, "unit": unit, "base_year": base_year}


def correct(row, **values):
    return {"kind": "correct", "label" if isinstance(row, str) else "row": row, "values": values}


def append(id="more", **options):
    return {"kind": "append", "dataset_id": id, **options}


def inflation(year="year", base_year=2022, into="real", dataset_id="index", **index):
    index = {"dataset_id": dataset_id, "year": "fy", "raw": "raw", **index}
    return {"kind": "inflation", "column": "cost", "into": into, "year": year, "base_year": base_year, "index": index}
