"""Small requests in which one part is used many times over."""

import io
import json

import pytest
import xlsxwriter

from costline.server.resources.json_size import JsonSize
from tests.support.calls import fit, ok, refused, upload
from tests.support.saved_files import edited

PREVIEWS = "/v1/estimates/previews"


def workbook(sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, cells in enumerate(rows):
                sheet.write_row(at, 0, cells)
    return file.getvalue()


def referring_to_a_long_text(count):
    """Each element costs a formula of 90,000 characters."""
    elements = [("Name", "Cost"), *((f"Part {at}", "Long text 1") for at in range(count))]
    return workbook(
        {"Elements": elements, "Long texts": [("Name", "Text"), *[("Long text 1", "+" + "0" * 29_999)] * 3]}
    )


def test_a_long_text_counts_for_each_cell_that_refers_to_it(make_client):
    client = make_client(memory_budget_bytes=10**8)
    too_long, too_heavy = (client.post(PREVIEWS, content=referring_to_a_long_text(count)) for count in (300, 100))

    assert "COSTLINE_MAX_BREAKDOWN_CHARACTERS" in refused(too_long, 422, "too_large")
    assert "This breakdown" in refused(too_heavy, 422, "too_large")


def test_an_inputs_name_counts_for_each_of_its_rows(make_client):
    client = make_client(max_breakdown_characters=10_000)
    elements = [("Name", "Model"), ("Wing", fit(client, upload(client)))]
    file = workbook({"Elements": elements, "Rows": [("Element", "x" * 400), *[("Wing", 1)] * 30]})

    assert "COSTLINE_MAX_BREAKDOWN_CHARACTERS" in refused(client.post(PREVIEWS, content=file), 422, "too_large")


@pytest.mark.parametrize(("levels", "status"), [(30, 200), (31, 422)])
def test_a_file_is_refused_for_its_depth_while_it_is_read(client, levels, status):
    sums = "".join(f"P{at},P{at - 1},\n" for at in range(1, levels - 1))
    # The simulation would stop at this sum with no parts, had the file been read to its end.
    empty = "Empty,,\n" * (status == 422)
    response = client.post(PREVIEWS, content=f"Name,Parent,Cost\nP0,,\n{sums}Leaf,P{levels - 2},1\n{empty}")

    assert ("B32: 'Leaf' is more than 30 levels deep" in ok(response, status).get("detail", "")) == (status == 422)


def test_a_code_of_thousands_of_parts_is_refused(client):
    response = client.post(PREVIEWS, content=f"WBS,Name,Cost\n1,Wing,1\n2,Tail,2\n1{'.0' * 60_000}x,Nose,4\n")

    assert "A4" in refused(response, 422, "invalid_request")


def test_a_step_that_warns_of_many_columns_names_the_rest_in_one_warning(client):
    names = [f"c{at}" for at in range(40)]
    rates = upload(client, {"x": [1, 2]} | {name: [1.5, None] for name in names})
    step = {"kind": "lookup", "dataset_id": rates, "on": ["x"], "take": names}
    made = ok(client.post(f"/v1/datasets/{upload(client, {'x': [1, 2]})}/derivations", json={"steps": [step]}), 201)
    *first, rest = made["effects"][0]["warnings"]

    assert [(one["column"], one["rows"]) for one in first] == [(name, [2]) for name in names[:5]]
    assert (rest["code"], rest["columns"]) == ("result_missing", names[5:])


def test_a_long_new_name_is_refused_where_formulas_read_the_old_one_thousands_of_times(client):
    elements = [{"name": f"Part {at}", "cost": "a" + "+a" * 100} for at in range(30)]
    draft = json.dumps({"inputs": {"a": 1}, "elements": elements})
    form = {"draft": draft, "open": "input", "was": "a", "do": "keep", "part.name": "b" * 500, "part.value": "1"}

    assert "COSTLINE_MAX_TOTAL_FORMULA_LENGTH" in client.post("/app/draft", data=form).text


@pytest.mark.parametrize(
    ("path", "value", "fault"),
    [
        ("models.0.fitted.region.root", lambda root: [row * 100 for row in root], "The region"),
        ("models.0.fitted.terms.inputs.0.levels", lambda levels: [one * 100 for one in levels], "The term"),
        ("library", lambda library: [library[0], library[0] | {"series": "other"}], "out of order"),
        ("library", lambda library: [library[0] | {"version": 2}, library[0]], "out of order"),
    ],
)
def test_an_import_whose_parts_would_multiply_is_refused(client, path, value, fault):
    model_id = fit(client, upload(client, {"x": ["land", "sea"] * 6, "y": list(range(12))}))
    ok(client.post("/v1/library/site/versions", json={"model_id": model_id}), 201)
    file = edited(client.get("/v1/library/site/export?disclose=true").content, path, value)

    assert fault in refused(client.post("/v1/imports", content=file), 422, "unreadable_file")


@pytest.mark.parametrize(("text", "copies"), [("y" * 10_000, 6), ("😀" * 10_000, 12)], ids=["ascii", "emoji"])
def test_long_texts_are_charged_for_the_copies_that_reading_makes(text, copies):
    content = json.dumps({"rows": [{"x": text}] * 100}, ensure_ascii=False).encode()
    size = JsonSize.of(content)

    assert copies * len(content) < size.parsed + size.parsing < 20 * len(content)
