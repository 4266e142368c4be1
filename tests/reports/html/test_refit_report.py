"""A refit's report sets it beside the model before."""

import numpy as np
import pytest

import costline
from tests.reports.html.documents import number, report
from tests.support.projects import projects


def test_a_refits_report_shows_its_changes_with_charts():
    old, new = projects(range(12)), projects(range(15))
    first = costline.fit(old, "y", ["x"])
    page = report(first.refit(new))

    section = page.html.partition("<h2>What the refit changed</h2>")[2].partition("</section>")[0]
    assert "Rows: 3 added, 0 removed, 0 changed and 12 the same." in section
    assert "<svg" in section and 'aria-label="Coefficients"' in section
    _, before, _, after, _ = page.table("Before")[2]
    slopes = [np.polyfit(columns["x"], columns["y"], 1)[0] for columns in (old, new)]
    assert [number(before), number(after)] == pytest.approx(slopes, rel=1e-3)
    assert "What the refit changed" not in report(first).html
