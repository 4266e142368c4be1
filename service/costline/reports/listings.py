"""A table as values, which a report and a workbook can both show."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from costline.documents.common import Notice
from costline.documents.models import Scores
from costline.errors import listing
from costline.estimation.model.equation import class_name
from costline.estimation.validation.metrics import METRIC_NAMES
from costline.reports.titles import titled
from costline.reports.wording import Probability, Share, Value

PINBALL = (
    "The pinball loss judges the whole range of an estimate, from P10 to P90, against what each project cost. "
    "It is least when ranges are both narrow and honest."
)
_SHARES = ("mape", "pred25", "bias", "accuracy", "spe", "learning_slope", "rate_slope", "variance_explained")
METRIC_TITLES: dict[str, str] = {
    "n": "Rows",
    **{str(key): name[0].upper() + name[1:] for key, name in METRIC_NAMES.items()},
    "bias": "Bias",
}


@dataclass(frozen=True)
class Listing:
    """Without `headings`, each row is a label and its value."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Value]]
    note: str = ""

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds figures."""
        return [any(isinstance(cell, int | float) for cell in column) for column in zip(*self.rows, strict=True)]

    def part(self, rows: Sequence[Sequence[Value]]) -> "Listing":
        """Some of its rows, under the same headings."""
        return Listing(self.title, self.headings, rows)

    def without_empty_columns(self) -> "Listing":
        kept = [at for at in range(len(self.headings)) if any(row[at] is not None for row in self.rows)]
        rows = [[row[at] for at in kept] for row in self.rows]
        return Listing(self.title, [self.headings[at] for at in kept], rows, self.note)


def typed(key: str, value: Any) -> Value:
    """Wraps a document's field in the type that decides how it is formatted, such as `Share`."""
    if value is None:
        return None
    if key == "positive":
        return class_name(value)
    if isinstance(value, list):
        return listing(value, 30) or "none"
    return Share(value) if key in _SHARES else Probability(value) if key.endswith("p_value") else value


def score(scores: Scores | None, metric: str) -> Value:
    return typed(metric, getattr(scores, metric, None))


def warnings(notices: Sequence[Notice], title: str = "Warnings") -> Listing:
    codes = {notice.message: notice.code for notice in notices}
    return Listing(title, (), [[titled(code), message] for message, code in codes.items()])
