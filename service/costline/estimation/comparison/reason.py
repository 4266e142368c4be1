"""Says why a candidate is recommended."""

from costline.errors import listing
from costline.estimation.comparison.ranking import Entry, best_of
from costline.estimation.validation.metrics import HIGHER_IS_BETTER, METRIC_NAMES


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def reason(chosen: Entry, plain: Entry | None, entries: list[Entry]) -> str:
    """What won, by how much over the `plain` method, and what cannot be told apart from it."""
    baseline = "plain logistic regression" if chosen.fit.model.classes else "plain OLS"
    if plain and not plain.fit.spec.predictors:
        baseline += " with no predictors"
    best, others = best_of(entries), [entry for entry in entries if entry is not chosen]
    metric = METRIC_NAMES[chosen.metric]
    sentences = [f"{chosen.name} is recommended, with a cross-validated {metric} of {_figure(chosen.score)}"]
    sentences[0] += _versus_baseline(chosen, plain, baseline)
    if best is not chosen and best.objection and best.objection is not chosen.objection:
        sentences.append(
            f"{best.name} scores {_figure(best.score)}, but is passed over because {best.objection.value}."
        )
    elif plain is chosen and others:
        rival = best_of(others)
        margin = "" if rival.error >= chosen.error else f", within {'1%' if chosen.is_near(rival) else 'noise'} of it"
        sentences.append(
            f"The refinements add nothing to {baseline}: the best of them, {rival.name}, scores "
            f"{_figure(rival.score)}{margin}."
        )
    elif best is not chosen:
        sentences.append(f"It is simpler than {best.name} and within 1% of its {_figure(best.score)}.")
    tied = [entry.name for entry in sorted(others, key=lambda entry: entry.error) if entry.is_tied(best)]
    if tied:
        leader = "it" if best is chosen else "the best"
        sentences.append(f"On these rows {listing(tied, 6)} cannot be told apart from {leader}.")
    elif others:
        sentences.append("Every other candidate is worse by more than one standard error.")
    else:
        sentences.append("It was the only candidate to be ranked.")
    return " ".join(sentences)


def _versus_baseline(chosen: Entry, plain: Entry | None, baseline: str) -> str:
    if plain is None:
        return f"; {baseline} could not be fitted and validated on these rows."
    if plain is chosen:
        return "."
    gain = 1 - chosen.error / plain.error if plain.error else 0
    side = "better" if gain >= 0 else "worse"
    by = side if chosen.metric in HIGHER_IS_BETTER else f"{abs(gain):.1%} {side}"
    return f", {by} than the {_figure(plain.score)} of {baseline}."
