"""The README's Python runs as it is written. The Python page runs from a wheel, in tests/packaging."""

import shutil

from tests.support.examples import ROOT, code_blocks


def test_the_readme(tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    (script,) = code_blocks("README.md", "python")
    exec(script, {})

    assert capsys.readouterr().out == "528\n"
    assert "<svg" in (tmp_path / "plant.html").read_text(encoding="utf-8")
