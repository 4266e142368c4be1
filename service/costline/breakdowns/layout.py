"""The sheets, columns and settings of a breakdown. The reader and the writer both follow these tables."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from costline.columns import folded

# How a cell is read. A `value` is a number, a formula or a distribution.
Kind = Literal["text", "value", "number", "whole", "share", "percentile", "year", "flag", "list"]

# Any other remark, as in "Cost (last quarter)", makes a heading a fallback.
_MONEY = re.compile(r"^$|[$€£¥%]|[A-Z]{3}|P\d|[BCF]Y")
_REMARK = re.compile(r"(.+?) ?(?:[(\[](.*)[)\]]|(?:,| in) (.+)|((?:[bcft]y ?\d+ ?)?[%$€£¥].*| (?:USD|EUR|GBP)\b.*))")


class Column(NamedTuple):
    """It is also known by its field's name and by its `others`."""

    field: str
    heading: str
    kind: Kind
    others: str = ""
    # Headings that mean it only where no other does.
    fallbacks: str = ""
    is_written: bool = True


class Heading(NamedTuple):
    column: Column
    # Such as "$M" in "Cost ($M)".
    remark: str
    is_fallback: bool
    words: str


def _words(heading: str) -> str:
    return " ".join(re.sub(r"[-_.:*/(),]", " ", folded(heading)).split())


@dataclass(frozen=True)
class Layout:
    name: str
    columns: tuple[Column, ...]
    # The fields without which a table is not this one.
    required: tuple[str, ...]

    @cached_property
    def by_field(self) -> dict[str, Column]:
        return {column.field: column for column in self.columns}

    @cached_property
    def _by_words(self) -> dict[str, tuple[Column, bool]]:
        known = {_words(name): (one, True) for one in self.columns for name in one.fallbacks.split(",") if name}
        for one in self.columns:
            known |= {_words(name): (one, False) for name in (one.field, one.heading, *one.others.split(",")) if name}
        return known

    def recognise(self, heading: str) -> Heading | None:
        parts = _REMARK.fullmatch(" ".join(heading.split())) if len(heading) < 80 else None
        readings = [(heading, ""), *([(parts[1], "".join(parts.groups("")[1:]).strip())] if parts else [])]
        for name, remark in readings:
            if found := self._by_words.get(_words(name)):
                return Heading(found[0], remark, found[1] or not _MONEY.search(remark), _words(name))
        return None


UNIT_COSTS = "unit cost,unit price,cost per unit,cost each"
WHOLE_COSTS = "total,total cost,amount,budget"
_LIKELY = "cost likely,cost most likely,cost ml,"
_LIKELY += "likely,mode,ml,most likely cost,likely cost,estimate,point estimate,cost estimate,estimated cost"
# Together they state one value.
VALUE_COLUMNS = (
    Column(
        "low", "Low", "number", "min,minimum,optimistic,best case,low cost,cost low,cost min,low estimate,lower,lowest"
    ),
    Column(
        "cost", "Most likely", "value", f"{_LIKELY},{UNIT_COSTS}", f"{WHOLE_COSTS},price,value,base cost,base estimate"
    ),
    Column(
        "high",
        "High",
        "number",
        "max,maximum,pessimistic,worst case,high cost,cost high,cost max,high estimate,upper,highest",
    ),
    Column("distribution", "Distribution", "text", "dist,distribution type"),
    Column("low_at", "Low is at", "percentile", "low at,low percentile"),
    Column("high_at", "High is at", "percentile", "high at,high percentile"),
    Column("mean", "Mean", "number"),
    Column("median", "Median", "number"),
    Column("sd", "SD", "number", "standard deviation,std dev,stdev"),
    Column("cv", "CV", "share"),
)
_NAMES = "element,element name,wbs element,wbs name,cost element,item name"
_ELEMENT = Column("element", "Element", "text")

ELEMENTS = Layout(
    "Elements",
    (
        Column("code", "WBS", "text", "wbs code,wbs no,wbs number,wbs #,wbs id,cwbs,cbs,cost code", "id,no,#,ref"),
        Column("name", "Name", "text", _NAMES, "item,task,task name,activity,title,line item,work package,description"),
        Column("parent", "Parent", "text", "part of,parent code,parent wbs,parent id"),
        Column("level", "Level", "whole", "wbs level,outline level,indent", is_written=False),
        *VALUE_COLUMNS[:3],
        Column("probability", "Probability", "share", "prob,chance,likelihood,risk probability"),
        Column("times", "Times", "value", "quantity,qty,factor,multiplier"),
        Column("start", "Start", "year", "start year,first year,spend start,start fy"),
        Column("years", "Years", "whole", "number of years,spend years,duration"),
        Column("end", "End", "year", "end year,last year,finish,end fy", is_written=False),
        Column("profile", "Profile", "list", "spend profile,phasing"),
        Column("model", "Model", "text"),
        Column("unit", "Unit", "text", "currency"),
        Column("base_year", "Base year", "year", "price year"),
        Column("then_year", "Then-year", "flag"),
        Column("convert", "Convert", "value", "exchange rate,conversion"),
        *VALUE_COLUMNS[3:],
        Column("basis", "Basis", "text", "basis of estimate,boe", "source,notes,note,comments,comment,remarks"),
    ),
    required=("name",),
)
# On other sheets a value need not be a cost.
_VALUE = tuple(
    one._replace(heading="Value", others=f"most likely,{_LIKELY}") if one.field == "cost" else one
    for one in VALUE_COLUMNS
)
INPUTS = Layout("Inputs", (Column("name", "Name", "text", "input"), *_VALUE), required=("name", "cost"))
MODEL_INPUTS = Layout("Model inputs", (_ELEMENT, Column("name", "Input", "text"), *_VALUE), ("element", "name"))
# Each further column is one of a model's inputs.
ROWS = Layout("Rows", (_ELEMENT,), required=("element",))
CORRELATIONS = Layout(
    "Correlations",
    (Column("one", "Between", "text"), Column("other", "And", "text"), Column("value", "Correlation", "share")),
    required=("one", "other", "value"),
)
SETTINGS = Layout(
    "Settings", (Column("setting", "Setting", "text"), Column("value", "Value", "text")), ("setting", "value")
)
FURTHER_SHEETS = (INPUTS, MODEL_INPUTS, ROWS, CORRELATIONS, SETTINGS)
# A text that no cell can hold stands here in pieces.
LONG_TEXTS = Layout("Long texts", (Column("name", "Name", "text"), Column("text", "Text", "text")), ("name", "text"))

# The rows of the settings' sheet. A field with a dot is part of the request's `index`.
SETTING_ROWS = Layout(
    SETTINGS.name,
    (
        Column("name", "Name", "text"),
        Column("unit", "Unit", "text"),
        Column("base_year", "Base year", "year"),
        Column("fund_at", "Fund at", "percentile"),
        Column("budget", "Budget", "number"),
        Column("discount_rate", "Discount rate", "share"),
        Column("correlation", "Correlation", "share"),
        Column("percentiles", "Percentiles", "list"),
        Column("trials", "Trials", "whole"),
        Column("seed", "Seed", "whole"),
        Column("index.dataset_id", "Index dataset", "text"),
        Column("index.year", "Index year", "text"),
        Column("index.raw", "Index raw", "text"),
        Column("index.rates", "Index rates", "text"),
        Column("index.rates_in", "Index rates in", "text"),
        Column("index.weighted", "Index weighted", "text"),
        Column("index.fiscal_start", "Index fiscal start", "whole"),
        Column("index.future_rate", "Index future rate", "share"),
        Column("revision_of", "Revision of", "text"),
    ),
    required=(),
)
