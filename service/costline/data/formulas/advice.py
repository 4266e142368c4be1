"""What to write in place of a sign or a function that formulas lack, most of them Excel's."""

import re

NAMES_IN_BRACKETS = "A name with spaces or signs goes in brackets, as in [Unit Cost]."
NO_THOUSANDS = "Write a number with a decimal point, and no mark between its thousands."
DATES = "Write a date as 2024-01-31."
BLANKS = "Test for an empty cell with missing(x)."

_NO_CELLS = "Write names in place of cells and ranges, as in cost / qty."
_CELL = re.compile(r"[A-Z]{1,2}[1-9][0-9]{0,6}", re.IGNORECASE)
_FOR_SIGN = {
    **dict.fromkeys("'\"", "Close the text with another quote."),
    **dict.fromkeys("‘’“”", "Put text in straight quotes, as in 'air'."),
    **dict.fromkeys(":!", f"{_NO_CELLS} For the opposite of a test, write not(x)."),
    **dict.fromkeys("$€£¥", f"Leave currency signs out. {_NO_CELLS} {NAMES_IN_BRACKETS}"),
    **dict.fromkeys("&|", "Join tests with `and` or `or`. Texts cannot be joined."),
    **dict.fromkeys("{}", "Test for one of several values with x in (1, 2, 3)."),
    **dict.fromkeys(("=", "<", ">", "<=", ">="), "Compare two values at a time, by one of = <> < <= > >=."),
    **dict.fromkeys("*/×÷−–", "Put one of + - * / ^ between two values. A power is x^2."),
    "[": "Close the name with ].",
    ",": NO_THOUSANDS,
    ";": "Put commas between a function's values, as in if(a, b, c), and write numbers with a decimal point.",
    "%": f"It follows only a number, as in 15%. Otherwise divide by 100. {NAMES_IN_BRACKETS}",
    "@": "Write a column's name alone, as in cost / qty.",
    ")": "Check the parentheses, and what stands between them.",
}
_FOR_FUNCTIONS = {
    "log": "Write log10(x) for Excel's LOG, or ln(x) for the natural log.",
    "sum": "Write a + b + c. A formula reads one row at a time.",
    "average": "Write (a + b) / 2. A formula reads one row at a time.",
    "product": "Write a * b.",
    "power": "Write a^b.",
    "isblank isna iserror isnumber": BLANKS,
    "iferror ifna": "Write if(missing(x), 0, x).",
    "ifs switch choose": "Put one `if` inside another: if(a, 1, if(b, 2, 3)).",
    "date datevalue today now": DATES,
    "days datedif yearfrac": "Write finish - start, which is in years.",
    "int trunc roundup rounddown floor ceiling mround": "Only round(x, digits) rounds, and to the nearest.",
    "vlookup hlookup xlookup lookup index match": "Bring the columns in from the other table with a lookup step.",
    "pi": "Write 3.14159265358979.",
}
_FOR_FUNCTION = {name: advice for names, advice in _FOR_FUNCTIONS.items() for name in names.split()}


def for_sign(sign: str) -> str:
    other = f"{NO_THOUSANDS} {NAMES_IN_BRACKETS}" if sign[0].isdigit() else NAMES_IN_BRACKETS
    return _FOR_SIGN.get(sign, other)


def for_function(name: str) -> str | None:
    return _FOR_FUNCTION.get(name)


def for_unknown_name(name: str) -> str:
    """A sentence to add to a refusal, or nothing."""
    return f" {_NO_CELLS}" if _CELL.fullmatch(name) else ""
