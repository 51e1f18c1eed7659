"""Chromium on the page, with everything noted that a clean run must not have."""

import csv
import io
import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.service.harness import PATIENCE_SECONDS

CHOOSE = "Drop a spreadsheet here, or choose one"
NAMES = ("chromium", "chromium-browser", "google-chrome")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--no-proxy-server"]


@contextmanager
def chromium():
    if not (path := next(filter(None, map(shutil.which, NAMES)), None)):
        (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)("needs Chromium")
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@contextmanager
def visiting(browser, url, refusals=(), **options):
    """`refusals` are the statuses that the test provokes, which Chromium logs as errors."""
    context, faults = browser.new_context(**options), []
    context.set_default_timeout(PATIENCE_SECONDS * 1000)
    page = context.new_page()

    def check_message(message):
        is_provoked = any(f"a status of {status}" in message.text for status in refusals)
        if message.type == "error" and not is_provoked:
            faults.append(message.text)

    def check_request(request):
        if not request.url.startswith((url, "blob:", "data:")):
            faults.append(request.url)

    page.on("console", check_message)
    page.on("request", check_request)
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    try:
        page.goto(url)
        yield page
    finally:
        context.close()
    assert faults == [], faults


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def open_tab(page, name):
    tab = page.get_by_role("link", name=name, exact=True)
    tab.click()
    expect(tab).to_have_attribute("aria-current", "page")


def settle(page):
    """Waits until nothing is loading."""
    expect(page.locator("h1")).to_be_visible()
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


def choose_table(page, name, content, target=None):
    page.get_by_label(CHOOSE).set_input_files(as_file(name, content))
    expect(page.get_by_role("heading", name=name)).to_be_visible()
    settle(page)
    if target:
        page.get_by_label("Column to forecast").select_option(target)
        settle(page)


def fit_it(page):
    press(page, "Fit the model")
    expect(page.get_by_role("heading", name="Summary")).to_be_visible()


def visit(page, server, model, tab):
    page.goto(f"{server.url}/#/models/{model['id']}/{tab}")
    expect(page.locator(f"a[href$='{model['id']}/{tab}']")).to_have_attribute(
        "aria-current", "page"
    )
    settle(page)


def card(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title, exact=True))


def fields(within, name):
    """The control of one of the API's fields."""
    return within.locator(f"[data-fields~='{name}']")


def as_rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def cells(page, table):
    rows = page.get_by_role("region", name=table).locator("tbody tr")
    expect(rows.first).to_be_visible()
    return [row.locator("td").all_inner_texts() for row in rows.all()]


def downloaded(page, button, within=None):
    with page.expect_download() as arriving:
        press(within or page, button)
    return arriving.value.path().read_bytes()


def as_file(name, content):
    buffer = content if isinstance(content, bytes) else content.encode()
    return {"name": name, "mimeType": "text/csv", "buffer": buffer}
