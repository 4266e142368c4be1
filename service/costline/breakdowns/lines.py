"""The rows of the elements' table as lines, each with a name and a code, and which of those are only notes."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from costline.breakdowns import notation
from costline.breakdowns.cells import Row
from costline.breakdowns.faults import Findings, as_one
from costline.breakdowns.values import figures_in
from costline.columns import folded
from costline.data.tables.layout.header import NOTE_START
from costline.data.tables.layout.summary_words import Word, summary_word_in
from costline.errors import Refusal
from costline.specs.outline import DEEPEST, code_key

ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NUMBER = re.compile(r"\d+[.,]\d+")
_CODE_AND_NAME = re.compile(r"(\d+(?:\.\d+)*\.?)\s+(?:[-–:] )?(\S.*)", re.DOTALL)
_SAYS_TOTAL = re.compile(r"^\W*(sub|grand)?[- ]?total\b|total\W*(\(.*\))?$", re.IGNORECASE)


@dataclass(eq=False)
class Line:
    row: Row
    name: str
    code: str | None
    parent: str | None
    figures: dict[str, Any]
    above: "Line | None" = None
    children: list["Line"] = field(default_factory=list)
    # What gave it its place in the tree. A reference is a code, or the column Parent or Level.
    placed_by: Literal["reference", "bold"] | None = None
    # Its other fields, once it is known to be an element.
    stated: dict[str, Any] = field(default_factory=dict)

    @property
    def has_cost(self) -> bool:
        return bool(self.figures.keys() - {"distribution"}) or self.row.has("model") or self.row.is_faulty

    @property
    def is_exact(self) -> bool:
        """A name in quotes is an element's, whatever it says."""
        return notation.unquoted(self.row.written("name")) is not None

    @property
    def says_total(self) -> bool:
        """Beyond doubt. A row with a code and a name such as 'Total station' is an element."""
        word, is_bare = summary_word_in(self.name)
        is_labelled = is_bare or (not self.code and bool(_SAYS_TOTAL.search(self.name)))
        return (word == Word.TOTAL and is_labelled) or not (self.name or self.code)

    @property
    def may_be_total(self) -> bool:
        is_kept = self.children or self.is_exact or self.row.table.options.keep_totals or self.row.has("model")
        return not is_kept and (self.says_total or summary_word_in(self.name)[0] == Word.TOTAL)

    @property
    def ancestors(self) -> list["Line"]:
        found, line = [], self.above
        while line and line not in found:
            found.append(line)
            if len(found) == DEEPEST:
                message = f"'{self.name[:60]}' is more than {DEEPEST} levels deep."
                raise as_one([Refusal("too_large", message, cell=self.row.cell("parent", "level", "code", "name"))])
            line = line.above
        return found


def lines_of(rows: list[Row]) -> list[Line]:
    lines = [
        Line(row, row.read("name") or "", _code(row, "code"), _code(row, "parent"), figures_in(row)) for row in rows
    ]
    _part_codes_from_names(lines)
    for line in lines:
        if line.code and not line.name and summary_word_in(line.code)[0] == Word.TOTAL:
            line.name, line.code = line.code, None
    _refuse_repeated_codes(lines)
    return lines


def without_notes(lines: list[Line], findings: Findings) -> list[Line]:
    """The elements and totals, among lines that are linked to their parents."""
    notes, grid = _notes(lines), lines[0].row.table.grid
    if notes:
        named = grid.name_rows([line.row.index for line in notes], grid.quote_row)
        message = f"Left out as a heading or a note, with no cost: {named}."
        findings.warn("row_skipped", message, rows=[line.row.line for line in notes])
    return without(lines, set(notes))


def without(lines: list[Line], left_out: set[Line]) -> list[Line]:
    """It also takes those out of their parents' children."""
    for line in lines:
        line.children = [child for child in line.children if child not in left_out]
    return [line for line in lines if line not in left_out]


def _code(row: Row, field: str) -> str | None:
    code, written = row.read(field), row.written(field)
    if ISO_DATE.fullmatch(written):
        row.fault(
            row.cell(field), f"The code has become a date, {written}. Format the column as text, and type it again."
        )
    if not _NUMBER.fullmatch(written):
        return code
    # A code that a formula counted up may be 1.2000000000000002.
    return f"{float(written.replace(',', '.')):.12g}" if len(written) > 15 else written.replace(",", ".")


def _part_codes_from_names(lines: list[Line]) -> None:
    """Where one column holds both, as in '1.2 Design'."""
    table = lines[0].row.table
    if table.has("code") and table.has("name"):
        return
    for line in lines:
        line.name, line.code = line.name or line.code or "", None
    found = [(line, parts) for line in lines if (parts := _CODE_AND_NAME.fullmatch(line.name))]
    if not table.has("name") and not found:
        for line in lines:
            line.code = line.name if any(map(str.isdigit, line.name)) else None
    elif 2 * len(found) > len(lines):
        for line, parts in found:
            line.code, line.name = parts[1], parts[2]


def _refuse_repeated_codes(lines: list[Line]) -> None:
    first: dict[str, Line] = {}
    for line in lines:
        if line.code and (earlier := first.setdefault(code_key(line.code), line)) is not line:
            if summary_word_in(line.name)[0] != Word.TOTAL:
                hint = f" A spreadsheet stores {line.code}0 as {line.code}, unless the column is formatted as text."
                message = f"The code {line.code} is also that of row {earlier.row.line}."
                line.row.fault(line.row.cell("code", "name"), message + (hint if _NUMBER.fullmatch(line.code) else ""))
            line.code = None


def _notes(lines: list[Line]) -> list[Line]:
    """Rows of words alone. Where one could as well be an element whose cost was forgotten, it is kept, and refused."""
    is_coded = 2 * sum(bool(line.code) for line in lines) > len(lines) and not lines[0].row.table.has("parent")
    totals = " | ".join(folded(line.name) for line in lines if line.says_total)
    last = max((at for at, line in enumerate(lines) if line.has_cost), default=len(lines))
    after_gap, notes = lines[0].row.table.grid.after_gap, set[Line]()
    later = range(last + 1, len(lines))
    footer = next((at for at in later if after_gap[lines[at].row.index] or lines[last].says_total), len(lines))
    # From the end, since a heading over nothing but notes is one too.
    for at, line in reversed(list(enumerate(lines))):
        is_footer = at >= footer
        if not notes.issuperset(line.children) or line.is_exact or line.row.table.options.keep_notes:
            continue
        if summary_word_in(line.name) == (Word.AVERAGE, True) and not line.code:
            line.row.fault(line.row.cell("name"), "An average is no element. Remove its row.")
        is_numbered = any(map(str.isdigit, line.code or "")) if is_footer else line.code
        if line.has_cost or (line.name and is_numbered) or any(map(line.row.has, ("probability", "times", "start"))):
            continue
        is_words = not line.name and not (
            line.code and _CODE_AND_NAME.fullmatch(f"{line.code} x") and " " not in line.code
        )
        is_heading = line.name and (is_coded or folded(line.name) in totals or NOTE_START.match(line.name))
        if is_footer or is_words or is_heading:
            notes.add(line)
    return [line for line in lines if line in notes]
