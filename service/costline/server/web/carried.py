"""The target, the ticked drivers and a pending refit, passed from page to page in the query string."""

from dataclasses import dataclass, replace
from typing import Self
from urllib.parse import quote, urlencode

from costline.server.web.html_form import HtmlForm
from costline.specs.preparation import InflationStep, LotsStep, Step


@dataclass(frozen=True)
class CarriedChoices:
    # The column to estimate, and the drivers that were ticked for it, if they were.
    target: str | None = None
    ticks: tuple[str, ...] | None = None
    # The model whose refit is waiting for this data, and whether that is to repeat the model's steps.
    refit: str | None = None
    prepare: str | None = None

    @classmethod
    def in_form(cls, form: HtmlForm) -> Self:
        target = form.text("target")
        ticks = tuple(form.all("use")) if target and form.text("ranked") == target else None
        return cls(target, ticks, form.text("refit"), form.text("prepare"))

    @property
    def pairs(self) -> list[tuple[str, str]]:
        ticks = [] if self.ticks is None else [("ranked", self.target), *(("use", one) for one in self.ticks)]
        pairs = [("target", self.target), *ticks, ("refit", self.refit), ("prepare", self.prepare)]
        return [(name, value) for name, value in pairs if value]

    def to(self, address: str, **more: str) -> str:
        query = urlencode([*self.pairs, *more.items()], quote_via=quote)
        return f"{address}?{query}" if query else address

    def to_refit(self, dataset_id: str) -> str:
        address = f"/app/models/{quote(self.refit or '', safe='')}/refit"
        return CarriedChoices(prepare=self.prepare).to(address, dataset_id=dataset_id)

    def after(self, step: Step) -> Self:
        """Where the step makes a column that replaces a chosen one, the new column becomes the choice."""
        if isinstance(step, LotsStep):
            return replace(
                self, target="unit_cost" if step.total and self.target == step.total else self.target, ticks=None
            )
        if isinstance(step, InflationStep) and step.into:
            new = {step.column: step.into}
            ticks = self.ticks and tuple(new.get(one, one) for one in self.ticks)
            return replace(self, target=self.target and new.get(self.target, self.target), ticks=ticks)
        return self
