"""What a file keeps of a model: all that it needs to predict and be judged, and nothing of its past projects."""

from typing import Annotated, Any

from pydantic import Field

from costline.documents.common import Notice
from costline.documents.models import Metrics, ModelDocument, RowAccount
from costline.documents.origin import Origin
from costline.estimation.fit import Fit, priors_in
from costline.estimation.model.equation import equation_text, excel_formula
from costline.estimation.model.extremes import with_rounded_extremes
from costline.estimation.model.fitted import FittedModel
from costline.estimation.results.description import with_derived_details
from costline.modelling.disclosure import disclosures
from costline.modelling.saved_checks import same_formula
from costline.reports.titles import without_codes
from costline.specs.common import Request
from costline.specs.fitting import EquationRequest, FitSpec
from costline.specs.priors import UpdateRequest

Identifier = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,100}$")]

# Each of their many figures is one more equation in the costs, and evidence describes an analogy.
_WORKINGS = ("path", "loss", "steps", "sizes", "evidence")
# The errors of fewer rows than this can be solved for each row's miss and cost.
_LEAST_SCORED = 5
# An allow-list, so that a new kind of warning is not exported until it is known to name no project.
_ABOUT_THE_WHOLE_FIT = {
    *("small_sample", "wide_range", "collinearity", "heteroscedastic", "overfit", "post_selection", "no_skill"),
    *("negative_learning", "at_bound", "sign_reversed", "leakage", "prior_conflict"),
}
_WITHOUT_ROWS = {
    "rows_dropped": "Some rows were left out of the fit.",
    "influential_rows": "A few projects weigh heavily on the fit, or are missed by more than chance explains.",
    "unstable_fit": "The fit is unstable: it rests on a few rows, or they do not settle its shape.",
}
_ROUNDED = Notice(
    code="value_changed",
    message="The floor and the range of sizes were rounded for the file, since they gave a project's cost away. Items "
    "beyond the smallest or largest project get other figures than from the sender's own model.",
)


class SavedModel(Request):
    document: ModelDocument
    fitted: FittedModel
    # Its id at the sender's.
    identifier: Identifier | None = Field(None, alias="id")
    discloses: list[str] = Field(default_factory=list)

    @property
    def is_rounded(self) -> bool:
        return _ROUNDED in self.document.warnings

    def as_fit(self, origin: Origin) -> Fit:
        return Fit(self.fitted, [self.document.model_copy(update={"origin": origin})], self.document.warnings)


def saved_model(fit: Fit, *, disclose: bool, id: str | None = None) -> SavedModel:
    """Earlier releases did not round a model's extremes. `disclose` keeps theirs as they are."""
    rounded = with_rounded_extremes(fit.model)
    model, causes = fit.model if disclose else rounded, disclosures(fit)
    if model is not rounded:
        causes.append("Its floor or its range of sizes is not rounded, and gives a project's cost.")
    return SavedModel.model_construct(
        document=without_projects(fit, model), fitted=model, identifier=id, discloses=causes
    )


def without_projects(fit: Fit, model: FittedModel) -> ModelDocument:
    """The fit's document, for `model`: its own, or that with its extremes rounded."""
    document = fit.document
    name, equation, rows = _name(fit), equation_text(model), document.rows
    emptied: dict[str, Any] = {field: [] for field in _WORKINGS if field in document.details.model_fields_set}
    changed: dict[str, Any] = {
        "name": name,
        "created_at": document.origin.created_at if document.origin else document.created_at,
        "origin": None,
        "spec": _spec(document, name),
        "equation": document.equation if same_formula(document.equation, equation) else equation,
        "excel_formula": excel_formula(model),
        "metrics": Metrics(**{kind: one for kind, one in document.metrics if one and one.n >= _LEAST_SCORED}),
        "rows": rows
        and RowAccount(**vars(rows) | {"uploaded": rows.train + rows.test, "test_rows": [], "left_out": []}),
        "details": with_derived_details(document.details.model_copy(update=emptied), model),
        "warnings": _warnings(document) + ([] if model is fit.model else [_ROUNDED]),
    }
    # Field by field, since a service's document has more, such as its dataset's id.
    kept = {field: getattr(document, field) for field in ModelDocument.model_fields}
    return ModelDocument.model_construct(**kept | changed)


def _name(fit: Fit) -> str:
    """A name that holds a dataset's or a project's gives way to the default one."""
    document = fit.document
    private = [one.document.name for one in fit.history.with_ancestors()] if fit.history else []
    private += filter(None, (fit.table and fit.table.row_names) or ())
    said = document.name.removeprefix(f"{document.target}: ").casefold()
    if any(len(text) > 2 and text.casefold() in said for text in private):
        return f"{document.target}: {without_codes(document.form)} {without_codes(document.method)}"
    return document.name


def _spec(document: ModelDocument, name: str) -> FitSpec | EquationRequest | UpdateRequest:
    """Exclusions name projects, and a prior may be a project. Both have already done their work on the model."""
    spec = document.spec
    named: dict[str, Any] = {"name": spec.name and name}
    if isinstance(spec, FitSpec):
        method = spec.method.model_copy(update={"priors": []}) if spec.method and priors_in(document) else spec.method
        validation = spec.validation.model_copy(update={"test_rows": None, "group_by": None})
        fields = {field: getattr(spec, field) for field in FitSpec.model_fields}
        fields |= named | {"exclude": [], "method": method, "validation": validation}
        return FitSpec.model_construct(**fields)
    return spec.model_copy(update=named | {"priors": []} if isinstance(spec, UpdateRequest) else named)


def _warnings(document: ModelDocument) -> list[Notice]:
    if isinstance(document.spec, EquationRequest):
        return list(document.warnings)
    codes = dict.fromkeys(one.code for one in document.warnings)
    kept = [one for one in document.warnings if one.code in _ABOUT_THE_WHOLE_FIT or one == _ROUNDED]
    return kept + [Notice(code=code, message=_WITHOUT_ROWS[code]) for code in codes if code in _WITHOUT_ROWS]
