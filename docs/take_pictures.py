"""Follow the guide in Chromium, and save the manual's pictures: python -m docs.take_pictures"""

import re
import shutil
import tempfile
from collections.abc import Callable, Collection
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page, sync_playwright

from tests.support.browser import FLAGS
from tests.support.examples import code_blocks
from tests.support.service import PATIENCE_SECONDS, serving

DOCS = Path(__file__).parent
EXAMPLES = DOCS.parent / "examples"
WIDTH = 1060
PLANT = {"cap": "1000", "date": "70", "ne": "0", "ct": "1"}
KEYS = {"ana": "key-for-pictures-ana", "ben": "key-for-pictures-ben"}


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


def drop(page: Page, example: str) -> None:
    with page.expect_navigation():
        page.locator("#file").set_input_files(EXAMPLES / example)
    settle(page)


def tick(page: Page, drivers: Collection[str]) -> None:
    for box in page.locator("input[name=use][type=checkbox]").all():
        box.set_checked(box.get_attribute("value") in drivers)


def see(page: Page, *texts: str) -> None:
    """Stop unless the page shows what the guide says that it does."""
    for text in texts:
        page.locator("main", has_text=text).wait_for()


def section(page: Page, title: str) -> Locator:
    return page.locator("section", has=page.get_by_role("heading", name=title)).last


def save(page: Page, name: str, down_to: Locator, start: Locator | None = None) -> None:
    page.evaluate("scrollTo(0, 0)")
    top = start.first.bounding_box()["y"] - 4 if start else 0
    box = down_to.first.bounding_box()
    clip = {"x": 0, "y": top, "width": WIDTH, "height": box["y"] + box["height"] + 4 - top}
    page.screenshot(path=DOCS / "pictures" / f"{name}.png", full_page=True, clip=clip)


def first_estimate(page: Page) -> None:
    plant = PLANT | {"pt": "0"}
    drop(page, "nuclear.csv")
    tick(page, plant)
    save(page, "drivers", page.locator(".panel"))
    press(page, "Find the best model")
    fill(page, plant)
    press(page, "Estimate")
    see(page, "651.4", "752.2", "973.6", "row 19")
    save(page, "model", page.locator(".alert"))


def preparing_data(page: Page) -> None:
    drop(page, "nuclear.csv")
    press(page, "Choose comparable projects")
    unfold(page, "pt")
    fill(page, {"pt up to": "0", "Why": "Turnkey prices may hide a subsidy"})
    press(page, "Apply")
    press(page, "Set a unit")
    fill(page, {"Unit": "USD M"})
    press(page, "Apply")
    press(page, "Adjust for inflation")
    fill(page, {"They are in the money of": "1976", "Base year": "2024"})
    fill(page, {"Name of the new data": "Plants in 2024 dollars"})
    save(page, "inflation", page.locator(".buttons"))
    press(page, "Apply")
    unfold(page, "The 3 steps that made it")
    save(page, "steps", page.locator("details[open]"))


def choosing_a_model(page: Page) -> None:
    press(page, "Data")
    press(page, "Plants in 2024 dollars")
    dataset = page.url
    tick(page, PLANT)
    press(page, "Find the best model")
    fill(page, PLANT)
    press(page, "Estimate")
    press(page, "See how all 6 candidates did")
    see(page, "from 2,774 to 2,953")
    save(page, "ranking", page.locator("table.ranking"))
    page.goto(dataset)
    tick(page, PLANT)
    press(page, "More options")
    fill(page, {"Form": "power"})
    press(page, "Fit")
    press(page, "Add what you know")
    fill(page, {"I know": "coefficient", "Is about": "0.6", "Give or take": "0.1"})
    press(page, "Update the model")
    fill(page, PLANT)
    press(page, "Estimate")
    see(page, "2,929")
    press(page, "Models")
    press(page, "Enter a published equation")
    fill(page, {"Form": "power", "What it estimates": "cost", "Multiplier": "36.5"})
    fill(page, {"Input x": "kg", "Exponent": "0.7", "Percentage error": "30%"})
    press(page, "Save the equation")
    fill(page, {"kg": "100"})
    press(page, "Estimate")
    see(page, "916.8", "1,279")


def production_lots(page: Page) -> None:
    drop(page, "drone_lots.csv")
    press(page, "Find the best model")
    fill(page, {"first_unit": "113", "last_unit": "136"})
    press(page, "Estimate")
    see(page, "89.4%", "80.31")
    chart = section(page, "How the estimate moves").locator("figure")
    save(page, "curve", chart, start=chart)
    press(page, "Use in a project")
    fill(page, {"Name": "Next three lots"})
    fill(page, {"first_unit": "137", "last_unit": "160"}, "Lot 2")
    press(page, "Add another lot")
    fill(page, {"first_unit": "161", "last_unit": "184"}, "Lot 3")
    press(page, "Try it")
    see(page, "A budget of 250.8")


def project_budget(page: Page) -> None:
    press(page, "Projects")
    drop(page, "pump_station.csv")
    save(page, "project", page.locator("figure"))
    save(
        page, "breakdown", section(page, "The breakdown").locator("table"), start=section(page, "What moves the total")
    )
    press(page, "Change a copy")
    fill(page, {"Base year": "2026"})
    unfold(page, "Inflation")
    page.get_by_label("Price index").select_option(label="US price indices, 1949 to 2024")
    fill(page, {"Growth past its last year": "2%"})
    unfold(page, "Money on hand, and present value")
    fill(page, {"Money on hand": "2,200"})
    press(page, "Save the estimate")
    see(page, "2,411", "62% likely")


def next_quarter(page: Page) -> None:
    drop(page, "drone_designs.csv")
    press(page, "More options")
    fill(page, {"Form": "power"})
    press(page, "Fit")
    press(page, "Approve")
    fill(page, {"Name in the library": "airframe"})
    press(page, "File it")
    press(page, "Estimate with version 1")
    fill(page, {"empty_kg": "1100"})
    press(page, "Use in a project")
    fill(page, {"Project": "Drone", "Name": "Airframe"})
    press(page, "Add an element")
    fill(page, {"Name": "Management"})
    fill(page, {"Value": "0.1 * Airframe"}, "Cost")
    press(page, "Save the estimate")

    for words in ("Library", "airframe", "Refresh with new actuals", "Bring the file"):
        press(page, words)
    (designs,) = code_blocks("docs/guide/next-quarter.md", "csv")
    page.locator("#file").set_input_files(
        {"name": "new_designs.csv", "mimeType": "text/csv", "buffer": designs.encode()}
    )
    press(page, "Read it")
    save(page, "actuals", page.locator("section.answer"))
    for words in ("Add its rows to the old ones", "Apply", "Fit it again", "Approve", "File it"):
        press(page, words)

    for words in ("Projects", "Drone", "Change a copy"):
        press(page, words)
    fill(page, {"Version of airframe@approved": "airframe@approved"})
    press(page, "Airframe")
    fill(page, {"Value": "1200"}, "empty_kg")
    press(page, "Keep it")
    press(page, "Add an element")
    unfold(page, "Risk and quantity")
    fill(page, {"Name": "Wing redesign", "Chance that it happens": "30%"})
    fill(page, {"Value": "25"}, "Cost")
    press(page, "Save the estimate")
    see(page, "from 169.1 to 192.6")
    save(page, "revision", page.locator("table"))


def reports(page: Page) -> None:
    plants = page.request.post("/v1/datasets?name=Plants", data=(EXAMPLES / "nuclear.csv").read_bytes()).json()["id"]
    study = {"dataset_id": plants, "target": "cost", "predictors": ["cap", "date"]}
    page.goto(f"/v1/models/{page.request.post('/v1/models', data=study).json()['id']}/report?cap=900&date=69")
    save(page, "report", page.locator("figure"))
    page.goto("/")
    page.get_by_role("button", name="A whole project").click()
    press(page, "Report")
    save(page, "estimate", page.locator("figure"))


def team(page: Page) -> None:
    fill(page, {"Key": KEYS["ana"]})
    press(page, "Sign in")
    drop(page, "software_sustainment.csv")
    press(page, "Find the best model")
    press(page, "File for approval")
    fill(page, {"Name in the library": "release-effort", "Note": "All releases to date"})
    press(page, "File it")
    press(page, "Sign out")
    fill(page, {"Key": KEYS["ben"]})
    for words in ("Sign in", "Library", "release-effort"):
        press(page, words)
    fill(page, {"Why": "Reviewed the data and the report"})
    press(page, "Approve it")
    save(page, "library", section(page, "History"))


def follow(browser: Browser, *jobs: Callable[[Page], None], api_keys: str = "") -> None:
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder), api_keys=api_keys) as server:
        for job in jobs:
            with browser.new_page(base_url=server.url, viewport={"width": WIDTH, "height": 800}) as page:
                page.set_default_timeout(1000 * PATIENCE_SECONDS)
                page.goto("/")
                job(page)


def main() -> None:
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        follow(browser, first_estimate, preparing_data, choosing_a_model, production_lots)
        follow(browser, project_budget, next_quarter, reports)
        follow(browser, team, api_keys=f"ana=write:{KEYS['ana']},ben=approve:{KEYS['ben']}")


if __name__ == "__main__":
    main()
