"""What only a layout shows: words that break, labels that cover points, and what does not fit."""

import re
from importlib.resources import files

import numpy as np
import pytest

import costline
from tests.reports.catalogue import HOSTILE
from tests.server.web.plain import Plain

BROKEN_HEADINGS = """() => [...document.querySelectorAll("th, h1, h2, h3, dt")].flatMap((heading) =>
  [...heading.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE).flatMap((node) =>
    [...node.data.matchAll(/[A-Za-z]+/g)].filter((word) => {
      const range = new Range();
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      return range.getClientRects().length > 1;
    }).map((word) => word[0])))"""
# A drawn point is a `use` of its marker. A tick's label is outside the axes, and so covers none.
COVERING_LABELS = """() => [...document.querySelectorAll("svg text")].filter((text) => {
  const box = text.getBoundingClientRect();
  return [...text.closest("svg").querySelectorAll("use")].map((use) => use.getBoundingClientRect()).some((point) => {
    const [x, y] = [point.x + point.width / 2, point.y + point.height / 2];
    return box.left < x && x < box.right && box.top < y && y < box.bottom;
  });
}).map((text) => text.textContent)"""
LAYOUT = """() => {
  const box = (element) => element.getBoundingClientRect();
  const all = (selector) => [...document.querySelectorAll(selector)];
  const pokesOut = (inner, outer) => box(inner).left < box(outer).left - 12 || box(inner).right > box(outer).right + 12;
  return {
    scripts: document.scripts.length,
    fetched: performance.getEntriesByType("resource").length,
    charts: all("svg").filter((svg) => box(svg).height > 60 && svg.getBBox().width > 100).length,
    cut: [
      ...all("table, p, pre, h1, h2, h3").filter((one) => pokesOut(one, document.querySelector("main"))),
      ...all("svg text").filter((text) => pokesOut(text, text.closest("figure"))),
    ].map((one) => one.textContent),
    scrolls: document.documentElement.scrollWidth > innerWidth,
  };
}"""


@pytest.fixture(scope="module")
def reports(site):
    releases = costline.read(str(files("costline.examples") / "software_sustainment.csv"))
    stored = Plain(site).press("Software releases").id
    names = ["Displacement", "Endurance_hours", "Accommodation", "Installed power", "Complexity", "Construction"]
    columns = {name: [1 + (row * step) % 23 for row in range(20)] for step, name in enumerate(names, 2)}
    columns["cost"] = [1e9 + 3e7 * size + 1e7 * (row % 5) for row, size in enumerate(columns["Displacement"])]
    dam = {"distribution": "pert", "low": 1e10, "mode": 2e10, "high": 5e10}
    return [
        site.get(f"/v1/datasets/{stored}/report?target=hours").text,
        costline.fit(releases, "hours", ["software_changes", "duration_months"], form="power").report(),
        costline.fit(columns, "cost", names).report(),
        costline.estimate({"elements": [{"name": "Dam", "cost": dam}, {"name": "Sign", "cost": 5.5}]}).report(),
    ]


@pytest.mark.parametrize(("width", "media"), [(390, "screen"), (1280, "screen"), (680, "print")])
def test_no_heading_breaks_in_a_word_and_no_label_covers_a_point(page, reports, width, media):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(media=media)
    for report in reports:
        page.set_content(report)
        assert page.evaluate(BROKEN_HEADINGS) == []
        assert page.evaluate(COVERING_LABELS) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert "e+09" not in " ".join(page.locator("table, svg, dl").all_text_contents())


@pytest.mark.filterwarnings("ignore::costline.CostlineWarning", "ignore:Glyph")
def test_a_report_with_long_names_fits_the_screen_and_prints(page):
    target, mass, site = "Total_recurring_cost_" * 8, "Dry mass of the structure " * 6 + "in kg", HOSTILE[0]
    x = np.arange(1.0, 25)
    columns = {target: (9e6 * x + 4e6 * np.sin(x)).tolist(), mass: x.tolist(), site: HOSTILE[:4] * 6}
    candidates = [{"name": target, "method": "ridge"}, {"name": mass, "form": "exponential"}]
    compared = costline.compare(columns, target, [mass, site], candidates=candidates, validation={"test_rows": [2, 7]})
    page.set_viewport_size({"width": 800, "height": 1000})
    page.emulate_media(media="screen")
    page.set_content(compared.report())

    assert page.evaluate(LAYOUT) == {"scripts": 0, "fetched": 0, "charts": 10, "cut": [], "scrolls": False}
    page.emulate_media(media="print")
    assert 3 <= len(re.findall(rb"/Type\s*/Page\b", page.pdf())) <= 9
