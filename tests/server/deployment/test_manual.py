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

# A json or text block that comes straight after a shell block is what that prints.
SHOWN = re.compile(r"```sh\n(?:(?!```).)*```\n\n```(?:json|text)\n(.*?)```", re.DOTALL)
MANUAL = {str(path.relative_to(ROOT)): path.read_text(encoding="utf-8") for path in sorted(ROOT.glob("docs/**/*.md"))}
PAGES = [page for page, text in MANUAL.items() if SHOWN.search(text)]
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


@pytest.mark.parametrize("page", PAGES)
def test_a_page_shows_what_its_examples_print(page, server, tmp_path):
    words, numbers = words_and_numbers(printed(page, server, tmp_path))

    shown_words, shown = words_and_numbers("".join(SHOWN.findall(MANUAL[page])))
    assert shown
    assert words == shown_words
    assert [number.quantize(rounded) for number, rounded in zip(numbers, shown, strict=True)] == shown


def test_the_example_of_reports_saves_a_report_and_a_workbook(server, tmp_path):
    (page,) = (page for page in MANUAL if page.endswith("reports.md"))
    printed(page, server, tmp_path)

    report = (tmp_path / "plant.html").read_text(encoding="utf-8")
    assert all(figure in report for figure in ("534.6", "382.8", "686.4"))
    assert load_workbook(tmp_path / "plant.xlsx").sheetnames[0] == "Estimate"
