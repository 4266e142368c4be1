"""The models that a draft uses: their names and inputs, and which version a copy takes once an alias has moved."""

from costline.columns import Names, folded
from costline.documents.models import ModelInput
from costline.estimation.fit import Fit
from costline.server.errors import ignoring_not_found
from costline.server.operations import catalog, library
from costline.server.operations.stored_models import load_model
from costline.server.operations.workspace import Workspace
from costline.server.schemas.estimates import Estimate
from costline.server.web.html_form import HtmlForm
from costline.specs.estimates import Element


class DraftModels:
    """Each row of the form's `moved` has a `reference`, what it gave `before` and `now`, and which to `use`."""

    def __init__(self, workspace: Workspace, form: HtmlForm) -> None:
        self._workspace, self._form = workspace, form
        self._fits: dict[str, Fit | None] = {}
        self._names: dict[str, str] = {}
        self._chosen = {form.text(f"{row}.reference"): form.text(f"{row}.use") for row in form.rows("moved")}

    def note_moves_since(self, stored: Estimate, keep_versions: bool) -> None:
        used = {one.model: cost.model for one, cost in zip(stored.spec.elements, stored.elements, strict=True)}
        moves = []
        for reference, model_id in used.items():
            if reference and model_id and (now := self._resolved(reference))[0] != model_id:
                version = stored.versions.get(model_id, model_id)
                # The name may have been removed since, or even used again.
                before = version if self._resolved(version)[0] == model_id else model_id
                self._chosen[reference] = use = before if keep_versions or now[0] is None else reference
                moves.append({"reference": reference, "before": before, "now": now[1], "use": use})
        self._form.fill("moved", moves)

    def chosen(self, reference: str) -> str:
        return self._chosen.get(reference) or reference

    def as_chosen(self, element: Element) -> Element:
        return element.model_copy(update={"model": element.model and self.chosen(element.model)})

    def fit(self, reference: str | None) -> Fit | None:
        """None where there is no such model any more, which the estimate itself will say."""
        if reference and reference not in self._fits:
            self._fits[reference] = None
            with ignoring_not_found():
                model_id, _ = library.resolve(self._workspace, self.chosen(reference))
                self._fits[reference] = load_model(self._workspace, model_id)
        return self._fits.get(reference or "")

    def name(self, reference: str) -> str:
        """The name to show. A library reference, such as airframe@approved, is shown as it is."""
        if "@" not in reference and reference not in self._names:
            self._names[reference] = "A model that has been deleted"
            with ignoring_not_found():
                self._names[reference] = catalog.name_of(self._workspace, "model", reference)
        return self._names.get(reference, reference)

    def inputs(self, reference: str | None, element: Element | None) -> list[ModelInput]:
        """The model's inputs, then its weight and any unknown ones that the element gives, so they can be cleared."""
        inputs, weighting = [], None
        if stored := self.fit(reference):
            inputs, weighting = stored.document.inputs, stored.model.weighting
        items = [element.inputs, *(element.rows or ())] if element and element.model == reference else []
        others = [*([weighting.column] if weighting else []), *(name for item in items for name in item)]
        names = Names(known.name for known in inputs)
        by_folded = {folded(name): name for name in reversed(dict.fromkeys(others)) if not names.matches(name)}
        return [*inputs, *(ModelInput(name=name, type="number") for name in reversed(by_folded.values()))]

    def _resolved(self, reference: str) -> tuple[str | None, str | None]:
        with ignoring_not_found():
            return library.resolve(self._workspace, reference)
        return None, None
