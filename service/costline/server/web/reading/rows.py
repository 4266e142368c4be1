"""One project of a dataset: by its name, or as `row 12` where it has no name of its own."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from costline.columns import Names, row_named
from costline.data.tables import Table
from costline.errors import Refusal, row_list
from costline.server.web.html_form import HtmlForm, without_blanks
from costline.specs.fitting import Exclusion

_BY_NUMBER = re.compile(r"(row *)?([0-9]{1,9})", re.IGNORECASE)


class Projects:
    def __init__(self, table: Table) -> None:
        self._names, self._count = table.row_names or (), table.row_count
        self._uses = Counter(filter(None, self._names))
        self._known = Names(self._uses)

    def reference(self, row: int) -> str:
        """What to type for that row, counted from 1."""
        name = self._names[row - 1] if self._names else None
        return name if name and self._uses[name] == 1 else f"row {row}"

    def named_in(self, form: HtmlForm, field: str) -> dict[str, Any]:
        text = form.text(field) or ""
        found, by_number = self._known.matches(text), _BY_NUMBER.fullmatch(text)
        # Names may be numbers, so a mistyped one must not pass for a row's number.
        if by_number and not found and (by_number[1] or not self._names):
            if int(by_number[2]) not in range(1, self._count + 1):
                form.add_fault(field, f"The rows run from 1 to {self._count:,}.")
            return {"row": int(by_number[2])}
        if sum(self._uses[name] for name in found) > 1:
            rows = [row for row, name in enumerate(self._names, start=1) if name in found]
            form.add_fault(field, f"That is the name of {row_list(rows)}. Type one of them, as in “row {rows[0]}”.")
        elif not (text and self._names):
            form.add_fault(field, "Say which project." if self._names else "Type the number of its row.")
        elif by_number and not found:
            form.add_fault(field, f"No project has that name. For a row’s number, type “row {by_number[2]}”.")
        return {"label": text}

    def row_in(self, form: HtmlForm, field: str) -> int | None:
        """The row, from 1. A bare number is taken for a row, so the page must show the project before it acts."""
        text = form.text(field) or ""
        if text.isascii() and text.isdigit() and not self._known.matches(text):
            form.fill(field, f"row {text}")
        named = self.named_in(form, field)
        if form.has_fault(field):
            return None
        try:
            return named.get("row") or row_named(self._names)(named["label"])
        except Refusal as refusal:
            form.add_fault(field, refusal.detail)
            return None


def exclusions_in(form: HtmlForm, table: Table) -> list[dict[str, Any]]:
    projects, rows = Projects(table), form.compact("exclude")
    return [
        without_blanks(**projects.named_in(form, f"{row}.label"), reason=form.text(f"{row}.reason")) for row in rows
    ]


def show_exclusions(form: HtmlForm, exclusions: Sequence[Exclusion]) -> None:
    for place, exclusion in enumerate(exclusions):
        form.fill(f"exclude.{place}.label", exclusion.label or f"row {exclusion.row}")
