"""A JSON answer of many rows, written a piece at a time: as objects, all its rows would take several times its text."""

from io import BytesIO
from typing import Any

from costline.documents.common import Notice
from costline.estimation.arrays import pieces
from costline.estimation.prediction.answers import Fields
from costline.server.operations.predictions.replies import Reply, reply

CELLS_IN_A_PIECE = 50_000

# Inside a JSON string, these quotes would be escaped.
_BEFORE_THE_ROWS, _AFTER_THE_ROWS = b'"predictions":[', b'],"warnings":['


def long_reply(heading: dict[str, Any], answer: Fields, count: int, warnings: list[Notice]) -> Reply:
    """Byte for byte what `reply` gives for JSON by rows."""

    def written(rows: slice) -> tuple[bytes, bytes, bytes]:
        """The answer for only these rows: what comes before them, the rows, and what follows."""
        content = reply(heading, _part(answer, rows), warnings, False).content
        start, end = content.index(_BEFORE_THE_ROWS) + len(_BEFORE_THE_ROWS), content.rindex(_AFTER_THE_ROWS)
        return content[:start], content[start:end], content[end:]

    before, _, after = written(slice(0))
    text = BytesIO()
    text.write(before)
    fields = sum(len(field) if isinstance(field, dict) else 1 for field in answer.values())
    for rows in pieces(count, fields, CELLS_IN_A_PIECE):
        if rows.start:
            text.write(b",")
        text.write(written(rows)[1])
    text.write(after)
    return Reply(text.getvalue(), [])


def _part(answer: Fields, rows: slice) -> Fields:
    return {name: _part(field, rows) if isinstance(field, dict) else field[rows] for name, field in answer.items()}
