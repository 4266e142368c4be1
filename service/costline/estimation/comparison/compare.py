"""Runs a comparison."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import chain, count

import numpy as np

from costline.columns import ColumnSource
from costline.documents.common import Notice
from costline.documents.comparisons import Challenger, Failed, RankedCandidate
from costline.errors import FieldPath, Refusal, within
from costline.estimation.comparison import challengers, ranking, screening, unusable_rows
from costline.estimation.comparison.candidates import PredictorVariants, suitable_candidates
from costline.estimation.comparison.one_form import refuse_form_of_classes, refuse_unclear_form, sized_constraint
from costline.estimation.comparison.ranking import Entry
from costline.estimation.comparison.reason import reason
from costline.estimation.comparison.soundness import Objection, objection_to
from costline.estimation.defaults import method_for
from costline.estimation.faults import codes, invalid
from costline.estimation.fitter import FitResult, Fitter
from costline.estimation.forms import FORMS
from costline.estimation.model.fitted import References
from costline.estimation.sample import targets
from costline.estimation.sample.rows import FitSample, draw_sample
from costline.estimation.terms.columns_read import columns_of
from costline.estimation.validation.metrics import CLASS_METRICS, METRIC_NAMES
from costline.limits import Limits
from costline.messages import Message, option
from costline.progress import step
from costline.specs.fitting import Candidate, ComparisonSpec, Exclusion, FitSpec, Predictor, RankBy
from costline.specs.methods import Logistic


@dataclass(frozen=True)
class Compared:
    spec: ComparisonSpec
    rank_by: RankBy
    sample: FitSample
    ranking: list[RankedCandidate]
    failed: list[Failed]
    challengers: list[Challenger]
    name: str
    recommended: FitResult
    reason: Message
    warnings: list[Notice]


def compare(source: ColumnSource, request: ComparisonSpec, references: References, limits: Limits) -> Compared:
    with within("candidates"):
        limits.check("max_candidates", len(request.candidates or []), "candidates", "Compare them in batches.")
    with within("predictors"):
        limits.check("max_terms", len(request.predictors), "terms", "Use fewer predictors.")
    if request.validation.folds == 0:
        folds = option("folds", "validation.folds")
        raise invalid("A comparison ranks by cross-validation, so " + folds + " cannot be 0.", "validation", "folds")
    refuse_unclear_form(request)
    # Those that came with another comparison's candidate are found again, if they still apply.
    request = request.model_copy(update={"exclude": [one for one in request.exclude if not one.automatic]})
    with np.errstate(all="ignore"):
        return _Comparison(source, request, references, limits).run()


class _Comparison:
    def __init__(self, source: ColumnSource, request: ComparisonSpec, references: References, limits: Limits) -> None:
        self._request = self._as_asked = request
        self._left_out: list[Exclusion] = []
        self._set_aside = screening.SetAside()
        self._predictors = screening.without_empty_columns(source, request.predictors, self._set_aside)
        self._columns = columns_of(source, self._predictors, request.lots)
        named = list(request.candidates or [])
        for index, one in enumerate(named):
            with within("candidates", index):
                predictors = self._predictors if one.predictors is None else one.predictors
                if one.predictors is not None and one.intercept:
                    predictors = screening.without_empty_columns(source, predictors, self._set_aside)
                    named[index] = one.model_copy(update={"predictors": predictors})
                self._columns |= columns_of(source, predictors, one.lots or request.lots)
        self._draw(source, references, limits)
        if named:
            self._binary = any(isinstance(one.method, Logistic) for one in named)
        else:
            self._binary = targets.is_yes_or_no(self._sample.target, self._sample.train)
        if not (named or self._binary):
            if zeros := unusable_rows.zero_costs(self._sample):
                self._draw(source, references, limits, zeros)
            variants = PredictorVariants(self._sample, self._predictors)
            log_log = self._spec(Candidate(form="power", predictors=variants.in_form("power")))
            if variants.positive_target and (wild := unusable_rows.wild_costs(self._fitter.builder, log_log)):
                self._draw(source, references, limits, wild)
        self._metric = request.rank_by or ("log_loss" if self._binary else "pinball")
        if (self._metric in CLASS_METRICS) != self._binary:
            usable = codes("rank_by", [name for name in METRIC_NAMES if (name in CLASS_METRICS) == self._binary])
            detail = "These candidates take a " + option("rank_by", "rank_by") + " among " + usable + "."
            why = (
                "A yes/no target is fitted by logistic regression, unless "
                + option("candidates")
                + " names other methods. "
            )
            raise invalid(why + detail if self._binary else detail, "rank_by")
        if self._binary:
            refuse_form_of_classes(request.form)
        self._candidates = named or suitable_candidates(
            self._sample, self._predictors, request.lots, self._binary, request.form
        )
        self._screened: list[tuple[object, list[Predictor]]] = []

    def _draw(
        self, source: ColumnSource, references: References, limits: Limits, more: Sequence[Exclusion] = ()
    ) -> None:
        """Draws the sample that every candidate shares, with `more` rows excluded."""
        self._left_out += more
        self._request = self._request.model_copy(update={"exclude": [*self._request.exclude, *more]})
        sample = draw_sample(source, self._request, self._columns.values(), limits)
        way_out = "Correct that or, to fit such a row as it is, name the candidates yourself."
        dropped = unusable_rows.warnings(self._left_out, sample.target.name, "comparison", way_out)
        self._sample = replace(sample, notices=[*sample.notices, *dropped])
        self._fitter = Fitter(self._sample, references, limits)

    def run(self) -> Compared:
        entries: list[Entry] = []
        failed: dict[str, Refusal] = {}
        named = dict(zip(_names(self._candidates), self._candidates, strict=True))
        parts = len(named) * (3 if self._request.challengers else 1)
        for index, (name, candidate) in enumerate(named.items()):
            try:
                with step(index, parts):
                    entries.append(self._entry(name, candidate))
            except Refusal as refusal:
                # A copy, since its traceback would keep the fit's arrays alive.
                failed[name] = copy(refusal)
        if not entries:
            name, first = next(iter(failed.items()))
            message = f"No candidate could be fitted and validated. {name}: " + first.detail
            raise Refusal(first.code, message, path=self._path_as_asked(first.path), rows=first.rows, limit=first.limit)
        plain = self._baseline(named, entries)
        chosen = ranking.recommend(entries, plain, must_stay_positive=self._request.candidates is None)
        with step(1, 3, span=2):
            trees = self._challengers(chosen.fit) if self._request.challengers else []
        filled = {
            "target": self._sample.target.name,
            "validation": self._sample.validation,
            "rank_by": self._metric,
        }
        return Compared(
            spec=self._as_asked.model_copy(update=filled),
            rank_by=self._metric,
            sample=self._sample,
            ranking=ranking.rank(entries),
            failed=[
                Failed(name=name, code=one.code, detail=one.detail, options=one.detail.options)
                for name, one in failed.items()
            ],
            challengers=trees,
            name=chosen.name,
            recommended=_named(chosen.fit, self._request.name),
            reason=reason(chosen, plain, entries),
            warnings=[*self._sample.notices, *self._set_aside.notices()],
        )

    def _path_as_asked(self, path: FieldPath) -> FieldPath:
        """From a path in the first candidate's fit to one in the comparison's spec."""
        if not path or path[0] not in Candidate.model_fields:
            return path
        if path[0] == "predictors" and self._set_aside:
            # Those that were set aside have shifted the indexes.
            path = path[:1]
        candidates = self._as_asked.candidates
        if path[0] in ("predictors", "lots") and (not candidates or getattr(candidates[0], str(path[0])) is None):
            return path
        return ("candidates", 0, *path) if candidates else ()

    def _baseline(self, named: dict[str, Candidate], entries: list[Entry]) -> Entry | None:
        """Plain least squares or logistic regression, which the reason compares with. It is fitted here if need be."""
        if self._request.lots and not self._request.candidates:
            # The plainest curve stands unless another forecasts clearly better.
            return entries[0]
        logistic = next((one.method for one in self._candidates if isinstance(one.method, Logistic)), None)
        plain = Candidate(method=logistic and logistic.model_copy(update={"l2": 0.0}))
        if tried := [name for name, candidate in named.items() if self._spec(candidate) == self._spec(plain)]:
            return next((entry for entry in entries if entry.name in tried), None)
        if sized_constraint(self._predictors) and any(one.form != "linear" for one in self._candidates):
            # It may be meant for an exponent, and would then cripple a straight line.
            return None
        try:
            return self._entry("plain", plain)
        except Refusal:
            return None

    def _spec(self, candidate: Candidate) -> FitSpec:
        request = self._request
        return FitSpec.model_construct(
            target=request.target,
            predictors=self._predictors if candidate.predictors is None else candidate.predictors,
            lots=candidate.lots or (request.lots if FORMS[candidate.form].takes_lots else None),
            weights=request.weights,
            exclude=request.exclude,
            validation=request.validation,
            form=candidate.form,
            method=method_for(candidate.form, candidate.method),
            intercept=candidate.intercept,
            bias_correction=candidate.bias_correction,
            interval=candidate.interval,
        )

    def _entry(self, name: str, candidate: Candidate) -> Entry:
        if isinstance(candidate.method, Logistic) != self._binary:
            raise invalid("Only logistic candidates can be compared with a logistic one.", "method")
        spec = self._screen(self._spec(candidate))
        fit, scored = self._fitter.fit(spec.model_copy(update={"name": name, "exclude": self._exclusions(spec)}))
        if failure := fit.fold_failure:
            raise Refusal(
                failure.code, "It fits all the rows, but not every fold. " + failure.detail, path=failure.path
            )
        score = getattr(fit.description.metrics.cv, self._metric)
        if score is None or scored.cross_validated is None:
            raise invalid(
                f"Its {METRIC_NAMES[self._metric]} is undefined here. Rank by " + codes("rank_by", ["rmse"]) + ".",
                "rank_by",
            )
        objection = objection_to(fit, scored)
        # Another metric was asked for to rank the estimates alone, so only what is impossible counts against one.
        if self._metric != "pinball" and objection not in (Objection.RISING, Objection.NEGATIVE):
            objection = None
        return Entry(name, fit, scored.cross_validated, self._metric, score, objection)

    def _screen(self, spec: FitSpec) -> FitSpec:
        key = (spec.form, spec.predictors, spec.lots, spec.intercept)
        kept = next((predictors for seen, predictors in self._screened if seen == key), None)
        if kept is None:
            kept = screening.screened(self._fitter.builder, spec, self._set_aside).predictors
            self._screened.append((key, kept))
        return spec.model_copy(update={"predictors": kept})

    def _exclusions(self, spec: FitSpec) -> list[Exclusion]:
        """Adds the rows dropped for gaps in other candidates' columns, so that the spec alone gives the same model."""
        sample = self._sample
        if not sample.gaps:
            return spec.exclude
        own = {column.name for column in columns_of(sample.source, spec.predictors, spec.lots).values()}
        foreign = {column.name for column in self._columns.values()} - own
        return spec.exclude + [
            Exclusion(row=row, reason=entry.reason[-2000:], automatic="gap", column=name)
            for name, entry in sample.gaps.items()
            if name in foreign
            for row in entry.rows
        ]

    def _challengers(self, chosen: FitResult) -> list[Challenger]:
        """The trees see each column that a candidate saw, as it is."""
        sample, classes = self._sample, chosen.model.classes
        unique = {column.name: column for column in self._columns.values()}
        columns = [{"column": name, "categorical": column.type == "category"} for name, column in unique.items()]
        spec = self._spec(Candidate.model_validate({"predictors": columns}))
        problem = self._fitter.builder.problem(spec, classes)
        test = self._fitter.builder.test_rows(spec, problem.terms, classes)
        seed = sample.validation.seed
        return list(challengers.challenge(problem, sample.blocks, test, self._binary, self._metric, seed))


def _named(fit: FitResult, name: str | None) -> FitResult:
    return replace(fit, spec=fit.spec.model_copy(update={"name": name})) if name else fit


def _names(candidates: list[Candidate]) -> list[str]:
    names: list[str] = []
    for candidate in candidates:
        stem = candidate.name or f"{candidate.form} {method_for(candidate.form, candidate.method).name}"
        choices = chain([stem], (f"{stem[:490]} ({number})" for number in count(2)))
        names.append(next(name for name in choices if name not in names))
    return names
