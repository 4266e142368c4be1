"""Checks the quotes in a text file, and rewrites lines whose quoting polars would misread."""

import csv
from io import BytesIO
from itertools import chain

import polars as pl


def is_one_row(lines: list[str], separator: str, spaced: bool = False) -> bool:
    """A row of several lines may be a stray quote, or a ditto mark, that has swallowed the rows below it."""
    try:
        row = next(csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True))
    except csv.Error:
        return False
    edges = (separator, "\r", "\n")
    return not any(cell.startswith(edges) and cell.endswith(edges) and separator in cell for cell in row)


def is_well_quoted(block: bytes, separator: str) -> bool:
    """Whether each line is one row, and each quote is where it should be. What polars makes of others is undefined."""
    if b'"' not in block:
        return True
    cell = rf'"(?:[^"\n]|"")*"|[^"{separator}\n]*'
    return contains(block, rf"\A(?:(?:{cell})(?:[{separator}]|\r?\n|\z))*\z")


def contains(block: bytes, pattern: str) -> bool:
    """polars searches many times faster than `re`."""
    return bool(pl.Series([block]).cast(pl.String).str.contains(pattern).item())


def requoted(content: bytes, start: int, stop: int, separator: str) -> tuple[list[bytes], list[int], int] | None:
    """The rows that start in this range as well-quoted lines, how many lines each took, and where they end."""
    file = BytesIO(content)
    file.seek(start)
    rows, spans = [], []
    while (start := file.tell()) < stop:
        line, span = file.readline(), 1
        if b'"' in line:
            reader = csv.reader(map(bytes.decode, chain([line], file)), delimiter=separator)
            try:
                cells = next(reader)
            except csv.Error:
                return None
            span = reader.line_num
            if span > 1 and not is_one_row([content[start : file.tell()].decode()], separator):
                return None
            # A line break in a cell is read as a space anyway.
            line = "\0".join(cells).replace('"', '""').replace("\r", " ").replace("\n", " ").encode()
            line = b'"' + line.replace(b"\0", f'"{separator}"'.encode()) + b'"\n'
        rows.append(line)
        spans.append(span)
    return rows, spans, file.tell()
