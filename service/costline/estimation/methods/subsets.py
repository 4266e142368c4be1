"""Exact best subsets, by branch and bound."""

from dataclasses import replace
from math import comb

import numpy as np

from costline.documents.details import BestOfSize, SubsetDetails, SubsetPoint
from costline.errors import Refusal, within
from costline.estimation.arrays import Floats, Ints, Mask
from costline.estimation.batches import Batch
from costline.estimation.faults import codes
from costline.estimation.methods import ols
from costline.estimation.methods.method import Method
from costline.estimation.methods.selection import selected
from costline.estimation.numerics import sweep
from costline.estimation.numerics.gram import Summary
from costline.estimation.numerics.subset_tree import Walk, elements_needed, looked_up
from costline.estimation.problem import FitProblem, Solution
from costline.estimation.validation.tuning import search
from costline.messages import option
from costline.progress import checkpoint
from costline.specs.methods import BestSubsets

# With this few subsets to extend, listing them all beats working down from the full model.
_FEW_SUBSETS = 300
_WAY_OUT = (
    "Set a small "
    + option("max_size", "max_size")
    + ", use fewer predictors or folds, or use "
    + codes("method", ["stepwise", "lasso"], " or ")
    + "."
)


def solve(problem: FitProblem, options: BestSubsets) -> Solution:
    if options.criterion == "cp":
        problem.require_rows()
    problem.require_independent_terms()
    if not problem.width:
        return ols.solve(problem)
    tuned = options.criterion == "cv"
    widest = np.sort(np.bincount(problem.terms.owners))[::-1][: options.max_size].sum()
    points = min(int(widest), problem.rows - 1) + 1 if tuned else 1
    budget = _NodeBudget(problem)

    def path(batch: Batch) -> tuple[Floats, _Tree]:
        tree = _Tree(batch.summary, problem, options, budget)
        tree.search(every_size=tuned)
        return tree.slopes(tree.best_up_to(points) if tuned else tree.scores.argmin(axis=1)[:, None]), tree

    found = search(problem, path, points)
    sizes = found.notes.report(complete=tuned or problem.purpose == "fold")
    solution, names = selected(problem, found)
    details = SubsetDetails(selected=names, sizes=sizes)
    if tuned:
        details.path = found.curve([SubsetPoint(terms=size) for size in range(points)])
    return replace(solution, details=details)


BEST_SUBSETS = Method("best_subsets", solve, complexity=61)


class _NodeBudget:
    """Counts the models expanded over all folds. One of more than 30 terms counts for several."""

    def __init__(self, problem: FitProblem) -> None:
        self._limits, self._spent = problem.limits, 0
        self._cost = max(1.0, (problem.width / 30) ** 2) * (problem.folds.count if problem.purpose == "fold" else 1)

    def check(self, nodes: int) -> None:
        total = self._spent + round(min(nodes, 10**15) * self._cost)
        with within("method", "max_size"):
            self._limits.check("max_subset_nodes", total, "steps of subset search, at the least,", _WAY_OUT)

    def spend(self, nodes: int) -> None:
        self.check(nodes)
        self._spent += round(nodes * self._cost)


class _Tree:
    """The least RSS known in each set for each number of terms, and the predictors that give it."""

    def __init__(self, summary: Summary, problem: FitProblem, options: BestSubsets, budget: _NodeBudget) -> None:
        self._terms, self.spend, self._every_size = problem.terms, budget.spend, False
        self._empty = sweep.Models(summary, problem.terms)
        sets, predictors = self._empty.chosen.shape
        problem.batcher.report_search(elements_needed(sets, predictors, problem.width))
        self._most = min(options.max_size or predictors, predictors, int(summary.rows.max()) - 1)
        self._criterion_factors: Floats = sweep.criterion_factors(summary, options.criterion)
        self._rss: Floats = np.full_like(self._criterion_factors, np.inf)
        self._rss[:, 0] = 1
        self._chosen = np.zeros((*self._rss.shape, predictors), dtype=bool)
        self._offsets: Floats = np.zeros_like(self._rss)
        extended = sum(comb(predictors, size) for size in range(self._most))
        saturated = (summary.rows <= summary.usable.sum(axis=1) + summary.intercept).any()
        # A full model that fits exactly bounds nothing.
        self._adding = bool(saturated) or (self._most < predictors and extended <= _FEW_SUBSETS)
        if self._adding:
            budget.check(extended * sets)
        if not self._adding or options.criterion == "cp":
            # Each set's empty model, then each set's full one.
            self._ends = self._empty.take(np.tile(self._empty.set, 2))
            self._ends.enter(~self._ends.chosen & (np.arange(2 * sets) >= sets)[:, None])
            self._full = self._ends.take(self._empty.set + sets)
        if options.criterion == "cp":
            freedom = np.maximum(summary.rows - self._full.inside.sum(axis=1) - summary.intercept, 1)
            self._offsets = np.outer(2 * self._full.rss / freedom, np.arange(self._rss.shape[1]))

    @property
    def scores(self) -> Floats:
        return self._rss * self._criterion_factors + self._offsets

    def search(self, every_size: bool, sets: Ints | None = None) -> None:
        self._every_size = every_size
        if sets is None and not self._adding:
            self._record(self._full.chosen, self._full.set, self._full.rss, self._full.inside.sum(axis=1))
            self._greedy(self._ends)
        roots = self._empty if self._adding else self._full
        Walk(roots if sets is None else roots.take(sets), self._adding, self._most, self).run()

    def _greedy(self, models: sweep.Models) -> None:
        """Stepwise selection gives the first upper bounds: the models on its paths, and their neighbours."""
        free, each = np.ones_like(models.chosen), np.arange(len(models.set))
        predictors = np.indices(free.shape)[1]
        for _ in range(free.shape[1]):
            checkpoint()
            rss, sizes = models.after_moves()
            self.consider(models.chosen, models.set, predictors, rss, sizes, True)
            move = np.where(free, (rss - models.rss[:, None]) / models.widths, np.inf).argmin(axis=1)
            models.move(move, free[each, move])
            free[each, move] = False

    @property
    def _records(self) -> Floats:
        """For each size, the least RSS known among models of at most that many terms."""
        return np.minimum.accumulate(self._rss, axis=1)

    @property
    def rss_to_beat(self) -> Floats:
        if self._every_size:
            return self._records
        return (self.scores.min(axis=1, keepdims=True) - self._offsets) / self._criterion_factors

    def consider(self, chosen: Mask, sets: Ints, movers: Ints, rss: Floats, sizes: Ints, among: Mask | bool) -> None:
        if (better := among & (rss < looked_up(self._records, sets, sizes))).any():
            node, move = better.nonzero()
            moved = chosen[node]
            moved[np.arange(len(node)), movers[node, move]] ^= True
            self._record(moved, sets[node], rss[node, move], sizes[node, move])

    def _record(self, chosen: Mask, sets: Ints, rss: Floats, sizes: Ints) -> None:
        allowed = self._empty.respects_hierarchy(chosen) & (chosen.sum(axis=1) <= self._most)
        better = np.flatnonzero(
            allowed & (rss < self._rss[sets, sizes]) & np.isfinite(self._criterion_factors[sets, sizes])
        )
        better = better[np.argsort(rss[better], kind="stable")]
        best = better[np.unique((sets * self._rss.shape[1] + sizes)[better], return_index=True)[1]]
        self._rss[sets[best], sizes[best]], self._chosen[sets[best], sizes[best]] = rss[best], chosen[best]

    def best_up_to(self, points: int) -> Ints:
        """For each size, the size of the best model of at most that many terms."""
        record = self._rss <= self._records
        return np.maximum.accumulate(record * np.arange(record.shape[1]), axis=1)[:, :points]

    def slopes(self, sizes: Ints) -> Floats:
        slopes = []
        for size in sizes.T:
            models = self._empty.take(self._empty.set)
            models.enter(self._chosen[models.set, size])
            slopes.append(models.slopes)
        return np.stack(slopes, axis=1)

    def report(self, complete: bool) -> list[BestOfSize]:
        """The first set's best model of each size. The choice is exact even if this list runs out of budget."""
        exact = True
        if not (complete or self._adding):
            try:
                self.search(every_size=True, sets=np.zeros(1, dtype=np.intp))
            except Refusal:
                exact = False
        names = [self._terms.predictors[owner].name for owner in self._empty.predictors]
        return [
            BestOfSize(
                terms=size,
                predictors=[names[index] for index in np.flatnonzero(self._chosen[0, size])],
                r2=1 - float(self._rss[0, size]),
                exact=exact,
            )
            for size in np.unique(self.best_up_to(self._rss.shape[1])[0]).tolist()
        ]
