"""The long, regular part of a text file, read through polars a block at a time."""

import numpy as np
import polars as pl

from costline.tables.grid import EMPTY, EXACT_INTEGERS, PLAIN, Grid

_BLOCK_BYTES = 2**22


def count_bytes(content: bytes, character: str) -> int:
    """Several times faster than `bytes.count`."""
    codes = np.frombuffer(content, np.uint8)
    blocks = (codes[at : at + _BLOCK_BYTES] for at in range(0, len(codes), _BLOCK_BYTES))
    return sum(int(np.count_nonzero(block == ord(character))) for block in blocks)


def likely_dtypes(sample: Grid, decimal: str | None) -> list[pl.DataType]:
    """The text can be skipped for whole numbers, and for measurements whose mark is known to be the point."""
    plain = sample.codes.all(axis=1) & ~sample.has_text & (sample.places >= 0).all(axis=1)
    whole = plain & ~sample.places.any(axis=1)
    pointed = ((sample.places > 0) & (sample.codes == PLAIN)).any(axis=1) if decimal is None else decimal == "."
    # Codes repeat, and keep their text so that 1.10 is not 1.1.
    varied = (np.diff(np.sort(sample.numbers)) > 0).mean(axis=1) > 0.5
    outline = ((sample.places == 1).sum(axis=1) > 0.3 * sample.height) & (sample.places <= 3).all(axis=1)
    outline &= (sample.places > 1).any(axis=1) | (sample.numbers % 1 > 0).all(axis=1)
    measured = plain & pointed & varied & ~outline
    return [
        pl.Int64() if is_whole else pl.Float64() if is_measured else pl.String()
        for is_whole, is_measured in zip(whole.tolist(), measured.tolist(), strict=True)
    ]


def fill_rows(grid: Grid, row: int, body: bytes, offset: int, separator: str, dtypes: list[pl.DataType]) -> bool:
    """Fills the grid from `row` with the lines from `offset`. False unless each is one well-formed row."""
    names = [str(column) for column in range(grid.width)]
    # polars takes the width from the first line that it sees, so each block is given a header.
    header = separator.join(names).encode() + b"\n"
    while offset < len(body):
        stop = body.find(b"\n", offset + _BLOCK_BYTES) + 1 or len(body)
        block = header + memoryview(body)[offset:stop]
        rows = slice(row, row + count_bytes(block, "\n") - block.endswith(b"\n"))
        try:
            if not _fill_block(grid, rows, block, separator, dict(zip(names, dtypes, strict=True))):
                return False
        except pl.exceptions.PolarsError:
            return False
        row, offset = rows.stop, stop
    return True


def _fill_block(grid: Grid, rows: slice, block: bytes, separator: str, schema: dict[str, pl.DataType]) -> bool:
    if b'"' in block and not _is_well_quoted(block, separator):
        return False
    frame = pl.read_csv(block, separator=separator, schema=schema, ignore_errors=True)
    if frame.height != rows.stop - rows.start:
        return False
    texts, doubtful = {}, []
    for column, series in enumerate(frame.get_columns()):
        if isinstance(schema[series.name], pl.String):
            texts[column] = series
        elif abs(numbers := series.to_numpy().astype(np.float64, copy=False)).max() < EXACT_INTEGERS:
            grid.numbers[column, rows], grid.codes[column, rows] = numbers, PLAIN
        else:
            doubtful.append(column)
    if doubtful:
        again = pl.read_csv(block, separator=separator, infer_schema=False, columns=doubtful)
        texts.update(zip(doubtful, again.get_columns(), strict=True))
    if texts:
        grid.put((list(texts), rows), grid.lexicon.encode_texts(pl.concat(texts.values())), (len(texts), -1))
    # polars pads a short line silently, so lines that end in a blank have their cells counted.
    open_ended = np.flatnonzero(grid.codes[-1, rows] == EMPTY)
    if open_ended.size and grid.lengths is not None:
        lines = pl.read_lines(block).to_series().gather(open_ended + 1)
        unquoted = lines.str.replace_all(f'(^|[{separator}])"(?:[^"]|"")*"', "${1}")
        grid.lengths[rows][open_ended] = unquoted.str.count_matches(separator, literal=True).to_numpy() + 1
    return True


def _is_well_quoted(block: bytes, separator: str) -> bool:
    """What polars makes of any other quotes is undefined."""
    cell = rf'"(?:[^"\n]|"")*"|[^"{separator}\n]*'
    pattern = rf"\A(?:(?:{cell})(?:[{separator}]|\r?\n|\z))*\z"
    return bool(pl.Series([block]).cast(pl.String).str.contains(pattern).item())
