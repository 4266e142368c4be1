"""A project as separate statements, so that one can be made up of some of another's and some of its own."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from costline.columns import folded
from costline.data.formulas.spelling import BARE_NAME, bracketed
from costline.data.tables import Table
from costline.errors import FieldPath, Refusal
from costline.estimation.prediction.forecast import NamedModel
from costline.limits import Limits
from costline.progress import stoppable
from costline.simulation import values
from costline.simulation.breakdown import Breakdown
from costline.simulation.tree import Tree
from costline.simulation.trials import Project
from costline.specs.estimates import Element, EstimateSpec, Pair
from costline.specs.preparation import PriceIndex

NAME_IN_A_FORMULA = re.compile(rf"\[(?:[^\]]|\]\])*+\]|{BARE_NAME}")
# The others, such as `percentiles`, cannot move the budget.
_SETTINGS = ("unit", "base_year", "correlation", "trials", "seed", "fund_at")


class Key(NamedTuple):
    """What a statement is about. An element is there if it has the statement with no `field`: its name and parent."""

    kind: Literal["element", "input", "model", "pair", "setting"]
    # An element's number, an input's name, a model's reference, the keys of a pair, or a setting's name.
    owner: Any
    field: str = ""
    # One of a model's inputs.
    column: str = ""


@dataclass(frozen=True)
class Meaning:
    """What a reference to a model stands for. Two estimates may give one key to different models."""

    named: NamedModel = field(compare=False)
    identity: int


@dataclass(frozen=True)
class _Index:
    spec: PriceIndex
    table: Table | None = field(compare=False)
    identity: int


Stated = dict[Key, Any]


class Statements:
    """Elements are referred to by `numbers`, which two projects share, so that a renumbering changes no statement."""

    def __init__(self, project: Project, tree: Tree, numbers: Sequence[int], limits: Limits) -> None:
        request, self._tree, self._numbers = project.request, tree, numbers
        self.stated: Stated = {Key("setting", name): getattr(request, name) for name in _SETTINGS}
        # The elements and inputs that each statement reads.
        self.reads: dict[Key, set[Key]] = defaultdict(set)
        self.names = {Key("element", number): name for number, name in zip(numbers, tree.names, strict=True)}
        self._breakdown = None
        # What an earlier release accepted may not parse today. Its formulas are then compared as they were written.
        with suppress(Refusal):
            self._breakdown = Breakdown(request, project.models, limits)
        if request.index:
            self.stated[Key("setting", "index")] = _Index(request.index, project.index, id(project.index))
        # Only a library's reference keeps its sense from one project to the next.
        self._references = {
            one: one if "@" in one else str(id(named.forecaster)) for one, named in project.models.items()
        }
        for reference, named in project.models.items():
            self.stated[Key("model", self._references[reference])] = Meaning(named, id(named.forecaster))
        for name, value in stoppable(request.inputs.items()):
            key = Key("input", folded(name))
            parsed = [self._breakdown.inputs[name]] if self._breakdown else []
            self.stated[key], self.names[key] = self._rewritten(key, value, parsed), name
        for place, element in enumerate(stoppable(request.elements)):
            self._add_element(place, element)
        for pair in stoppable(request.correlations):
            self.stated[Key("pair", frozenset(map(self._key_of, pair.between)))] = pair.value

    def _add_element(self, place: int, element: Element) -> None:
        number, parent = self._numbers[place], self._tree.parents[place]
        itself, parsed = Key("element", number), []
        self.stated[itself] = (folded(element.name), None if parent is None else _code(self._numbers[parent]))
        # Its draws belong to its name. Stated apart, they can change in another step than its place does.
        self.stated[itself._replace(field="name")] = folded(element.name)
        if parent is not None:
            self.reads[itself].add(Key("element", self._numbers[parent]))
        if self._breakdown:
            part = self._breakdown.parts[place]
            parsed = [one for one in (*part.values, *part.factors, part.start) if isinstance(one, values.FormulaValue)]
        if element.model is not None:
            self.stated[itself._replace(field="model")] = self._references[element.model]
        for name in ("unit", "base_year", "then_year", "probability", "cost", "times", "convert"):
            if (value := getattr(element, name)) is not None:
                key = itself._replace(field=name)
                self.stated[key] = value if name == "unit" else self._rewritten(key, value, parsed)
        for column, value in element.inputs.items():
            key = itself._replace(field="inputs", column=folded(column))
            self.stated[key] = self._rewritten(key, value, parsed)
        if element.rows:
            key = itself._replace(field="rows")
            self.stated[key] = [
                {folded(column): self._rewritten(key, value, parsed) for column, value in row.items()}
                for row in stoppable(element.rows)
            ]
        if spend := element.spend:
            key = itself._replace(field="spend")
            self.stated[key] = spend.model_copy(update={"start": self._rewritten(key, spend.start, parsed)})

    def _rewritten(self, key: Key, stated: Any, parsed: Sequence[values.Value]) -> Any:
        """A text is a formula only if it is among those `parsed`, since a category's level is text too."""
        formula = self._breakdown.parser.formula_of(stated) if self._breakdown and isinstance(stated, str) else None
        if formula is None or not any(one is formula for one in parsed):
            return stated
        names = (one for one in formula.formula.operations if one.kind in ("name", "level"))
        for name in sorted(names, key=lambda one: -one.position):
            read, written = self._key_of(name.word), NAME_IN_A_FORMULA.match(stated, name.position - 1)
            self.reads[key].add(read)
            if written and read.kind == "element":
                stated = stated[: written.start()] + bracketed(_code(read.owner)) + stated[written.end() :]
        return stated

    def _key_of(self, reference: str) -> Key:
        places = self._tree.outline.matches(reference)
        return Key("element", self._numbers[places[0]]) if places else Key("input", folded(reference))


class Assembled:
    """The project that some statements make. It is not checked: simulating it does that."""

    def __init__(self, stated: Mapping[Key, Any]) -> None:
        fields: dict[int, dict[str, Any]] = defaultdict(dict)
        settings, inputs, self._pairs = {}, {}, []
        for key, value in stated.items():
            if key.kind == "element" and key.field == "inputs":
                fields[key.owner].setdefault("inputs", {})[key.column] = value
            elif key.kind == "element" and key.field:
                fields[key.owner][key.field] = value
            elif key.kind == "element":
                fields[key.owner] |= {"parent": value[1], "code": _code(key.owner)}
            elif key.kind == "input":
                inputs[key.owner] = value
            elif key.kind == "setting":
                settings[key.owner] = value
            elif key.kind == "pair" and all(one in stated for one in key.owner):
                self._pairs.append(key)
        self._numbers, index = sorted(fields), settings.pop("index", None)
        elements = [Element.model_construct(**fields[number]) for number in self._numbers]
        pairs = [_pair(key, stated[key]) for key in self._pairs]
        request = EstimateSpec.model_construct(
            elements=elements, inputs=inputs, correlations=pairs, index=index and index.spec, **settings
        )
        meanings = {one.model: stated[Key("model", one.model)] for one in elements if one.model is not None}
        models = {reference: one.named._replace(key=str(one.identity)) for reference, one in meanings.items()}
        self.project = Project(request, models, index and index.table)

    def key_at(self, path: FieldPath) -> Key | None:
        """The element, input or pair that a refusal is about."""
        match path:
            case ("elements", int(place), *_):
                return Key("element", self._numbers[place])
            case ("inputs", name, *_):
                return Key("input", name)
            case ("correlations", int(place), *_):
                return self._pairs[place]
        return None


def _code(number: int) -> str:
    return f"element·{number}"


def _pair(key: Key, value: float) -> Pair:
    one, other = sorted(_code(end.owner) if end.kind == "element" else end.owner for end in key.owner)
    return Pair.model_construct(between=(one, other), value=value)
