import csv
import io
from datetime import date
from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from costline.data.tables.stored import from_bytes, to_bytes
from costline.errors import Refusal
from tests.data.tables.reading import cells, read

seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)

items = st.lists(
    st.tuples(
        st.sampled_from(["Pump", "Écrou", "Tank, big", 'Pipe 12"', "NA", "a;b|c"]),
        st.dates(date(1990, 1, 13), date(2040, 1, 1)).map(lambda day: day.replace(day=13 + day.day % 15)),
        st.booleans(),
        st.integers(-(10**10), 10**10).map(lambda cents: Decimal(cents).scaleb(-2)),
    ),
    min_size=2,
    max_size=12,
)
conventions = st.fixed_dictionaries(
    {
        "separator": st.sampled_from(",;\t|"),
        "marks": st.sampled_from([(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", "\xa0")]),
        "money": st.sampled_from(["{}", "${}", "{} €", "£ {}"]),
        "negative": st.sampled_from(["-{}", "({})", "{}-"]),
        "dates": st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"]),
        "booleans": st.sampled_from([("no", "yes"), ("FALSE", "TRUE")]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "line_end": st.sampled_from(["\n", "\r\n", "\r"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "extras": st.sets(st.sampled_from(["title", "units", "gap", "total", "note", "margin"])),
    }
)


def money(amount, style):
    decimal, thousands = style["marks"]
    text = style["money"].format(f"{abs(amount):,.2f}".translate({ord(","): thousands, ord("."): decimal}))
    return style["negative"].format(text) if amount < 0 else text


def written(items, style):
    extras = style["extras"]
    rows = [
        [name, day.strftime(style["dates"]), style["booleans"][new], money(cost, style)]
        for name, day, new, cost in items
    ]
    rows[1:1] = [[]] * ("gap" in extras)
    rows[:0] = [["item", "start", "new", "cost"]] + [["", "", "", "$"]] * ("units" in extras)
    rows[:0] = [["Pump study", "", "", ""], []] * ("title" in extras)
    rows += [["Total", "", "", money(sum(item[3] for item in items), style)]] * ("total" in extras)
    rows += [[], ["Source: quotes"]] * ("note" in extras)
    if "margin" in extras:
        rows = [["", *row, ""] for row in rows]
    file = io.StringIO()
    dialect = {
        "delimiter": style["separator"],
        "lineterminator": style["line_end"],
        "quoting": style["quoting"],
    }
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue().encode(style["encoding"])


@seeded
@given(items, conventions)
def test_a_table_reads_back_equal_in_any_convention(items, style):
    names, days, flags, costs = zip(*items, strict=True)
    assert cells(written(items, style)) == {
        "item": list(names),
        "start": [day.isoformat() for day in days],
        "new": list(flags),
        "cost": list(map(float, costs)),
    }


def test_a_row_named_na_is_no_total_though_it_sums_the_others():
    text = b"region,start,cost\nEU,2020-01-14,10.25\nAsia,2021-03-15,20.32\nNA,2022-05-16,30.57\n"
    assert cells(text)["region"] == ["EU", "Asia", "NA"]


pieces = [
    *',,,;\t\n\n\n\r" \0-',
    "a",
    "Total",
    "Avg",
    "1",
    "2",
    "3",
    "0",
    "1.5",
    "1,200",
    "1/2/2020",
    "yes",
    "$",
    "é",
]


@seeded
@given(
    st.lists(st.sampled_from(pieces), max_size=40),
    st.sampled_from([None, {"a": "number"}, {"a": "category"}]),
)
def test_any_text_is_a_table_or_a_refusal_with_a_reason(pieces, wanted):
    try:
        table = read("".join(pieces), wanted).table
    except Refusal as error:
        assert error.__cause__ is None
    else:
        for name in table.names:
            assert len(table.column(name, as_category=True).values) == table.row_count
        assert len(table.summaries()) == len(table.names)
        assert from_bytes(to_bytes(table)).rows(0, 50) == table.rows(0, 50)
