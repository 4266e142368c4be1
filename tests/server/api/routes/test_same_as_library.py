"""HTTP and the library give the same documents and numbers, to the last digit, but for ids and times."""

import json

import numpy as np
import pytest

import costline
from benchmarks.coverage import SCENARIOS, simulate
from tests.estimation.catalogue import CASES, PLAIN
from tests.estimation.driver import Model, listed, take
from tests.estimation.error_models.test_coverage import ROWS
from tests.estimation.explaining import explained
from tests.estimation.exploration.test_drivers import ask as ranked_drivers
from tests.estimation.samples import lots, outcomes, production, projects
from tests.support.calls import every, ok, study, upload

pytestmark = pytest.mark.filterwarnings("ignore::costline.CostlineWarning")

IDS_AND_TIMES = {"id", "dataset_id", "model_id", "parent_id", "refit_of", "revision_of", "created_at", "created_by"}
OPTIONS = {"level": 0.9, "percentiles": [5, 80]}
DATA, NEW = listed(projects(32)), listed(projects(6, seed=1))


def plain(part):
    """A document or a part of one as JSON, without ids and times."""
    if hasattr(part, "model_dump"):
        part = part.model_dump(mode="json")
    if isinstance(part, dict):
        return {name: plain(value) for name, value in part.items() if name not in IDS_AND_TIMES}
    return list(map(plain, part)) if isinstance(part, list) else part


def flat(fields):
    """With the library's names for what HTTP nests."""
    fields = dict(fields)
    percentiles, contributions = fields.pop("percentiles", {}), fields.pop("contributions", {})
    fields |= {f"p{key}": value for key, value in percentiles.items()}
    return fields | {f"contribution of {name}": value for name, value in contributions.items()}


def as_rows(columns):
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def create(client, path, request):
    return ok(client.post(f"/v1/{path}", json=request), 201)


def fit_both_ways(client, columns=DATA, predictors=PLAIN, **options):
    served = create(client, "models", study(upload(client, columns), predictors=predictors, **options))
    return served, costline.fit(columns, "y", predictors, **options)


def check_same(client, served, model, new=NEW):
    """The document, and then predictions, their warnings and their total."""
    assert plain(served) == plain(model.document)
    options, has_total = OPTIONS | {"distribution": True, "explain": True}, not model.fit.model.classes
    request = {"columns": new, "total": has_total, **options}
    answer, local = ok(client.post(f"/v1/models/{served['id']}/predictions", json=request)), Model(model)
    assert flat(answer["columns"]) == local.predict(new, **options)
    assert answer["typical_inputs"] == explained(local, *as_rows(new))["typical_inputs"]
    assert [warning["code"] for warning in answer["warnings"]] == list(local.warned(new))
    if has_total:
        assert flat(answer["total"]) == model.total(new, **OPTIONS)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_every_method_and_form(shared, case):
    columns, new = listed(case.columns()), listed(take(case.columns(seed=1), slice(6)))
    served, model = fit_both_ways(shared, columns, case.predictors, **case.options, validation={"folds": 3})
    check_same(shared, served, model, new)

    url, item = f"/v1/models/{served['id']}", as_rows(new)[0]
    assert every(shared, f"{url}/diagnostics") == model.diagnostics().to_dicts()
    assert plain(ok(shared.post(f"{url}/analogies", json={"inputs": item}))) == plain(model.analogies(item))


def test_the_defaults_with_gaps_exclusions_and_named_projects(shared):
    columns = DATA | {"project": [f"Plant {row}" for row in range(32)], "mass": [None, *DATA["mass"][1:]]}
    check_same(shared, *fit_both_ways(shared, columns, exclude=[{"row": 3, "reason": "Turnkey"}]))


def test_a_published_equation(shared):
    equation = {"form": "power", "multiplier": {"estimate": 20}, "terms": [{"column": "mass", "estimate": 0.5}]}
    served = create(shared, "models/from-equation", {"target": "y", "cv": 0.3, **equation})
    check_same(shared, served, costline.from_equation("y", cv=0.3, **equation))


@pytest.mark.parametrize(
    ("columns", "predictors", "options"),
    [
        (projects(32), PLAIN, {"validation": {"folds": 4, "test_fraction": 0.2}}),
        (outcomes(), PLAIN, {}),
        (production(), [], {"lots": lots()}),
    ],
    ids=["costs", "yes or no", "lots"],
)
def test_a_comparison(shared, columns, predictors, options):
    served = create(shared, "comparisons", study(upload(shared, listed(columns)), predictors=predictors, **options))
    comparison = costline.compare(columns, "y", predictors, **options)
    assert plain(served) == plain(comparison.document)
    recommended = ok(shared.get(f"/v1/models/{served['recommendation']['model_id']}"))
    check_same(shared, recommended, comparison.model, listed(take(columns, slice(4))))


def test_an_update(shared):
    served, model = fit_both_ways(shared, form="power")
    served_similar, similar = fit_both_ways(shared, listed(projects(40, seed=2)), form="power")
    analogy = {"kind": "analogy", "inputs": as_rows(NEW)[0], "actual": 120, "cv": 0.2}
    priors = [{"kind": "coefficient", "term": "log(mass)", "mean": 0.7, "sd": 0.1}, analogy]
    request = {"priors": [*priors, {"kind": "model", "model_id": served_similar["id"]}]}
    updated = create(shared, f"models/{served['id']}/updates", request)
    check_same(shared, updated, model.update([*priors, {"kind": "model", "model": similar}]))


def test_a_refit_and_its_changes(shared):
    options = {"form": "power", "exclude": [{"row": 4}], "validation": {"test_rows": [1, 6]}}
    served, model = fit_both_ways(shared, **options)
    later = {name: NEW[name] + DATA[name] for name in DATA}
    refitted, refit = (
        create(shared, f"models/{served['id']}/refits", {"dataset_id": upload(shared, later)}),
        model.refit(later),
    )
    check_same(shared, refitted, refit)
    changes = ok(shared.get(f"/v1/models/{refitted['id']}/changes", params={"from": served["id"]}))
    assert changes.pop("from_id") == served["id"]
    assert plain(changes) == plain(refit.changes())


@pytest.mark.parametrize("only_new", [False, True])
def test_scores(shared, only_new):
    served, model = fit_both_ways(shared, form="power")
    actuals = {name: NEW[name] + DATA[name][:4] for name in DATA}
    actuals["y"][:6] = (3 * np.array(NEW["y"])).tolist()
    for request, given in (
        ({"dataset_id": upload(shared, actuals)}, actuals),
        ({"rows": as_rows(actuals)}, as_rows(actuals)),
    ):
        answer = ok(shared.post(f"/v1/models/{served['id']}/scores", json=request | {"only_new": only_new}))
        card = model.score(given, only_new=only_new)
        expected = plain(card._asdict() | {"rows": card.rows.to_dicts()})
        assert {name: answer[name] for name in expected} == expected
        assert "drift" in [warning.code for warning in card.warnings]


def test_an_estimate(shared):
    def by_name(document):
        """The library cites a model by its name, where the service cites its id."""
        return json.loads(json.dumps(document).replace(served["id"], "Platform"))

    served, model = fit_both_ways(shared, form="power", name="Platform")
    first, second = ({name: row[name] for name in PLAIN} for row in as_rows(NEW)[:2])
    prices = {"year": [2025, 2026, 2027], "level": [100, 104, 110]}
    prices_id = upload(shared, prices)
    uncertain = {"distribution": "triangular", "low": 40, "mode": 50, "high": 80}
    elements = [
        {"name": "Bus", "model": served["id"], "inputs": first | {"mass": uncertain}},
        {"name": "Probe", "model": served["id"], "inputs": second},
        {"name": "Launch", "cost": uncertain},
        {"name": "Management", "cost": "0.1 * (Bus + Probe)"},
    ]
    project = {
        "elements": [element | {"spend": {"start": 2026, "years": 2}} for element in elements],
        "base_year": 2025,
        "index": {"dataset_id": prices_id, "year": "year", "raw": "level"},
        "trials": 2000,
    }
    answer = create(shared, "estimates", project)
    estimate = costline.estimate(by_name(project), {"Platform": model}, datasets={prices_id: prices})
    assert answer.pop("versions") == {}
    assert plain(by_name(answer)) == plain(estimate.document)


def test_drivers(shared):
    columns = DATA | {"project": [f"Plant {row}" for row in range(32)], "y": [None, *DATA["y"][1:]]}
    answer = ok(shared.get(f"/v1/datasets/{upload(shared, columns)}/drivers", params={"target": "y"}))
    assert answer == ranked_drivers(columns)


@pytest.mark.parametrize("scenario", [SCENARIOS[0], SCENARIOS[-1]], ids=lambda scenario: scenario.truth)
def test_the_coverage_that_the_benchmark_measures(shared, scenario):
    def read(columns):
        return upload(shared, listed(columns))

    def predicted(dataset_id, request, new):
        model = ok(shared.post("/v1/models", json={"dataset_id": dataset_id, **request}), 201)
        return ok(shared.post(f"/v1/models/{model['id']}/predictions", json={"columns": listed(new)}))["columns"]

    assert simulate(scenario, ROWS, 2, read, predicted) == simulate(scenario, ROWS, 2)
