"""Refitting a model, and adding what one knows, with no script."""

from tests.server.web.plain import Plain
from tests.support.calls import fit, ok, upload
from tests.support.projects import coefficients, least_squares, projects


def test_new_projects_alone_are_added_to_the_old_and_prepared_with_them(site):
    steps = {"steps": [{"kind": "formula", "column": "y", "formula": "y / 1000"}]}
    prepared = ok(site.post(f"/v1/datasets/{upload(site, projects(range(10)))}/derivations", json=steps), 201)
    model = fit(site, prepared["id"])
    for new in (range(10, 13), range(13, 15)):
        page = Plain(site, f"/app/models/{model}/refit?dataset_id={upload(site, projects(new))}")
        assert "This data lacks" in page.fill({"Prepare it": "true"}).press("Fit it again").text
        model = page.follow("Add its rows to the old ones").press("Apply").press("Fit it again").id
        fitted = coefficients(ok(site.get(f"/v1/models/{model}")))
        assert [1000 * one for one in fitted] == least_squares(range(new.stop))


def test_one_new_category_leaves_the_other_actuals_checked(site):
    sites = ["coast", "inland"] * 6 + ["island"]
    model = fit(site, upload(site, projects(range(10)) | {"site": sites[:10]}), predictors=["x", "site"])
    page = Plain(site, f"/app/models/{model}/refit?dataset_id={upload(site, projects(range(13)) | {'site': sites})}")

    assert "On 2 projects that it had not seen" in page.text
    assert "Not scored: 'site' is 'island' in row 13" in page.text


def test_only_knowledge_that_can_be_weighed_is_asked_for(site):
    bare = {"target": "y", "intercept": {"estimate": 3}, "terms": [{"column": "x", "estimate": 2}]}
    published = ok(site.post("/v1/models/from-equation", json=bare), 201)["id"]
    assert "Add what you know" not in Plain(site, f"/app/models/{published}").text

    dataset = upload(site, projects(range(12)) | {"z": [n * 5 % 7 for n in range(12)]})
    held = fit(site, dataset, predictors=[{"column": "x", "bounds": [None, 1]}, "z"])
    page = Plain(site, f"/app/models/{held}").follow("Add what you know").choose("I know", "coefficient")
    assert [one["value"] for one in page.control("Coefficient of").all("option")] == ["z"]

    last_year = fit(site, upload(site, projects(range(11))))
    page.open(f"/app/models/{fit(site, dataset)}/priors").choose("I know", "model").fill({"Model": last_year})
    assert "no new evidence" in page.press("Update the model").faults["Model"]
