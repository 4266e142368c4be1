"""The estimate that a report or a workbook describes, with the models that it rests on."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from costline.documents.common import Money
from costline.documents.estimates import Costing, ElementCost
from costline.estimation.fit import Fit
from costline.reports.wording import clipped, figure, with_money
from costline.simulation.tree import top_down
from costline.specs.estimates import Element

MOST_MODELS = 50
# Of the total.
_NEGLIGIBLE = 1e-13


@dataclass(frozen=True)
class Line:
    """An element in its place in the breakdown. The top level has depth 0."""

    stated: Element
    cost: ElementCost
    depth: int
    children: list[str]


@dataclass(frozen=True)
class CostedProject:
    document: Costing
    # By key, the first `MOST_MODELS` that it uses.
    models: Mapping[str, Fit]
    index_name: str | None
    # By key, what some of the models are known as, such as airframe@3.
    versions: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def lines(self) -> list[Line]:
        """Each element, followed by those under it."""
        costs, children = self.document.elements, defaultdict(list)
        for cost in costs:
            children[cost.parent].append(cost.label)
        pairs = {cost.label: (stated, cost) for stated, cost in zip(self.document.spec.elements, costs, strict=True)}
        walked = top_down({cost.label: cost.parent for cost in costs})
        return [Line(*pairs[label], depth, children[label]) for label, depth in walked]

    @cached_property
    def _above_lots(self) -> set[str]:
        found: set[str] = set()
        for line in reversed(self.lines):
            model = self.models.get(line.cost.model or "")
            has_lots = line.stated.rows and (model is None or model.model.terms.has_lots)
            if has_lots or found.intersection(line.children):
                found.add(line.cost.label)
        return found

    def has_lots_under(self, name: str) -> bool:
        """Whether that element, or one below it, may buy lots. Of a model that is not loaded, that is not known."""
        return name in self._above_lots

    def leading_lines(self, most: int) -> list[Line]:
        """Whole levels from the top, then the largest elements of the next. Each one's parent is included."""
        ranked = sorted(self.lines, key=lambda line: (line.depth, -abs(line.cost.allocated)))
        kept = {line.cost.label for line in ranked[:most]}
        return [line for line in self.lines if line.cost.label in kept]

    @property
    def is_certain(self) -> bool:
        return self.document.total.sd == 0

    @property
    def has_first_method(self) -> bool:
        """Release 0.2.0 correlated and allocated in another way, which its estimates' reports must describe."""
        return self.document.method == 1

    @property
    def reserve(self) -> float:
        return self.document.total.funded - self.document.total.point

    @property
    def budget_title(self) -> str:
        return f"Budget, P{self.document.spec.fund_at:.12g}"

    def in_money(self, title: str) -> str:
        return with_money(title, Money(unit=self.document.unit, base_year=self.document.base_year))

    def model_title(self, key: str) -> str:
        """Numbered, since two models may have one name."""
        if key not in self.models:
            return f"Model {self.versions.get(key, key)}"
        title = f"Model {list(self.models).index(key) + 1}: {clipped(self.models[key].document.name, 120)}"
        return f"{title} ({version})" if (version := self.versions.get(key)) else title

    @cached_property
    def size(self) -> float:
        total = self.document.total
        return max(abs(total.funded), abs(total.point), abs(total.mean)) or 1

    def amount(self, value: float) -> str:
        """What is left over from adding up is no amount."""
        return figure(0.0 if abs(value) <= _NEGLIGIBLE * self.size else value)
