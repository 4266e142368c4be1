"""What the grammar refuses, its limits, and a seeded fuzz."""

import math
import operator
import random
from collections import Counter

import pytest

from costline.data.formulas.evaluation import evaluate
from costline.data.formulas.parsing import parse
from costline.data.formulas.spelling import bracketed, is_bare
from costline.data.tables import read_columns
from costline.errors import Refusal
from costline.limits import Limits

LIMITS = Limits()
X = [0.5, 2, -3]
TABLE = read_columns(
    {"x": X, "k": ["a", "b", None], "b": [True, None, False], "d": ["2020-02-03", None, "2021-04-05"]}, LIMITS
).table


def refusal(text, limits=LIMITS):
    with pytest.raises(Refusal) as raised:
        parse(text, limits)
    return raised.value


@pytest.mark.parametrize(
    ("text", "position", "said"),
    [
        ("", 1, "ends too soon"),
        ("qty >", 6, "A value should follow"),
        ("(1 + 2", 7, "not closed"),
        ("1 + 2)", 6, "parentheses"),
        ("Unit Cost * 2", 6, "brackets"),
        ("kind = 'air", 8, "another quote"),
        ("kind = “air”", 8, "straight quotes"),
        ("[Cost [$K]] + 1", 1, "Close the name"),
        ("1 < x < 3", 7, "two values at a time"),
        ("x > 1,000", 6, "thousands"),
        ("x%", 2, "divide by 100"),
        ("x ** 2", 4, "`*` cannot stand here"),
        ("1e999", 1, "too large"),
        ("x + log(x)", 5, "no function `log`"),
        ("if(x, 1)", 1, "takes 3 values, and has 2"),
        ("max(x)", 1, "2 or more"),
    ],
)
def test_a_formula_that_cannot_be_read_is_refused_at_its_position(text, position, said):
    found = refusal(text)

    assert found.code == "invalid_formula"
    assert f"position {position} " in found.detail
    assert said in found.detail


def test_length_and_depth_have_limits():
    limits = Limits(max_formula_length=11, max_formula_depth=2)

    assert parse("((x)) + (y)", limits).names == ["x", "y"]
    assert "Limits.max_formula_length" in refusal("((x)) + (yy)", limits).detail
    assert "Limits.max_formula_depth" in refusal("abs(((x)))", limits).detail


@pytest.mark.parametrize(
    ("text", "expected"), [("x" + "+x" * 1999, 1000), ("-" * 2001 + "x", -0.5), ("1^" * 2000 + "x", 1)]
)
def test_a_long_chain_needs_no_recursion(text, expected):
    assert evaluate(parse(text, LIMITS), TABLE).operand.values[0] == expected


def test_a_formula_knows_its_names():
    formula = parse("if(b, [a b] * ln(c), b + site[x y]) + 1 + 2", LIMITS)

    assert formula.names == ["b", "a b", "c", "site"]


def test_any_name_can_be_written():
    chance = random.Random(0)
    pieces = [*"[]'\" .1é²(\n", "a", "in", "OR", "not", "true", "ln", "e"]
    for name in ("".join(chance.choices(pieces, k=chance.randint(1, 3))) for _ in range(500)):
        written = name if is_bare(name) else bracketed(name)
        (operation,) = parse(written + bracketed(name), LIMITS).operations
        assert (operation.word, operation.level) == (name, name)


# By how tightly each binds. A sign in front binds at 3.
_INFIX = {"+": (1, operator.add), "-": (1, operator.sub), "*": (2, operator.mul), "/": (2, operator.truediv)}
_INFIX["^"] = (4, math.pow)


def _finite(function, *numbers):
    try:
        value = None if None in numbers else function(*numbers)
    except (ArithmeticError, ValueError):
        return None
    return value if value is not None and math.isfinite(value) else None


def _arithmetic(chance, depth):
    """A formula with only the parentheses that it needs, how tightly it binds, and its value in each row."""
    if not depth:
        number = chance.choice([None, 0, 1, 2, 0.5])
        return ("x", 5, X) if number is None else (str(number), 5, [number] * len(X))

    def part(least):
        text, binds, values = _arithmetic(chance, chance.randrange(depth))
        return text if binds >= least else f"({text})", values

    sign = chance.choice([*_INFIX, None])
    if sign is None:
        text, values = part(3)
        return f"-{text}", 3, [_finite(operator.neg, value) for value in values]
    binds, function = _INFIX[sign]
    (left, lefts), (right, rights) = (part(5), part(3)) if sign == "^" else (part(binds), part(binds + 1))
    return f"{left}{sign}{right}", binds, [_finite(function, *pair) for pair in zip(lefts, rights, strict=True)]


def test_random_arithmetic_agrees_with_python():
    chance = random.Random(1)
    for text, _, expected in (_arithmetic(chance, 5) for _ in range(400)):
        found = evaluate(parse(text, LIMITS), TABLE).operand.values.tolist()
        assert [None if math.isnan(value) else value for value in found] == pytest.approx(expected), text


_VALUES = ["x", "k", "b", "d", "[x]", "k[a]", "k[z]", "x[2]", "b[no]", "d[z]", "1", "0", "1e308", "'a'", "''", "true"]
_SHAPES = [
    *(f"{{}} {sign} {{}}" for sign in ("+", "/", "^", "=", "<", "<>", "and", "or")),
    *("not {}", "-{}", "{} in ({}, {})", "if({}, {}, {})", "min({}, {})", "year({})", "missing({})", "ln({})"),
]


def _any_formula(chance, depth):
    if not depth:
        return chance.choice(_VALUES)
    return f"({chance.choice(_SHAPES).format(*(_any_formula(chance, chance.randrange(depth)) for _ in range(3)))})"


def test_any_text_gives_a_value_or_a_refusal():
    chance, outcomes = random.Random(2), Counter()
    for _ in range(2500):
        text = _any_formula(chance, 3)
        if chance.random() < 0.4:
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(["", *"()[]',.e-\\\0\né∞٣"]) + text[at + chance.randrange(3) :]
        try:
            result = evaluate(parse(text, LIMITS), TABLE).operand
        except Refusal as refused:
            assert "position" in refused.detail, text
            outcomes[refused.code] += 1
        else:
            assert result.values.shape == (3,), text
            assert not any(map(math.isinf, result.values)), text
            outcomes["value"] += 1
    assert outcomes.keys() == {"value", "invalid_formula", "unknown_column", "unknown_category"}
    assert outcomes["value"] > 250
