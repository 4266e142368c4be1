"""Reads a printed equation as a person would, and a formula as a spreadsheet would."""

import operator
import re
from datetime import date, timedelta

import numpy as np

_TOKEN = re.compile(r'\s*(\d+\.?\d*(?:[eE][-+]?\d+)?|"(?:[^"]|"")*"|\[[^\]]*\]|[^\W\d][\w.]*|\S)')
_DAY_ZERO = date(1899, 12, 30)


def _text(value):
    if isinstance(value, bool):
        return str(value).upper()
    return value if isinstance(value, str) else f"{value:.15g}"


# Loosest first. `^` is handled apart, since the two languages disagree about it.
_OPERATORS = [
    {">": operator.gt},
    {"&": lambda left, right: _text(left) + _text(right)},
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": operator.truediv},
]
_MATHS = {"ln": np.log, "exp": np.exp, "sqrt": np.sqrt, "max": max, "min": min}
_SPREADSHEET = {name.upper(): function for name, function in _MATHS.items()} | {
    "EXACT": lambda left, right: float(left == right),
    "LOWER": lambda value: _text(value).lower(),
    "TRIM": lambda value: " ".join(_text(value).split()),
    "IF": lambda test, yes, no: yes if test else no,
    "YEAR": lambda days: (_DAY_ZERO + timedelta(days)).year,
    "DATE": lambda *parts: (date(*map(int, parts)) - _DAY_ZERO).days,
    "INDIRECT": lambda cells: [int(row) for row in re.fullmatch(r"A(\d+):A(\d+)", cells).groups()],
    "ROW": lambda ends: np.arange(ends[0], ends[1] + 1.0),
    "SUMPRODUCT": np.sum,
}


class _Reader:
    """Recursive descent that works out the value as it goes."""

    def __init__(self, text, values):
        self.tokens, self.values = [*_TOKEN.findall(text), None][::-1], values

    def accept(self, token):
        return self.tokens[-1] == token and bool(self.tokens.pop())

    def expect(self, *tokens):
        for token in tokens:
            assert self.accept(token), f"expected {token} before {self.tokens[:-6:-1]}"

    def whole(self):
        value = self.expression()
        assert self.tokens == [None], f"left over: {self.tokens[::-1]}"
        return float(value)

    def expression(self, depth=0):
        if depth == len(_OPERATORS):
            return self.power()
        value = self.expression(depth + 1)
        while self.tokens[-1] in _OPERATORS[depth]:
            value = _OPERATORS[depth][self.tokens.pop()](value, self.expression(depth + 1))
        return value

    def atom(self):
        token = self.tokens.pop()
        if token == "(":
            value = self.expression()
            self.expect(")")
            return value
        if token[0].isdigit():
            return np.float64(token)
        return self.call(token) if self.accept("(") else self.name(token)

    def call(self, function):
        arguments = [self.expression()]
        while self.accept(","):
            arguments.append(self.expression())
        self.expect(")")
        return self.functions[function](*arguments)


class _Equation(_Reader):
    functions = _MATHS

    def power(self):
        if self.accept("-"):
            return -self.power()
        base = self.atom()
        return base ** self.power() if self.accept("^") else base

    def name(self, token):
        value = self.values[token[1:-1] if token.startswith("[") else token]
        if (self.tokens[-1] or "").startswith("["):
            return float(_text(value).lower() == self.tokens.pop()[1:-1].lower())
        return np.float64(value)

    def call(self, function):
        if function != "sum":
            return super().call(function)
        self.expect("u", "^")
        exponent = self.atom()
        self.expect("for", "u", "from")
        first = self.atom()
        self.expect("to")
        last = self.atom()
        self.expect(")")
        return np.sum(np.arange(first, last + 1) ** exponent)


class _Formula(_Reader):
    """In a spreadsheet -2^2 is 4, and powers group to the left."""

    functions = _SPREADSHEET

    def signed(self):
        return -self.signed() if self.accept("-") else self.atom()

    def power(self):
        value = self.signed()
        while self.accept("^"):
            value = value ** self.signed()
        return value

    def name(self, token):
        if token.startswith('"'):
            return token[1:-1].replace('""', '"')
        value = self.values[token]
        return (value - _DAY_ZERO).days if isinstance(value, date) else value


def _rows(columns):
    cells = [np.asarray(column).tolist() for column in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True)]


def _cell(index):
    first, second = divmod(index, 26)
    return f"{chr(64 + first) if first else ''}{chr(65 + second)}2"


def by_equation(model, columns):
    right = re.fullmatch(r"(?:P\(.*?\)|\[.*?\]|\S+) = (.*)", model["equation"])[1]
    return np.array([_Equation(right, row).whole() for row in _rows(columns)])


def by_excel_formula(model, columns):
    assert model["excel_formula"].startswith("=")
    cells = {_cell(index): known["name"] for index, known in enumerate(model["inputs"])}
    sheets = [{cell: row[name] for cell, name in cells.items()} for row in _rows(columns)]
    return np.array([_Formula(model["excel_formula"][1:], sheet).whole() for sheet in sheets])
