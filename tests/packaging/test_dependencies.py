"""pyproject.toml names what the code imports, and constraints.txt pins it."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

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
