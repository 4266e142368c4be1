"""Everything that the survey times, grouped by what makes it larger."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import costline
from benchmarks import breakdowns, calls, data, steps
from benchmarks.calls import Feature, get, post
from benchmarks.data import CSV, PARQUET, XLSX
from benchmarks.service import Costline, predictions_path
from benchmarks.subject import Project, Request, Subject, filled, lot_subject, project_of_models
from costline.sklearn import CostRegressor

PREDICTORS, CORRELATION = 8, 0.9
CURVED_TERMS = [{"column": "x1", "spline": 4}, {"column": "x2", "polynomial": 3}, "x3", {"interaction": ["x2", "x3"]}]
CONSTRAINED_TERMS = [
    {"column": "x1", "bounds": [0.8, 0.9]},
    {"column": "x2", "fixed": 0.3},
    {"column": "kind", "pool": True},
]


def projects(service: Costline, rows: int, seed: int) -> Subject:
    table = data.project_table(rows, PREDICTORS, CORRELATION, seed)
    return Subject(service, table, data.TARGET, [*data.predictor_names(PREDICTORS), "kind"])


def _projects_by_supplier(service: Costline, suppliers: int, seed: int) -> Subject:
    table = data.project_table(5_000, 3, CORRELATION, seed, suppliers).drop_nulls()
    return Subject(service, table, data.TARGET, [*data.predictor_names(3), "supplier"])


def _regressor(subject: Subject) -> Callable[[], object]:
    whole = subject.frame.dropna()
    inputs, costs = whole[subject.predictors], whole[subject.target]
    return lambda: CostRegressor(form="power").fit(inputs, costs).predict(inputs)


def _priced_list(suffix: str, encode: Callable[[Subject], bytes], accept: str) -> Feature:
    """The table's blanks make some of its rows faulty."""
    query = "?echo=true&on_fault=skip"
    return Feature(
        lambda subject: partial(
            subject.model.predict, subject.file(f"items.{suffix}", encode(subject)), echo=True, on_fault="skip"
        ),
        lambda subject: calls.post_file(predictions_path(subject.model_id) + query, encode(subject), accept=accept),
        (lambda subject: calls.dropped_file(f"/app/models/{subject.model_id}/items", encode(subject)))
        if accept == XLSX
        else None,
    )


def _saved_and_loaded(subject: Subject) -> Callable[[], object]:
    model, path = subject.model, subject.file("model.costline")

    def work() -> costline.Model:
        model.save(path, disclose=True)
        return costline.load(path)

    return work


def _csv(subject: Subject) -> bytes:
    return data.as_csv(subject.table)


def _xlsx(subject: Subject) -> bytes:
    return subject.xlsx


READ_XLSX = calls.reading("xlsx", _xlsx)
COMPARE = Feature(lambda subject: partial(costline.compare, subject.frame, **subject.question), calls.compare())
PREDICT = Feature(lambda subject: partial(subject.model.predict, subject.items.to_pandas()), calls.predict_columns())
TOTAL = Feature(lambda subject: partial(subject.model.total, subject.items), calls.predict_columns(total=True))
MODEL_REPORT = Feature(lambda subject: subject.model.report, get("/v1/models/{0.model_id}/report"), calls.page_of_model)
DATASET_REPORT = Feature(
    api=get("/v1/datasets/{0.dataset_id}/report?target={0.target}"),
    web=get("/app/datasets/{0.dataset_id}?target={0.target}"),
)
DRIVERS = Feature(
    lambda subject: partial(subject.dataset.drivers, subject.target),
    get("/v1/datasets/{0.dataset_id}/drivers?target={0.target}"),
)
COMPARISON_REPORT = Feature(
    lambda subject: subject.comparison.report,
    get("/v1/comparisons/{0.comparison_id}/report"),
    get("/app/comparisons/{0.comparison_id}"),
)
MODEL_WORKBOOK = Feature(lambda subject: subject.model.workbook, get("/v1/models/{0.model_id}/workbook"))
SAVE_MODEL = Feature(
    _saved_and_loaded, get("/v1/models/{0.model_id}/export?disclose=true"), get("/app/models/{0.model_id}/export")
)

BY_ROWS = {
    "Read CSV": calls.reading("csv", _csv),
    "Read a pandas frame": Feature(lambda subject: partial(costline.read, subject.frame)),
    **{f"Read {name}": Feature(api=calls.upload(name)) for name in calls.FORMATS if name != "CSV"},
    "A page of rows": Feature(
        api=get("/v1/datasets/{0.dataset_id}/rows"), web=get("/app/datasets/{0.dataset_id}/rows")
    ),
    "Write CSV": Feature(
        lambda subject: partial(subject.dataset.write, subject.file("written.csv")),
        get("/v1/datasets/{0.dataset_id}/rows", CSV),
    ),
    "Filter, formula and inflation": steps.preparing(*steps.USUAL),
    "Repeat last year's steps": steps.REPEATING,
    "Formula in Excel's style": steps.preparing(steps.excel_formula),
    "Monthly index, fiscal years": steps.preparing(steps.fiscal_inflation),
    "Look up exchange rates": steps.preparing(steps.rate_lookup),
    "Look up by name": steps.preparing(steps.name_lookup),
    "Append, replacing repeats": steps.preparing(steps.append),
    "Drivers": DRIVERS,
    "Dataset report or page": DATASET_REPORT,
    "Filter form": Feature(web=get("/app/datasets/{0.dataset_id}/steps/filter")),
    "Fit form": Feature(web=get("/app/datasets/{0.dataset_id}/fit?target=y&use=x1&use=x2")),
    "Fit a power law": calls.fitting(form="power"),
    **{f"Fit by {name}": Feature(api=calls.fit_by(name)) for name in calls.TABLE_METHODS},
    "Fit a spline, polynomial and interaction": Feature(api=calls.fit(predictors=CURVED_TERMS)),
    "Fit bounded, fixed and pooled terms": Feature(api=calls.fit(form="power", predictors=CONSTRAINED_TERMS)),
    "Fit a fourth root": Feature(api=calls.fit(form="fourth_root")),
    "Fit a triad by mupe": Feature(api=calls.fit(form="triad", method="mupe")),
    "CostRegressor: fit and predict": Feature(_regressor),
    "Compare": COMPARE,
    "Comparison report or page": COMPARISON_REPORT,
    "Predict": PREDICT,
    "Predict JSON rows": Feature(api=calls.predict_file("JSON rows")),
    "Predict Parquet": Feature(api=calls.predict_file("Parquet", accept=PARQUET)),
    "Predict and explain": Feature(api=calls.predict_columns(explain=True)),
    "Predict one number, by alias": Feature(api=calls.one_number),
    "Price a list in CSV": _priced_list("csv", _csv, CSV),
    "Analogies": Feature(
        lambda subject: partial(subject.model.analogies, subject.item),
        lambda subject: post(f"/v1/models/{subject.model_id}/analogies", {"inputs": subject.item}),
    ),
    "Diagnostics": Feature(lambda subject: subject.model.diagnostics, get("/v1/models/{0.model_id}/diagnostics")),
    "Refit": Feature(
        lambda subject: partial(subject.model.refit, subject.next_year.frame),
        calls.on_next_year("refits"),
    ),
    "A refit's changes": Feature(
        lambda subject: subject.model.refit(subject.next_year.dataset).changes,
        get("/v1/models/{0.refit_id}/changes"),
        get("/app/models/{0.refit_id}"),
    ),
    "Score new actuals": Feature(
        lambda subject: partial(subject.model.score, subject.next_year.frame),
        calls.on_next_year("scores"),
        get("/app/models/{0.model_id}/refit?dataset_id={0.next_year.dataset_id}"),
    ),
    "Model report or page": MODEL_REPORT,
    "Save and load, or export, a model": SAVE_MODEL,
}

BY_FEWER_ROWS = {
    "Read xlsx": READ_XLSX,
    "Write xlsx": Feature(
        lambda subject: partial(subject.dataset.write, subject.file("written.xlsx")),
        get("/v1/datasets/{0.dataset_id}/rows", XLSX),
    ),
    "Price a list in xlsx": _priced_list("xlsx", _xlsx, XLSX),
    "Model workbook": MODEL_WORKBOOK,
    "Comparison workbook": Feature(api=get("/v1/comparisons/{0.comparison_id}/workbook")),
    "Compare, for a yes/no target": Feature(api=calls.compare(target="overrun")),
    "Total of the items": TOTAL,
}

BY_LEVELS = {
    "Fit a power law": calls.fitting(form="power"),
    "Compare": Feature(api=COMPARE.api),
    "Predict": PREDICT,
    "Model report or page": MODEL_REPORT._replace(python=None),
    "Save and load, or export, a model": SAVE_MODEL,
}


def _buying_the_lots(subject: Subject, model: str | costline.Model) -> Request:
    aircraft = {
        "name": "Aircraft",
        "model": model,
        "rows": subject.items.to_dicts(),
        "spend": {"start": 2027, "years": 10},
    }
    return {"elements": [aircraft, {"name": "Spares", "cost": "0.12 * Aircraft"}]}


BY_LOTS = {
    "The lots step": steps.preparing(steps.lots),
    "Fit an anchored unit curve": calls.fitting(form="unit_curve"),
    "Fit an anchored cumulative curve": calls.fitting(form="cumulative_curve"),
    "Fit a unit curve by mupe": Feature(api=calls.fit(form="unit_curve", method="mupe")),
    "Compare curves": COMPARE,
    "Curve's report or page": MODEL_REPORT,
    "Total of the lots": TOTAL,
    "Lots in an estimate": Feature(
        lambda subject: partial(costline.estimate, _buying_the_lots(subject, subject.model)),
        lambda subject: post("/v1/estimates", _buying_the_lots(subject, subject.model_id)),
    ),
}


def _breakdown(suffix: str, encode: Callable[[Any], bytes], branching: int) -> Feature:
    def file(project: Project) -> bytes:
        return encode(project.sheet(branching))

    return Feature(
        lambda project: partial(costline.estimate, project.file(f"breakdown.{suffix}", file(project))),
        lambda project: calls.post_file("/v1/estimates", file(project)),
        lambda project: calls.dropped_file("/app/breakdown", file(project)),
    )


def _estimating(**fields: Any) -> Feature:
    return Feature(
        lambda project: partial(costline.estimate, project.request | fields, **project.supplied),
        lambda project: post("/v1/estimates", project.request | fields),
    )


def _in_the_editor(button: str, **changes: str) -> Feature:
    return Feature(
        web=lambda project: calls.pressed(
            project.service, f"/app/estimates/{project.estimate_id}/copy", button, **changes
        )
    )


DEEP_XLSX = _breakdown("xlsx", data.as_xlsx, breakdowns.DEEP)
FLAT_XLSX = _breakdown("xlsx", data.as_xlsx, breakdowns.FLAT)
ESTIMATE = _estimating()
CHANGES = Feature(
    lambda project: partial(project.revision.changes, project.estimate),
    get("/v1/estimates/{0.revision_id}/changes"),
    get("/app/estimates/{0.revision_id}"),
)
ESTIMATE_REPORT = Feature(
    lambda project: project.estimate.report,
    get("/v1/estimates/{0.estimate_id}/report"),
    get("/app/estimates/{0.estimate_id}"),
)
ESTIMATE_WORKBOOK = Feature(lambda project: project.estimate.workbook, get("/v1/estimates/{0.estimate_id}/workbook"))
EXPORT = Feature(
    api=get("/v1/estimates/{0.estimate_id}/export?disclose=true"), web=get("/app/estimates/{0.estimate_id}/export")
)
IMPORT = Feature(
    lambda project: partial(costline.load_estimate, project.file("estimate.json", project.export())),
    lambda project: replace(calls.post_file("/v1/imports", project.export()), repeatable=False),
    # Of another project, since the API has imported this one.
    lambda project: replace(
        calls.dropped_file("/app/import", replace(project, seed=project.seed + 1000).export()), repeatable=False
    ),
)

BY_ELEMENTS = {
    "Estimate and allocate": ESTIMATE,
    "With a budget and a present value": _estimating(budget=50_000, discount_rate=0.02, fund_at=65),
    "Deep breakdown from xlsx": DEEP_XLSX,
    "Flat breakdown from CSV": _breakdown("csv", data.as_csv, breakdowns.FLAT),
    "Estimate's report or page": ESTIMATE_REPORT,
    "Estimate's workbook": ESTIMATE_WORKBOOK,
    "The workbook, sent back": Feature(
        lambda project: partial(costline.estimate, project.file("estimate.xlsx", project.workbook), **project.supplied),
        lambda project: calls.post_file("/v1/estimates", project.workbook),
        lambda project: calls.dropped_file("/app/breakdown", project.workbook),
    ),
    "Changes, or a revision's page": CHANGES,
    "Rerun": Feature(
        api=lambda project: post(f"/v1/estimates/{project.estimate_id}/reruns", {}),
        web=lambda project: calls.form(f"/app/estimates/{project.estimate_id}/reruns", {}),
    ),
    "Editor: open a copy": Feature(web=get("/app/estimates/{0.estimate_id}/copy")),
    "Editor: add an element": _in_the_editor("Add an element"),
    "Editor: try": _in_the_editor("Try"),
    "Editor: save": _in_the_editor("Save"),
}

BY_TRIALS = {"Estimate and allocate": ESTIMATE, "Changes, or a revision's page": CHANGES}

BY_MODELS = {
    "Estimate and allocate": ESTIMATE,
    "Estimate's report or page": ESTIMATE_REPORT,
    "Estimate's workbook": ESTIMATE_WORKBOOK._replace(python=None),
    "Export": EXPORT,
    "Load or import": IMPORT,
}

BY_STORED = {
    "List models": Feature(api=get("/v1/models"), web=get("/app/models")),
    "List the library": Feature(api=get("/v1/library"), web=get("/app/library")),
    "List estimates": Feature(api=get("/v1/estimates"), web=get("/app/estimates")),
    "Those out of date": Feature(api=get("/v1/estimates?stale=true"), web=get("/app/estimates?stale=true")),
    "Those that use a model": Feature(api=get("/v1/estimates?model=part-1"), web=get("/app/library/part-1")),
    "Events": Feature(api=get("/v1/events"), web=get("/app/events")),
    "Events of one name": Feature(api=get("/v1/events?subject=part-1"), web=get("/app/events?subject=part-1")),
    "Editor: choose a model": Feature(web=get("/app/draft?model=part-1@approved")),
    "First page": Feature(web=get("/")),
}


class Scale(NamedTuple):
    name: str
    about: str
    unit: str
    small: int
    large: int
    # From the service, a size and a seed.
    subject: Callable[[Costline, int, int], Any]
    features: dict[str, Feature]


SCALES = [
    Scale(
        "Tables",
        f"A row has a name, a date, a currency and a supplier. Models have a category and {PREDICTORS} predictors at a "
        f"correlation of {CORRELATION}, one of them with blanks.",
        "rows",
        500,
        100_000,
        projects,
        BY_ROWS,
    ),
    Scale(
        "Workbooks and slower work", "The same tables, with fewer rows.", "rows", 100, 10_000, projects, BY_FEWER_ROWS
    ),
    Scale(
        "Categories",
        "5,000 rows, with three predictors and a supplier.",
        "levels",
        10,
        300,
        _projects_by_supplier,
        BY_LEVELS,
    ),
    Scale("Learning curves", "The lots that are fitted, or bought.", "lots", 20, 500, lot_subject, BY_LOTS),
    Scale(
        "Breakdowns",
        "Ranges, quotes, risks and factors, three to a parent, in 10,000 trials. "
        "One cost in ten is a model's, except in a breakdown from xlsx or CSV.",
        "elements",
        20,
        1_000,
        Project,
        BY_ELEMENTS,
    ),
    Scale(
        "Trials",
        "The same breakdown, of 100 elements.",
        "trials",
        1_000,
        100_000,
        lambda service, trials, seed: Project(service, 100, seed, trials),
        BY_TRIALS,
    ),
    Scale("Models in an estimate", "Each has three uncertain inputs.", "models", 4, 100, project_of_models, BY_MODELS),
    Scale(
        "Lists", "Each stored model has a library name, an alias and an estimate.", "models", 10, 500, filled, BY_STORED
    ),
]
