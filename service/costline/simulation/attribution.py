"""Moves from one request to another a cause at a time, and finds what each does to the budget."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from math import isclose
from typing import NamedTuple, get_args

import numpy as np

from costline.documents.common import Money
from costline.documents.estimate_changes import Cause, ChangeStep
from costline.errors import Refusal
from costline.limits import Limits
from costline.progress import checkpoint
from costline.simulation.edits import Edit, edits_between
from costline.simulation.figures import quantiles_at
from costline.simulation.statements import Assembled, Key, Statements
from costline.simulation.trials import simulate
from costline.simulation.units import scale_between

# Settings are last, so that every other step is on the earlier estimate's draws.
ORDER: tuple[Cause, ...] = ("money", "scope", "models", "inputs", "settings")
# Each try plays a whole project out. Past this many, a step joins the next.
_MOST_TRIES = 8
_ROUNDING = 1e-11


class End(NamedTuple):
    """One of the two estimates, with the budget that was `stored` for it."""

    statements: Statements
    money: Money
    stored: float
    # Its budget by today's rules. None if they refuse its request.
    today: float | None


class Attribution:
    """`conversion` is what one of the earlier estimate's units is worth in the later one's money."""

    def __init__(self, earlier: End, later: End, conversion: float, limits: Limits) -> None:
        self._earlier, self._later, self._conversion, self._limits = earlier, later, conversion, limits
        self.edits = edits_between(earlier.statements, later.statements)
        self._pending = dict(self.edits)
        # What has been taken since the last project that could be played out.
        self._taken: list[Edit] = []
        self._budget, self._steps = earlier.stored, dict[Cause, ChangeStep]()

    def steps(self) -> list[ChangeStep]:
        earlier, later = self._earlier, self._later
        method = Edit("method", "method", "")
        self._taken.append(method)
        if earlier.today is not None:
            self._close("method", earlier.today)
        if self._conversion != 1:
            self._change_money()
        for cause in ORDER:
            self._step(cause, lambda _, edit, cause=cause: edit.step == cause)  # type: ignore[misc]
        if later.today is not None:
            self._close("method", later.today)
        self._taken.append(method)
        self._close("method", later.stored)
        # Edits to scope or inputs that cancel out are still worth naming.
        return [
            step
            for step in self._steps.values()
            if step.cause in ("scope", "inputs") or abs(step.change) > _ROUNDING * abs(later.stored)
        ]

    def _change_money(self) -> None:
        """A typed amount is in its own estimate's money. So what goes is taken out first, and what stays is retyped."""
        new = self._later.statements.stated
        moved = {key: edit for key, edit in self.edits.items() if key.kind == "setting" and edit.cause == "money"}
        unnamed = Edit("money", "money", "")
        self._pending |= dict.fromkeys(moved, unnamed)
        unseparated, self._taken = self._taken, [unnamed, *moved.values()]
        self._close("money", self._budget * self._conversion)
        self._taken = unseparated

        def is_removed(key: Key) -> bool:
            return key.kind == "element" and Key("element", key.owner) not in new

        if removed := list(filter(is_removed, self._pending)):
            rest = {key: edit for key, edit in self._pending.items() if not is_removed(key)}
            with suppress(Refusal):
                budget = self._budget_of(self._assembled(rest), self._earlier.money)
                self._take(removed)
                self._close("scope", budget * self._conversion)

        def is_retyped(key: Key, edit: Edit) -> bool:
            return edit.step in ("money", "inputs") or is_removed(key) or self._replaces_unstated_money(key, edit)

        self._taken.append(unnamed)
        self._step("inputs", is_retyped)

    def _replaces_unstated_money(self, key: Key, edit: Edit) -> bool:
        """Whether it replaces a cost or a model that may be in whatever money its estimate is in."""
        old = self._earlier.statements.stated
        if edit.step not in ("models", "scope") or key.kind not in ("model", "element"):
            return False
        if key.kind == "element" and (Key("element", key.owner) not in old or not key.field):
            return False
        meaning = old.get(key if key.kind == "model" else Key("model", old.get(Key("element", key.owner, "model"))))
        money = meaning and meaning.named.forecaster.model.money
        return not (money and money.unit and money.base_year)

    def _step(self, cause: Cause, is_its: Callable[[Key, Edit], bool]) -> None:
        """If no valid project comes of it, its edits stay taken, and share the next step."""
        keys = [key for key, edit in self._pending.items() if is_its(key, edit)]
        if not keys and not self._taken:
            return
        edited = {key[:2] for key in keys}
        for _ in range(_MOST_TRIES):
            self._take(keys)
            while needed := self._needed():
                self._take(needed)
            if not self._pending:
                if self._later.today is not None:
                    self._close(cause, self._later.today)
                return
            assembled = self._assembled(self._pending)
            try:
                return self._close(cause, self._budget_of(assembled, self._later.money))
            except Refusal as refusal:
                checkpoint()
                keys = self._pending_at(assembled.key_at(refusal.path))
                if refusal.code == "circular_reference" and not keys:
                    # The circle may be reported at any of its elements, but one that was just edited closed it.
                    keys = [key for key in self._pending if key[:2] in edited and key in self._earlier.statements.reads]
                if not keys:
                    return

    def _take(self, keys: Iterable[Key]) -> None:
        self._taken += [self._pending.pop(key) for key in keys if key in self._pending]

    def _stated(self, pending: dict[Key, Edit]) -> dict[Key, object]:
        old, new = self._earlier.statements.stated, self._later.statements.stated
        models = {key: meaning for key, meaning in old.items() if key.kind == "model"}
        later = {key: value for key, value in new.items() if key not in pending}
        return models | later | {key: old[key] for key in pending if key in old}

    def _assembled(self, pending: dict[Key, Edit]) -> Assembled:
        return Assembled(self._stated(pending))

    def _needed(self) -> list[Key]:
        """A statement that reads what is not there brings it in, or is itself replaced if that has gone."""
        stated, needed = self._stated(self._pending), set[Key]()
        earlier, later = self._earlier.statements, self._later.statements
        for key in stated:
            for read in (earlier if key in self._pending else later).reads.get(key, ()):
                if read not in stated:
                    needed.add(key if key in self._pending else read)
        added = {key.owner for key in needed if key.kind == "element" and key not in stated}
        return [key for key in self._pending if key in needed or (key.kind == "element" and key.owner in added)]

    def _pending_at(self, fault: Key | None) -> list[Key]:
        if fault is None:
            return []
        own = [key for key in self._pending if key[:2] == fault[:2]]
        model = Key("model", self._later.statements.stated.get(fault._replace(field="model")))
        return own or ([model] if model in self._pending else [])

    def _budget_of(self, assembled: Assembled, money: Money) -> float:
        request = assembled.project.request
        if not request.elements:
            raise Refusal("invalid_request", "No element is left.")
        played = simulate(assembled.project, self._limits)
        own = played.ledger.money
        is_same_year = own.base_year == money.base_year or None in (own.base_year, money.base_year)
        if not is_same_year or (own.unit and money.unit and scale_between(own.unit, money.unit) != 1):
            raise Refusal("mismatched_money", "It is in other money.")
        return float(quantiles_at(np.sort(played.totals), [request.fund_at / 100])[0])

    def _close(self, preferred: Cause, budget: float) -> None:
        """Ends a step at this budget. Two steps of one cause are shown as one."""
        taken, self._taken = self._taken, []
        causes = [cause for cause in get_args(Cause) if any(edit.cause == cause for edit in taken)]
        if isclose(budget, self._budget, rel_tol=_ROUNDING):
            if not causes or causes == ["method"]:
                return
            budget = self._budget
        cause = preferred if preferred in causes or not causes else causes[0]
        step = self._steps.setdefault(cause, ChangeStep(cause=cause, shared_with=[], names=[], change=0))
        step.shared_with = [one for one in get_args(Cause) if one != cause and one in (*causes, *step.shared_with)]
        names = [edit.name for edit in taken if edit.name and (edit.cause or edit.step == cause)]
        step.names = list(dict.fromkeys([*step.names, *names]))
        step.change += budget - self._budget
        self._budget = budget
