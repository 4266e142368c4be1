"""The README's three calls, run as they are written."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import polars as pl

from tests.support.tools import require

ROOT = Path(__file__).parents[2]


def test_three_curl_calls_lead_to_an_estimate(start):
    require(shutil.which("curl") and shutil.which("sh"), "curl and sh")
    server = start("serve", api_keys="").ready()
    script = re.search(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    assert script.count("curl ") == 3

    command = ["sh", "-ec", script.replace("http://127.0.0.1:8000", server.url)]
    (answer,) = json.loads(subprocess.run(command, cwd=ROOT, check=True, capture_output=True).stdout)["predictions"]

    costs = pl.read_csv(ROOT / "examples" / "nuclear.csv")["cost"]
    assert costs.min() < answer["lower"] < answer["estimate"] < answer["upper"] < costs.max()
