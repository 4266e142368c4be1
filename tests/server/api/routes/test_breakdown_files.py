"""A breakdown's file as the body of a request for an estimate."""

from io import BytesIO

from openpyxl import load_workbook

from tests.support.calls import AS_JOB, ended, fit, ok, refused, upload

CSV = b"WBS,Name,Low,Most likely,High,Start,Years,Owner\n1,Hull,90,100,140,2021,1,Ann\n2,Fee,,0.1 * [1],,,,Bo\n"


def test_a_file_is_taken_bare_in_a_form_or_as_a_job_with_its_fields_in_the_query(make_client):
    client = make_client(run_jobs=True)
    index = upload(client, {"fy": [2020, 2021], "raw": [1, 1.1]})
    query = f"?fund_at=90&percentiles=20,70&base_year=2020&index.dataset_id={index}&index.year=fy&index.raw=raw"
    bare = ok(client.post(f"/v1/estimates/previews{query}", content=CSV))
    in_form = ok(client.post(f"/v1/estimates{query}", files={"file": ("ship.csv", CSV)}), 201)
    job = client.post(f"/v1/estimates{query}", content=CSV, headers=AS_JOB).headers["location"]
    queued = ok(client.get(ended(client, job)["result_url"]))

    assert (bare["total"]["point"], list(bare["total"]["percentiles"]), in_form["name"]) == (
        110,
        ["20", "70"],
        "ship.csv",
    )
    assert abs(bare["years"][0]["then_year"] - 1.1 * bare["total"]["curve"][89]) < 1e-9
    for answer in in_form, queued:
        assert (answer["total"], [one["column"] for one in answer["warnings"]]) == (bare["total"], ["Owner"])


def test_faults_name_their_cells_whenever_they_are_found_and_nothing_is_stored(make_client):
    client = make_client(run_jobs=True)
    problem = ok(client.post("/v1/estimates", content=b"Name,Cost\nHull,1O\nMast,\n"), 422)
    assert (problem["cell"], [one["cell"] for one in problem["faults"]]) == ("B2", ["B2", "B3"])
    mixed = b"Name,Cost,Unit\nHull,1,USD\nMast,2,EUR\n"
    job = client.post("/v1/estimates", content=mixed, headers=AS_JOB).headers["location"]
    assert ended(client, job)["error"]["cell"] == ok(client.post("/v1/estimates", content=mixed), 422)["cell"] == "A3"
    assert ok(client.get("/v1/estimates"))["items"] == []


def test_the_query_is_refused_beside_json(client):
    request = {"elements": [{"name": "Hull", "cost": 1}]}
    assert "JSON" in refused(client.post("/v1/estimates?fund_at=90", json=request), 422, "invalid_request")


def test_an_edited_workbook_is_a_revision_while_its_estimate_is_stored(client):
    hull = {"name": "Hull", "model": fit(client, upload(client)), "rows": [{"x": 1}, {"x": 2}]}
    first = ok(client.post("/v1/estimates", json={"elements": [hull]}), 201)
    book = load_workbook(BytesIO(client.get(f"/v1/estimates/{first['id']}/workbook").content))
    book["Rows"].append(["Hull", 3])
    book.save(edited := BytesIO())

    second = ok(client.post("/v1/estimates", content=edited.getvalue()), 201)
    assert (second["revision_of"], round(second["total"]["point"], 9)) == (first["id"], 62.7)

    client.delete(f"/v1/estimates/{first['id']}")
    third = ok(client.post("/v1/estimates", content=edited.getvalue()), 201)
    assert (third["revision_of"], third["warnings"][0]["code"]) == (None, "original_not_found")
