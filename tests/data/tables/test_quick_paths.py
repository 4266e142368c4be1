"""What is done to a whole column at once must agree with what is done to one cell."""

import sys
from itertools import product

import numpy as np
import polars as pl
import pytest

from costline.data.tables.lexicon import Lexicon
from costline.data.tables.own_columns import as_cells, series_for
from costline.data.tables.read import read_file
from costline.data.tables.values.cells import (
    all_tidied,
    are_plain_names,
    label_key,
    label_keys,
    parse_cell,
    text_of,
    tidy,
)
from costline.limits import Limits
from costline.specs.reading import ReadOptions
from tests.data.tables.reading import columns, read

WORDS = """São Mühlbach Straße ΟΔΟΣ İzmir Москва 東京 Ｎｏ ｙｅｓ １２ e\u0301 \u212a
no Yes TRUE n/a TBD nan inf Mon Tuesday sept May MARCH dec USD US$ R$ kr zł Kč Rs. € PT Err: 40H30M
0 1 5 12 31 502 2024 1.0 1st 2024-01-31 10:30 . , - – / ( ) ' = # % kg"""
PIECES = [*WORDS.split(), *" " * 15, *"\t\n\xa0\u200b\u3000\x1f"]


@pytest.fixture(scope="module")
def texts():
    random = np.random.default_rng(0)
    picks = zip(random.integers(len(PIECES), size=(20_000, 5)), random.integers(1, 6, 20_000), strict=True)
    mixed = ["".join(PIECES[at] for at in row[:count]) for row, count in picks]
    named = product(["", "Mon ", "Tues., "], ["Jan", "sept.", "JUNE,"], " -/", ["24", "2024", "3rd, 2024"])
    iso = product(["0000", "1599", "1600", "1900", "2023", "2024", "2400", "2401"], range(14), range(33))
    return [*mixed, *map("".join, named), "Fri 3 May 2024", *(f"{y}-{m:02}-{d:02}" for y, m, d in iso)]


def test_cells_read_in_bulk_are_as_if_parsed(texts):
    lexicon = Lexicon()
    for block in (texts[::2], texts):
        numbers, _, codes = lexicon.encode_texts(pl.Series(block))
    for at in np.flatnonzero(np.isnan(numbers)):
        assert repr(lexicon.cells[codes[at]]) == repr(parse_cell(texts[at]))
    assert len(set(lexicon.raw[3:])) == len(lexicon.raw[3:])


def test_ordinary_names_need_no_parsing():
    names = ["São Bento 4", "Northgate", "Marina depot 12", "Sunderland", "Kraków", "EUROPA 2", "東京 1", "Anne’s Quay"]
    assert are_plain_names(pl.Series(names)).all()


def test_keys_made_in_bulk_are_those_of_each_label(texts):
    letters = [one for one in map(chr, range(sys.maxunicode // 8)) if one.isprintable()]
    for labels in (texts, letters, ["Pump"], []):
        assert label_keys(labels).to_list() == list(map(label_key, labels))


def test_texts_tidied_together_are_as_if_tidied_alone(texts):
    for pair in zip(texts[::2], texts[1::2], strict=False):
        assert all_tidied(list(pair)) == list(map(tidy, pair))


def test_numbers_are_written_as_python_writes_them():
    random = np.random.default_rng(0)
    numbers = (random.normal(size=5_000) * 10.0 ** random.integers(-9, 20, 5_000)).tolist()
    cells = [*numbers, *(round(one, 2) for one in numbers), 0, -0.0, 7, 1e-4, 1e15, 10**15 - 1, np.inf, np.nan]
    assert series_for(as_cells([*cells, None]), "csv").to_list() == [*map(text_of, cells), None]


@pytest.mark.parametrize("mark", [".", ","])
def test_numbers_are_handed_back_with_their_decimals(mark):
    random = np.random.default_rng(0)
    numbers, places = random.normal(size=300) * 10.0 ** random.integers(-7, 5, 300), random.integers(1, 10, 300)
    written = [f"{number:.{count}f}".replace(".", mark) for number, count in zip(numbers, places, strict=True)]
    content = "item;cost\n" + "".join(f"part {at};{text}\n" for at, text in enumerate(written))
    _, costs = read_file(content.encode(), ReadOptions(), Limits(), echo=True).own.read()
    assert costs.tolist() == written


@pytest.mark.parametrize("word", ["Total", "Итого", "∑"])
def test_a_total_is_found_among_many_accented_names(word):
    upload = read("item,cost\n" + "".join(f"São Bento {at},{at}\n" for at in range(300)) + f"{word},44850\n")
    assert columns(upload)["cost"] == list(range(300))
