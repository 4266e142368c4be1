"""pyproject.toml names what the code imports, and constraints.txt pins it."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
# SQLAlchemy loads its driver by name, and Starlette its form parser.
LOADED_BY_OTHERS = {"psycopg", "python-multipart"}


def by_name(lines):
    return {canonicalize_name(requirement.name): requirement for requirement in map(Requirement, lines)}


def imported_modules(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module


def pins():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    return by_name(line for line in lines if not line.startswith("#"))


def test_dependencies_are_what_the_service_imports():
    files = (ROOT / "service").rglob("*.py")
    modules = {name.partition(".")[0] for file in files for name in imported_modules(file)}
    distributions = packages_distributions()
    imported = {
        canonicalize_name(distributions[module][0]) for module in modules - sys.stdlib_module_names - {"costline"}
    }
    assert imported | LOADED_BY_OTHERS == set(by_name(PROJECT["dependencies"]))


def test_every_dependency_is_pinned_to_a_version_that_it_allows():
    pinned = pins()
    wanted = by_name(PROJECT["dependencies"] + PROJECT["optional-dependencies"]["dev"])
    assert not wanted.keys() - pinned.keys()
    for name, requirement in wanted.items():
        (pin,) = pinned[name].specifier
        assert pin.operator == "=="
        assert pin.version in requirement.specifier, name


@pytest.mark.parametrize("machine", ["x86_64", "AMD64"])
def test_x86_64_gets_the_build_of_polars_that_needs_no_avx2(machine):
    polars = by_name(PROJECT["dependencies"])["polars"]

    assert polars.extras == {"rtcompat"} and polars.marker.evaluate({"platform_machine": machine})
    assert pins()["polars-runtime-compat"].specifier == pins()["polars"].specifier


def test_uvicorn_is_held_to_the_release_whose_private_methods_are_overridden():
    (pin,) = pins()["uvicorn"].specifier
    major, minor, _ = Version(pin.version).release

    assert f"{major}.{minor + 1}.0" not in by_name(PROJECT["dependencies"])["uvicorn"].specifier
