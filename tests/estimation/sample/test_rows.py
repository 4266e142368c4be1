"""Every row uploaded is used, or left out with a reason."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.estimation.catalogue import PLAIN
from tests.estimation.driver import close, codes, listed, message, read, take
from tests.estimation.samples import projects

DATA = projects(30)
ROWS = st.sets(st.integers(1, 30), max_size=2)


@settings(derandomize=True, deadline=None, database=None, max_examples=25)
@given(
    gaps=st.dictionaries(st.sampled_from(["mass", "site", "y", "w", "speed"]), ROWS),
    excluded=ROWS,
    weightless=ROWS,
    held=ROWS,
    method=st.sampled_from(["ols", "ridge", "stepwise", "pls", "mupe"]),
    form=st.sampled_from(["linear", "power"]),
)
def test_rows_are_accounted_for(gaps, excluded, weightless, held, method, form):
    columns = listed(DATA)
    for name, rows, value in [("w", weightless, 0), *((name, rows, None) for name, rows in gaps.items())]:
        for row in rows:
            columns[name][row - 1] = value
    options = {"method": method, "form": form, "weights": "w"}
    model = read(columns).fit(
        PLAIN,
        **options,
        exclude=[{"row": row, "reason": "Turnkey"} for row in excluded],
        validation={"folds": 3, "test_rows": sorted(held)},
    )
    # The model does not use `speed`, so its gaps cost nothing.
    dropped = weightless.union(*(rows for name, rows in gaps.items() if name != "speed")) - excluded
    train = sorted(set(range(1, 31)) - dropped - excluded - held)
    account = model["rows"]
    assert sorted(row for entry in account["left_out"] for row in entry["rows"]) == sorted(dropped | excluded)
    assert {row for entry in account["left_out"] if entry["reason"] == "Turnkey" for row in entry["rows"]} == excluded
    assert account["test_rows"] == sorted(held - dropped - excluded)
    assert (account["uploaded"], account["train"], model["metrics"]["train"]["n"]) == (30, len(train), len(train))
    assert ("rows_dropped" in codes(model)) == bool(dropped)
    close(model.diagnostics()["row"], train)

    clean = read(take(DATA, np.array(train) - 1)).fit(PLAIN, **options, validation={"folds": 3})
    close(model.column(), clean.column())


def test_the_warning_names_the_row_and_the_column():
    columns = listed(DATA)
    columns["mass"][6] = None
    warning = message(read(columns).fit(PLAIN), "rows_dropped")
    assert "row 7" in warning and "'mass'" in warning


def test_an_excluded_row_leaves_no_level_or_range_behind():
    columns = listed(DATA)
    columns["site"][0], columns["mass"][0] = "abyss", 1e6
    model = read(columns).fit(["mass", "site"], exclude=[{"row": 1}])
    assert model.terms == ["intercept", "mass", "site[land]", "site[sea]"]
    assert model["inputs"][0]["max"] == DATA["mass"][1:].max()
