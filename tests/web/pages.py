"""The events that the page's tests look at, and what a user reads and does on the page."""

from urllib.parse import urlencode

import numpy as np
from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)>"
FIRST_ID = 2**63 + 1
NUMBERS = np.arange(1000)
MET = NUMBERS.astype(np.float32) / 10

expect.set_options(timeout=60_000)


def address(server, **state):
    return f"{server.url}/#{urlencode(state, True)}"


def cells(page, table):
    return page.locator(f"#{table} tr").evaluate_all("rows => rows.map(row => [...row.cells].map(c => c.textContent))")


def settled(page, count):
    expect(page.locator("#count")).to_have_text(f"{count:,}")
    expect(page.locator(".stale:visible")).to_have_count(0)


def figure(page, expr):
    return page.locator("figure").filter(has=page.get_by_label(f"close {expr}", exact=True))


def traces(page, expr):
    return figure(page, expr).locator(".plot").evaluate("plot => JSON.parse(JSON.stringify(plot.data))")


def edges(page, expr):
    low, high = figure(page, expr).locator(".plot").evaluate("plot => plot.layout.xaxis.range")
    return np.round(np.linspace(low, high, len(traces(page, expr)[-1]["y"]) + 1), 9)


def binned(values, edges, weights=None):
    """Unlike in NumPy, the last bin does not hold its upper edge."""
    return np.histogram(np.asarray(values, float), [*edges, np.inf], weights=weights)[0][:-1]


def points_in(page, expr, *shares):
    """Returns places on the screen, from shares of a plot's width and height. Those count from the top left."""
    frame = figure(page, expr).locator(".nsewdrag")
    frame.scroll_into_view_if_needed()
    box = frame.bounding_box()
    return [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in shares]


def drag(page, expr, start, end):
    start, end = points_in(page, expr, start, end)
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def saved(page, button, path):
    with page.expect_download() as saving:
        page.click(button)
    saving.value.save_as(path)
    return path
