"""Works a report's equation as its reader would, from nothing but what the page prints."""

import math
import re
from datetime import date
from functools import partial
from html import unescape

from tests.reports.html.documents import number

_FUNCTIONS = {"exp": math.exp, "ln": math.log, "sqrt": math.sqrt, "max": max, "min": min, "sum": sum}


def written_lines(page):
    """The equation, then each of its definitions, as markup."""
    box = re.search(r'<div class="written.*?</div>', page.html, re.DOTALL)[0].replace("\u00a0", " ")
    return re.findall(r'<p>(?:<span class="where">where </span>)?(.*?)</p>', box, re.DOTALL)


def by_hand(page, item):
    def value_of(found):
        return f"({_value(unescape(found[1]), page, item)!r})"

    def worked(markup):
        text = re.sub(r"<var>(.*?)</var>", value_of, markup).replace("<sup>", "**(").replace("</sup>", ")")
        text = re.sub(r"(?<=\d),(?=\d)", "", text).translate(str.maketrans({"×": "*", "−": "-", "√": "sqrt"}))
        text = text.replace("k * u**", "k(u) * u**")
        return eval(re.sub(r"Σ\(((?:k\(u\) \* )?u\*\*\(.*?\))\)", r"sum(\1 for u in units)", text), known)

    known, (equation, *definitions) = dict(_FUNCTIONS), written_lines(page)
    for definition in definitions:
        if ends := re.fullmatch(r"Σ adds over the units u from (.*) to (.*)", definition):
            known["units"] = range(worked(ends[1]), worked(ends[2]) + 1)
        elif step := re.fullmatch(r"k is (.*) for a unit after (.*), and else 1", definition):
            known["k"] = partial(_factor, worked(step[1]), worked(step[2]))
        else:
            symbol, markup = definition.split(" = ", 1)
            known[symbol] = worked(markup)
    return worked(equation.partition("</var> = ")[2])


def _factor(later, last_built, unit):
    return later if unit > last_built else 1


def _label(value):
    return str(value).strip().lower()


def _value(symbol, page, item):
    if symbol in item:
        return _decimal_year(item[symbol]) if isinstance(item[symbol], str) else item[symbol]
    word, inside = re.fullmatch(r"(\w+)\((.*)\)", symbol).groups()
    if word == "If":
        name, level = inside.split(" is ")
        return _label(item[name]) == level
    names, table = inside.split(", "), {}
    for headings, *rows in page.tables:
        if symbol in headings:
            table |= {tuple(row[: len(names)]): number(row[headings.index(symbol)]) for row in rows}
    levels = tuple(_label(item[name]) for name in names)
    return table[levels if levels in table else ("any other",)]


def _decimal_year(text):
    day = date.fromisoformat(text)
    start, end = date(day.year, 1, 1), date(day.year + 1, 1, 1)
    return day.year + (day - start) / (end - start)
