"""Sums of normals have the variance 1'Σ1, so the copula is checked by arithmetic."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from costline.errors import Refusal
from costline.simulation.correlation import Copula, Group
from tests.simulation.asking import close, costed, normal, pairs, refusal, triangular, warned

FOUR = {name: normal(100, sd) for name, sd in zip("ABCD", (1, 2, 3, 4), strict=True)}
TENTHS = st.integers(-10, 10).map(lambda tenths: tenths / 10)


# The last group is two rows, and the one before it has two sources in its score.
SCORES = [[{0: 1.0}], [{1: -1.0}], [{2: 1.0}], [{3: 1.0}], [{4: 0.6, 5: -0.8}], [{6: 1.0}, {7: 1.0}]]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    TENTHS,
    st.sets(st.integers(0, 5)),
    st.dictionaries(
        st.tuples(st.integers(0, 5), st.integers(0, 5)).filter(lambda pair: pair[0] < pair[1]), TENTHS, max_size=3
    ),
)
def test_the_copula_is_the_whole_matrix_and_is_refused_just_when_that_cannot_be(common, members, named):
    is_member, group_of = np.isin(range(6), list(members)), [0, 1, 2, 3, 4, 5, 5]
    between = common * np.outer(is_member, is_member)
    for pair, value in named.items():
        between[pair] = between[pair[::-1]] = value
    of_scores = np.where(np.eye(7), 1, between[np.ix_(group_of, group_of)])
    groups = [Group(name, SCORES[at], at in members) for at, name in enumerate("ABCDEF")]
    if np.linalg.eigvalsh(of_scores)[0] < -1e-9:
        with pytest.raises(Refusal) as raised:
            Copula(common, groups, named)
        assert raised.value.code == "invalid_correlation"
        return
    weights = np.array([[score.get(source, 0) for source in range(8)] for group in SCORES for score in group])
    matrix = np.eye(8) + weights.T @ (of_scores - np.eye(7)) @ weights
    copula, root = Copula(common, groups, named), np.eye(9)
    copula.correlate(root[:8], root[8])
    close(root[:8] @ root[:8].T, matrix, atol=1e-7)
    close(copula.times(np.arange(8.0)), matrix @ np.arange(8), atol=1e-12)


@pytest.mark.parametrize(
    ("options", "variance"),
    [
        ({"correlation": 0}, 30),
        ({}, 30 + 0.3 * 70),
        ({"correlation": 1}, 100),
        ({"correlation": -0.2}, 30 - 0.2 * 70),
        ({"correlations": pairs(DC=-0.4)}, 30 + 0.3 * 70 - 0.7 * 24),
    ],
)
def test_a_sum_of_normals_has_its_variance(options, variance):
    total = costed(FOUR, **options)["total"]
    close(total["sd"], variance**0.5, rtol=0.005)
    close(total["funded"] - 400, 0.841621 * variance**0.5, rtol=0.005)


@pytest.mark.parametrize("options", [{"correlation": -1}, {"correlations": pairs(AB=-1)}])
def test_a_perfect_hedge_has_no_variance_to_share(options):
    answer = costed({"A": normal(10, 1), "B": normal(10, 1)}, **options)
    assert (answer["total"]["sd"], answer["A"]["variance_share"]) == (0, None)


def test_shares_of_variance_are_covariances_with_the_total():
    answer, sds = costed(FOUR, trials=50_000), np.arange(1, 5)
    shares = sds * (0.7 * sds + 0.3 * 10) / 51
    close([one["variance_share"] for one in answer["elements"]], shares, atol=0.005)
    close([one["allocated"] for one in answer["elements"]], 100 + shares * 0.841621 * 51**0.5, atol=0.05)


@pytest.mark.parametrize("correlation", [-0.1, 0, 0.3, 0.9])
def test_correlation_never_moves_the_mean_of_a_sum(correlation):
    elements = {f"Part {number}": triangular(0, 30, 120) for number in range(8)}
    close(costed(elements, correlation=correlation)["total"]["mean"], 8 * 50, rtol=0.002)


@pytest.mark.parametrize(
    "factor",
    [
        {"cost": "Base", "times": normal(1, 0.3)},
        {"cost": normal(1, 0.3), "times": "Base"},
        {"cost": normal(1, 0.3), "times": "of_base"},
    ],
)
def test_a_factor_is_not_correlated_with_its_base(factor):
    # Correlated, its mean would be 108.
    answer = costed({"Base": normal(100, 30), "Fee": factor}, correlation=0.9, inputs={"of_base": "Base"})
    close(answer["Fee"]["mean"], 100, rtol=0.005)


def test_events_are_independent():
    events = {name: {"cost": 10, "probability": 0.5} for name in "AB"}
    close(costed(events, correlation=0.9)["total"]["sd"], 50**0.5, rtol=0.02)


XY = {"x": normal(0, 3), "y": normal(0, 4)}


@pytest.mark.parametrize(
    ("elements", "options", "variance"),
    [
        ({"A": "x", "B": "y"}, {}, 25 + 12),
        ({"A": "9 - x", "B": "y"}, {}, 25 + 12),
        ({"A": {"cost": 3, "times": normal(1, 1)}, "B": {"cost": 1, "convert": normal(2, 4)}}, {}, 25 + 12),
        # One element's uncertainties stay independent of each other.
        ({"A": "x - y"}, {}, 25),
        ({"A": "x - y", "B": normal(0, 5)}, {}, 50 + 25),
        # Inputs that several elements name.
        ({"A": "x / 2", "B": "x / 2", "C": "y / 4", "D": "3 * y / 4"}, {}, 25 + 12),
        ({"A": "x", "B": "y", "Fee": "A + B"}, {}, 4 * 37),
        # A pair of inputs is between their values, whichever way they move the cost.
        ({"A": "x", "B": "y"}, {"correlations": pairs(xy=1)}, 49),
        ({"A": "x", "B": "-y"}, {"correlations": pairs(xy=1)}, 1),
        ({"A": "x + y"}, {"correlations": pairs(xy=1)}, 49),
        ({"A": "x", "B": "-y"}, {"correlations": pairs(AB=1)}, 49),
        ({"A": "x", "B": "y", "C": normal(0, 5)}, {"correlations": pairs(xy=1)}, 49 + 25 + 35),
        ({"P": {"times": normal(1, 0.3)}, "A": {"cost": 10, "parent": "P"}, "B": "y"}, {}, 25),
    ],
)
def test_correlation_is_between_members_however_their_ranges_are_written(elements, options, variance):
    answer = costed(elements, inputs=XY, correlation=0.5, **options)
    close(answer["total"]["sd"] ** 2, variance, rtol=0.01)
    assert not warned(answer, "uncorrelated")


@pytest.mark.parametrize("overhead", [0, 0.5])
def test_hours_are_correlated_and_the_rate_that_multiplies_them_is_not(overhead):
    inputs = {f"h{n}": normal(10, 2) for n in range(5)} | {"rate": normal(1, 0.2)}
    elements = {f"Labour {n}": f"{1 - overhead} * h{n} * rate" for n in range(5)}
    elements |= {f"Overhead {n}": f"{overhead} * h{n} * rate" for n in range(5) if overhead}
    total = costed(elements, inputs=inputs, correlation=0.5)["total"]
    of_hours = 4 * (5 + 20 * 0.5)
    close(total["mean"], 50, rtol=0.001)
    close(total["sd"] ** 2, (50**2 + of_hours) * 1.04 - 50**2, rtol=0.02)


def test_impossible_pairs_are_named_and_the_others_are_not():
    six = FOUR | {"E": normal(0, 1), "F": normal(0, 1)}
    detail = refusal(
        "invalid_correlation", six, correlation=0, correlations=pairs(AB=0.9, BC=0.9, AC=-0.5, EF=0.2)
    ).detail
    assert "'A' with 'B' (0.9), 'B' with 'C' (0.9) and 'A' with 'C' (-0.5)" in detail
    assert "'E'" not in detail


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"correlation": -0.5}, "The least is -0.333"),
        ({"correlations": pairs(AZ=0.5)}, "'Z', which is no input or element"),
        ({"correlations": pairs(AK=0.5)}, "'K' has no uncertainty of its own"),
        ({"correlations": pairs(Ax=0.5)}, "two elements, or two inputs"),
        ({"correlations": pairs(AA=0.5)}, "two elements, or two inputs"),
        ({"correlations": pairs(AB=0.5, BA=0.4)}, "given twice"),
    ],
)
def test_a_correlation_that_would_do_nothing_or_cannot_be_is_refused(options, cause):
    assert cause in refusal("invalid_correlation", FOUR | {"K": 5}, inputs={"x": normal(0, 1)}, **options).detail
