"""Follow the walkthrough in Chromium, and save the manual's pictures: python -m docs.take_pictures"""

import re
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from tests.support.browser import FLAGS
from tests.support.service import serving

DOCS = Path(__file__).parent
NUCLEAR = DOCS.parent / "examples" / "nuclear.csv"
WIDTH = 1060
PLANT = {"cap": "1,000", "date": "70", "ne": "0", "ct": "1"}


def settle(page: Page) -> None:
    page.locator("body:not([aria-busy])").wait_for()
    page.wait_for_load_state()


def press(page: Page, words: str) -> None:
    page.get_by_role("button", name=words, exact=True).or_(page.get_by_role("link", name=words, exact=True)).click()
    settle(page)


def fill(page: Page, values: dict[str, str], group: str | None = None) -> None:
    within = page.get_by_role("group", name=group, exact=True) if group else page
    for label, value in values.items():
        field = within.get_by_label(label, exact=True)
        if field.evaluate("field => field.tagName") == "SELECT":
            field.select_option(value)
            settle(page)
        else:
            field.fill(value)


def unfold(page: Page, title: str) -> None:
    page.locator("summary", has_text=re.compile(f"^{title}$")).click()


def save(page: Page, name: str, down_to: str) -> None:
    page.evaluate("scrollTo(0, 0)")
    box = page.locator(down_to).first.bounding_box()
    clip = {"x": 0, "y": 0, "width": WIDTH, "height": box["y"] + box["height"] + 12}
    page.screenshot(path=DOCS / "pictures" / f"{name}.png", full_page=True, clip=clip)


def prepare(page: Page) -> None:
    page.goto("/")
    page.locator("#file").set_input_files(NUCLEAR)
    press(page, "Choose comparable projects")
    unfold(page, "pt")
    fill(page, {"pt up to": "0", "Why": "Turnkey prices may hide a subsidy"})
    press(page, "Apply")
    press(page, "Set a unit")
    fill(page, {"Unit": "USD M"})
    press(page, "Apply")
    press(page, "Adjust for inflation")
    fill(page, {"They are in the money of": "1976", "Base year": "2024", "Name of the new data": "nuclear plants"})
    press(page, "Apply")


def estimate_a_plant(page: Page) -> None:
    for box in page.locator("input[name=use][type=checkbox]").all():
        box.set_checked(box.get_attribute("value") in PLANT)
    save(page, "drivers", down_to=".panel")
    press(page, "Find the best model")
    press(page, "See how all 6 candidates did")
    save(page, "ranking", down_to="table.ranking")
    page.go_back()
    fill(page, PLANT)
    press(page, "Estimate")
    save(page, "model", down_to=".alert")


def budget_a_project(page: Page) -> None:
    press(page, "Approve")
    fill(page, {"Name in the library": "nuclear"})
    press(page, "File it")
    press(page, "Projects")
    press(page, "Build an estimate")
    fill(page, {"Project": "A new plant", "Name": "Construction", "Its cost is": "model"})
    fill(page, {"Model": "nuclear@approved"})
    for name in ("cap", "ne", "ct"):
        fill(page, {"Value": PLANT[name]}, name)
    fill(page, {"Given as": "triangular", "Low": "69.5", "Most likely": "70", "High": "71"}, "date")
    press(page, "Add an element")
    fill(page, {"Name": "Owner"})
    fill(page, {"Value": "0.12 * Construction"}, "Cost")
    press(page, "Add an element")
    unfold(page, "Risk and quantity")
    fill(page, {"Name": "Redesign", "Chance that it happens": "25%"})
    fill(page, {"Given as": "triangular", "Low": "100", "Most likely": "200", "High": "500"}, "Cost")
    press(page, "Save the estimate")
    save(page, "project", down_to="figure")


def show_reports(page: Page) -> None:
    """Those of docs/reports.md."""
    plants = page.request.post("/v1/datasets?name=Plants", data=NUCLEAR.read_bytes()).json()["id"]
    study = {"dataset_id": plants, "target": "cost", "predictors": ["cap", "date"]}
    page.goto(f"/v1/models/{page.request.post('/v1/models', data=study).json()['id']}/report?cap=900&date=69")
    save(page, "report", down_to="figure")
    page.goto("/")
    page.get_by_role("button", name="A whole project").click()
    press(page, "Report")
    save(page, "estimate", down_to="figure")


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(Path(folder), api_keys="") as server,
        sync_playwright() as driver,
    ):
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page(base_url=server.url, viewport={"width": WIDTH, "height": 800})
        prepare(page)
        estimate_a_plant(page)
        budget_a_project(page)
        show_reports(page)


if __name__ == "__main__":
    main()
