"""Templates that escape what they print, with the reports' filters, tables and parts."""

import re

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from costline.figures import as_typed, percent
from costline.reports import comparison_listings, item_listings, listings, model_listings, projects, source_listings
from costline.reports.html.examined import MOST_POINTS
from costline.reports.people import approvals, by_author, origin
from costline.reports.reproduction import calls, is_reproducible
from costline.reports.titles import titled
from costline.reports.wording import clipped, figure, two_places, with_escapes


def printable(value: object) -> object:
    return with_escapes(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _breakable(equation: str) -> Markup:
    """Let a line end after a very long name, or the browser would end it in the middle of the exponent."""
    return Markup("<wbr>").join(re.split(r"(?<=\S{40})(?=\^)", equation))


def _breakable_heading(heading: str) -> Markup:
    """A column's heading breaks between words, after an underscore, or in what is too long to be a word."""
    parts = re.sub(r"[^\s_]{18}(?=[^\s_]{3})|_(?=[^\s_])", "\\g<0>\0", with_escapes(heading)).split("\0")
    return Markup("<wbr>").join(parts)


def environment(*packages: str) -> Environment:
    """With the templates of those packages too."""
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in (*packages, "costline.reports.html")]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=printable,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters.update(
        approvals=approvals,
        as_typed=as_typed,
        breakable=_breakable,
        breakable_heading=_breakable_heading,
        by_author=by_author,
        origin=origin,
        clipped=clipped,
        figure=figure,
        percent=percent,
        titled=titled,
        two_places=two_places,
        with_escapes=with_escapes,
    )
    templates.globals.update(
        calls=calls,
        comparison_listings=comparison_listings,
        is_reproducible=is_reproducible,
        item_listings=item_listings,
        listings=listings,
        model_listings=model_listings,
        most_points=MOST_POINTS,
        projects=projects,
        source_listings=source_listings,
    )
    return templates


TEMPLATES = environment()
