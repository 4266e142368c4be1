"""Generated tables, with and without totals: no item is lost, and no total is kept without a warning."""

import re

import numpy as np
import pytest

from tests.data.tables.reading import read, skipped, warned

ITEM_NAMES = ["Pump", "Valve", "Wing", "Radar", "Hull", "Cable"]
MISLEADING_NAMES = ["Total station", "Subtotal gastrectomy", "All-up round", "Average speed camera", "Sum insured"]
# How a group's row is labelled, and whether it stands above the group.
LAYOUTS = {
    "none": None,
    "subtotals": ("Subtotal", False),
    "named totals": ("{} total", False),
    "named totals above": ("Total {}", True),
    "blank labels": ("", False),
    "group names": ("{}", False),
    "pivot": ("{}", True),
    "wbs": ("{}", True),
    "accounts": ("{}", True),
}


def generated(seed, layout):
    """The text, and the lines of its totals."""
    random = np.random.default_rng(seed)
    places, has_hours, has_rate = random.choice([0, 2]), random.random() < 0.7, random.random() < 0.3
    rows, everything = [], []

    def row(code, name, parts, is_total):
        hours, cost = np.sum(parts, axis=0)
        codes = {"wbs": [".".join(code)], "accounts": ["".join(code)]}.get(layout, [])
        cells = [*codes, name, *[f"{hours:.0f}"] * has_hours, *[f"{cost / hours:.2f}"] * has_rate, f"{cost:.{places}f}"]
        return ",".join(cells), is_total

    for group in range(1, random.integers(3, 7)):
        hours = np.ceil(random.lognormal(5, 1, random.integers(2 if group < 3 else 1, 8)))
        parts = np.column_stack([hours, np.round(90 * hours * random.lognormal(0, 0.3, len(hours)), places)])
        names = [random.choice(MISLEADING_NAMES if random.random() < 0.05 else ITEM_NAMES) for _ in parts]
        items = [row(f"2{group}{at + 1}", f"{name} {group}{at}", [parts[at]], False) for at, name in enumerate(names)]
        if LAYOUTS[layout]:
            label, is_above = LAYOUTS[layout]
            items.insert(0 if is_above else len(items), row(f"2{group}", label.format(f"Area {group}"), parts, True))
        rows += items
        everything += list(parts)
    if random.random() < 0.5:
        is_above = layout in ("wbs", "accounts")
        label = random.choice(["Total", "Project total", "Whole plant", ""])
        rows.insert(0 if is_above else len(rows), row("2", label, everything, True))
    names = [*["code"] * (layout in ("wbs", "accounts")), "name", *["hours"] * has_hours, *["rate"] * has_rate, "cost"]
    text = "\n".join([",".join(names), *(line for line, _ in rows)])
    return text, {line for line, (_, is_total) in enumerate(rows, 2) if is_total}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_item_is_lost_and_no_total_is_kept_unflagged(layout):
    for seed in range(60):
        text, totals = generated(seed, layout)
        upload = read(text)
        left_out = set(skipped(upload))
        flagged = set(map(int, re.findall(r"line (\d+)", warned(upload).get("possible_total", ""))))
        assert left_out <= totals, text
        assert totals <= left_out | flagged, text
        # Only a lone sum with an ordinary name lacks a second kind of evidence.
        assert all("Whole plant" in text.split("\n")[line - 1] for line in totals - left_out), text
