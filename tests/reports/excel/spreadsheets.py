"""Types into workbooks, and has LibreOffice recalculate them."""

from datetime import date
from io import BytesIO

from openpyxl import load_workbook

from tests.support.office import convert

# No formula reads these, and without them there is less to convert.
_RECORDS = {"Equation", "Ranking", "Coefficients", "Statistics", "Data", "Sources"}


def values_of(content):
    return load_workbook(BytesIO(content), data_only=True)


def named(book, name):
    [(sheet, address)] = book.defined_names[name].destinations
    return book[sheet][address]


def rows_of(sheet):
    return [[cell for cell in row if cell is not None] for row in sheet.iter_rows(values_only=True)]


def problems(book):
    """The messages beside the inputs."""
    return {row[0]: row[3] for row in book["Estimate"].iter_rows(values_only=True) if row[3] not in (None, "Problem")}


def as_shown(name):
    return name.replace("\x07", "\\u0007").replace("\u202e", "\\u202e")


def _type(entry, value):
    is_date = isinstance(value, str) and value[:4].isdigit() and "yyyy" in entry.number_format
    entry.value = date.fromisoformat(value) if is_date else value
    if isinstance(entry.value, str):
        entry.data_type = "s"


def _opened(content):
    """openpyxl saves formulas without their values, so whatever opens the result has to calculate."""
    book = load_workbook(BytesIO(content))
    for name in _RECORDS & set(book.sheetnames):
        del book[name]
    return book


def typed_into(content, item, level=None):
    """Without the list of items, which the first sheet does not read."""
    book, item = _opened(content), {as_shown(name): value for name, value in item.items()}
    if "Items" in book:
        del book["Items"]
    for label, entry in book["Estimate"].iter_rows(max_col=2):
        if label.value in item:
            _type(entry, item[label.value])
    if level is not None and "interval_level" in book.defined_names:
        named(book, "interval_level").value = level
    return book


def _list_of(book):
    """The list's headings, and its rows of cells, without the folded columns."""
    rows = list(book["Items"].iter_rows())
    top = next(place for place, row in enumerate(rows) if row[0].value == "Item")
    headings = [cell.value for cell in rows[top]]
    width = headings.index("Problem") + 1
    return headings[:width], [row[:width] for row in rows[top + 1 :]]


def listed_in(content, items, percentile=None):
    """Leaves the first sheet as it was saved. A model without inputs has no list."""
    book = _opened(content)
    if "Items" in book:
        headings, rows = _list_of(book)
        assert len(items) <= len(rows)
        for item, row in zip(items, rows, strict=False):
            for name, value in item.items():
                if as_shown(name) in headings:
                    _type(row[headings.index(as_shown(name))], value)
    if percentile is not None:
        named(book, "list_percentile").value = percentile
    return book


def answers_in(book):
    """Each row of the list by its headings, of which the estimate's is cut to that word."""
    headings, rows = _list_of(book)
    titles = ["Estimate" if heading.startswith("Estimate of ") else heading for heading in headings]
    return [{title: cell.value for title, cell in zip(titles, row, strict=True)} for row in rows]


def recalculated(books, folder):
    """`books` is a dict of workbooks. They go through one LibreOffice, since it is slow to start."""
    paths = {key: folder / f"{number}.xlsx" for number, key in enumerate(books)}
    for key, book in books.items():
        book.save(paths[key])
    convert(paths.values(), "xlsx", folder / "out")
    return {key: values_of((folder / "out" / path.name).read_bytes()) for key, path in paths.items()}
