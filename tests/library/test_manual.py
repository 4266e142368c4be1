"""The manual's Python runs as it is written."""

import shutil
import subprocess
import sys

import pytest

from tests.support.examples import ROOT, code_blocks


@pytest.mark.parametrize(("page", "printed"), [("README.md", "528"), ("docs/python.md", "'estimate': 551.6")])
def test_a_page(page, printed, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    command = [sys.executable, "-W", "error::UserWarning", "-c", "".join(code_blocks(page, "python"))]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")

    assert (ran.returncode, ran.stderr) == (0, "")
    assert printed in ran.stdout
