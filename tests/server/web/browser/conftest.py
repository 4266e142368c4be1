import pytest
from playwright.sync_api import sync_playwright

from tests.support.browser import FLAGS, chromium
from tests.support.service import PATIENCE_SECONDS


# Playwright keeps an event loop running in this thread, which must end before another file's tests start theirs.
@pytest.fixture(scope="module")
def page():
    """One for a whole file, since opening another takes as long as a test. It is as narrow as a phone."""
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium(), args=FLAGS) as browser:
        # The proxy's certificate is the test's own.
        page = browser.new_page(viewport={"width": 390, "height": 800}, ignore_https_errors=True)
        page.set_default_timeout(1000 * PATIENCE_SECONDS)
        yield page
