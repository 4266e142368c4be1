"""The manual's examples, run as they are written, print what their pages show."""

import re
import shutil
import subprocess
from decimal import Decimal

import pytest
from openpyxl import load_workbook

from tests.support.examples import ROOT, code_blocks
from tests.support.service import serving
from tests.support.tools import require

PAGES = [
    "api",
    "bayes",
    "breakdowns",
    "comparisons",
    "exploring",
    "files",
    "forms",
    "formulas",
    "knowledge",
    "library",
    "methods",
    "preparation",
    "revisions",
    "walkthrough",
]
# The block that comes straight after a shell block is what that prints.
SHOWN = re.compile(r"```sh\n(?:(?!```).)*```\n\n```\w+\n(.*?)```", re.DOTALL)
NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    require(all(map(shutil.which, ("curl", "jq", "sh"))), "curl, jq and sh")
    with serving(tmp_path_factory.mktemp("manual"), api_keys="") as running:
        yield running


def words_and_numbers(text):
    pieces = NUMBER.split(text)
    return ["".join(words.split()) for words in pieces[::2]], [Decimal(number) for number in pieces[1::2]]


def printed(page, server, folder):
    shutil.copytree(ROOT / "examples", folder / "examples")
    script = "".join(code_blocks(page, "sh")).replace("http://127.0.0.1:8000", server.url)
    return subprocess.run(["sh", "-ec", script], cwd=folder, check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize("name", PAGES)
def test_a_page_shows_what_its_examples_print(name, server, tmp_path):
    page = f"docs/{name}.md"

    words, numbers = words_and_numbers(printed(page, server, tmp_path))

    shown_words, shown = words_and_numbers("".join(SHOWN.findall((ROOT / page).read_text(encoding="utf-8"))))
    assert shown
    assert words == shown_words
    assert [number.quantize(rounded) for number, rounded in zip(numbers, shown, strict=True)] == shown


def test_the_example_of_reports_saves_a_report_and_a_workbook(server, tmp_path):
    printed("docs/reports.md", server, tmp_path)

    report = (tmp_path / "plant.html").read_text(encoding="utf-8")
    assert all(figure in report for figure in ("534.6", "382.8", "686.4"))
    assert load_workbook(tmp_path / "plant.xlsx").sheetnames[0] == "Estimate"
