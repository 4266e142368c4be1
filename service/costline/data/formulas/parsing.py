"""Reads a formula into a list of operations, each after its operands, so that nothing need recurse."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cache
from math import inf, isfinite
from typing import Literal, cast

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from costline.data.formulas import advice
from costline.data.formulas.spelling import BARE_NAME, unwrapped
from costline.errors import Refusal, listing
from costline.limits import Limits
from costline.progress import FormulaSize, report_size, stoppable

Kind = Literal["number", "date", "text", "truth", "name", "level", "prefix", "infix", "among", "call"]

# 2020-06-15, 15/06/2020 or 2020-21. As arithmetic, each would be a plausible wrong number.
_YEAR, _DAY = "(19|20)[0-9][0-9]", "[0-9][0-9]?"
_DATES = [mark.join(parts) for mark in ("-", r"\/", r"\.") for parts in ((_YEAR, _DAY, _DAY), (_DAY, _DAY, _YEAR))]
_LIKE_A_DATE = rf"({'|'.join(_DATES)}|{_YEAR}-[0-9][0-9])(?![\w.%])"
_GRAMMAR = rf"""
?start: either
?either: both | either OR both -> infix
?both: negation | both AND negation -> infix
?negation: comparison | NOT negation -> prefix
?comparison: sum | sum COMPARES sum -> infix | sum NOT? IN _list -> among
?sum: product | sum SIGN product -> infix
?product: signed | product SCALES signed -> infix
?signed: power | SIGN signed -> prefix
?power: atom | atom POWER signed -> infix
?atom: NUMBER -> number
     | DATE -> date
     | TEXT -> text
     | (TRUE | FALSE) ("(" ")")? -> truth
     | (NAME | BRACKETED) -> name
     | (NAME | BRACKETED) BRACKETED -> level
     | (NAME | AND | OR | NOT_CALL) (_list | "(" ")") -> call
     | "(" either ")"
_list: "(" either (COMMA either)* ")"

OR: "or"i
AND: "and"i
NOT: "not"i
NOT_CALL.2: /not(?=\()/i
IN: "in"i
TRUE: "true"i
FALSE: "false"i
COMPARES: "<=" | ">=" | "<>" | "!=" | "=" | "<" | ">"
SIGN: "+" | "-"
SCALES: "*" | "/"
POWER: "^"
COMMA: ","
DATE.2: /{_LIKE_A_DATE}/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?%?/
TEXT: /'(?:[^']|'')*+'|"(?:[^"]|"{{2}})*+"/
BRACKETED: /\[(?:[^\]]|\]\])*+\]/
NAME: /{BARE_NAME}/
%ignore /\s+/
"""
# The fewest and the most arguments of each function.
_ARGUMENTS: dict[str, tuple[int, float]] = {
    **dict.fromkeys(("ln", "log10", "exp", "sqrt", "abs", "year", "month", "missing", "not"), (1, 1)),
    **dict.fromkeys(("min", "max"), (2, inf)),
    **dict.fromkeys(("and", "or"), (1, inf)),
    "round": (1, 2),
    "if": (3, 3),
}
_IN_STEPS = "Work it out in several steps."
# The digits on each side of a comma that has no space beside it.
_AROUND_A_COMMA = re.compile(r"(?<![\w.])(?=([0-9]+),([0-9]+))")


@dataclass(frozen=True)
class Operation:
    """It takes the last `operands` values, and leaves one. `position` counts characters from 1."""

    kind: Kind
    # An operator or a function in lower case, a name, a text, or a number as it was written.
    word: str
    position: int
    operands: int = 0
    # The label, in `country[AE]`.
    level: str = ""


@dataclass(frozen=True)
class Formula:
    operations: tuple[Operation, ...]

    @property
    def names(self) -> list[str]:
        """Those that it reads, as they were written, in order of first use."""
        return list(dict.fromkeys(one.word for one in self.operations if one.kind in ("name", "level")))


def parse(text: str, limits: Limits) -> Formula:
    limits.check("max_formula_length", len(text), "characters in a formula", _IN_STEPS)
    report_size(FormulaSize(len(text)))
    is_from_excel = text.lstrip().startswith("=")
    text = text.replace("=", " ", 1) if is_from_excel else text
    numerals = {found.end(1): (found[1], found[2]) for found in _AROUND_A_COMMA.finditer(text)}
    operations = []
    for node in stoppable(_in_working_order(_tree(text, limits))):
        _check_commas(node, text, numerals)
        if is_from_excel:
            _check_powers(node, text)
        operations.append(_operation(node))
    return Formula(tuple(operations))


def at_position(position: int, refusal: Refusal) -> Refusal:
    return refusal.within(place=f"At position {position} of the formula")


@cache
def _parser() -> Lark:
    parser = Lark(_GRAMMAR, parser="lalr", lexer="basic")
    # lark builds its scanner on first use, which threads must not race to do.
    parser.parse("0")
    return parser


def _tree(text: str, limits: Limits) -> Tree[Token]:
    reader, depth, position = _parser().parse_interactive(text), 0, 1
    try:
        for token in stoppable(reader.iter_parse()):
            depth += (token == "(") - (token == ")")
            position = _position(token)
            limits.check("max_formula_depth", depth, "levels of parentheses", _IN_STEPS)
        return reader.feed_token(Token("$END", ""))
    except UnexpectedCharacters as error:
        raise _unexpected(error.char, (error.pos_in_stream or 0) + 1) from None
    except UnexpectedToken as error:
        if error.token.type != "$END":
            raise _unexpected(error.token, position) from None
        lack = "A parenthesis is not closed." if depth else "A value should follow."
        raise _invalid(len(text) + 1, f"It ends too soon. {lack}") from None
    except Refusal as refusal:
        raise at_position(position, refusal) from None


def _position(token: Token) -> int:
    return (token.start_pos or 0) + 1


def _invalid(position: int, detail: str) -> Refusal:
    return at_position(position, Refusal("invalid_formula", detail))


def _unexpected(found: str, position: int) -> Refusal:
    return _invalid(position, f"`{found[:50]}` cannot stand here. {advice.for_sign(str(found))}")


def _in_working_order(root: Tree[Token]) -> Iterator[Tree[Token]]:
    waiting, backwards = [root], []
    while waiting:
        backwards.append(waiting.pop())
        waiting += [child for child in backwards[-1].children if isinstance(child, Tree)]
    return reversed(backwards)


def _operation(node: Tree[Token]) -> Operation:
    tokens = [child for child in node.children if isinstance(child, Token) and child.type != "COMMA"]
    kind, position = cast(Kind, str(node.data)), _position(tokens[0])
    operands = sum(isinstance(child, Tree) for child in node.children)
    if kind in ("text", "name", "level"):
        return Operation(kind, unwrapped(str(tokens[0])), position, level="".join(map(unwrapped, tokens[1:])))
    # A keyword's type is its one spelling, whatever its letter case.
    word = " ".join((token.type if token.isalpha() and kind != "call" else token).lower() for token in tokens)
    if kind == "number":
        word = _number(word, position)
    elif kind == "date":
        word = _iso_date(word, position)
    elif kind == "call":
        _check_call(word, operands, position)
    return Operation(kind, word, position, operands)


def _number(written: str, position: int) -> str:
    value = float(written.removesuffix("%"))
    if not isfinite(value):
        raise _invalid(position, "This number is too large.")
    return str(Decimal(repr(value)).scaleb(-2)) if written.endswith("%") else written


def _iso_date(written: str, position: int) -> str:
    try:
        year, month, day = map(int, re.split("[-/.]", written))
        if year > 31:
            return date(year, month, day).isoformat()
    except ValueError:
        pass
    way_out = f"{advice.DATES} Put text in quotes. For arithmetic, put spaces around the signs."
    raise _invalid(position, f"{written} may be a date, a label or arithmetic. {way_out}")


def _check_call(function: str, count: int, position: int) -> None:
    if function not in _ARGUMENTS:
        known = f"The functions are {listing(_ARGUMENTS, len(_ARGUMENTS))}. {advice.NAMES_IN_BRACKETS}"
        raise _invalid(position, f"There is no function `{function[:50]}`. {advice.for_function(function) or known}")
    fewest, most = _ARGUMENTS[function]
    if not fewest <= count <= most:
        wanted = f"{fewest} or {most} values" if most > fewest else "one value" if most == 1 else f"{most} values"
        wanted = f"{fewest} or more values from the same row" if most == inf else wanted
        example = " Give both answers: if(test, a, b)." if function == "if" else ""
        raise _invalid(position, f"`{function}` takes {wanted}, and has {count}.{example}")


def _check_commas(node: Tree[Token], text: str, numerals: dict[int, tuple[str, str]]) -> None:
    """Refuses a list in which 1,500 or 1,5 may be one number. `numerals` has the digits around a comma, by place."""
    tokens = [child for child in node.children if isinstance(child, Token)]
    commas = [token.start_pos or 0 for token in tokens if token.type == "COMMA"]
    is_list, count = node.data == "among", len(commas) + 1
    fewest, most = _ARGUMENTS.get(tokens[0].lower(), (0, inf)) if commas else (0, inf)
    others_are_spaced = any(text[at + 1].isspace() for at in commas)
    has_one_to_spare = not is_list and count > fewest
    for at in filter(numerals.__contains__, commas):
        before, after = numerals[at]
        if len(after) == 3 and len(before) <= 3 and before != "0":
            is_in_doubt = others_are_spaced or has_one_to_spare or (after[0] == "0" and before[0] != "0")
        else:
            is_in_doubt = count > most or (others_are_spaced and has_one_to_spare)
        if is_in_doubt:
            way_out = f"{advice.NO_THOUSANDS} If they are two, put a space after the comma."
            raise _invalid(at + 1 - len(before), f"{before[:20]},{after[:20]} may be one number or two. {way_out}")


def _check_powers(node: Tree[Token], text: str) -> None:
    """Excel takes -x^2 for (-x)^2, and a^b^c for (a^b)^c. Mathematics takes neither so."""
    sign, last = node.children[-2:] if len(node.children) > 1 else (None, None)
    is_open = (node.data, sign) in (("prefix", "-"), ("infix", "^")) and isinstance(sign, Token)
    if is_open and isinstance(last, Tree) and last.data == "infix" and last.children[1] == "^":
        start, stop = _position(cast(Token, sign)), _position(cast(Token, last.children[1]))
        if text.count("(", start, stop) == text.count(")", start, stop):
            raise _invalid(stop, "Excel reads -x^2 and a^b^c in its own way. Add parentheses, as in -(x^2) or (-x)^2.")
