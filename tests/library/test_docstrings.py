"""The examples in the docstrings are run, and every public name has a docstring."""

import doctest
import inspect
import shutil
from importlib import import_module
from pathlib import Path

import pytest

import costline

PACKAGE = Path(costline.__file__).parent
WITH_EXAMPLES = [file.stem for file in sorted(PACKAGE.glob("*.py")) if ">>>" in file.read_text(encoding="utf-8")]


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_examples(name, tmp_path, monkeypatch):
    shutil.copytree(PACKAGE.parents[1] / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    failed, tried = doctest.testmod(costline if name == "__init__" else import_module(f"costline.{name}"))
    assert (failed, tried > 0) == (0, True)


@pytest.mark.parametrize("name", sorted(set(costline.__all__) - {"__version__"}))
def test_a_public_name_and_its_methods_have_docstrings(name):
    public = getattr(costline, name)
    methods = [one for key, one in vars(public).items() if inspect.isfunction(one) and not key.startswith("_")]
    assert [one for one in (public, *methods) if not one.__doc__] == []
