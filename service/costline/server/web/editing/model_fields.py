"""The fields of the open element's model: which inputs all its lots or items share, and which each gives itself."""

from dataclasses import dataclass
from functools import cached_property

from costline.documents.models import ModelInput
from costline.estimation.fit import Fit
from costline.server.web.html_form import HtmlForm, path
from costline.server.web.reading.project import PART

_SHARED, _ROWS, _ITEMISED = f"{PART}.inputs", f"{PART}.rows", f"{PART}.itemised"


@dataclass
class ModelFields:
    form: HtmlForm
    fit: Fit | None
    inputs: list[ModelInput]

    @property
    def has_lots(self) -> bool:
        return bool(self.fit and self.fit.model.terms.has_lots)

    @cached_property
    def has_items(self) -> bool:
        is_ticked = any(map(self.form.is_ticked, [_ITEMISED, *self.form.rows(_ROWS)]))
        return not self.has_lots and (is_ticked or bool(self._in_rows))

    @cached_property
    def by_row(self) -> list[ModelInput]:
        """The inputs in each row: a lot's first and last unit, and any that the rows do not share."""
        return [
            one
            for place, one in enumerate(self.inputs)
            if (self.has_lots and place < 2)
            or one.name in self._in_rows
            or (self.has_items and not self.is_shared(one))
        ]

    def is_shared(self, known: ModelInput) -> bool:
        return self.form.has_any(path(_SHARED, known.name))

    def fill(self, typed: HtmlForm) -> None:
        """Copies the inputs that were typed on the model's own page."""
        for place, known in enumerate(self.inputs):
            within = f"{_ROWS}.0" if self.has_lots and place < 2 else _SHARED
            self.form.fill(path(within, known.name), typed.text(known.name))

    def itemise(self) -> None:
        """What was typed for the one item becomes the first of several."""
        for name, text in list(self.form.pairs(_SHARED)):
            self.form.choose(f"{_ROWS}.0{name.removeprefix(_SHARED)}", [text])
        self.form.clear(_SHARED)
        self.form.fill(_ITEMISED, True)
        if not self.inputs:
            self.form.fill(_ROWS, [True, True])

    @cached_property
    def _in_rows(self) -> set[str]:
        rows = self.form.rows(_ROWS)
        return {one.name for one in self.inputs if any(self.form.has_any(path(row, one.name)) for row in rows)}
