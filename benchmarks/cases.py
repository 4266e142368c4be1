"""Every kind of request that the survey times, by name."""

from benchmarks import calls
from benchmarks.calls import Call, Case
from benchmarks.data import CSV, PARQUET

CURVED_TERMS = [
    {"column": "x1", "spline": 4},
    {"column": "x2", "polynomial": 3},
    "x3",
    {"interaction": ["x2", "x3"]},
]

CONSTRAINED = {
    "fixed": {"column": "x1", "fixed": 0.3},
    "bounds": {"column": "x1", "bounds": [0.8, 0.9]},
    "pool": {"column": "kind", "pool": True},
}
DATASET_PAGES = {"dataset": "", "rows": "/rows", "filter": "/steps/filter", "fit": "/fit?target=y&use=x1&use=x2"}
OF_AN_ESTIMATE = {
    "report": "/v1/estimates/{}/report",
    "workbook": "/v1/estimates/{}/workbook",
    "web page": "/app/estimates/{}",
    "web editor": "/app/estimates/{}/copy",
}

CASES: dict[str, Case] = {
    **{f"upload {name}": calls.upload(name) for name in calls.FORMATS},
    "read rows": lambda subject: Call(f"/v1/datasets/{subject.study['dataset_id']}/rows"),
    "derive": calls.derive,
    **{f"dataset {part}": calls.of_dataset(part) for part in ("drivers", "report")},
    **{f"method {name}": calls.fit_by(name) for name in calls.METHODS},
    "terms spline, polynomial, interaction": calls.fit(predictors=CURVED_TERMS),
    **{f"form {name} ols": calls.fit(form=name) for name in ("power", "exponential", "square_root", "fourth_root")},
    "form fourth_root shrinkage": calls.fit(form="fourth_root", method="shrinkage"),
    **{
        f"constraint {name}": calls.fit(form="power", predictors=[predictor, "x2", "x3"])
        for name, predictor in CONSTRAINED.items()
    },
    "constraint order": calls.fit_rated,
    "form power lasso": calls.fit(form="power", method="lasso"),
    **{f"form triad {name}": calls.fit(form="triad", method=name) for name in calls.NONLINEAR_METHODS},
    **{
        f"form {form} {method}": calls.fit_curve(form, method)
        for form in ("unit_curve", "cumulative_curve")
        for method in ("ols", "mupe")
    },
    "compare default": calls.compare(),
    "compare yes/no target": calls.compare(target="overrun"),
    **{f"predict {name}": calls.predict(name) for name in ("json rows", "json columns", "xlsx")},
    "predict csv": calls.predict("csv", accept=CSV),
    "predict parquet": calls.predict("parquet", accept=PARQUET),
    "predict by alias": calls.predict_columns(by_alias=True),
    "predict the estimate alone": calls.predict_columns(fields=["estimate"]),
    "predict and explain": calls.predict_columns(explain=True),
    "predict a total": calls.predict_columns(total=True),
    "predict one number": calls.one_number,
    "model analogies": calls.analogies,
    "model refit": calls.on_other_data("refits"),
    "model scores": calls.on_other_data("scores"),
    "model changes": lambda subject: Call(f"/v1/models/{subject.refit_id}/changes"),
    "model diagnostics": calls.of_model("diagnostics"),
    "model diagnostics, largest page": calls.of_model("diagnostics?limit=1000000"),
    **{f"model {part}": calls.of_model(part) for part in ("report", "workbook")},
    **{f"comparison {part}": calls.of_comparison(part) for part in ("report", "workbook")},
    **{f"page {name}": calls.page_of_dataset(part) for name, part in DATASET_PAGES.items()},
    "page model": calls.page_of_model,
    "page refitted model": lambda subject: Call(f"/app/models/{subject.refit_id}"),
    "page scores": lambda subject: Call(f"/app/models/{subject.model_id}/refit?dataset_id={subject.other_dataset_id}"),
    "page comparison": lambda subject: Call(f"/app/comparisons/{subject.comparison_id}"),
    "page home": lambda subject: Call("/"),
}
