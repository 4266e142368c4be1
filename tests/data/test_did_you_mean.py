"""A suggestion among many long names is bounded, and can be stopped."""

import random
from difflib import SequenceMatcher

import pytest

import costline
from costline import progress
from costline.columns import did_you_mean

NAMES = ["".join(random.Random(seed).choices("abcdefgh", k=199)) for seed in range(2_000)]


def test_few_of_many_long_names_are_matched_exactly(monkeypatch):
    matched, ratio = [], SequenceMatcher.ratio
    monkeypatch.setattr(SequenceMatcher, "ratio", lambda matcher: matched.append(matcher.a) or ratio(matcher))
    with pytest.raises(costline.Refusal, match=f"Did you mean '{NAMES[1_234]}'"):
        costline.estimate({"inputs": dict.fromkeys(NAMES, 1), "elements": [{"name": "x", "cost": NAMES[1_234][1:]}]})

    assert len(matched) <= 50


def test_the_search_can_be_stopped():
    def stop(_done):
        raise progress.Stopped

    with progress.watching(stop), pytest.raises(progress.Stopped):
        did_you_mean("abc", NAMES)
