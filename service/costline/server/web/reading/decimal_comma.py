"""Cells typed for data whose file has a decimal comma. The library reads them with one, but the pages show a point."""

import re
from math import isnan

from costline.data.tables import Table
from costline.data.tables.values.numerals import parse_numeral
from costline.server.web.html_form import HtmlForm, path

_SWAPPED_MARKS = str.maketrans(".,", ",.")
_LAST_THREE_DIGITS = re.compile(r"[.,]([0-9]{3})")


def respell_typed_cells(form: HtmlForm, table: Table) -> None:
    """Those of a correction, and of a project that is to be added. Stops at one that reads two ways."""
    for column in (name for name in table.names if table.column(name).type == "number"):
        for field in (path("cells", column), *(["value"] if form.text("column") == column else [])):
            form.fill(field, form.read(field, _with_decimal_comma))
    form.stop_at_faults()


def _with_decimal_comma(text: str) -> str:
    if (numeral := parse_numeral(text)) is None:
        return text
    with_point, with_comma, _, _ = numeral
    if isnan(with_comma):
        return text.translate(_SWAPPED_MARKS)
    if not isnan(with_point) and with_point != with_comma:
        whole, decimal = (_LAST_THREE_DIGITS.sub(spelling, text) for spelling in (r"\1", r".\g<1>0"))
        raise ValueError(
            f"This can be read in two ways, since the file has a decimal comma. Type {whole} or {decimal}."
        )
    return text
