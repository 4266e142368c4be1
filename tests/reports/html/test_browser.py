"""A report in a real browser, on screen and printed."""

import json
import os
import re
import shutil
import subprocess

import numpy as np

import costline
from tests.reports.catalogue import HOSTILE
from tests.reports.html.documents import Page, report
from tests.support.tools import require

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--window-size=800,1000"),
    # Chromium's sandbox does not start as root.
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]
# A report has no script of its own. This one is added to a copy, to measure the layout.
PROBE = """<script>
const box = element => element.getBoundingClientRect(), all = selector => [...document.querySelectorAll(selector)];
const pokesOut = (inner, outer) => box(inner).left < box(outer).left - 12 || box(inner).right > box(outer).right + 12;
document.title = JSON.stringify({
  scripts: document.scripts.length,
  fetched: performance.getEntriesByType("resource").length,
  charts: all("svg").filter(svg => box(svg).height > 60 && svg.getBBox().width > 100).length,
  cut: [
    ...all("table, p, pre, h1, h2, h3").filter(one => pokesOut(one, document.querySelector("main"))),
    ...all("svg text").filter(text => pokesOut(text, text.closest("figure"))),
  ].map(one => one.textContent),
  scrolls: document.documentElement.scrollWidth > innerWidth,
});
</script>"""


def test_a_report_with_long_names_fits_the_screen_and_prints(tmp_path):
    browser = require(shutil.which("chromium") or shutil.which("google-chrome"), "Chromium")
    target, mass, site = "Total_recurring_cost_" * 8, "Dry mass of the structure " * 6 + "in kg", HOSTILE[0]
    x = np.arange(1.0, 25)
    columns = {target: (9e6 * x + 4e6 * np.sin(x)).tolist(), mass: x.tolist(), site: HOSTILE[:4] * 6}
    candidates = [{"name": target, "method": "ridge"}, {"name": mass, "form": "exponential"}]
    page = report(
        costline.compare(columns, target, [mass, site], candidates=candidates, validation={"test_rows": [2, 7]})
    )
    copy, pdf = tmp_path / "report.html", tmp_path / "report.pdf"
    copy.write_text(page.html + PROBE, encoding="utf-8")

    def run(action):
        command = [browser, *FLAGS, f"--user-data-dir={tmp_path / 'profile'}", action, copy.as_uri()]
        return subprocess.run(command, check=True, capture_output=True, timeout=300).stdout.decode()

    measured = json.loads(Page(run("--dump-dom")).texts["title"][0])
    assert measured == {"scripts": 1, "fetched": 0, "charts": 10, "cut": [], "scrolls": False}
    run(f"--print-to-pdf={pdf}")
    assert 3 <= len(re.findall(rb"/Type\s*/Page\b", pdf.read_bytes())) <= 9
