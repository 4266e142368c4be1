"""A schema's faults, each as a sentence that can stand beside its field."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from pydantic import ValidationError

FILL_IN = "Fill this in."


def faults_in(error: ValidationError, body: dict[str, Any]) -> Iterator[tuple[list[str | int], str]]:
    for fault in error.errors(include_url=False, include_input=False):
        yield _steps(fault, body), _sentence(fault)


def _steps(fault: Any, given: Any) -> list[str | int]:
    steps: list[str | int] = []
    places: list[Any] = [*fault["loc"], None]
    for step, following in pairwise(places):
        if isinstance(step, int) and isinstance(given, list) and step < len(given):
            steps.append(step)
            given = given[step]
        elif isinstance(given, dict) and step in given:
            if not (isinstance(following, str) and given[step] == following):
                steps.append(step)
                given = given[step]
        elif fault["type"] == "missing" and following is None:
            steps.append(step)
    return steps


def _sentence(fault: Any) -> str:
    if fault["type"] == "missing":
        return FILL_IN
    if fault["type"] in ("literal_error", "union_tag_invalid", "union_tag_not_found"):
        return "Choose one of these."
    # A schema quotes nothing but its own fields.
    said = re.sub(r"'(\w+)'", r"`\1`", fault["msg"].removeprefix("Value error, ").rstrip("."))
    said = said.replace("less than or equal to", "at most").replace("greater than or equal to", "at least")
    subject, should, rest = said.partition(" should ")
    return f"This should {rest}." if should and " " not in subject else f"{said[0].upper()}{said[1:]}."
