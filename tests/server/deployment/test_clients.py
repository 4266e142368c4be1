"""Real clients against a real server, with the code that docs/reference/clients.md prints."""

import importlib
import io
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import sysconfig

import pytest
from openpyxl import load_workbook

from costline.server.api.docs import examples
from tests.support.calls import LINE_CSV, ended, ok
from tests.support.examples import ROOT, code_blocks
from tests.support.service import ESTIMATE_KEY, PATIENCE_SECONDS, WRITE_KEY, serving
from tests.support.tools import program
from tests.support.typing_in_calc import typed

PAGE = "docs/reference/clients.md"
ITEM = {"cap": 900, "date": 69}
# A generated client spells UTC its own way.
ANY_TIME = {"created_at": None}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="module")
def model_id(server):
    dataset = ok(server.client.post("/v1/datasets", content=(ROOT / "examples/nuclear.csv").read_bytes()), 201)
    request = {"dataset_id": dataset["id"], "target": "cost", "predictors": list(ITEM)}
    return ok(server.client.post("/v1/models", json=request), 201)["id"]


@pytest.fixture(scope="module")
def expected(server, model_id):
    return ok(server.client.post(f"/v1/models/{model_id}/predictions", json={"rows": [ITEM]}))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where the reader of the docs works."""
    made = tmp_path_factory.mktemp("reader")
    shutil.copytree(ROOT / "examples", made / "examples")
    return made


@pytest.fixture(scope="module")
def run(server, model_id, folder):
    def printed(*command, key=WRITE_KEY):
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        variables = {"API": server.url, "KEY": key, "MODEL": model_id, "PATH": path, "NO_PROXY": "127.0.0.1"}
        done = subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, timeout=300)
        assert done.returncode == 0, done.stderr.decode()
        return (done.stdout + done.stderr).decode()

    return printed


def test_the_python_example(run, expected):
    (item,) = expected["predictions"]
    printed = run(sys.executable, "-c", code_blocks(PAGE, "python")[0])

    assert list(map(float, printed.split())) == [item["lower"], item["estimate"], item["upper"]]


def test_the_java_example_posts_with_the_default_client(run, folder, expected):
    (folder / "Estimate.java").write_text(*code_blocks(PAGE, "java"))

    assert json.loads(run(program("java"), "Estimate.java", key=ESTIMATE_KEY)) == expected


def test_the_request_that_the_power_query_example_describes(server, model_id, expected):
    (query,) = code_blocks(PAGE, "powerquery")
    query = query.replace("MODEL", model_id).replace("KEY", ESTIMATE_KEY)
    path = re.search(r'RelativePath = "(.*?)"', query)[1]
    headers = dict(re.findall(r'([\w-]+)"? = "(.*?)"', re.search(r"Headers = \[(.*?)\]", query)[1]))
    body = {re.search(r"Json.FromValue\(\[(\w+) =", query)[1]: [ITEM]}
    answer = ok(server.client.post(path, headers=headers, content=json.dumps(body)))
    (row,) = answer[re.search(r"Json.Document\(Answer\)\[(\w+)\]", query)[1]]

    assert answer == expected
    assert set(re.findall(r'"(\w+)"', query.partition("SelectColumns")[2])) < set(row)


def test_the_webservice_formula_gets_an_estimate_and_no_log_gets_its_token(server, model_id, expected, tmp_path):
    ok(server.client.post("/v1/library/plant/versions", json={"model_id": model_id}), 201)
    ok(server.client.put("/v1/library/plant/aliases/approved", json={"version": 1}))
    token = ok(server.client.get("/v1/spreadsheet-token?model=plant@approved"))["access_token"]
    (formula,) = code_blocks(PAGE, "excel")
    formula = formula.strip().replace("http://127.0.0.1:8000", server.url).replace("TOKEN", token)

    sheet = typed({"A2": 900, "B2": 69, "C2": formula, "A3": "large", "C3": formula.replace("A2", "A3")}, tmp_path)

    assert sheet["C2"].value == pytest.approx(expected["predictions"][0]["estimate"], rel=1e-12)
    assert sheet["C3"].value == "#VALUE!"
    assert "/predictions/estimate" in server.output and token not in server.output


@pytest.mark.parametrize(
    "options",
    [
        ["--data-binary", "@long.csv"],
        ["--data-binary", "@long.csv", "--header", "Transfer-Encoding: chunked"],
        ["--form", "file=@long.csv", "--header", "Expect: 100-continue"],
    ],
)
def test_curl_keeps_its_body_when_it_offers_http2(run, server, folder, options):
    (folder / "long.csv").write_text("x,y\n" + "".join(f"{row},{row % 7}\n" for row in range(50_000)))
    command = [program("curl"), "--silent", "--http2", "--oauth2-bearer", WRITE_KEY, f"{server.url}/v1/datasets"]

    assert json.loads(run(*command, *options))["row_count"] == 50_000


def statuses(server, *requests):
    """Send the requests in one piece, and read until the server closes."""
    with socket.create_connection(("127.0.0.1", server.port), PATIENCE_SECONDS) as connection:
        connection.sendall(b"".join(requests))
        return re.findall(r"HTTP/1.1 (\d+)", connection.makefile().read())


def test_an_offer_to_upgrade_leaves_the_connection_in_step(server):
    def offer(start, connection, body=b""):
        head = f"{start} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {WRITE_KEY}\r\n"
        return f"{head}Connection: {connection}\r\nUpgrade: h2c\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body

    assert statuses(
        server,
        offer("GET /health", "Upgrade", b"GET /absent HTTP/1.1\r\n\r\n"),
        offer("GET /ready", "Upgrade"),
        offer("POST /v1/datasets", "Upgrade, close", LINE_CSV),
    ) == ["200", "200", "201"]
    assert statuses(server, offer("CONNECT /health", "Upgrade")) == ["400"]


@pytest.fixture(scope="module")
def generator_output(server, run):
    # The document is built on first use, which on a busy machine outlasts the generator's five seconds.
    ok(server.client.get("/openapi.json"))
    return run(program("sh"), "-ec", code_blocks(PAGE, "sh")[-1].splitlines()[-1])


class Generated:
    """The generated package's models by name, and its calls."""

    def __init__(self, client):
        self.client = client

    def __getattr__(self, name):
        return getattr(importlib.import_module("costline_client.models"), name)

    def call(self, operation, *path, **options):
        endpoint = importlib.import_module(f"costline_client.api.{operation}")
        response = endpoint.sync_detailed(*path, client=self.client, **options)
        if "json" in response.headers["content-type"]:
            # A union read as the wrong member would lose fields without raising.
            assert response.parsed.to_dict() | ANY_TIME == json.loads(response.content) | ANY_TIME
        return response.parsed


@pytest.fixture(scope="module")
def generated(generator_output, server, folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        package = importlib.import_module("costline_client")
        with package.AuthenticatedClient(server.url, token=WRITE_KEY, httpx_args={"trust_env": False}) as client:
            yield Generated(client)


@pytest.fixture(scope="module")
def study(generated):
    file = importlib.import_module("costline_client.types").File(io.BytesIO(examples.DATASET_CSV.encode()), "a.csv")
    dataset = generated.call("datasets.upload_dataset", body=generated.UploadDatasetFilesBody(file))
    return {"dataset_id": dataset.id, "target": "cost", "predictors": ["weight", "power"]}


def test_the_generator_leaves_out_nothing_but_csv_bodies(generator_output):
    causes = re.findall(r"^(?:WARNING|ERROR).*\n\n(.*)", generator_output, re.MULTILINE)

    assert set(causes) == {"Unsupported content type text/csv"}


def test_the_generated_client_example(generator_output, run, folder):
    assert run(sys.executable, "-c", code_blocks(PAGE, "python")[1]).strip()
    assert "Ranking" in load_workbook(folder / "estimate.xlsx").sheetnames


def test_a_generated_client_compares_predicts_and_reports(generated, study):
    request = generated.ComparisonRequest(**study, validation=generated.Validation(folds=4))
    comparison = generated.call("comparisons.compare", body=request)
    model = generated.call("models.read_model", comparison.recommendation.model_id)
    by_rows, by_columns = (
        generated.call("predictions.predict", model.id, body=generated.PredictionRequest.from_dict(body))
        for body in (
            {"rows": [{"weight": 50, "power": 60}], "percentiles": [80], "distribution": True},
            {"columns": {"weight": [50], "power": [60]}, "percentiles": [80], "distribution": True},
        )
    )
    (item,) = by_rows.predictions
    workbook = generated.call("reports.model_workbook", model.id)

    assert comparison.ranking[0].spec.validation.folds == 4
    assert item.lower < item.estimate < item.upper
    assert by_columns.columns.to_dict()["estimate"] == [pytest.approx(item.estimate)]
    assert "<svg" in generated.call("reports.model_report", model.id)
    assert "Estimate" in load_workbook(workbook.payload).sheetnames
    assert len(generated.call("models.list_diagnostics", model.id).items) == 12
    assert generated.call("comparisons.list_comparisons").items[0] == comparison


@pytest.mark.parametrize("field", ["estimate", "upper"])
def test_a_generated_client_reads_an_answer_of_one_field(generated, study, field):
    model = generated.call("models.fit_model", body=generated.ModelRequest(**study))
    by_rows, by_columns = (
        generated.call("predictions.predict", model.id, body=generated.PredictionRequest.from_dict(body))
        for body in (
            {"rows": [{"weight": 50, "power": 60}], "fields": [field]},
            {"columns": {"weight": [50], "power": [60]}, "fields": [field]},
        )
    )

    assert by_columns.columns.to_dict() == {field: [getattr(by_rows.predictions[0], field)]}


def test_a_generated_client_fits_by_every_method(generated, study, server):
    schemas = ok(server.client.get("/openapi.json"))["components"]["schemas"]
    methods = schemas["ModelRequest"]["properties"]["method"]["anyOf"][0]["enum"]
    assert {"ols", "logistic"} < set(methods)
    for method in methods:
        binary = (
            {"target": "band", "method": {"name": method, "l2": 1, "positive": "X"}} if method == "logistic" else {}
        )
        lots = {"form": "unit_curve", "predictors": [], "lots": {"first_unit": "weight", "last_unit": "weight"}}
        own = binary | (lots if method == "anchored" else {})
        request = generated.ModelRequest.from_dict({**study, "method": method, "validation": {"folds": 3}, **own})

        assert generated.call("models.fit_model", body=request).method == method


def test_a_generated_client_estimates_a_project(generated):
    request = generated.EstimateRequest.from_dict(examples.ESTIMATES["Quoted costs, a factor and a risk"])
    stored = generated.call("estimates.create_estimate", body=request)

    assert stored.total.mean == pytest.approx(1.15 * ((380 + 420 + 560) / 3 + 150) + 0.3 * 40, rel=1e-3)
    assert generated.call("estimates.preview_estimate", body=request).total == stored.total
    assert generated.call("estimates.list_estimates").items == [stored]


def test_a_generated_client_publishes_updates_and_follows_a_job(generated, server):
    equation = generated.EquationRequest.from_dict(examples.EQUATIONS["A published line"])
    update = generated.UpdateRequest(priors=[generated.LevelPrior(kind="level", mean=450, cv=0.1)])
    published = generated.call("models.publish_equation", body=equation)
    updated = generated.call("models.update_model", published.id, body=update)
    job = generated.call("models.update_model", published.id, body=update, prefer="respond-async")
    ended(server.client, f"/v1/jobs/{job.id}")

    assert (published.method, updated.parent_id) == ("published", published.id)
    assert generated.call("jobs.read_job", job.id).result_url == f"/v1/models/{job.id}"
    assert generated.call("models.list_models").items[0].coefficients == updated.coefficients
    assert generated.call("models.read_model", "absent").code == "not_found"
