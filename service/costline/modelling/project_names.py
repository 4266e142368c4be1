"""Adds projects' names to the warnings and row accounts that list their rows."""

from collections.abc import Sequence

from costline.columns import RowNames
from costline.documents.common import Notice
from costline.documents.models import RowAccount
from costline.errors import listing

_MOST_NAMED = 12
_LONGEST_NAME = 100
# Other warnings carry rows too, but those are the items that were estimated.
_ABOUT_PROJECTS = ("rows_dropped", "influential_rows")


def named_warnings(warnings: Sequence[Notice], names: RowNames | None) -> list[Notice]:
    def named(warning: Notice) -> Notice:
        shown = [(row, names[row - 1]) for row in warning.rows[:_MOST_NAMED]] if names else []
        said = listing([f"row {row} is {name[:_LONGEST_NAME]}" for row, name in shown if name])
        return warning.extended(after=f" Here {said}.") if said and warning.code in _ABOUT_PROJECTS else warning

    return list(map(named, warnings))


def named_account(account: RowAccount, names: RowNames | None) -> RowAccount:
    if not names:
        return account
    left_out = [one.model_copy(update={"labels": [names[row - 1] for row in one.rows]}) for one in account.left_out]
    return account.model_copy(update={"left_out": left_out})
