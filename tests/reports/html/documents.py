"""Reads a report as a browser would."""

import re
from collections import Counter, defaultdict
from html.parser import HTMLParser


class Page(HTMLParser):
    """`texts` holds each tag's own text, and `rows` every table's rows."""

    def __init__(self, html):
        super().__init__()
        self.html, self.tags, self.attributes, self.rows = html, Counter(), [], []
        self.texts, self._open, self.tables = defaultdict(list), None, []
        # A heading is one text, wherever its lines may end.
        self.feed(re.sub(r"<th\b.*?</th>", lambda heading: heading[0].replace("<wbr>", ""), html))

    def handle_starttag(self, tag, attrs):
        self.tags[tag] += 1
        self.attributes += attrs
        self._open = tag
        if tag == "table":
            self.tables.append([])
        if tag == "tr":
            self.rows.append([])
            self.tables[-1].append(self.rows[-1])

    def handle_endtag(self, tag):
        self._open = None

    def handle_data(self, data):
        self.texts[self._open].append(data)
        if self._open in ("td", "th"):
            self.rows[-1].append(data)

    def row(self, first):
        """The rest of the first row that starts with this cell."""
        return next(row[1:] for row in self.rows if row[0] == first)

    def table(self, heading):
        """The rows of the first table that has this heading, the headings first."""
        return next(rows for rows in self.tables if heading in rows[0])

    @property
    def headlines(self):
        return dict(zip(self.texts["dt"], self.texts["dd"], strict=True))

    @property
    def percentiles_drawn(self):
        marks = (re.fullmatch(r"P(\d+): (.*)", text) for text in self.texts["text"])
        return {mark[1]: number(mark[2]) for mark in marks if mark}


def report(subject, **options):
    return Page(subject.report(**options))


def number(text):
    value = float(text.replace("−", "-").replace(",", "").removesuffix("%"))
    return value / 100 if text.endswith("%") else value
