"""A schema's faults, each as a sentence that can stand beside its field."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from costline.specs.checking import Fault, steps_to

FILL_IN = "Fill this in."


def faults_in(error: ValidationError, body: dict[str, Any]) -> Iterator[tuple[list[str | int], str]]:
    for fault in error.errors(include_url=False, include_input=False):
        yield [step for step, _ in steps_to(fault, body)], _sentence(fault)


def _sentence(fault: Fault) -> str:
    if fault["type"] == "missing":
        return FILL_IN
    if fault["type"] in ("literal_error", "union_tag_invalid", "union_tag_not_found"):
        return "Choose one of these."
    # A schema quotes nothing but its own fields.
    said = re.sub(r"'(\w+)'", r"`\1`", fault["msg"].removeprefix("Value error, ").rstrip("."))
    said = said.replace("less than or equal to", "at most").replace("greater than or equal to", "at least")
    subject, should, rest = said.partition(" should ")
    return f"This should {rest}." if should and " " not in subject else f"{said[0].upper()}{said[1:]}."
