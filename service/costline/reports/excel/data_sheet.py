"""The dataset's rows, in the columns that the model reads, with how each row was used."""

import numpy as np

from costline.estimation.fit import Fit
from costline.estimation.results.observations import Observations
from costline.reports.excel.sheets import Sheet, style_for
from costline.reports.projects import cells_of
from costline.reports.wording import with_money

# Keeps a download to seconds, and far inside a sheet's 1,048,576 rows.
MOST_CELLS = 500_000


def write_data(sheet: Sheet, fit: Fit) -> None:
    model, source, account = fit.model, fit.table, fit.document.rows
    assert source and account
    wanted = {model.target: False, **({model.weighting.column: False} if model.weighting else {})}
    wanted |= {known.name: known.type == "category" for known in model.terms.inputs}
    columns = [source.column(name, as_category) for name, as_category in wanted.items()]
    titles = [with_money(name, model.money if name == model.target else fit.money_of(name)) for name in wanted]
    names = source.row_names
    leading = ["Row", *(["Project"] if names else []), "Use"]
    headings = [*leading, *titles, "Estimate", "Actual − estimate"]
    count = min(source.row_count, MOST_CELLS // len(headings))

    uses = np.empty(source.row_count, dtype=object)
    for entry in account.left_out:
        uses[np.array(entry.rows, dtype=np.intp) - 1] = f"left out: {entry.reason}"
    estimates, misses = np.full((2, count), np.nan)
    for use, rows in ("fitted", fit.train), ("test", fit.test):
        uses[rows], shown = use, rows[rows < count]
        seen = Observations.of(model, source, shown)
        estimates[shown], misses[shown] = seen.estimate, seen.actual - seen.estimate

    if count < source.row_count:
        cited = fit.dataset and fit.dataset.citation
        whole = f" {cited.read_by} gives them all." if cited else ""
        sheet.add(f"These are the first {count:,} of {source.row_count:,} rows.{whole}", style="alert")
    words = [at for at, column in enumerate(columns, start=len(leading)) if column.type in ("category", "boolean")]
    figures = set(range(len(headings))) - {*range(1, len(leading)), *words}
    top = sheet.headings(*headings, figures=figures)
    sheet.native.freeze_panes(top + 1, len(leading) - 1)
    cells = [range(1, count + 1), *([names[:count]] if names else []), uses[:count]]
    cells += [cells_of(column, np.arange(count)) for column in columns]
    for *given, estimate, miss in zip(*cells, estimates.tolist(), misses.tolist(), strict=True):
        row = sheet.add(*given)
        for column, value in enumerate((estimate, miss), start=len(given)):
            sheet.put(row, column, value, style_for(value))
