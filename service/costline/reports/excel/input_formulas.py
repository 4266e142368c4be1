"""The formulas that check what an analyst typed, and turn it into the numbers that the model reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from costline.data.tables.values.dates import FIRST_YEAR, LAST_YEAR
from costline.estimation.model.fitted import FittedModel
from costline.estimation.sample.levels import UNKNOWN_LEVEL
from costline.estimation.terms.design import Factor
from costline.estimation.terms.notation import SheetNotation, exact
from costline.reports.excel.sheets import Book, Sheet

BLANK, OUTSIDE = "Enter a value", "Outside the valid range"
_UNSEEN = "Not in the data"
_LAST_DAY = 2_958_100
_YES, _NO = ("true", "yes", "y", "1"), ("false", "no", "n", "0")
# A test, and the message for an entry that meets it.
Fault = tuple[str, str]


@dataclass
class InputFormula:
    """`value` is the formula for the number that the model reads, if the entry has none of the `faults`."""

    value: str
    faults: list[Fault] = field(default_factory=list)


def first_fault(faults: Sequence[Fault], otherwise: str = '""') -> str:
    tests = "".join(f'IF({test},"{message}",' for test, message in faults)
    return f'IFERROR({tests}{otherwise}{")" * len(faults)},"Cannot be read")'


class InputFormulas:
    """Builds each input's formula, and writes the Categories sheet. `typed` holds each input's cell address."""

    def __init__(self, book: Book, model: FittedModel) -> None:
        self._model, self.inputs = model, model.valid_inputs
        # By input: the range of its levels, and that of their numbers.
        self._levels: dict[int, tuple[str, str]] = {}
        self._notes: dict[int, str] = {}
        categories = {index: known for index, known in enumerate(self.inputs) if known.type == "category"}
        if categories:
            sheet = Sheet(book, "Categories", 30, 40, 10, 18)
            has_notes = any(known.unseen for known in categories.values())
            sheet.headings("Input", "Category", "Number", *(["Note"] if has_notes else []), figures=[2])
        for index, known in categories.items():
            noted = dict.fromkeys(known.unseen, (_UNSEEN,))
            rows = [sheet.add(known.name, level, at, *noted.get(at, ())) for at, level in enumerate(known.levels)]
            labels, numbers, notes = (sheet.address(rows[0], column, (rows[-1], column)) for column in (1, 2, 3))
            self._levels[index] = labels, numbers
            self._notes[index] = notes
        weight = model.weighting.column if model.weighting and not model.classes else None
        names = [known.name if known.type != "category" else None for known in self.inputs]
        # A prediction reads the weight from its own row, so an input of the same name is the weight too.
        self.weight_input = names.index(weight) if weight and weight in names else None
        self.weight_to_type = weight if self.weight_input is None else None

    def prepare(self, sheet: Sheet, index: int, rows: range, column: int) -> None:
        """Formats an input's cells. The drop-down rejects nothing, since the formulas also accept 1 and true."""
        kind = self.inputs[index].type
        for row in rows:
            sheet.put(row, column, None, self.style(index))
        if kind in ("category", "boolean"):
            source = f"={self._levels[index][0]}" if kind == "category" else ["yes", "no"]
            suggestions = {"validate": "list", "source": source, "show_error": False}
            sheet.native.data_validation(rows[0], column, rows[-1], column, suggestions)

    def style(self, index: int) -> str:
        return {"number": "number entry", "date": "date entry"}.get(self.inputs[index].type, "text entry")

    def of(self, index: int, typed: Sequence[str]) -> InputFormula:
        known, cell = self.inputs[index], typed[index]
        if known.type == "category":
            formula = self._category(index, cell)
        elif known.type == "boolean":
            yes, no = (",".join(f'LOWER(TRIM({cell}))="{word}"' for word in words) for words in (_YES, _NO))
            formula = InputFormula(f"IF(ISLOGICAL({cell}),IF({cell},1,0),IF(OR({yes}),1,0))")
            formula.faults.append((f"NOT(OR(ISLOGICAL({cell}),{yes},{no}))", "Choose yes or no"))
        else:
            formula = InputFormula(SheetNotation(self.inputs, typed).read(index))
            formula.faults.append((f"NOT(ISNUMBER({cell}))", f"Enter a {known.type}"))
        if known.type == "date":
            impossible = f"OR({cell}<{FIRST_YEAR},{cell}>{_LAST_DAY},AND({cell}<=3000,{cell}>={LAST_YEAR + 1}))"
            formula.faults.append((impossible, "Enter a date"))
        if known.type != "category":
            formula.faults += self._domain_faults(index, formula.value, typed)
        formula.faults.insert(0, (f"LEN(TRIM({cell}))=0", BLANK))
        return formula

    def weight(self, cell: str) -> InputFormula:
        assert self._model.weighting
        blank = f"LEN(TRIM({cell}))=0"
        faults = [(f"AND(NOT({blank}),N({cell})<=0)", "Must be above zero")]
        return InputFormula(f"IF({blank},{exact(self._model.weighting.mean)},{cell})", faults)

    def outside(self, index: int, number: str) -> str:
        """A formula that says so if this input, as the model reads it, is an extrapolation."""
        known = self.inputs[index]
        tests = [f"{number}={UNKNOWN_LEVEL:g}"] if known.pooled else []
        if known.unseen:
            # Looked up, since Excel allows a function only 255 arguments.
            tests.append(f'SUMPRODUCT(({self._levels[index][1]}={number})*({self._notes[index]}="{_UNSEEN}"))>0')
        if known.min is not None and known.max is not None:
            # Spreadsheets keep about 15 digits, so a training row's own value may come back a hair outside.
            low, high = known.min - 1e-14 * abs(known.min), known.max + 1e-14 * abs(known.max)
            tests += [f"{number}<{exact(low)}", f"{number}>{exact(high)}"]
        return f'IF(OR({",".join(tests)}),"{OUTSIDE}","")' if tests else '""'

    def _domain_faults(self, index: int, value: str, typed: Sequence[str]) -> Iterator[Fault]:
        model = self._model
        factors = [factor for term in model.terms.terms for factor in term.factors if factor.input == index]
        if model.has_interval and model.weighting and model.weighting.column == self.inputs[index].name:
            factors.append(Factor(index, "log"))
        for shift, domain in dict.fromkeys((factor.shift, factor.domain) for factor in factors):
            if domain:
                yield f"{value}{domain.test}{exact(-shift)}", domain.demand.format(exact(-shift) if shift else "zero")
        if model.terms.has_lots and index < 2:
            yield f"OR({value}<1,{value}<>INT({value}))", "Units are whole, from 1"
            if index == 1:
                yield f"{value}<N({typed[0]})", "Is before the first unit"
                if longest := model.form.longest_sheet_lot:
                    yield f"{value}-N({typed[0]})>={longest}", "Too long a lot for a sheet"

    def _category(self, index: int, cell: str) -> InputFormula:
        """The level as spelled, or else the one level that differs only by case or spaces.

        Lookups would take * and ? for wildcards, and fail on long names.
        """
        labels, numbers = self._levels[index]
        code = f"{UNKNOWN_LEVEL:g}"
        for match in f"EXACT(LOWER(TRIM({labels})),LOWER(TRIM({cell})))", f"EXACT({labels},{cell})":
            code = f"IF(SUMPRODUCT(--{match})=1,SUMPRODUCT({match}*{numbers}),{code})"
        return InputFormula(code, [] if self.inputs[index].pooled else [(f"{code}<0", "Choose from the list")])
