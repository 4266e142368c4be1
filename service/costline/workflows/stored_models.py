"""Turns fitted models into stored records, and reads them back."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

from pydantic import BaseModel

from costline import __version__
from costline.binding import one_row
from costline.estimation.fit import Fit
from costline.estimation.methods import METHODS
from costline.estimation.model.equation import excel_formula
from costline.estimation.model.fitted import FittedModel
from costline.estimation.model.priors import References
from costline.estimation.results.description import Description
from costline.reports.titles import without_codes
from costline.schemas.common import Money
from costline.schemas.methods import MethodOptions
from costline.schemas.priors import ModelPrior, Prior
from costline.schemas.results import Model, ModelInput, RowAccount
from costline.storage.records import ModelRecord
from costline.tables import Table
from costline.workflows import project_names
from costline.workflows.library.asked import Asked
from costline.workflows.workspace import Workspace, now

Part = TypeVar("Part")


@dataclass(frozen=True)
class StoredModel:
    document: Model
    fitted: FittedModel

    @classmethod
    def load(cls, workspace: Workspace, model_id: str) -> Self:
        return cls.of(workspace.store.model(model_id))

    @classmethod
    def of(cls, record: ModelRecord) -> Self:
        return cls(Model.model_validate_json(record.document), FittedModel.model_validate_json(record.fitted))

    @property
    def columns_read(self) -> list[str]:
        model = self.fitted
        weights = [model.weighting.column] if model.weighting else []
        return [model.target, *(known.name for known in model.terms.inputs), *weights]


def document_of(workspace: Workspace, model_id: str, *, named: bool = True) -> Model:
    return Model.model_validate_json(workspace.store.document("model", model_id, named=named))


def lineage_of(workspace: Workspace, model_id: str) -> list[Model]:
    """From the first fit or published equation, through each update, to this model."""
    lineage = [document_of(workspace, model_id)]
    while parent_id := lineage[0].parent_id:
        lineage.insert(0, document_of(workspace, parent_id))
    return lineage


def money_in(table: Table, columns: Iterable[str]) -> dict[str, Money]:
    return {name: table.money.get(table.column(name).name, Money()) for name in columns}


def with_ids(workspace: Workspace, part: Part) -> Part:
    """A request, or any part of one, with an id in place of each `name@alias`. What has none is returned as it is."""
    changed: Any = part
    if isinstance(part, ModelPrior):
        changed = part.model_copy(update={"model_id": workspace.library.model_id(part.model_id)})
    elif isinstance(part, BaseModel):
        fields = {name: new for name, old in part if (new := with_ids(workspace, old)) is not old}
        changed = part.model_copy(update=fields) if fields else part
    elif isinstance(part, list):
        items = [with_ids(workspace, item) for item in part]
        changed = part if items == part else items
    return changed


def priors_of(methods: Iterable[MethodOptions | None]) -> list[Prior]:
    return [prior for options in methods if options for prior in METHODS[options.name].priors(options) or ()]


def models_cited(priors: Iterable[Prior]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(prior.model_id for prior in priors if isinstance(prior, ModelPrior)))


def references(workspace: Workspace, priors: Iterable[Prior]) -> References:
    return References({id: StoredModel.load(workspace, id).fitted for id in models_cited(priors)}, one_row)


def model_record(
    model: FittedModel,
    description: Description,
    table: Table | None,
    refers_to: tuple[str, ...],
    withheld: Collection[str] = (),
    **fields: Any,
) -> ModelRecord:
    """`fields` are those of the document that neither the model nor its description holds. `table` has its rows."""
    money = table.money if table else {}
    model = model.model_copy(update={"money": money.get(model.target, model.money)})
    plain = Model(
        created_at=now(),
        software_version=__version__,
        target=model.target,
        form=model.form.name,
        excel_formula=excel_formula(model),
        inputs=[ModelInput(**vars(known), **vars(money.get(known.name, Money()))) for known in model.terms.inputs],
        **vars(model.money or Money()),
        **vars(description),
        **fields,
    )
    speaks_of_rows = (plain.rows and plain.rows.left_out) or any(warning.rows for warning in plain.warnings)
    names = table.row_names if table and speaks_of_rows else None
    as_json = Model.__pydantic_serializer__.to_json
    return ModelRecord(
        plain.id,
        plain.dataset_id,
        as_json(project_names.named(plain, names)),
        FittedModel.__pydantic_serializer__.to_json(model),
        refers_to,
        as_json(project_names.unnamed(plain, names, withheld)) if names or withheld else None,
    )


def fit_record(fit: Fit, table: Table, rows: RowAccount, model_id: str, asked: Asked, **more: Any) -> ModelRecord:
    spec = fit.spec
    assert spec.method
    record = model_record(
        fit.model,
        fit.description,
        table,
        models_cited(priors_of([spec.method])),
        id=model_id,
        name=spec.name or f"{spec.target}: {without_codes(spec.form)} {without_codes(spec.method.name)}",
        dataset_id=spec.dataset_id,
        method=spec.method.name,
        spec=spec,
        rows=rows,
        advice=fit.advice,
        warnings=fit.warnings,
        **more,
    )
    return replace(record, asked=asked.model_dump_json().encode())
