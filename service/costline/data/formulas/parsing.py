"""Reads a formula into a list of operations, each after its operands, so that nothing need recurse."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from math import inf, isfinite
from typing import Literal, cast

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from costline.data.formulas.spelling import BARE_NAME, unwrapped
from costline.errors import Refusal, listing
from costline.limits import Limits
from costline.progress import stoppable

Kind = Literal["number", "text", "truth", "name", "level", "prefix", "infix", "among", "call"]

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
     | TEXT -> text
     | (TRUE | FALSE) -> truth
     | (NAME | BRACKETED) -> name
     | (NAME | BRACKETED) BRACKETED -> level
     | NAME _list -> call
     | "(" either ")"
_list: "(" either ("," either)* ")"

OR: "or"i
AND: "and"i
NOT: "not"i
IN: "in"i
TRUE: "true"i
FALSE: "false"i
COMPARES: "<=" | ">=" | "<>" | "!=" | "=" | "<" | ">"
SIGN: "+" | "-"
SCALES: "*" | "/"
POWER: "^"
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
TEXT: /'(?:[^']|'')*+'/
BRACKETED: /\[(?:[^\]]|\]\])*+\]/
NAME: /{BARE_NAME}/
%ignore /\s+/
"""
# The fewest and the most arguments of each function.
_ARGUMENTS: dict[str, tuple[int, float]] = {
    **dict.fromkeys(("ln", "log10", "exp", "sqrt", "abs", "year", "missing"), (1, 1)),
    **dict.fromkeys(("min", "max"), (2, inf)),
    "if": (3, 3),
}
_IN_STEPS = "Work it out in several steps."
_NAMES_IN_BRACKETS = "A name with spaces or signs goes in brackets, as in [Unit Cost]."
_HINTS = {
    "'": "Close the text with another quote.",
    "[": "Close the name with ].",
    '"': "Text goes in single quotes, and a name in brackets.",
    ",": "Write a number with a decimal point, and no mark between its thousands.",
    "%": "Write 15% as 0.15.",
    ")": "Check the parentheses, and what stands between them.",
    **dict.fromkeys(("=", "<", ">", "<=", ">="), "Compare two values at a time, and join the tests with `and`."),
}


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
    return Formula(tuple(stoppable(_in_working_order(_tree(text, limits)))))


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
    return _invalid(position, f"`{found[:50]}` cannot stand here. {_HINTS.get(str(found), _NAMES_IN_BRACKETS)}")


def _in_working_order(root: Tree[Token]) -> Iterator[Operation]:
    waiting, backwards = [root], []
    while waiting:
        backwards.append(waiting.pop())
        waiting += [child for child in backwards[-1].children if isinstance(child, Tree)]
    return map(_operation, reversed(backwards))


def _operation(node: Tree[Token]) -> Operation:
    tokens = [child for child in node.children if isinstance(child, Token)]
    kind, position, operands = cast(Kind, str(node.data)), _position(tokens[0]), len(node.children) - len(tokens)
    if kind in ("text", "name", "level"):
        return Operation(kind, unwrapped(str(tokens[0])), position, level="".join(map(unwrapped, tokens[1:])))
    # A keyword's type is its one spelling, whatever its letter case.
    word = " ".join((token.type if token.isalpha() and kind != "call" else token).lower() for token in tokens)
    if kind == "number" and not isfinite(float(word)):
        raise _invalid(position, "This number is too large.")
    if kind == "call":
        _check_call(word, operands, position)
    return Operation(kind, word, position, operands)


def _check_call(function: str, count: int, position: int) -> None:
    if function not in _ARGUMENTS:
        known = f"The functions are {listing(_ARGUMENTS)}."
        raise _invalid(position, f"There is no function `{function[:50]}`. {known} {_NAMES_IN_BRACKETS}")
    fewest, most = _ARGUMENTS[function]
    if not fewest <= count <= most:
        wanted = f"{fewest} or more values" if most > fewest else "one value" if most == 1 else f"{most} values"
        raise _invalid(position, f"`{function}` takes {wanted}, and has {count}.")
