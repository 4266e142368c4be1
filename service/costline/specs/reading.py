"""How a file is to be read."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, WithJsonSchema

from costline.errors import Refusal, quoted
from costline.specs.common import Name, Request

_MARK_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|", "point": "."}


def _mark(value: object) -> object:
    """Marks are awkward to type in a URL, so each also has a name."""
    return _MARK_NAMES.get(value, value) if isinstance(value, str) else value


DateOrder = Literal["dmy", "mdy"]
Separator = Annotated[
    Literal[",", ";", "\t", "|"],
    BeforeValidator(_mark),
    # Client generators make a name of each value, and can make none of a tab.
    WithJsonSchema({"type": "string", "enum": [",", ";", "tab", "|"]}),
]


class ReadOptions(Request):
    """Each is worked out from the file when it is left out."""

    sheet: Name | None = Field(None, description="A sheet's name, or its position from 1")
    header_row: int | None = Field(
        None, ge=0, le=2**31, description="The line or sheet row of the column names; 0 if there is none"
    )
    last_row: int | None = Field(None, ge=1, le=2**31, description="The last line or sheet row to read")
    separator: Separator | None = Field(None, description="Also by name: comma, semicolon, tab or pipe")
    decimal: Annotated[Literal[".", ","], BeforeValidator(_mark)] | None = Field(
        None, description="The decimal mark. Also by name: point or comma"
    )
    encoding: str | None = Field(None, max_length=40, description="Such as utf-8, cp1251 or shift_jis")
    date_order: DateOrder | None = Field(None, description="Whether 01/02/2024 has its day or month first")
    dash: Literal["zero", "missing"] | None = Field(None, description="What every dash among numbers means")
    keep_totals: bool = Field(False, description="Keep total, subtotal and average rows as items")
    keep_notes: bool = Field(False, description="Keep footnotes, units and repeated headers as items")
    pad_rows: bool = Field(False, description="A short line lacks its last cells, even if its values look shifted")


_ALSO_WITHOUT_A_FILE = {"name", "label", "decimal", "date_order", "dash", "keep_totals"}


class UploadOptions(ReadOptions):
    name: Name | None = Field(None, description="Left out: the file's name, where a form gives one")
    label: Name | None = Field(
        None, description="The column that names the rows. Left out: the first of text whose values all differ"
    )

    def refuse_those_for_files(self, because: str) -> None:
        if for_files := sorted(self.model_fields_set - _ALSO_WITHOUT_A_FILE):
            raise Refusal("invalid_request", f"{because}, so remove what is for files: {quoted(for_files)}.")
