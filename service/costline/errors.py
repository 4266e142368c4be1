"""The one exception that reaches users, and helpers that word its message."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from itertools import islice
from typing import Any, Literal, Self

from costline.messages import Message

ErrorCode = Literal[
    "invalid_request",
    "not_found",
    "in_use",
    "too_large",
    "busy",
    "unauthorized",
    "forbidden",
    "unreadable_file",
    "ambiguous_number",
    "unknown_column",
    "unknown_category",
    "missing_value",
    "non_positive_value",
    "too_few_rows",
    "constant_term",
    "collinear_terms",
    "separation",
    "not_converged",
    "invalid_prior",
    "invalid_formula",
    "year_not_in_index",
    "circular_reference",
    "invalid_correlation",
    "mismatched_money",
]


# The way to a value in a request, such as ("elements", 3, "cost").
FieldPath = tuple[str | int, ...]


class Refusal(Exception):
    """A request that cannot be honoured. Its text names the cause and the way out.

    Attributes
    ----------
    code : str
        The kind of fault, such as ``"unknown_column"``. The HTTP API gives the same codes.
    detail : str
        The whole text: where the fault is, and then `message`.
    message : Message
        What is wrong. Its ``options`` are those that it speaks of.
    field : str or None
        The path of the value at fault, such as ``"elements.3.cost.low"``.
    cell : str or None
        For a file, the cell at fault, such as ``"D7"``.
    faults : list of Refusal
        For a breakdown's file, every fault, each with its own `cell`.
    rows : list of int
        The rows at fault, counted from 1.
    limit : str or None
        The field of `Limits` that was exceeded.

    Examples
    --------
    >>> import costline
    >>> try:
    ...     costline.fit("examples/nuclear.csv", "cost", ["cap"], form="cubic")
    ... except costline.Refusal as refusal:
    ...     print(refusal.code, refusal.field)
    invalid_request form
    """

    def __init__(
        self,
        code: ErrorCode,
        message: str,
        *,
        path: FieldPath = (),
        rows: Iterable[int] = (),
        cell: str | None = None,
        limit: str | None = None,
    ) -> None:
        super().__init__(code, message)
        self.code, self.message = code, Message.of(message)
        self.path, self.rows, self.cell, self.limit = path, [int(row) for row in rows], cell, limit
        self.faults: list[Refusal] = []
        # From the outside in, such as "Step 2 (filter)", each with its path if it has one.
        self._places: list[tuple[str, FieldPath]] = []

    @property
    def field(self) -> str | None:
        return ".".join(map(str, self.path)) or None

    @property
    def detail(self) -> Message:
        return self.detail_beside(())

    def detail_beside(self, shown: FieldPath) -> Message:
        """For showing beside the value at that path, so without the places that lead there."""
        places = (place for place, path in self._places if not path or path != shown[: len(path)])
        return "".join(f"{place}: " for place in places) + self.message

    def within(self, *path: str | int, place: str = "") -> Self:
        """The same fault, as seen from a request that holds the faulty one at `path`."""
        outer = copy(self)
        outer.path, outer._places = path + self.path, [(place, path)] if place else []
        outer._places += [(inner, own and path + own) for inner, own in self._places]
        return outer

    def __str__(self) -> str:
        return self.detail.in_python()


class CostlineWarning(UserWarning):
    """Raised with `warnings.warn` where an answer has no place for a warning, as a frame of predictions has none.

    Attributes
    ----------
    code : str
        The kind of warning, such as ``"extrapolation"``. The HTTP API gives the same codes.
    """

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


@contextmanager
def within(*path: str | int, place: str = "") -> Iterator[None]:
    """Says which part of the request any refusal in the block is about."""
    try:
        yield
    except Refusal as refusal:
        raise refusal.within(*path, place=place) from None


def listing(items: Collection[Any], most: int = 12) -> str:
    """`a, b and c`, cut short so that a message stays readable."""
    shown = [str(item) for item in islice(items, most)]
    if len(items) > most:
        shown.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quoted(names: Sequence[str], most: int = 12) -> str:
    return listing([f"'{name}'" for name in names], most)


def row_list(rows: Collection[Any]) -> str:
    return f"row{'' if len(rows) == 1 else 's'} {listing(rows)}"
