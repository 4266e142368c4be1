"""The form that builds a project's estimate: its draft, the part that is open, and what each button does."""

from typing import Self

from costline.api.parsing.bodies import parse_request
from costline.columns import folded
from costline.errors import unless_missing
from costline.schemas.estimates import EstimateRequest
from costline.schemas.results import ModelInput
from costline.web.draft import Draft
from costline.web.form import Form, path
from costline.web.reading.project import PART, element_in, open_element, settings_in, shared_input_in
from costline.workflows.stored_models import StoredModel
from costline.workflows.workspace import Workspace

_MOST_MODELS_NAMED = 200


class Editor:
    """The field `open` is `element` or `input`, and `was` is the name that the open part had, unless it is new."""

    def __init__(self, workspace: Workspace, form: Form) -> None:
        self._workspace, self.form = workspace, form
        self.draft = parse_request((form.text("draft") or "{}").encode(), Draft, workspace.settings)
        self._models: dict[str, StoredModel | None] = {}

    @classmethod
    def holding(cls, workspace: Workspace, request: EstimateRequest) -> Self:
        settings = request.model_dump(mode="json", exclude={"inputs", "elements", "percentiles"})
        form = Form.holding(settings | {"percentiles": ", ".join(f"{one:.12g}" for one in request.percentiles)})
        editor = cls(workspace, form)
        editor.draft = Draft(inputs=request.inputs, elements=request.elements)
        return editor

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
            self.open(button, name or None)

    def open(self, kind: str, name: str | None) -> None:
        self.form.fill("", {"open": kind, "was": name})
        if kind == "input":
            self.form.fill(PART, {"name": name, "value": self.draft.inputs.get(name or "")})
        elif element := self.draft.element(name):
            open_element(self.form, element, self.inputs_of(element.model))
        else:
            self.form.fill(f"{PART}.source", "cost")

    def request(self) -> EstimateRequest:
        if not self.draft.elements:
            self.form.find_fault("", "Add at least one element.")
            self.form.stop_at_faults()
        return self.form.validated(EstimateRequest, settings_in(self.form) | dict(self.draft))

    def model(self, reference: str | None) -> StoredModel | None:
        """None where there is no such model any more, which the estimate itself will say."""
        if reference and reference not in self._models:
            self._models[reference] = None
            with unless_missing():
                self._models[reference] = StoredModel.load(self._workspace, self._workspace.library.model_id(reference))
        return self._models.get(reference or "")

    def model_name(self, reference: str) -> str:
        """A library's name says enough. Past so many models, loading each would slow every click."""
        is_worth_loading = "@" not in reference and (
            reference in self._models or len(self._models) < _MOST_MODELS_NAMED
        )
        stored = self.model(reference) if is_worth_loading else None
        return stored.document.name if stored else reference

    def inputs_of(self, reference: str | None) -> list[ModelInput]:
        if (stored := self.model(reference)) is None:
            return []
        inputs, weighting = stored.document.inputs, stored.fitted.weighting
        is_extra = weighting and all(known.name != weighting.column for known in inputs)
        return [*inputs, ModelInput(name=weighting.column, type="number")] if weighting and is_extra else inputs

    def inputs_by_row(self, inputs: list[ModelInput], ends: list[ModelInput]) -> list[ModelInput]:
        """Those that each lot or item gives for itself: a lot's `ends`, and any that a row already has."""
        rows = self.form.rows(f"{PART}.rows")
        return [one for one in inputs if one in ends or any(self.form.has_any(path(row, one.name)) for row in rows)]

    @property
    def sums(self) -> list[str]:
        """The elements that can have parts."""
        return [one.name for one in self.draft.elements if one.model is None and one.cost is None]

    def _keep(self) -> None:
        form, was = self.form, self.form.text("was")
        # A part that was opened and left blank is not a mistake.
        if was is None and not form.has_any(PART, but=f"{PART}.source"):
            return
        if form.text("open") == "input":
            self._require_new(was)
            shared = shared_input_in(form)
            self.draft = self.draft.with_input(was, shared.name, shared.value)
        elif form.text("open") == "element":
            self._require_new(was)
            self.draft = self.draft.with_element(was, element_in(form, self.inputs_of(form.text(f"{PART}.model"))))
        self._follow_in_correlations(was, form.text(f"{PART}.name"))

    def _remove(self) -> None:
        was = self.form.text("was")
        self.draft = (
            self.draft.without_input(was) if self.form.text("open") == "input" else self.draft.without_element(was)
        )
        self._follow_in_correlations(was, None)

    def _require_new(self, was: str | None) -> None:
        taken = {folded(name) for name in self.names if name != was}
        if folded(self.form.text(f"{PART}.name") or "") in taken:
            self.form.find_fault(f"{PART}.name", "An element or an input has that name already. Choose another.")

    @property
    def names(self) -> list[str]:
        return [*(one.name for one in self.draft.elements), *self.draft.inputs]

    def _follow_in_correlations(self, was: str | None, name: str | None) -> None:
        for row in self.form.rows("correlations"):
            sides = [side for side in (f"{row}.between.0", f"{row}.between.1") if was and self.form.text(side) == was]
            if sides and name is None:
                self.form.clear(row)
            for side in sides:
                self.form.fill(side, name)
