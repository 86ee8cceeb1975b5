"""Browsers. A test that takes `page` runs in headless Chromium and Firefox, and skips the one that is absent."""

import shutil
from urllib.parse import urlsplit

import pytest

PROGRAMS = {"chromium": ["chromium", "chromium-browser"], "firefox": ["firefox-esr", "firefox"]}
# Neither browser can look up a name, so whatever background service a new version adds stays at home too.
OPTIONS = {
    "chromium": {
        "args": ["--disable-background-networking", "--host-resolver-rules=MAP * ^NOTFOUND, EXCLUDE 127.0.0.1"],
    },
    "firefox": {
        "channel": "moz-firefox",  # an ordinary Firefox, driven through WebDriver BiDi
        "firefox_user_prefs": {
            "network.captive-portal-service.enabled": False,
            "network.connectivity-service.enabled": False,
            "network.dns.disabled": True,
            "network.proxy.type": 0,
            "network.trr.mode": 5,
        },
    },
}


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request):
    """One browser at a time, closed when its module's tests are done."""
    playwright, name = pytest.importorskip("playwright.sync_api"), request.param
    if not (program := next(filter(None, map(shutil.which, PROGRAMS[name])), None)):
        pytest.skip(f"no {name} on PATH")
    with playwright.sync_playwright() as driver:
        browser = getattr(driver, name).launch(executable_path=program, **OPTIONS[name])
        try:
            browser.new_context().close()
        except playwright.Error as error:
            if "unknown command" not in error.message:
                raise
            pytest.skip(f"this Playwright is too new for {name} {browser.version}; the test extra names one that fits")
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def context(browser):
    """Tabs share one context, and so their storage: Firefox is slow to make a new one."""
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    context.set_default_timeout(15_000)
    return context


@pytest.fixture
def page(context):
    """A new tab. A script error, an alert or a request that leaves this machine fails the test."""
    page, troubles = context.new_page(), []

    def on_dialog(dialog):
        if dialog.type == "alert":
            troubles.append(dialog.message)
        dialog.accept()

    def on_request(request):
        if urlsplit(request.url).hostname not in (None, "127.0.0.1"):
            troubles.append(request.url)

    page.on("pageerror", lambda error: troubles.append(error))
    page.on("dialog", on_dialog)
    page.on("request", on_request)
    yield page
    page.close()
    assert troubles == []
