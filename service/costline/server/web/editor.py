"""The form that builds a project's estimate: its draft, the part that is open, and what each button does."""

from typing import Self

from costline.columns import Names, folded
from costline.documents.estimates import Costing
from costline.documents.models import ModelInput
from costline.errors import Refusal, quoted
from costline.estimation.fit import Fit
from costline.messages import option
from costline.server.api.parsing.bodies import parse_request
from costline.server.errors import ignoring_not_found
from costline.server.operations import catalog, estimates, library
from costline.server.operations.stored_models import load_model
from costline.server.operations.workspace import Workspace
from costline.server.web.draft import Draft
from costline.server.web.html_form import HtmlForm, path
from costline.server.web.reading.project import (
    PART,
    element_in,
    form_holding,
    open_element,
    settings_in,
    shared_input_in,
)
from costline.server.web.reading.values import show_value
from costline.server.web.wording import spoken
from costline.specs.estimates import EstimateRequest
from costline.specs.outline import Outline


class Editor:
    """The field `open` is `element` or `input`, and `was` is the name that the open part had, unless it is new."""

    def __init__(self, workspace: Workspace, form: HtmlForm) -> None:
        self._workspace, self.form = workspace, form
        self.draft = self._within_limits(
            parse_request((form.text("draft") or "{}").encode(), Draft, workspace.settings)
        )
        self._models: dict[str, Fit | None] = {}
        self._model_names: dict[str, str] = {}

    @classmethod
    def holding(cls, workspace: Workspace, request: EstimateRequest) -> Self:
        editor = cls(workspace, form_holding(request))
        editor.draft = Draft(inputs=request.inputs, elements=request.elements)
        return editor

    def point_out_conversions(self, stored: Costing) -> None:
        """In release 0.2.0 any `times` converted its model's unit. Opens the first element that relied on that."""
        places = []
        for place, (stated, cost) in enumerate(zip(stored.spec.elements, stored.elements, strict=True)):
            model = self.model(cost.model) if stored.method == 1 and stated.times is not None else None
            if model and estimates.needed_converting(model.document.unit, stored.unit):
                places.append(place)
        if places:
            names = quoted([stored.elements[place].label for place in places])
            message = (
                option("times")
                + f" no longer converts a model's unit. For {names}, move the rate that does to "
                + option("convert")
                + ", and leave only a quantity or a factor."
            )
            self.refuse(Refusal("mismatched_money", message, path=("elements", places[0], "times")))

    def act(self) -> None:
        """Keeps the open part, unless the button says otherwise, and opens the part that the button names."""
        button, _, name = (self.form.text("do") or "").partition(":")
        if button == "remove":
            self._remove()
        elif button != "cancel":
            self._keep()
        self.form.clear(PART)
        self.form.clear("open")
        self.form.clear("was")
        if button in ("element", "input"):
            self.open(button, self.draft.spelling(name))

    def open(self, kind: str, name: str | None) -> None:
        self.form.fill("", {"open": kind, "was": name})
        if kind == "input":
            self.form.fill(f"{PART}.name", name)
            show_value(self.form, f"{PART}.value", self.draft.inputs.get(name or ""))
        elif element := self.draft.element(name):
            shown = element.model_copy(update={"parent": self.draft.parent_of(element)})
            open_element(self.form, shown, self.inputs_of(element.model))
        else:
            self.form.fill(f"{PART}.source", "cost")

    def refuse(self, refusal: Refusal) -> None:
        """Opens the part that a refusal is about, to show it there."""
        match refusal.path:
            case ("elements", int(place), *steps) if place < len(self.draft.elements):
                self.open("element", self.draft.labels[place])
            case ("inputs", str(name), *steps):
                self.open("input", name)
            case _:
                return self.form.refuse(refusal)
        # A value is one field, or a group of them, whatever is inside it.
        depth = min(len(steps), {"inputs": 2, "spend": 2, "rows": 3}.get(str(steps[0]), 1)) if steps else 0
        field = path(PART, *steps[:depth]) if refusal.path[0] == "elements" else f"{PART}.value"
        self.form.find_fault(field, spoken(refusal.detail_beside(refusal.path[: 2 + depth])))

    def request(self) -> EstimateRequest:
        if not self.draft.elements:
            self.form.find_fault("", "Add at least one element.")
            self.form.stop_at_faults()
        return self.form.validated(EstimateRequest, settings_in(self.form) | dict(self.draft))

    def model(self, reference: str | None) -> Fit | None:
        """None where there is no such model any more, which the estimate itself will say."""
        if reference and reference not in self._models:
            self._models[reference] = None
            with ignoring_not_found():
                self._models[reference] = load_model(self._workspace, library.resolve(self._workspace, reference)[0])
        return self._models.get(reference or "")

    def model_name(self, reference: str) -> str:
        """A library's name says enough."""
        if "@" not in reference and reference not in self._model_names:
            self._model_names[reference] = "A model that has been deleted"
            with ignoring_not_found():
                self._model_names[reference] = catalog.name_of(self._workspace, "model", reference)
        return self._model_names.get(reference, reference)

    def inputs_of(self, reference: str | None) -> list[ModelInput]:
        """The model's, and then any others that the open element gives it, which are for the analyst to clear."""
        inputs, weighting = [], None
        if stored := self.model(reference):
            inputs, weighting = stored.document.inputs, stored.model.weighting
        element = self.draft.element(self._was)
        items = [element.inputs, *(element.rows or ())] if element and element.model == reference else []
        others = [*([weighting.column] if weighting else []), *(name for item in items for name in item)]
        names = Names(known.name for known in inputs)
        by_folded = {folded(name): name for name in reversed(dict.fromkeys(others)) if not names.matches(name)}
        return [*inputs, *(ModelInput(name=name, type="number") for name in reversed(by_folded.values()))]

    def inputs_by_row(self, reference: str | None) -> list[ModelInput]:
        """Those that each lot or item gives for itself: a lot's two ends, and any that a row already has."""
        stored, rows = self.model(reference), self.form.rows(f"{PART}.rows")
        ends = 2 if stored and stored.model.terms.has_lots else 0
        return [
            one
            for place, one in enumerate(self.inputs_of(reference))
            if place < ends or any(self.form.has_any(path(row, one.name)) for row in rows)
        ]

    @property
    def sums(self) -> list[tuple[str, str]]:
        """The choices for the open element's parent."""
        return self.draft.sums(but=self._was)

    @property
    def _was(self) -> str | None:
        return self.draft.spelling(self.form.text("was"))

    def _keep(self) -> None:
        form, was, limits = self.form, self._was, self._workspace.settings
        # A part that was opened and left blank is not a mistake.
        if was is None and not form.has_any(PART, but="source"):
            return
        name = form.text(f"{PART}.name")
        if form.text("open") == "input":
            self._require_new(was)
            shared = shared_input_in(form, self.draft.inputs.get(was or ""), limits)
            self.draft = self._within_limits(self.draft.with_input(was, shared.name, shared.value))
        elif form.text("open") == "element":
            self._require_new(was)
            element = element_in(form, self.inputs_of(form.text(f"{PART}.model")), self.draft.element(was), limits)
            place = self.draft.labels.index(was) if was in self.draft.labels else -1
            self.draft = self._within_limits(self.draft.with_element(was, element))
            name = self.draft.labels[place]
        self._follow_in_correlations(was, name)

    def _within_limits(self, draft: Draft) -> Draft:
        estimates.check_draft(self._workspace, draft.inputs, draft.elements)
        return draft

    def _remove(self) -> None:
        was = self._was
        self.draft = (
            self.draft.without_input(was) if self.form.text("open") == "input" else self.draft.without_element(was)
        )
        self._follow_in_correlations(was, None)

    def _require_new(self, was: str | None) -> None:
        name, code = self.form.text(f"{PART}.name") or "", self.form.text(f"{PART}.code")
        opened = self.draft.element(was)
        others = [one for one in self.draft.elements if one is not opened]
        # Elements may share a name if their codes differ.
        taken = [one.name for one in others if self.form.text("open") == "input" or not (one.code or code)]
        if folded(name) in map(folded, [*taken, *(one for one in self.draft.inputs if one != was)]):
            self.form.find_fault(f"{PART}.name", "An element or an input has that name already. Choose another.")
        if code and Outline(others).coded(code):
            self.form.find_fault(f"{PART}.code", "An element has that code already. Choose another.")

    @property
    def names(self) -> list[str]:
        return [*self.draft.labels, *self.draft.inputs]

    def _follow_in_correlations(self, was: str | None, name: str | None) -> None:
        for row in self.form.rows("correlations"):
            named = {side: self.form.text(side) or "" for side in (f"{row}.between.0", f"{row}.between.1")}
            sides = [side for side, text in named.items() if was and folded(text) == folded(was)]
            if sides and name is None:
                self.form.clear(row)
            for side in sides:
                self.form.fill(side, name)
