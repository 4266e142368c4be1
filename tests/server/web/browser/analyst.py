"""A person at a real Chromium. Every screen that they reach is checked at a phone's width."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.support.service import PATIENCE_SECONDS

expect.set_options(timeout=1000 * PATIENCE_SECONDS)

_FLAWS_ONCE_SETTLED = """() => document.readyState === "complete" && !document.body.ariaBusy && [
  ...[...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
    .filter((field) => ![...field.labels].some((label) => label.textContent.trim()))
    .map((field) => `${field.name} has no label`),
  ...[...document.querySelectorAll(".stacks")].filter((list) => list.offsetWidth > innerWidth)
    .map(() => "a list is cut"),
  ...(document.documentElement.scrollWidth > innerWidth ? ["it overflows"] : []),
]"""
_DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  const event = new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true });
  document.querySelector(".drop").dispatchEvent(event);
}"""


class Analyst:
    def __init__(self, page, root):
        self.page, self._root = page, root

    def open(self, address):
        self.page.goto(self._root + address.removeprefix(self._root))
        return self.settle()

    def settle(self):
        """The script marks the body from when it sends a form until the answer is shown."""
        flaws = self.page.wait_for_function(_FLAWS_ONCE_SETTLED).json_value()
        assert flaws == [], (self.page.url, flaws)
        return self

    def control(self, words):
        named = re.compile(f"^{re.escape(words)}$")
        return self.page.locator("a, button, summary").filter(has_text=named, visible=True).first

    def press(self, *each):
        for words in each:
            self.control(words).click()
            self.settle()
        return self

    def field(self, label, place=0):
        return self.page.get_by_label(label, exact=True).nth(place)

    def fill(self, fields, place=0):
        for label, text in fields.items():
            self.field(label, place).fill(text)
        return self

    def choose(self, label, words, place=0):
        self.field(label, place).select_option(label=words)
        return self.settle()

    def drop(self, text, name="costs.csv"):
        self.page.evaluate(_DROP, [name, text])
        return self.settle()

    def download(self, words):
        with self.page.expect_download() as started:
            self.control(words).click()
        return started.value.path()

    def fault_at(self, label):
        """What a screen reader says of a refused field."""
        return self.page.locator(f"[id='{self.field(label).get_attribute('aria-describedby')}'].fault").inner_text()

    @property
    def id(self):
        return re.findall("[0-9a-f]{32}", self.page.url)[0]

    @property
    def text(self):
        return self.page.locator("main").inner_text()

    @property
    def headlines(self):
        return dict(zip(*(self.page.locator(tag).all_inner_texts() for tag in ("dt", "dd")), strict=True))


@contextmanager
def analyst_at(page, address):
    """Signed out. No script may fail meanwhile, and no page may break its policy."""
    errors = []

    def note(message):
        # Chromium also logs the status of a refused form.
        if message.type in ("error", "warning") and "status of 422" not in message.text:
            errors.append(message.text)

    page.context.clear_cookies()
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", note)
    analyst = Analyst(page, address).open("")
    # The tab is shared, and keeps a draft.
    page.evaluate("sessionStorage.clear()")
    yield analyst
    assert errors == [], errors
