import pytest

from tests.support.calls import fit, refused, study, upload

JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "not valid JSON"),
        (b'{"name": "a",\n}', "line "),
        (b"[1]", "JSON object"),
        (b'{"name": NaN}', "write null"),
        (b'{"name": 1e999}', "finite"),
        (b'{"name": "\\ud800"}', "surrogate"),
        (b'{"name": "\xff"}', "UTF-8"),
        (b'{"name": "a\\u0000"}', "NUL"),
        (b'{"rows": [{"x": 1}, {"x": 1, "x": 2}]}', "'x' appears 2 times"),
    ],
)
def test_bad_json_is_named_on_every_route(client, content, said):
    model = f"/v1/models/{fit(client, upload(client))}"
    paths = ["/v1/datasets", "/v1/models", "/v1/models/from-equation", "/v1/comparisons"]

    for path in [*paths, f"{model}/updates", f"{model}/predictions"]:
        assert said in refused(client.post(path, content=content, headers=JSON), 422, "invalid_request")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"predictor": ["x"]}, "`predictor` is not known. Did you mean 'predictors'?"),
        ({"predictors": "x"}, "`predictors` should be a list"),
        ({"predictors": ["x", {"transform": "log"}]}, "`predictors[1].column` is required"),
        ({"predictors": [{"column": "x", "transform": "ln"}]}, "`predictors[0].transform` should be 'none'"),
        ({"method": "laso"}, "`method` cannot be 'laso': the choices are 'ols', 'ridge', 'lasso'"),
        ({"method": {"l1": 1}}, "`method` needs the field 'name'"),
        ({"method": {"name": "ridge", "l1": 1}}, "`method.l1` does not apply here"),
        ({"method": {"name": "lasso", "l1": -1}}, "`method.l1` should be greater than or equal to 0"),
        (
            {"validation": {"folds": "ten"}},
            "`validation.folds` should be a valid integer, or should be 'loo'",
        ),
        ({"validation": {"folds": 1}}, "`validation` is refused: one fold leaves nothing to fit"),
        ({"exclude": [3]}, "`exclude[0]` should be a JSON object"),
    ],
)
def test_a_mistake_in_a_request_names_its_field(client, change, said):
    assert said in refused(client.post("/v1/models", json=study("any") | change), 422, "invalid_request")


def test_many_mistakes_make_a_short_message(client):
    detail = refused(client.post("/v1/models", json=study("any", exclude=[0] * 5000)), 422, "invalid_request")

    assert detail.endswith("Other fields are wrong too.")
    assert len(detail) < 500


@pytest.mark.parametrize(
    ("method", "path", "said"),
    [
        ("GET", "/v1/models?limt=3", "Did you mean 'limit'?"),
        ("GET", "/v1/models?limit=0", "`?limit` should be greater than or equal to 1"),
        ("GET", "/v1/models?limit=1&limit=2", "two values"),
        ("GET", "/v1/models?cursor=-1", "cursor"),
        ("GET", f"/v1/models?cursor={'9' * 30}", "cursor"),
        ("GET", "/v1/models/any?cascade=true", "'cascade' does not apply"),
        ("DELETE", "/v1/models/any?cascade=perhaps", "`?cascade` should be a valid boolean"),
        ("POST", "/v1/datasets?seperator=tab", "Did you mean 'separator'?"),
        ("POST", "/v1/datasets?header_row=first", "`header_row` should be a valid integer"),
    ],
)
def test_a_mistake_in_the_query_is_named(client, method, path, said):
    assert said in refused(client.request(method, path), 422, "invalid_request")


def test_unknown_paths_and_methods_are_problems_too(client):
    wrong_method = client.put("/v1/models/any")

    assert "/docs" in refused(client.get("/v2/models"), 404, "not_found")
    refused(wrong_method, 405, "invalid_request")
    assert wrong_method.headers["allow"] == "DELETE, GET, PATCH"


def test_a_fault_of_the_service_gives_its_request_id_and_nothing_else(client, monkeypatch):
    def fail(*_):
        raise ValueError("a secret cell")

    monkeypatch.setattr(client.app.state.service.workspace.store, "page", fail)
    response = client.get("/v1/models")

    assert response.headers["x-request-id"] in refused(response, 500, "internal_error")
    assert "secret" not in response.text
