"""Terms and sums of terms written out, for a reader or for a spreadsheet. Both come from the same code."""

from collections.abc import Sequence
from math import exp
from typing import NamedTuple

from costline.data.formulas.spelling import bracketed, name_in_formula
from costline.estimation.arrays import Floats
from costline.estimation.terms.design import Factor, Input, Term
from costline.estimation.terms.transforms import TRANSFORMS

# Beyond this, exp() of one piece may overflow though the whole does not.
SAFE_EXPONENT = 200
_ALL_DIGITS = 17
# A formula's text literal holds at most 255 characters, and a quote in it counts twice.
_LITERAL_LENGTH = 120


class LevelStep(NamedTuple):
    """The units after `last_unit` cost `factor` times what the plain learning curve gives."""

    last_unit: float
    factor: float


def exact(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")


def sheet_units(first: str, last: str) -> str:
    """A lot's unit numbers, as an array."""
    return f'(ROW(INDIRECT("A1:A"&({last}-{first}+1)))+{first}-1)'


def _minus(x: str, value: float) -> str:
    return f"{x} {'+' if value < 0 else '-'} {exact(abs(value))}"


class Notation:
    """An equation as a reader sees it, with numbers rounded to `digits`."""

    def __init__(self, inputs: Sequence[Input], digits: int) -> None:
        self.inputs, self._digits = inputs, digits

    def number(self, value: float) -> str:
        return exact(float(f"{value:.{self._digits}g}"))

    def read(self, index: int) -> str:
        return name_in_formula(self.inputs[index].name)

    def indicator(self, index: int, level: int) -> str:
        return self.read(index) + bracketed(self.inputs[index].levels[level])

    def steps(self, index: int) -> str:
        """How far up its order a rating stands."""
        levels = range(1, len(self.inputs[index].levels))
        return f"({self.sum(0, [(level, self.indicator(index, level)) for level in levels])})"

    def call(self, function: str, *arguments: str) -> str:
        return f"{function}({', '.join(arguments)})"

    def sum_over_lot(self, exponent: str, step: LevelStep | None = None) -> str:
        def units(first: str, last: str) -> str:
            return f"sum(u^{exponent} for u from {first} to {last})"

        first, last = self.read(0), self.read(1)
        if step is None:
            return units(first, last)
        built = units(first, self.call("min", last, exact(step.last_unit)))
        later = units(self.call("max", first, exact(step.last_unit + 1)), last)
        return f"({built} + {self.number(step.factor)} * {later})"

    def exponent(self, value: float) -> str:
        return f"({self.number(value)})" if value < 0 else self.number(value)

    def term(self, term: Term) -> str:
        return " * ".join(self._factor(factor) for factor in term.factors)

    def sum(self, constant: float, pairs: Sequence[tuple[float, str]]) -> str:
        """constant + Σ weight * text."""
        text = self.number(constant) if constant or not pairs else ""
        for weight, part in pairs:
            sign = "-" if weight < 0 else "+"
            lead = f" {sign} " if text else sign.strip("+")
            text += f"{lead}{self.number(abs(weight))} * {part}"
        return text

    def line(self, constant: float, slopes: Floats, terms: Sequence[Term]) -> str:
        """constant + Σ slope * term, without the terms whose slope is zero."""
        pairs = zip(slopes.tolist(), terms, strict=True)
        return self.sum(constant, [(slope, self.term(term)) for slope, term in pairs if slope])

    def multipliers(self, slopes: Floats, terms: Sequence[Term]) -> list[str]:
        """exp(Σ slope * term) as cost analysts write it: x^b for a log, m^d for a yes or no, exp() for the rest."""
        pieces, rest = [], []
        for slope, term in zip(slopes.tolist(), terms, strict=True):
            if not slope:
                continue
            factor = term.factors[0]
            known = self.inputs[factor.input]
            plain = len(term.factors) == 1 and factor.power == 1 and not factor.knots
            is_switch = factor.level is not None or (term.is_simple and (known.min, known.max) == (0, 1))
            if plain and factor.transform in ("log", "lot_size"):
                x = self._argument(factor)
                x = f"({x} / {exp(factor.center):.15g})" if factor.center else x
                pieces.append(f"{x}^{self.exponent(slope)}")
            elif plain and is_switch and abs(slope) < SAFE_EXPONENT:
                pieces.append(f"{self.number(exp(slope))}^{self._factor(factor)}")
            else:
                rest.append((slope, self.term(term)))
        return [*pieces, self.call("exp", self.sum(0, rest))] if rest else pieces

    def _argument(self, factor: Factor) -> str:
        """What a factor's transform is applied to."""
        x = self.read(factor.input)
        if factor.transform == "lot_size":
            return f"({self.read(factor.input + 1)} - {x} + 1)"
        if self.inputs[factor.input].type == "category":
            return self.steps(factor.input)
        return f"({_minus(x, -factor.shift)})" if factor.shift else x

    def _transformed(self, factor: Factor) -> str:
        x = self._argument(factor)
        if factor.transform == "lot_size":
            return self.call("ln", x)
        if factor.transform == "unit":
            first, last = self.call("sqrt", f"{x} - 0.5"), self.call("sqrt", f"{self.read(factor.input + 1)} + 0.5")
            return f"2 * {self.call('ln', f'({first} + {last}) / 2')}"
        transform = TRANSFORMS[factor.transform]
        return self.call(transform.function, x) if transform.function else transform.pattern.format(x)

    def _factor(self, factor: Factor) -> str:
        if factor.level is not None:
            return self.indicator(factor.input, factor.level)
        x = self._transformed(factor)
        if factor.knots:
            cubics = [(weight, f"{self.call('max', _minus(x, knot), '0')}^3") for weight, knot in factor.cubics()]
            return f"({Notation((), _ALL_DIGITS).sum(0, cubics)})"
        x = f"({_minus(x, factor.center)})" if factor.center else x
        return x if factor.power == 1 else f"{x}^{factor.power}"


class SheetNotation(Notation):
    """A spreadsheet's formula, at full precision, reading each input from its cell."""

    def __init__(self, inputs: Sequence[Input], cells: Sequence[str]) -> None:
        super().__init__(inputs, _ALL_DIGITS)
        self._cells = cells

    def read(self, index: int) -> str:
        cell = self._cells[index]
        if self.inputs[index].type != "date":
            return cell
        # A spreadsheet's date is a count of days. A small number is already a decimal year.
        start, end = f"DATE(YEAR({cell}),1,1)", f"DATE(YEAR({cell})+1,1,1)"
        return f"IF({cell}>3000,YEAR({cell})+({cell}-{start})/({end}-{start}),{cell})"

    def indicator(self, index: int, level: int) -> str:
        label = self.inputs[index].levels[level]
        parts = [label[start : start + _LITERAL_LENGTH] for start in range(0, len(label) or 1, _LITERAL_LENGTH)]
        literal = "&".join('"' + part.replace('"', '""') + '"' for part in parts)
        return f"EXACT(LOWER(TRIM({self._cells[index]})),LOWER(TRIM({literal})))"

    def call(self, function: str, *arguments: str) -> str:
        return f"{function.upper()}({','.join(arguments)})"

    def sum_over_lot(self, exponent: str, step: LevelStep | None = None) -> str:
        units = sheet_units(*self._cells[:2])
        factors = f"*{self.number(step.factor)}^({units}>{exact(step.last_unit)})" if step else ""
        return f"SUMPRODUCT({units}^{exponent}{factors})"
