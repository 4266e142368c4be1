"""The README's three calls, run as they are written."""

import json
import shutil
import subprocess

import polars as pl

from tests.support.examples import ROOT, code_blocks
from tests.support.tools import require


def test_three_curl_calls_lead_to_an_estimate(start):
    require(shutil.which("curl") and shutil.which("sh"), "curl and sh")
    server = start("serve", api_keys="").ready()
    script = code_blocks("README.md", "sh")[0]
    assert script.count("curl ") == 3

    command = ["sh", "-ec", script.replace("http://127.0.0.1:8000", server.url)]
    (answer,) = json.loads(subprocess.run(command, cwd=ROOT, check=True, capture_output=True).stdout)["predictions"]

    costs = pl.read_csv(ROOT / "examples" / "nuclear.csv")["cost"]
    assert costs.min() < answer["lower"] < answer["estimate"] < answer["upper"] < costs.max()
