"""Says how far the recommended candidate misses, and then why it was chosen."""

import numpy as np

from costline.estimation.arrays import Floats
from costline.estimation.comparison.ranking import Entry, best_of
from costline.estimation.faults import codes
from costline.estimation.validation.metrics import METRIC_NAMES
from costline.figures import percent, rounded
from costline.messages import Message, joined, option

# An average miss above this share of the cost is called rough, however it compares with other candidates'.
_ROUGH = 0.5
_MOST_NAMED = 6


def reason(chosen: Entry, plain: Entry | None, entries: list[Entry]) -> Message:
    """`plain` is the plain method, if it could be fitted. Each candidate's name is marked as a `candidate` option."""
    baseline = "plain logistic regression" if chosen.fit.model.classes else "plain least squares, a straight line"
    if plain and not plain.fit.spec.predictors:
        baseline = "a model with no predictors"
    # A straight line is no rival of a learning curve.
    rival = None if plain is chosen or chosen.fit.model.terms.has_lots else plain
    sentences = [_typical_miss(chosen), *_cautions(chosen)]
    if rival:
        sentences.append(f"For {baseline}, {_in_brief(rival)}.")
    return joined([*sentences, *_why_it_won(chosen, plain, entries), _ties(chosen, entries)])


def _name(entry: Entry) -> Message:
    return option("candidate", entry.name, entry.name)


def _percent(share: float) -> str:
    return percent(share, 1 if share < 0.0995 else 0)


def _has_percentages(entry: Entry) -> bool:
    return bool(entry.held_out.actual.min() > 0)


def _misses(entry: Entry) -> Floats:
    """As shares of the actuals, or as amounts where some actual is not positive."""
    actual = entry.held_out.actual
    return np.abs(actual - entry.held_out.estimate) / (actual if _has_percentages(entry) else 1)


def _wrong_calls(entry: Entry) -> float:
    return float(np.mean((entry.held_out.estimate >= 0.5) != entry.held_out.actual))


def _typical_miss(entry: Entry) -> Message:
    """The mean leads, since a median hides the worst misses."""
    model, actual = entry.fit.model, entry.held_out.actual
    unseen = "lots" if model.terms.has_lots else "projects"
    lead = f"On {unseen} that it had not seen, the recommended model (" + _name(entry) + ") "
    if model.classes:
        return lead + (
            f"was wrong {_percent(_wrong_calls(entry))} of the time. Always guessing the commoner outcome would be "
            f"wrong {_percent(min(actual.mean(), 1 - actual.mean()))} of the time."
        )
    misses = _misses(entry)
    if _has_percentages(entry):
        return lead + (
            f"missed by {_percent(misses.mean())} on average, and by more than "
            f"{_percent(float(np.median(misses)))} on half of them."
        )
    return lead + (
        f"missed by {rounded(misses.mean())} on average, where the average size of '{model.target}' is "
        f"{rounded(np.abs(actual).mean())}."
    )


def _cautions(entry: Entry) -> list[str]:
    if any(warning.code == "no_skill" for warning in entry.fit.warnings):
        return ["That is no better than using no predictors at all."]
    size = 1 if _has_percentages(entry) else np.abs(entry.held_out.actual).mean()
    if not entry.fit.model.classes and _misses(entry).mean() > _ROUGH * size:
        return ["That is a large miss: take its estimates as rough, and quote them with their intervals."]
    return []


def _in_brief(entry: Entry) -> str:
    if entry.fit.model.classes:
        return f"the share of wrong answers was {_percent(_wrong_calls(entry))}"
    miss = _misses(entry).mean()
    return f"the average miss was {_percent(miss) if _has_percentages(entry) else rounded(miss)}"


def _why_it_won(chosen: Entry, plain: Entry | None, entries: list[Entry]) -> list[str]:
    if len(entries) == 1:
        return []
    best, metric = best_of(entries), METRIC_NAMES[chosen.metric]
    meaning = ", which judges the whole range of each estimate" if chosen.metric == "pinball" else ""
    ranked = f"Candidates are ranked by {metric}{meaning}"
    if best is chosen:
        sentences: list[str] = [f"{ranked}, and this one's {rounded(chosen.score)} is the best."]
    else:
        scores = f"{ranked}: this one scores {rounded(chosen.score)}, and " + _name(best)
        sentences = [scores + f" scores {rounded(best.score)}."]
        if best.objection and best.objection is not chosen.objection:
            return [*sentences, f"That one is passed over because {best.objection.value}."]
    if plain is chosen:
        return [*sentences, "The refinements add nothing to this plain model that could not be luck."]
    if best is not chosen:
        sentences.append("So small a lead does not pay for a model that is harder to explain.")
    return sentences


def _ties(chosen: Entry, entries: list[Entry]) -> str:
    best, others = best_of(entries), [entry for entry in entries if entry is not chosen]
    if not others:
        return "It was the only candidate to be ranked."
    tied = [entry for entry in sorted(others, key=lambda entry: entry.error) if entry.is_tied(best)]
    if best is not chosen:
        tied.remove(best)
    if not tied:
        return "Every other candidate is worse than the best by more than one standard error."
    listed = codes("candidate", [entry.name for entry in tied], most=_MOST_NAMED)
    return "On these rows " + listed + f" cannot be told apart from {'it' if best is chosen else 'the best'}."
