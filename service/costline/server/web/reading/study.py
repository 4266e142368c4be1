"""A fit or a comparison."""

from collections.abc import Callable
from typing import Any

from costline.data.tables import Table
from costline.errors import listing
from costline.estimation.forms import FORMS
from costline.server.schemas.datasets import Dataset
from costline.server.schemas.models import ComparisonRequest, ModelRequest
from costline.server.web.html_form import HtmlForm, field_text, without_blanks
from costline.server.web.reading.rows import exclusions_in, show_exclusions
from costline.server.web.typed_numbers import number, share, slope, whole
from costline.specs.fitting import ComparisonSpec, Study

# The methods' options that a refusal may advise.
_TUNING: dict[str, Callable[[str], object]] = {
    "l1": number,
    "l2": number,
    "max_size": whole,
    "max_iterations": whole,
    "positive": str,
}


def study_in(form: HtmlForm, dataset: Dataset, table: Table) -> ModelRequest | ComparisonRequest:
    """A comparison, unless a form or a method is chosen. A tick makes it a comparison within that form."""
    body = without_blanks(
        dataset_id=dataset.id,
        name=form.text("name") or _usual_name(form),
        target=form.text("target"),
        lots=_lots(form),
        weights=form.text("weights"),
        exclude=exclusions_in(form, table) if form.has_any("exclude") else None,
        validation=without_blanks(
            folds=form.read("validation.folds", lambda text: "loo" if text.lower() == "loo" else whole(text)),
            group_by=form.text("validation.group_by"),
            test_fraction=form.read("validation.test_fraction", share),
        ),
    )
    body["predictors"] = [*form.all("use"), *(_predictor(form, row) for row in form.compact("predictors"))]
    chosen = without_blanks(form=form.text("form"), method=_method(form))
    if form.is_ticked("in_form"):
        form.require("form")
        if "method" in chosen:
            form.add_fault("method.name", "Leave the method open to compare them.")
    elif chosen:
        return form.validated(ModelRequest, body | chosen | without_blanks(interval=form.text("interval")))
    if form.text("interval"):
        form.add_fault("interval", "This is for one model. Choose its form or its method above.")
    return form.validated(
        ComparisonRequest,
        body | without_blanks(form=form.text("form"), challengers=form.is_ticked("challengers") or None),
    )


def _method(form: HtmlForm) -> dict[str, Any]:
    tuning = without_blanks(**{name: form.read(f"method.{name}", reader) for name, reader in _TUNING.items()})
    if tuning and not form.text("method.name"):
        form.add_fault("method.name", "Choose the method that your tuning is for.")
    return without_blanks(name=form.text("method.name"), **tuning)


def _usual_name(form: HtmlForm) -> str:
    """Made of the model's columns and not the dataset's name, which an `estimate` key may not see."""
    drivers = [*form.all("use"), *(form.text(f"{row}.column") or "" for row in form.rows("predictors"))]
    lots = ["the lot"] if form.text("lots.first_unit") else []
    return f"{form.text('target')} from {listing([*lots, *drivers], 4) or 'its average'}"[:500]


def is_shown_whole(study: Study, dataset: Dataset, table: Table) -> bool:
    """Whether the form has a field for every option of this request. The API has more."""
    form = form_filled_from(study)
    with form.catching_faults():
        return study_in(form, dataset, table).model_dump(exclude={"name"}) == study.model_dump(exclude={"name"})
    return False


def form_filled_from(study: Study) -> HtmlForm:
    # A comparison's own exclusions must not come back as the analyst's.
    study = study.model_copy(update={"exclude": [one for one in study.exclude if not one.automatic]})
    form = HtmlForm.filled_from(study)
    if isinstance(study, ComparisonSpec) and study.form:
        form.fill("in_form", True)
    for place, predictor in enumerate(study.predictors):
        row = f"predictors.{place}"
        if isinstance(predictor, str):
            form.clear(row)
            form.fill(f"{row}.column", predictor)
        form.fill(f"{row}.order", "\n".join(map(field_text, getattr(predictor, "order", None) or [])))
    show_exclusions(form, study.exclude)
    return form


def _predictor(form: HtmlForm, row: str) -> str | dict[str, Any]:
    bounds = [form.read(f"{row}.bounds.{end}", number) for end in (0, 1)]
    if form.text(f"{row}.fixed") and form.has_any(f"{row}.bounds"):
        form.add_fault(row, "Give an exact value or limits, not both.")
    options = without_blanks(
        transform=form.text(f"{row}.transform"),
        shift=form.read(f"{row}.shift", number),
        fixed=form.read(f"{row}.fixed", number),
        bounds=None if bounds == [None, None] else bounds,
        categorical=form.is_ticked(f"{row}.categorical") or None,
        pool=form.is_ticked(f"{row}.pool") or None,
        order=form.read(f"{row}.order", _levels),
    )
    column = form.text(f"{row}.column") or ""
    return {"column": column, **options} if options else column


def _lots(form: HtmlForm) -> dict[str, Any]:
    if any(one.takes_lots for one in FORMS.values() if one.name == form.text("form")):
        form.require("lots.first_unit")
        form.require("lots.last_unit")
    return without_blanks(
        first_unit=form.text("lots.first_unit"),
        last_unit=form.text("lots.last_unit"),
        rate=form.is_ticked("lots.rate") or None,
        learning_slope=form.read("lots.learning_slope", slope),
    )


def _levels(text: str) -> list[str]:
    """One to a line, since a level may have a comma of its own. On a single line, commas separate them."""
    lines = text.splitlines()
    return [level.strip() for level in (lines if len(lines) > 1 else text.split(",")) if level.strip()]
