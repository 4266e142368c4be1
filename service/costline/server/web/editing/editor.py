"""The form that builds a project's estimate: its draft, the part that is open, and what each button does."""

from collections.abc import Mapping
from typing import Self
from urllib.parse import parse_qsl

from costline.documents.estimates import Costing
from costline.errors import Refusal, quoted
from costline.messages import option
from costline.server.api.parsing.bodies import parse_request
from costline.server.operations import drafts
from costline.server.operations.workspace import Workspace
from costline.server.web.editing.draft import Draft
from costline.server.web.editing.model_fields import ModelFields
from costline.server.web.editing.models import DraftModels
from costline.server.web.editing.references import Part, References
from costline.server.web.editing.removal import consequences_of_removing
from costline.server.web.html_form import HtmlForm, path
from costline.server.web.option_labels import with_labels
from costline.server.web.reading.project import (
    PART,
    element_in,
    form_filled_from,
    open_element,
    settings_in,
    shared_input_in,
)
from costline.server.web.reading.values import show_value
from costline.specs.estimates import Element, EstimateSpec

# How many steps of a path name one field, or one group of them, whatever is inside it.
_DEPTHS = {"inputs": 2, "spend": 2, "rows": 3}


class Editor:
    """The form holds all of its state.

    `open` is `element` or `input`, and `was` is the label that the open part had, unless it is new. `undo` has what
    the last removal took. `adding` is the query from a model's page, until its element has been opened.
    """

    def __init__(self, workspace: Workspace, form: HtmlForm) -> None:
        self._workspace, self.form = workspace, form
        self.draft = self._draft_in("draft")
        self.models = DraftModels(workspace, form)
        # What removing the open part would do, while the analyst is asked about it.
        self.consequences: list[str] = []

    @classmethod
    def filled_from(cls, workspace: Workspace, request: EstimateSpec) -> Self:
        editor = cls(workspace, form_filled_from(request))
        editor.draft = Draft(inputs=request.inputs, elements=request.elements)
        return editor

    def point_out_conversions(self, stored: Costing) -> None:
        """In release 0.2.0 any `times` converted its model's unit. Opens the first element that relied on that."""
        places = []
        for place, (stated, cost) in enumerate(zip(stored.spec.elements, stored.elements, strict=True)):
            model = self.models.fit(cost.model) if stored.method == 1 and stated.times is not None else None
            if model and drafts.needed_converting(model.document.unit, stored.unit):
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
        """Does what the pressed button says, after saving the open part unless it is cancelled or removed."""
        button, _, label = (self.form.text("do") or "").partition(":")
        # Keeping may rename the very part that the button names.
        named, was = self._part("input" if button == "input" else "element", label), self.opened
        if button == "remove" and was is not None:
            self.consequences = (
                [] if label == "anyway" else consequences_of_removing(self.draft, was, self._references())
            )
            if self.consequences:
                return
            self._remove(was)
        elif button not in ("cancel", "remove", "undo"):
            kept = self._keep()
            named = kept if named is not None and named == was else named
        self._close()
        if button in ("element", "input"):
            self.open(button, named)
        elif button in ("up", "down") and isinstance(named, int):
            self.draft = self.draft.with_moved(named, button)
            self.form.clear("undo")
        elif button == "undo" and self.form.text("undo.draft"):
            self._undo()
        elif button in ("keep", "cancel"):
            self.add_from_model_page()

    def show_again(self) -> None:
        """Redraws the form with the fields that now apply. The open part stays open, as it was typed."""
        if self.form.text("again") == "items":
            self.model_fields().itemise()
        elif self.form.text("again") == "adding":
            self.add_from_model_page()

    def add_from_model_page(self) -> None:
        """Opens an element of that model, with the inputs that were typed there."""
        form, typed = self.form, HtmlForm(parse_qsl(self.form.text("adding") or "", keep_blank_values=True))
        if not typed.all("model"):
            return
        is_new = form.text("open") == "element" and self.opened is None and form.text(f"{PART}.source") != "sum"
        if not is_new or any(form.has_any(f"{PART}.{field}") for field in ("cost", "inputs", "rows")):
            self._keep()
            self._close()
        # The button comes last, after any input that is also named `model`.
        reference = typed.all("model").pop()
        form.fill("", {"open": "element", PART: {"source": "model", "model": reference}})
        self.model_fields().fill(typed)
        form.clear("adding")

    def open(self, kind: str, part: Part | None) -> None:
        self.form.fill("", {"open": kind, "was": self.draft.labels[part] if isinstance(part, int) else part})
        if isinstance(part, str):
            self.form.fill(f"{PART}.name", part)
            show_value(self.form, f"{PART}.value", self.draft.inputs.get(part))
        elif isinstance(part, int):
            element = self.draft.elements[part].model_copy(update={"parent": self.draft.parent_of(part)})
            open_element(self.form, element, self.models.inputs(element.model, element))
        elif kind == "element":
            self.form.fill(f"{PART}.source", "cost")

    def refuse(self, refusal: Refusal) -> None:
        """Opens the part that a refusal is about, to show it beside the control that mends it."""
        match refusal.path:
            case ("elements", int(place), *steps) if place < len(self.draft.elements):
                self._close()
                self.open("element", place)
                steps = steps[: _DEPTHS.get(str(steps[0]), 1)] if steps else []
                field = path(PART, *(steps or ["model" if self.draft.elements[place].model else "source"]))
                field += ".start" if steps == ["spend"] else ""
                words = with_labels(refusal.detail_beside(("elements", place, *steps)))
                is_gone = refusal.code == "not_found"
                self.form.add_fault(field, "This model is no longer there. Choose another." if is_gone else words)
            case ("inputs", str(name), *_):
                self._close()
                self.open("input", name)
                self.form.add_fault(f"{PART}.value", with_labels(refusal.detail_beside(refusal.path[:2])))
            case ("index",):
                needs_growth = any(one.name == "future_rate" for one in refusal.message.options)
                self.form.add_fault(
                    f"index.{'future_rate' if needs_growth else 'dataset_id'}", with_labels(refusal.detail)
                )
            case _:
                self.form.refuse(refusal)

    def request(self) -> EstimateSpec:
        if not self.draft.elements:
            self.open("element", None)
            self.form.add_fault(f"{PART}.name", "Add at least one element.")
            self.form.stop_at_faults()
        parts = {"inputs": self.draft.inputs, "elements": list(map(self.models.as_chosen, self.draft.elements))}
        return self.form.validated(EstimateSpec, settings_in(self.form) | parts)

    def model_fields(self) -> ModelFields:
        reference = self.form.text(f"{PART}.model")
        return ModelFields(self.form, self.models.fit(reference), self.models.inputs(reference, self._opened_element))

    @property
    def opened(self) -> Part | None:
        return self._part(self.form.text("open"), self.form.text("was"))

    @property
    def names(self) -> list[str]:
        return [*self.draft.labels, *self.draft.inputs]

    @property
    def _opened_element(self) -> Element | None:
        return self.draft.elements[place] if isinstance(place := self.opened, int) else None

    def _part(self, kind: str | None, label: str | None) -> Part | None:
        return self.draft.input_named(label) if kind == "input" else self.draft.place_of(label)

    def _references(self) -> References:
        return References(self.draft, self.models, self._workspace.settings)

    def _draft_in(self, field: str) -> Draft:
        return self._within_limits(
            parse_request((self.form.text(field) or "{}").encode(), Draft, self._workspace.settings)
        )

    def _within_limits(self, draft: Draft) -> Draft:
        drafts.check_draft(self._workspace, draft.inputs, draft.elements)
        return draft

    def _close(self) -> None:
        for field in (PART, "open", "was"):
            self.form.clear(field)

    def _keep(self) -> Part | None:
        """Saves the open part into the draft, and returns its place or its new name."""
        form, was, limits = self.form, self.opened, self._workspace.settings
        # A part that was opened and left blank is not a mistake.
        if not form.text("open") or (was is None and not form.has_any(PART, but="source")):
            return None
        self._require_new(was)
        if form.text("open") == "input":
            old_name = was if isinstance(was, str) else None
            shared = shared_input_in(form, self.draft.inputs.get(old_name or ""), limits)
            self._change(self.draft.with_input(old_name, shared.name, shared.value), {old_name or "": shared.name})
            return shared.name
        element = element_in(form, self.model_fields().inputs, self._opened_element, limits)
        place = was if isinstance(was, int) else None
        after = self.draft.with_element(place, element)
        if place is not None and not element.parent and self.draft.parent_of(place) and after.parent_of(place):
            form.add_fault(f"{PART}.code", f"This code puts it under '{after.parent_of(place)}'. Change it too.")
            form.stop_at_faults()
        self._change(after, {})
        return was

    def _change(self, after: Draft, moved: Mapping[Part, Part | None]) -> None:
        """Makes `after` the draft, renaming what formulas, parents and correlated pairs refer to."""
        references = self._references()
        rename = references.renaming(after, moved)
        after = self._within_limits(references.followed(after, rename))
        for row in self.form.rows("correlations"):
            for side in _sides_of(row):
                self.form.fill(side, rename(self.form.text(side) or ""))
        if (after.inputs, after.elements) != (self.draft.inputs, self.draft.elements):
            self.form.clear("undo")
        self.draft = after

    def _require_new(self, was: Part | None) -> None:
        form, outline = self.form, self.draft.outline
        name, code = form.text(f"{PART}.name") or "", form.text(f"{PART}.code")
        namesakes = [self.draft.elements[place] for place in outline.named(name) if place != was]
        if self.draft.input_named(name) not in (None, was) or (namesakes and form.text("open") == "input"):
            form.add_fault(f"{PART}.name", "An element or an input has that name already. Choose another.")
        elif namesakes and not code and not all(one.code for one in namesakes):
            form.add_fault(f"{PART}.name", "An element has that name already. Choose another, or give each a code.")
        if code and (others := [place for place in outline.coded(code) if place != was]):
            form.add_fault(f"{PART}.code", f"'{self.draft.elements[others[0]].name}' has that code already.")

    def _remove(self, part: Part) -> None:
        form, draft, references = self.form, self.draft, self._references()
        pairs = []
        for row in form.rows("correlations"):
            sides = [form.text(side) or "" for side in _sides_of(row)]
            if part in map(references.meaning, sides):
                pairs.append({"between": sides, "value": form.text(f"{row}.value")})
                form.clear(row)
        if isinstance(part, str):
            self._change(draft.without_input(part), {part: None})
        else:
            later: dict[Part, Part | None] = {place: place - 1 for place in range(part + 1, len(draft.elements))}
            self._change(draft.without_element(part), later | {part: None})
        form.fill("undo", {"name": form.text("was"), "draft": draft.model_dump_json(exclude_defaults=True)})
        form.fill("undo.pairs", pairs)

    def _undo(self) -> None:
        form = self.form
        self.draft, taken = self._draft_in("undo.draft"), form.rows("undo.pairs")
        for row, spare in zip(reversed(taken), reversed(form.rows("correlations", len(taken))), strict=False):
            for name, text in form.pairs(row):
                form.choose(spare + name.removeprefix(row), [text])
        form.clear("undo")


def _sides_of(row: str) -> list[str]:
    return [f"{row}.between.{side}" for side in (0, 1)]
