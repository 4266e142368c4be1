import random

import pytest

from costline.server.web import typed_numbers as typed


@pytest.mark.parametrize(
    ("reader", "text", "meant"),
    [
        (typed.number, "1,200", 1200),
        (typed.number, "1 200", 1200),
        (typed.number, "1.200", 1.2),
        (typed.number, "1.200,5", 1200.5),
        (typed.number, "0,850", 0.85),
        (typed.number, "(300)", -300),
        (typed.number, "−3", -3),
        (typed.number, "1,200.50", 1200.5),
        (typed.ratio, "110%", 1.1),
        (typed.share, "80%", 0.8),
        (typed.share, "0.8", 0.8),
        (typed.share, "150 %", 1.5),
        (typed.yearly_rate, "0.5%", 0.005),
        (typed.yearly_rate, "0.02", 0.02),
        (typed.slope, "85%", 0.85),
        (typed.whole, "10,000", 10_000),
        (typed.whole, "9223372036854775807", 2**63 - 1),
        *((typed.percentile, text, 80) for text in ("80", "80%", "P80", "p80", "80 %")),
    ],
)
def test_a_number_is_read_as_it_was_meant(reader, text, meant):
    assert reader(text) == meant


@pytest.mark.parametrize(
    ("reader", "text", "way_out"),
    [
        *(
            (typed.number, text, "number alone")
            for text in ("$5M", "$1,200", "500 €", "EUR 5", "5 million", "12 kg", "1:30")
        ),
        *((typed.number, text, "such as 1,200") for text in ("5M", "two", "10,50,90", "nan", "inf", "1e999", "1_000")),
        (typed.number, "10%", "not a percentage"),
        (typed.share, "80", "Type 80%"),
        (typed.yearly_rate, "0.5", "0.5%"),
        (typed.slope, "15%", "85%"),
        (typed.slope, "0.234", "85%"),
        (typed.whole, "2.5", "whole"),
    ],
)
def test_what_could_be_misread_is_refused(reader, text, way_out):
    with pytest.raises(ValueError, match=way_out):
        reader(text)


def test_an_input_takes_a_percentage_only_where_the_past_projects_had_fractions():
    assert typed.measure("80%", greatest=1) == 0.8
    for greatest in (100, None):
        with pytest.raises(ValueError, match="Leave out the %"):
            typed.measure("80%", greatest)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("10,50,90", [10, 50, 90]),
        ("50,80", [50, 80]),
        ("P10, P50 P97.5,", [10, 50, 97.5]),
        ("10 %, 90 %", [10, 90]),
        ("2,5; 97,5", [2.5, 97.5]),
    ],
)
def test_lists(text, meant):
    assert typed.listed(text, typed.percentile) == meant


def test_a_fraction_shown_as_a_percentage_loses_no_digit():
    draws = random.Random(0)
    fractions = [0, 1, 0.07, 1e-12, -0.003, *(draws.uniform(0, 5) for _ in range(200))]

    assert typed.as_percentage(0.07) == "7%"
    assert [typed.share(typed.as_percentage(one)) for one in fractions] == fractions
