"""The one exception that reaches users, and helpers that word its detail."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, Literal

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

_STATUS = {"not_found": 404, "in_use": 409, "busy": 503, "unauthorized": 401, "forbidden": 403}


class Refusal(Exception):
    """A request that cannot be honoured. The detail names the cause and the way out."""

    def __init__(self, code: ErrorCode, detail: str, *, status: int | None = None, rows: Iterable[int] = ()) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail
        self.status = status or _STATUS.get(code, 422)
        self.rows = [int(row) for row in rows]


@contextmanager
def ignoring_not_found() -> Iterator[None]:
    """Ends the block quietly if what it asks for is not found."""
    try:
        yield
    except Refusal as refusal:
        if refusal.code != "not_found":
            raise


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
