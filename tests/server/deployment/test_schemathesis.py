"""Generated requests, valid and not, against the OpenAPI document of a real server."""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

from costline.server.api.docs import examples
from tests.support.calls import AS_JOB, ok
from tests.support.service import PATIENCE_SECONDS, WRITE_KEY

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance"
)
# The hooks supply real ids, so Schemathesis need not gather them from the answers, which is slow.
CONFIGURATION = "".join(
    f"phases.{phase}.extra-data-sources.responses = false\n" for phase in ("examples", "coverage", "fuzzing")
)


def one_of_each(client):
    dataset_id = ok(client.post("/v1/datasets", json=examples.DATASETS["Columns"]), 201)["id"]
    study = examples.MODELS["A straight line"] | {"dataset_id": dataset_id}
    comparison = ok(client.post("/v1/comparisons", json=study), 201)
    model_id = comparison["recommendation"]["model_id"]
    ok(client.post("/v1/library/antenna/versions", json={"model_id": model_id}), 201)
    quoted = examples.ESTIMATES["Quoted costs, a factor and a risk"]
    return {
        "name": "antenna",
        "dataset_id": dataset_id,
        "model_id": model_id,
        "comparison_id": comparison["id"],
        "estimate_id": ok(client.post("/v1/estimates", json=quoted), 201)["id"],
        "job_id": ok(client.post("/v1/models", json=study, headers=AS_JOB), 202)["id"],
    }


def test_no_request_gets_a_500_or_an_answer_that_breaks_its_schema(start, tmp_path):
    server = start("serve").ready()
    hook = {
        "SCHEMATHESIS_HOOKS": str(Path(__file__).with_name("fuzzing_hooks.py")),
        "REAL_IDS": json.dumps(one_of_each(server.client)),
    }
    # The first answer is slow to make, and Schemathesis waits only ten seconds for it.
    ok(server.client.get("/openapi.json"))
    (tmp_path / "schemathesis.toml").write_text(CONFIGURATION)
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
    command += ["--header", f"Authorization: Bearer {WRITE_KEY}", "--checks", CHECKS]
    command += ["--seed", "1", "--max-examples", "25", "--phases", "examples,coverage,fuzzing"]
    command += ["--suppress-health-check", "all", "--no-shrink", "--continue-on-failure"]
    command += ["--generation-database", "none"]
    command += ["--request-timeout", str(PATIENCE_SECONDS)]
    # A preview has the body and the code of a stored estimate, whose many cases need not be sent twice.
    command += ["--exclude-path", "/v1/estimates/previews"]
    run = subprocess.run(command, cwd=tmp_path, env=os.environ | hook, capture_output=True, text=True, timeout=900)

    assert run.returncode == 0, run.stdout[-8000:] + run.stderr[-2000:]
    assert [line for line in server.log if line["level"] == "error"] == []
    stored = Counter(line["route"] for line in server.log if line.get("status") == 201)
    assert stored["/v1/models"] > 20 and stored["/v1/estimates"] > 10
    deleted = {line["route"].split("/")[2] for line in server.log if line.get("status") == 204}
    assert deleted >= {"datasets", "models", "comparisons", "estimates"}
