"""Bringing, preparing and deleting data, with no script."""

import pytest

from tests.server.web.plain import Plain
from tests.support.calls import every, fit, ok, upload

PLANTS = {
    "plant": ["Alder", "Birch", "Cedar", "Dogwood", "Elm"],
    "site": ["O'Hare, IL", "coast", "coast", "O'Hare, IL", "inland"],
    "new.build": [True, True, False, True, True],
    "opened": ["2019-03-01", "2020-03-01", "2021-03-01", "2022-03-01", "2023-03-01"],
    "share": [0.1, 0.5, 0.9, 0.7, 0.3],
    "cost": [1000, 1500, 2000, 2500, 3000],
}


def step(site, words, columns=PLANTS):
    return Plain(site, f"/app/datasets/{upload(site, columns)}").follow(words)


def column(page, name):
    assert not page.faults
    return [row[name] for row in every(page.client, f"/v1/datasets/{page.id}/rows")]


def test_an_upload_that_reads_two_ways_is_refused_beside_the_choice(site):
    content = b"item\tcost\na\t1,200\nb\t2,400\nc\t3,100\n"
    page = Plain(site).upload(content)

    assert list(page.faults) == ["Decimal mark"]
    assert column(page.fill({"Decimal mark": "comma"}).upload(content), "cost") == [1.2, 2.4, 3.1]


@pytest.mark.parametrize(
    ("fields", "kept"),
    [
        ({"O'Hare, IL": True, "inland": True}, ["Alder", "Dogwood", "Elm"]),
        ({"no": True}, ["Cedar"]),
        ({"opened from": "2020-03-01", "opened up to": "2021-12-31"}, ["Birch", "Cedar"]),
        ({"cost from": "1,500", "share up to": "50%"}, ["Birch", "Elm"]),
        ({"coast": True, "A formula that must be true": "cost < 1600 or cost > 2900"}, ["Birch"]),
    ],
)
def test_a_filter_keeps_the_rows_that_pass_every_test(site, fields, kept):
    assert column(step(site, "Choose comparable projects").fill(fields).press("Apply"), "plant") == kept


def test_a_refused_filter_keeps_what_was_ticked_and_typed(site):
    page = step(site, "Choose comparable projects").fill({"coast": True, "cost from": "$2M", "Why": "Alike"})
    page.press("Apply")

    assert list(page.faults) == ["cost from"]
    assert [page.value(label) for label in ("coast", "cost from", "Why")] == ["coast", "$2M", "Alike"]


def test_inflation_by_an_index_of_ones_own(site):
    index = upload(site, {"fy": [2019, 2020, 2021, 2022], "level": [50, 80, 100, 200]})
    page = step(site, "Adjust for inflation").choose("Price index", index)
    page.fill({"They are in the money of": "opened", "Base year": "2022"}).press("Apply")
    assert "Growth past its last year" in "".join(page.faults.values())

    page.fill({"Growth past its last year": "50%"}).press("Apply")
    assert column(page, "cost") == pytest.approx([4000, 3750, 4000, 2500, 2000])


@pytest.mark.parametrize("names", [["A", "B", "B"], ["A", "B", None], ["3x", "1", "2"], ["A", "row 3", "C"]])
def test_any_row_can_be_corrected_whatever_its_name(site, names):
    steps = [{"kind": "label", "column": "name"}]
    raw = upload(site, {"name": ["A", "B", "C"], "cost": [1, 2, 3]})
    steps += [{"kind": "correct", "row": row, "values": {"name": name}} for row, name in enumerate(names, start=1)]
    named = ok(site.post(f"/v1/datasets/{raw}/derivations", json={"steps": steps}), 201)["id"]
    page = Plain(site, f"/app/datasets/{named}/rows").follow("Correct row 3")

    page.choose("Column", "cost")
    assert column(page.fill({"New value": "1,200"}).press("Apply"), "cost") == [1, 2, 1200]


def test_a_typed_row_is_shown_before_it_is_changed(site):
    page = step(site, "Correct a cell").fill({"Project": "3", "Column": "cost", "New value": "9"}).press("Apply")
    assert "In row 3, Cedar, cost holds 2000." in page.text

    assert "In row 4, Dogwood" in page.fill({"Project": "4"}).press("Apply").text
    assert column(page.press("Apply"), "cost") == [1000, 1500, 2000, 9, 3000]


def test_deleting_asks_first_and_again_if_more_has_come_to_rest_on_it(site):
    dataset = upload(site)
    page = Plain(site, f"/app/datasets/{dataset}").follow("Delete")
    model = fit(site, dataset, name="Built meanwhile")

    assert "Built meanwhile" in page.press("Delete it").text
    ok(site.get(f"/v1/models/{model}"))
    deleting = page.request_of("Delete them all")
    assert page.send(*deleting).path == page.send(*deleting).path == "/app/datasets"
    assert site.get(f"/v1/models/{model}").status_code == site.get(f"/v1/datasets/{dataset}").status_code == 404


def test_a_target_that_is_only_a_guess_says_so(site):
    assert "check this choice" in Plain(site, f"/app/datasets/{upload(site)}").text
    assert "check this choice" not in Plain(site, f"/app/datasets/{upload(site, PLANTS)}").text


def test_the_rows_are_downloaded_from_a_link(site):
    here = f"/app/datasets/{upload(site, PLANTS)}"

    for page in here, f"{here}/rows":
        assert f'href="{here}/rows.xlsx"' in site.get(page).text
    assert ok(site.post("/v1/datasets", content=site.get(f"{here}/rows.xlsx").content), 201)["row_count"] == 5
    assert site.get(f"{here}/rows.csv").text.splitlines()[2] == "Birch,coast,true,2020-03-01,0.5,1500"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text", ['[{"y": 1}, {"y": 2}]', '{"rows": [{"y": 1}, {"y": 2}]}', '{"y": [1, 2]}', '{"columns": {"y": [1, 2]}}']
)
def test_a_json_file_of_rows_or_columns_is_read(site, text, encoding):
    assert column(Plain(site).upload(text.encode(encoding), "costs.json"), "y") == [1, 2]


def test_the_target_follows_its_column_into_the_inflated_one(site):
    page = Plain(site, f"/app/datasets/{upload(site, PLANTS)}?target=share").follow("Adjust for inflation")
    page.fill({"They are in the money of": "opened", "Base year": "2022", "Name of the new column": "real"})

    assert page.press("Apply").value("Estimate this column") == "real"


def test_the_grid_rounds_computed_values_and_keeps_every_digit_that_was_typed(site):
    page = step(site, "Work out a column", {"cost": [100, 1234567.891]})
    page.fill({"Name of the column": "third", "Formula": "cost / 3"}).press("Apply")

    cells = [one.text for one in page.page.all("button") if one["name"] == "cell"]
    assert cells == ["100", "33.33333", "1,234,567.891", "411,522.6"]


def test_a_typical_item_at_the_end_of_a_computed_range_is_no_extrapolation(site):
    dataset = upload(site, {"x": [1 / 3] * 4 + [1, 2, 3], "y": [3, 4, 3.5, 3.2, 10, 21, 29]})
    page = Plain(site, f"/app/models/{fit(site, dataset)}")

    assert "With x = 0.3333333." in page.text
    assert "outside" not in page.page.all("div", of_class="answer")[0].text


@pytest.mark.parametrize(("words", "field"), [("Correct a cell", "New value"), ("Add rows", "cost")])
def test_a_cell_typed_for_a_file_with_decimal_commas_is_never_misread(site, words, field):
    dataset = Plain(site).upload(b"mass;cost\n1,5;12.345,5\n2,5;20.000,5\n").path

    def typed(text):
        page = Plain(site, dataset).follow(words)
        if field == "New value":
            page.fill({"Row number": "2"}).choose("Column", "cost")
        return page.fill({field: text}).press("Apply")

    for text in "12,345", "12.345":
        assert "Type 12345 or 12.3450" in typed(text).faults[field]
    meant = {"12345": 12345, "12.3450": 12.345, "12,345.5": 12345.5, "1.234,5": 1234.5, "0.850": 0.85, "1,5": 1.5}
    assert {text: column(typed(text), "cost")[-1] for text in meant} == meant


def test_the_row_that_a_warning_names_is_the_one_that_is_corrected(site):
    page = Plain(site).upload(b"Past projects\n\nname,x,cost\nAsh,1,10\nElm,2,TBD\nFir,3,30\nOak,4,45\nYew,5,50\n")
    assert "'TBD' in row 2 (line 5)" in page.text
    page.follow("Correct a cell").fill({"Project": "2"}).choose("Column", "cost")

    assert "In row 2, Elm, cost holds nothing." in page.text
    assert column(page.fill({"New value": "20"}).press("Apply"), "cost") == [10, 20, 30, 45, 50]
