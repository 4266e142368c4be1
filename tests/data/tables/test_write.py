"""Answers written as CSV."""

import csv
import io

import polars as pl

from costline.data.tables.write import write_csv


def test_csv_answers_keep_every_digit_and_run_no_formula():
    answer = {"estimate": pl.Series([0.1 + 0.2, -1e-300, None]), "class": pl.Series(["=1+1", "-x", "a, b"])}
    _, *rows = csv.reader(io.StringIO(write_csv(answer).decode()))
    assert [float(row[0]) for row in rows[:2]] == [0.1 + 0.2, -1e-300]
    assert [row[1] for row in rows] == ["'=1+1", "'-x", "a, b"]
