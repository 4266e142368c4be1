"""The rules of the layout that import-linter cannot see, since no import breaks them."""

import re

from tests.support.examples import ROOT

PACKAGE = ROOT / "service" / "costline"


def files_matching(pattern, files):
    return [file.name for file in files if re.search(pattern, file.read_text(encoding="utf-8"))]


def test_routes_and_pages_take_nothing_stored_from_the_workspace():
    files = [file for folder in ("api", "web") for file in (PACKAGE / "server" / folder).rglob("*.py")]
    assert files_matching(r"workspace\.(store|library|jobs|database|tables?)\b", files) == []


def test_the_library_speaks_of_no_setting_path_or_id():
    files = [file for file in PACKAGE.rglob("*") if file.suffix in (".py", ".html") and "server" not in file.parts]
    assert files_matching(r"COSTLINE_|(?<!``POST )/v1/|\.(id|\w+_id)\b(?!\")", files) == []
