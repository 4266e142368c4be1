"""Sorts the rows of the elements' table into elements, totals and notes, and finds each element's parent."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from costline.breakdowns import notation
from costline.breakdowns.cells import Row
from costline.breakdowns.faults import Findings, as_one
from costline.breakdowns.values import figures_in
from costline.columns import folded
from costline.data.tables.layout.header import NOTE_START
from costline.data.tables.layout.summary_words import Word, summary_word_in
from costline.errors import Refusal, quoted
from costline.progress import stoppable
from costline.specs.outline import DEEPEST, Outline, code_key

ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NUMBER = re.compile(r"\d+[.,]\d+")
_CODE_AND_NAME = re.compile(r"(\d+(?:\.\d+)*\.?)\s+(?:[-–:] )?(\S.*)", re.DOTALL)
_SAYS_TOTAL = re.compile(r"^\W*(sub|grand)?[- ]?total\b|total\W*(\(.*\))?$", re.IGNORECASE)
# One stray space is no indentation.
_LEAST_INDENT = 2


@dataclass(eq=False)
class Line:
    row: Row
    name: str
    code: str | None
    parent: str | None
    figures: dict[str, Any]
    above: "Line | None" = None
    children: list["Line"] = field(default_factory=list)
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


def lines_of(rows: list[Row], findings: Findings) -> list[Line]:
    """The elements and totals, each linked to its parent."""
    lines = [
        Line(row, row.read("name") or "", _code(row, "code"), _code(row, "parent"), figures_in(row)) for row in rows
    ]
    _part_codes_from_names(lines)
    for line in lines:
        if line.code and not line.name and summary_word_in(line.code)[0] == Word.TOTAL:
            line.name, line.code = line.code, None
    _refuse_repeated_codes(lines)
    _link(lines)
    notes = _notes(lines)
    if notes:
        named = rows[0].table.grid.name_rows([line.row.index for line in notes], rows[0].table.grid.quote_row)
        message = f"Left out as a heading or a note, with no cost: {named}."
        findings.warn("row_skipped", message, rows=[line.row.line for line in notes])
    left_out = set(notes)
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


def _link(lines: list[Line]) -> None:
    outline = Outline(lines)
    for place, line in enumerate(stoppable(lines)):
        found = outline.parents_of(place)
        if line.parent is not None and len(found) != 1:
            labels = quoted([outline.labels[one] for one in found])
            fault = f"could mean {labels}. Give its code" if found else "is no element"
            line.row.fault(line.row.cell("parent"), f"The parent '{line.parent[:60]}' {fault}.")
        line.above = lines[found[0]] if found else None
    if not any(line.above for line in lines):
        _link_by_depth(lines)
    for line in lines:
        if line.above:
            line.above.children.append(line)


def _link_by_depth(lines: list[Line]) -> None:
    """By the column Level or, without one, by the spaces before each name."""
    table, open_lines = lines[0].row.table, list[tuple[int, Line]]()
    step = 1 if table.has("level") else _LEAST_INDENT
    for line in lines:
        name = line.row.raw(line.row.column("name") or 0).expandtabs()
        depth = line.row.read("level") if table.has("level") else len(name) - len(name.lstrip())
        if depth is None:
            if line.has_cost and not line.may_be_total:
                line.row.fault(line.row.cell("level"), f"'{line.name[:60]}' has no level.", "missing_value")
            continue
        while open_lines and open_lines[-1][0] > depth - step:
            open_lines.pop()
        line.above = open_lines[-1][1] if open_lines else None
        # A total under its parts is not the parent of the next group.
        open_lines += [] if line.says_total and open_lines else [(depth, line)]
    if any(line.above for line in lines):
        if not any(line.code for line in lines) and max(Counter(folded(line.name) for line in lines).values()) > 1:
            _number_in_outline(lines)
        for line in lines:
            line.parent = (line.above.code or line.above.name) if line.above else None


def _number_in_outline(lines: list[Line]) -> None:
    """Names may repeat only if codes differ."""
    counts, parents = Counter[Line | None](), {above for line in lines for above in line.ancestors}
    for line in lines:
        if not line.says_total and (line.has_cost or line in parents):
            counts[line.above] += 1
            line.code = (f"{line.above.code}." if line.above and line.above.code else "") + str(counts[line.above])


def _notes(lines: list[Line]) -> list[Line]:
    """Rows of words alone. Where one could as well be an element whose cost was forgotten, it is kept, and refused."""
    is_coded = 2 * sum(bool(line.code) for line in lines) > len(lines) and not lines[0].row.table.has("parent")
    totals = " | ".join(folded(line.name) for line in lines if line.says_total)
    last = max((at for at, line in enumerate(lines) if line.has_cost), default=len(lines))
    notes, is_footer = [], False
    for at, line in enumerate(lines):
        is_footer |= at > last and bool(line.row.table.grid.after_gap[line.row.index] or lines[last].says_total)
        if line.children or line.is_exact or line.row.table.options.keep_notes:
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
            notes.append(line)
    return notes
