"""Generated requests, valid and not, against the OpenAPI document of a real server."""

import subprocess
import sys

from tests.support.calls import AS_JOB, compare, fit, ok, study, upload
from tests.support.service import WRITE_KEY

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance"
)
# Real ids, so that requests get past `not_found`. Deletions keep generated ones, so these last the run.
CONFIGURATION = """
[[operations]]
exclude-method = "DELETE"
[operations.parameters]
"path.dataset_id" = "{dataset_id}"
"path.model_id" = "{model_id}"
"path.comparison_id" = "{comparison_id}"
"path.job_id" = "{job_id}"
"body.dataset_id" = "{dataset_id}"
"body.target" = "y"
"""


def test_no_request_gets_a_500_or_an_answer_that_breaks_its_schema(start, tmp_path):
    server = start("serve").ready()
    dataset_id = upload(server.client)
    configuration = CONFIGURATION.format(
        dataset_id=dataset_id,
        model_id=fit(server.client, dataset_id),
        comparison_id=compare(server.client, dataset_id)["id"],
        job_id=ok(server.client.post("/v1/models", json=study(dataset_id), headers=AS_JOB), 202)["id"],
    )
    (tmp_path / "schemathesis.toml").write_text(configuration)
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
    command += ["--header", f"Authorization: Bearer {WRITE_KEY}", "--checks", CHECKS]
    command += ["--seed", "1", "--max-examples", "15", "--phases", "examples,coverage,fuzzing"]
    command += ["--suppress-health-check", "all", "--no-shrink"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=900)

    assert run.returncode == 0, run.stdout[-8000:] + run.stderr[-2000:]
    assert [line for line in server.log if line["level"] == "error"] == []
