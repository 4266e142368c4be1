"""The manual's examples, run as they are written, print what their pages show."""

import os
import re
import shutil
import subprocess
from decimal import Decimal

import pytest
from openpyxl import load_workbook

from tests.support.examples import ROOT, code_blocks
from tests.support.service import serving
from tests.support.tools import require

MANUAL = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8") for path in sorted(ROOT.glob("docs/**/*.md"))
}
GUIDE = [page for page in MANUAL if page.startswith("docs/guide/")]
TEAM = "docs/guide/team.md"
KEYS = {"ANA": "ana-key-for-tests-only", "BEN": "ben-key-for-tests-only"}
NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")


def examples(page, language):
    """Each block of code, with the json or text block straight after it, which is what it prints."""
    return re.findall(rf"```{language}\n(.*?)```(?:\n\n```(?:json|text)\n(.*?)```)?", MANUAL[page], re.DOTALL)


def shown(page, language):
    return "".join(output for _, output in examples(page, language))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("manual"), api_keys="") as running:
        yield running


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    return tmp_path


def words_and_numbers(text):
    pieces = NUMBER.split(text)
    return ["".join(words.split()) for words in pieces[::2]], [Decimal(number) for number in pieces[1::2]]


def assert_same_when_rounded(output, expected):
    (words, numbers), (expected_words, rounded) = words_and_numbers(output), words_and_numbers(expected)
    assert rounded
    assert words == expected_words, output
    assert [number.quantize(like) for number, like in zip(numbers, rounded, strict=True)] == rounded, output


def printed(page, server, folder):
    require(all(map(shutil.which, ("curl", "jq", "sh"))), "curl, jq and sh")
    script = "".join(code_blocks(page, "sh")).replace("http://127.0.0.1:8000", server.url)
    options = {"cwd": folder, "env": os.environ | KEYS, "check": True, "capture_output": True, "text": True}
    return subprocess.run(["sh", "-ec", script], **options).stdout


@pytest.mark.parametrize("page", [page for page in MANUAL if shown(page, "sh") and page != TEAM])
def test_a_page_shows_what_its_shell_examples_print(page, server, folder):
    assert_same_when_rounded(printed(page, server, folder), shown(page, "sh"))


@pytest.mark.parametrize("page", [page for page in [*GUIDE, "docs/python.md"] if examples(page, "python")])
@pytest.mark.filterwarnings("error::costline.CostlineWarning")
def test_a_page_shows_what_its_python_examples_print(page, folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    names = {}
    assert shown(page, "python")

    for code, expected in examples(page, "python"):
        exec(code, names)
        output = capsys.readouterr().out
        if expected:
            assert_same_when_rounded(output, expected)


def test_the_team_approves_and_exports_a_model(folder):
    with serving(folder, api_keys="ana=write:{ANA},ben=approve:{BEN}".format(**KEYS)) as server:
        output = printed(TEAM, server, folder)

    assert output.split() == shown(TEAM, "sh").split()
    assert "software_changes" in (folder / "release-effort.json").read_text(encoding="utf-8")


def test_the_example_of_reports_saves_a_report_and_a_workbook(server, folder):
    (page,) = (page for page in MANUAL if page.endswith("reports.md"))
    printed(page, server, folder)

    report = (folder / "plant.html").read_text(encoding="utf-8")
    assert all(figure in report for figure in ("534.6", "382.8", "686.4"))
    assert load_workbook(folder / "plant.xlsx").sheetnames[0] == "Estimate"
