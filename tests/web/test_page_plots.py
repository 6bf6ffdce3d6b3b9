"""Plots with a mouse and with a finger. NumPy is the judge."""

import re
import time
from xml.etree import ElementTree

import numpy as np
import pytest
import uproot
from conftest import write_table
from pages import (
    FIRST_ID,
    MARKUP,
    MET,
    NUMBERS,
    address,
    binned,
    cells,
    drag,
    edges,
    figure,
    points_in,
    saved,
    settled,
    traces,
)
from playwright.sync_api import expect
from serving import wait_for

pytest_plugins = ["page_fixtures"]

LONG_TERM = "+".join(["met"] * 45) + ">=0"


def test_samples_are_stacked_from_one_request_and_saved(open_page, serve, skimdex, tmp_path):
    random = np.random.default_rng(1)
    samples = {}
    for name, events, scale in [(MARKUP, 300, 0.5), ("data", 500, None), ("ttbar", 400, 2)]:
        x, y, w = random.normal(50, 10, events), random.exponential(3, events), random.uniform(0.5, 1, events)
        write_table(tmp_path / f"{events}.root", x=x, y=y, **({"w": w} if scale else {}))
        labels = [f"sample={name}", f"simulated={str(bool(scale)).lower()}", f"xsec={scale or 1}"]
        skimdex("index", "d.skx", f"{events}.root", *(f"--label={label}" for label in labels))
        passes = (x > 40) & (x + y < 70)
        samples[name] = x[passes], y[passes], (w * scale if scale else np.ones(events))[passes]
    count = sum(len(x) for x, _, _ in samples.values())
    page = open_page(color_scheme="dark")
    page.goto(address(serve(), hist="x"))
    settled(page, 1200)
    page.click("text=Definitions")
    page.fill("#define", "total = x + y")
    page.fill("#weight", "w * xsec if simulated else 1")
    page.select_option("#by", "sample")
    for expr in ("total / 2", "y:x", "nothing"):
        page.fill("#expression", expr)
        page.keyboard.press("Enter")
    expect(figure(page, "nothing").locator(".error")).to_contain_text("unknown name 'nothing'")
    page.get_by_label("close nothing").click()
    settled(page, 1200)
    routes = []
    page.on("request", lambda asked: asked.method == "POST" and routes.append(asked.url.split("/")[-1]))
    page.fill("#cut", "x > 40 && total < 70")
    settled(page, count)
    # The tags' ranges do not belong to the cut.
    assert [route for route in routes if route != "range"] == ["explore", "select"]

    bins = edges(page, "total / 2")
    stack = traces(page, "total / 2")
    assert [each.get("type", "points") for each in stack] == ["bar", "points", "bar"]
    assert figure(page, "x").locator(".plot").evaluate("plot => plot.layout.barmode") == "stack"
    wanted = {name: binned((x + y) / 2, bins, w) for name, (x, y, w) in samples.items()}
    for trace, heights in zip(stack, wanted.values(), strict=True):
        assert [each or 0 for each in trace["y"]] == pytest.approx(heights)
    assert stack[1]["error_y"]["array"] == pytest.approx(np.sqrt(wanted["data"]))
    expect(page.locator("#legend .key")).to_have_text(list(samples))
    sums = [float(cell) for cell in cells(page, "flow")[-1][3:6]]
    assert sums == pytest.approx([w.sum() for _, _, w in samples.values()], rel=1e-5)
    page.get_by_label("group of y:x").select_option("ttbar")
    (cells_of_map,) = traces(page, "y:x")
    x, y, w = samples["ttbar"]
    heights = np.histogram2d(y, x, [cells_of_map["y"], cells_of_map["x"]], weights=w)[0]
    assert np.nan_to_num(np.array(cells_of_map["z"], float)) == pytest.approx(heights) and heights.sum() > 0

    skimdex(
        "fill",
        "d.skx",
        saved(page, "#save-analysis", tmp_path / "a.yaml"),
        "-o",
        "h.root",
        "--names",
        "{histogram}/{sample}",
    )
    heights, own_bins = uproot.open(tmp_path / "h.root")["total_2/ttbar"].to_numpy()
    assert heights == pytest.approx(wanted["ttbar"]) and own_bins == pytest.approx(bins)
    picture = ElementTree.parse(saved(page, "[aria-label='save as svg total / 2']", tmp_path / "a.svg"))
    assert {*samples, "total / 2", "Weighted events", "d: x > 40 && total < 70"} <= set(picture.getroot().itertext())
    header = saved(page, "[aria-label='save as png y:x']", tmp_path / "a.png").read_bytes()[:24]
    assert header[1:4] == b"PNG" and list(np.frombuffer(header[16:], ">u4")) == [1600, 1120]

    page.select_option("#style", "shapes")
    shapes = [each["y"] for each in traces(page, "total / 2") if "error_y" in each]
    assert np.array(shapes) == pytest.approx(np.array([each / each.sum() for each in wanted.values()]))
    dark = page.locator("section, .main-svg").evaluate_all("all => all.map(e => getComputedStyle(e).backgroundColor)")
    assert len(set(dark[:3])) == 1 and max(map(int, re.findall(r"\d+", dark[0]))) < 60
    page.emulate_media(color_scheme="light")
    for part in ("section", ".main-svg"):
        expect(page.locator(part).first).to_have_css("background-color", "rgb(255, 255, 255)")


def test_bins_follow_the_cut_or_are_set_and_back_undoes_one_step(page, serve, dataset):
    iso = np.where(NUMBERS == 7, -999, NUMBERS % 100 / 10)
    server = serve()
    page.goto(address(server, hist="iso"))
    settled(page, 1000)
    assert edges(page, "iso")[0] == -1000
    page.fill("#cut", "iso > -1")
    page.keyboard.press("Enter")
    settled(page, 999)
    bins = edges(page, "iso")
    assert (bins[0], bins[-1], len(bins)) == (0, 10, 41)
    assert [each["y"] for each in traces(page, "iso")] == [list(binned(iso, bins))] * 2
    page.fill("#cut", "iso > 5")
    settled(page, 490)
    assert edges(page, "iso")[0] == 5
    for count in (999, 1000):
        page.go_back()
        settled(page, count)
    page.get_by_label("zoom into iso").click()
    expect(figure(page, "iso").locator(".notice")).to_have_text("In no bin: 1 below")
    page.get_by_label("bins of the plot iso").click()
    for label, value in [("bins", 4), ("low end", 1), ("high end", 3)]:
        page.get_by_label(f"{label} of iso", exact=True).fill(str(value))
        page.keyboard.press("Enter")
    expect(figure(page, "iso").locator(".notice")).to_have_text("In no bin: 100 below, 700 above")
    settled(page, 1000)
    assert traces(page, "iso")[0]["y"] == list(binned(iso, [1, 1.5, 2, 2.5, 3]))
    expect(page.get_by_label("high end of iso")).to_be_focused()
    page.go_back()
    expect(page.get_by_label("high end of iso")).to_have_value("50")
    expect(page.get_by_label("low end of iso")).to_have_value("1")

    page.goto(address(server, dataset="d", hist=["met", "pt*2:met", "1/met"], cut="HLT_a || HLT_b"))
    settled(page, 667)
    expect(figure(page, "1/met").locator(".notice")).to_have_text("In no bin: 1 above")
    page.check("#log")
    triggered = (NUMBERS % 2 == 0) | (NUMBERS % 3 == 0)
    drag(page, "met", (0.26, 0.3), (0.61, 0.4))
    expect(page.locator("#cut")).to_have_text("(HLT_a || HLT_b) && 25 <= met < 62.5")
    settled(page, np.sum(triggered & (MET >= 25) & (MET < 62.5)))
    # A second range takes the place of the first, and on an array some element must lie in it.
    (grid,) = traces(page, "pt*2:met")
    drag(page, "pt*2:met", (0.31, 0.02), (0.79, 0.48))
    xs, ys = grid["x"], grid["y"]
    low, high, bottom = xs[int(0.31 * len(xs[1:]))], xs[int(0.79 * len(xs[1:])) + 1], ys[int(0.52 * len(ys[1:]))]
    expect(page.locator("#cut")).to_have_text(
        f"(HLT_a || HLT_b) && {low} <= met < {high} && Any({bottom} <= (pt*2) < {ys[-1]})"
    )
    passing = NUMBERS[triggered & (low <= MET) & (high > MET) & (2 * np.maximum(NUMBERS % 7, NUMBERS % 11) >= bottom)]
    settled(page, len(passing))

    page.press("#next", "Enter")
    expect(page.locator("#page")).to_have_text(f"11 to 20 of {len(passing)}")
    page.reload()
    settled(page, len(passing))
    assert [row[1] for row in cells(page, "events")[1:]] == [str(FIRST_ID + n) for n in passing[10:20].tolist()]
    assert cells(page, "events")[1][-1] == f"{MARKUP}.root"
    assert figure(page, "met").locator(".plot").evaluate("plot => plot.layout.yaxis.type") == "log"
    page.press("#previous", "Enter")
    expect(page.locator("#previous")).to_be_disabled()
    expect(page.locator("#previous")).to_be_focused()
    page.get_by_label("plot iso").press("Enter")
    expect(figure(page, "iso").locator(".bars")).to_have_count(2)
    expect(page.get_by_label("plot iso", exact=True)).to_be_focused()
    page.get_by_label("close iso").press("Enter")
    expect(page.get_by_label("close 1/met")).to_be_focused()

    page.goto(address(server, dataset="d", hist="met", page=90, columns="iso", cut=f"met < 2.5 && {LONG_TERM}"))
    expect(page.locator("#page")).to_have_text("21 to 25 of 25")
    assert "page=3" in page.url
    require_numbers_in_view(page)


def require_numbers_in_view(page):
    """Nothing needs to be scrolled sideways to see the cut flow's numbers, or the first added column."""
    width = page.viewport_size["width"]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    for cell in ("#flow tr:last-child td:nth-child(3)", "#events th:text-is('iso')"):
        box = page.locator(cell).bounding_box()
        assert box["x"] >= 0 and box["x"] + box["width"] < width - 10


def test_on_a_phone_a_finger_scrolls_unless_a_range_is_asked_for(open_page, serve, dataset):
    page = open_page(viewport={"width": 360, "height": 700}, is_mobile=True, has_touch=True)
    page.goto(address(serve(), hist=["met", "iso"], columns="iso", cut=LONG_TERM))
    settled(page, 1000)
    require_numbers_in_view(page)
    screen = page.context.new_cdp_session(page)

    def swipe(start, end):
        places = np.linspace(*points_in(page, "met", start, end), 8)
        top = page.evaluate("scrollY")
        for i, (x, y) in enumerate(places):
            screen.send(
                "Input.dispatchTouchEvent",
                {"type": "touchMove" if i else "touchStart", "touchPoints": [{"x": x, "y": y}]},
            )
        # A finger that rests before it lifts does not fling the page on.
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": [], "timestamp": time.time() + 1})
        return top

    before = page.url
    swipe((0.2, 0.5), (0.8, 0.5))
    top = swipe((0.3, 0.9), (0.5, 0.1))
    wait_for(lambda: page.evaluate("scrollY") > top + 50)
    assert page.url == before
    page.get_by_label("choose a range of met").tap()
    swipe((0.26, 0.5), (0.61, 0.5))
    expect(page.locator("#cut")).to_have_text(f"{LONG_TERM} && 25 <= met < 62.5")
    settled(page, 375)
    expect(page.get_by_label("choose a range of met")).to_have_attribute("aria-pressed", "false")

    page.fill("#cut", "HLT_")
    page.get_by_role("option", name="HLT_b").tap()
    settled(page, 334)
    page.get_by_label("plot pt").tap()
    expect(figure(page, "pt").locator(".bars")).to_have_count(2)
    expect(figure(page, "pt")).to_be_in_viewport(ratio=0.99)
