"""Pages in headless Chromium. With SKIMDEX_SCREENSHOTS=FOLDER, each test leaves a picture of its page there."""

import os
import re
import shutil

import awkward as ak
import numpy as np
import pytest
from conftest import write_table
from pages import FIRST_ID, MARKUP, MET, NUMBERS
from playwright.sync_api import sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None and os.environ.get("SKIMDEX_REQUIRE_TEST_DATA") != "1":
        pytest.skip("there is no Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def open_page(browser, request):
    """Takes the options of a browser's context. No test may see a script fail, a dialog, or a request to elsewhere."""
    pages, faults = [], []

    def start(**options):
        page = browser.new_context(**{"viewport": {"width": 1300, "height": 900}, **options}).new_page()
        page.set_default_timeout(60_000)
        for kind in ("pageerror", "dialog"):
            page.on(kind, lambda fault: faults.append(fault))
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        page.on("request", lambda asked: "//127.0.0.1:" in asked.url or faults.append(asked.url))
        pages.append(page)
        return page

    yield start
    for page in pages:
        if folder := os.environ.get("SKIMDEX_SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{re.sub(r'\W', '_', request.node.name)}.png")
        # The editor and Plotly make images of their own.
        faults += page.locator("img[onerror]").all()
        page.context.close()
    assert faults == []


@pytest.fixture
def page(open_page):
    return open_page()


@pytest.fixture
def dataset(skimdex, tmp_path):
    """d.skx has 1,000 events, in a file and a sample whose names look like HTML."""
    columns = {"run": np.ones(1000, np.int32), "event": NUMBERS.astype(np.uint64) + np.uint64(FIRST_ID), "met": MET}
    columns |= {"HLT_a": NUMBERS % 2 == 0, "HLT_b": NUMBERS % 3 == 0, "n jets": (NUMBERS % 5).astype(np.int32)}
    columns |= {"pt": ak.Array([[float(n % 7), float(n % 11)] for n in NUMBERS])}
    columns |= {"iso": np.where(NUMBERS == 7, -999, NUMBERS % 100 / 10)}
    write_table(tmp_path / f"{MARKUP}.root", **columns)
    skimdex("index", "d.skx", f"{MARKUP}.root", "--label", f"sample={MARKUP}")
