"""The page in headless Chromium. The commands, and the files' own arrays, are the judges."""

import os
import re
import shutil
import subprocess
import sys

import awkward as ak
import numpy as np
import pytest
import uproot
from conftest import BIN, write_table
from playwright.sync_api import expect, sync_playwright
from serving import content, wait_for

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
MARKUP = "<img src=x onerror=alert(1)>"
FIRST_ID = 2**63 + 1
MET = np.arange(1000, dtype=np.float32) / 10

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None and os.environ.get("SKIMDEX_REQUIRE_TEST_DATA") != "1":
        pytest.skip("there is no Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser, skimdex, tmp_path):
    """No test may see a script fail, a dialog open, or a request leave the server."""
    numbers = np.arange(1000)
    columns = {"run": np.ones(1000, np.int32), "event": numbers.astype(np.uint64) + np.uint64(FIRST_ID), "met": MET}
    columns |= {"HLT_a": numbers % 2 == 0, "HLT_b": numbers % 3 == 0, "n jets": (numbers % 5).astype(np.int32)}
    columns |= {"pt": ak.Array([[float(n % 7), float(n % 11)] for n in numbers])}
    write_table(tmp_path / f"{MARKUP}.root", **columns)
    skimdex("index", "d.skx", f"{MARKUP}.root", "--label", f"sample={MARKUP}")
    faults = []
    with browser.new_context(viewport={"width": 1300, "height": 1100}) as context:
        page = context.new_page()
        for kind in ("pageerror", "dialog"):
            page.on(kind, lambda fault: faults.append(fault))
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        page.on("request", lambda asked: "//127.0.0.1:" in asked.url or faults.append(asked.url))
        yield page
        assert page.locator("img").count() == 0 and faults == []


def cells(page, table):
    return page.locator(f"#{table} tr").evaluate_all("rows => rows.map(row => [...row.cells].map(c => c.textContent))")


def settled(page, count):
    expect(page.locator("#count")).to_have_text(f"{count:,}")
    expect(page.locator(".stale")).to_have_count(0)


def downloaded(page, path):
    with page.expect_download() as saving:
        page.click("#download")
    saving.value.save_as(path)
    expect(page.locator("#download-status")).to_contain_text("Saved")
    return path


def test_a_cut_is_completed_marked_and_answered_as_it_is_typed(page, serve):
    page.goto(serve().url)
    settled(page, 1000)
    page.fill("#search", "MET")
    expect(page.locator("#tags li")).to_have_text([re.compile("met.*float · 0 to 99.9")])
    page.locator("#cut").press_sequentially("met > 1 or")
    page.keyboard.press("Enter")
    expect(page.locator("#cut")).to_have_value("met > 1 or")
    page.fill("#cut", "")
    page.locator("#cut").press_sequentially("`N je")
    page.keyboard.press("Tab")
    page.locator("#cut").press_sequentially(" >= 3 && mett < 50")
    expect(page.locator("#cut")).to_have_value("`n jets` >= 3 && mett < 50")
    expect(page.locator("#cut-marks mark")).to_have_text("mett")
    expect(page.locator("#cut-error")).to_contain_text("did you mean met")
    expect(page.locator("main")).to_have_class("stale")
    page.fill("#cut", "`n jets` >= 3 && met < 50")
    settled(page, 200)
    assert [row[:3] for row in cells(page, "flow")[1:]] == [["`n jets` >= 3", "400", "40%"], ["met < 50", "200", "50%"]]
    before, after, edges = page.locator(".plot").first.evaluate(
        "plot => [plot.data[0].y, plot.data[1].y, plot.data[0].x]"
    )
    passing = MET[(np.arange(1000) % 5 >= 3) & (MET < 50)]
    assert [before, after] == [list(np.histogram(each.astype(float), [*edges, np.inf])[0]) for each in (MET, passing)]
    # One element must pass both terms, and an outer || makes one step.
    for cut, count, steps in [("pt > 5 && pt < 6", 0, 2), ("HLT_a && met < 1 || met >= 99", 15, 1)]:
        page.fill("#cut", cut)
        settled(page, count)
        assert len(cells(page, "flow")) == steps + 1 and cells(page, "flow")[-1][1] == str(count)


def test_a_drag_adds_a_range_and_the_address_holds_the_view(page, serve):
    page.goto(serve().url + "/#dataset=d&hist=met&cut=HLT_a+||+HLT_b")
    settled(page, 667)
    page.check("#log")
    area = page.locator(".nsewdrag").bounding_box()
    page.mouse.move(area["x"] + 0.26 * area["width"], area["y"] + 50)
    page.mouse.down()
    page.mouse.move(area["x"] + 0.61 * area["width"], area["y"] + 60, steps=5)
    page.mouse.up()
    pattern = re.compile(r"^\(HLT_a \|\| HLT_b\) && (2[\d.]+) <= met < (6[\d.]+)$")
    expect(page.locator("#cut")).to_have_value(pattern)
    low, high = map(float, pattern.match(page.input_value("#cut")).groups())
    passing = [n for n in range(1000) if (n % 2 == 0 or n % 3 == 0) and low <= float(MET[n]) < high]
    settled(page, len(passing))
    page.go_back()
    settled(page, 667)
    page.go_forward()
    settled(page, len(passing))
    page.click("#next")
    expect(page.locator("#page")).to_have_text("11 to 20")
    page.reload()
    settled(page, len(passing))
    assert [row[3] for row in cells(page, "events")[1:]] == [str(FIRST_ID + n) for n in passing[10:20]]
    assert cells(page, "events")[1][0].endswith(f"{MARKUP}.root")
    assert page.locator(".plot").evaluate("plot => plot.layout.yaxis.type") == "log"


def test_reals_are_shown_with_the_digits_that_tell_them_apart(page, serve, skimdex, tmp_path):
    floats = np.array([0.1, 1 + 2**-23, 1e-3 + 2**-33], np.float32)
    write_table(tmp_path / "reals.root", single=floats, double=np.array([227291392, 0.1, 1 + 2**-52]))
    skimdex("index", "reals.skx", "reals.root")
    page.goto(serve().url + "/#dataset=reals&columns=single,double")
    settled(page, 3)
    shown = [row[-2:] for row in cells(page, "events")[1:]]
    assert shown == [["0.1", "227291392"], ["1.0000001", "0.1"], ["0.0010000002", "1.0000000000000002"]]


@pytest.mark.parametrize(
    "field, text", [("#cut", f"-met < -90 && sample == '{MARKUP}'"), ("#ids", f"1:{FIRST_ID + 7}\n1:5")]
)
def test_the_download_the_command_and_the_python_lines_give_one_skim(page, serve, skimdex, tmp_path, field, text):
    page.goto(serve().url)
    settled(page, 1000)
    page.click("summary")
    page.fill(field, text)
    page.fill("#branches", "met, HLT_*")
    expect(page.locator("#shell")).to_contain_text("HLT_*")
    ours = downloaded(page, tmp_path / "page.root")
    assert list(uproot.open(ours)["Events"]["met"].array()) == list(MET[MET > 90] if field == "#cut" else MET[7:8])
    if field == "#ids":
        expect(page.locator("#picking")).to_contain_text("The cut does not count")
        expect(page.locator("#events-notices")).to_have_text("not found: 1:5")
        expect(page.locator("#download-notices")).to_contain_text("not found: 1:5")
    variables = os.environ | {"PATH": f"{BIN}:/usr/bin:/bin", "SKIMDEX_CACHE": str(skimdex.cache)}
    for program, lines in [("sh", "#shell"), (sys.executable, "#python")]:
        subprocess.run([program, "-c", page.text_content(lines)], cwd=tmp_path, env=variables, capture_output=True)
        assert content(tmp_path / "skim.root") == content(ours)
        (tmp_path / "skim.root").unlink()


def test_a_dataset_that_cannot_be_opened_leaves_nothing_of_the_last(page, serve):
    url = serve().url
    page.goto(url)
    settled(page, 1000)
    page.fill("#branches", "none")
    page.click("#download")
    expect(page.locator("#download-error")).to_have_text(re.compile("^skim.root: no branch matches"))
    page.goto(url + "/#dataset=e&view=unknown")
    expect(page.locator("#trouble")).to_contain_text("no dataset e")
    expect(page.locator("#download")).to_be_disabled()
    assert [page.text_content(f"#{name}") for name in ("count", "shell", "summary", "download-error")] == [""] * 4


def test_a_token_opens_the_overlaps_the_cache_and_the_rules(page, serve, skimdex, tmp_path):
    token = skimdex("token", "add", "tokens.txt", "alice").stdout.strip()
    server = serve(".", "--tokens", "tokens.txt", "--rules", "rules.db")
    page.goto(server.url + "/#cut=met<30")
    for typed, words in [("wrong", "needs a token"), (token, "not known")]:
        expect(page.locator("#login-cause")).to_contain_text(words)
        page.fill("#token", typed)
        page.keyboard.press("Enter")
    settled(page, 300)
    assert token not in page.url
    downloaded(page, tmp_path / "skim.root")
    page.click("text=Overlaps")
    expect(page.locator("#overlap-table tr")).to_have_count(3)
    assert cells(page, "overlap-table")[1:] == [["1  HLT_a", "150", "50"], ["2  HLT_b", "50", "100"]]
    page.click("nav >> text=Cache")
    expect(page.locator("#hits")).to_contain_text("0 events from the cache and 300 from their sources")
    page.click("nav >> text=Rules")
    page.fill("#rules", "rules: [{name: big, if: x >}]")
    page.click("#save-rules")
    expect(page.locator("#rules-error")).to_contain_text("a value should follow")
    rules = "rules: [{name: big, if: x > 1, do: [{log: '{who}'}]}]"
    page.fill("#rules", rules)
    page.click("#save-rules")
    expect(page.locator("#rules-status")).to_have_text("Saved 1 rule")
    body = f'{{"x": 2, "who": "{MARKUP}"}}'
    server.request("/api/v1/events", "POST", body, {"Authorization": f"Bearer {token}"}, status=200)
    page.reload()
    expect(page.locator("#firings")).to_contain_text(MARKUP)
    expect(page.locator("#rules")).to_have_value(rules)

    def put(name):
        own = rules.replace("big", name)
        server.request("/api/v1/rules", "PUT", own, {"Authorization": f"Bearer {token}"}, status=200)
        return own

    expect(page.locator("#rules")).to_have_value(put("second"))
    page.fill("#rules", rules)
    third = put("third")
    page.click("#save-rules")
    expect(page.locator("#rules-error")).to_contain_text(third)
    assert server.get("/api/v1/rules", headers={"Authorization": f"Bearer {token}"}).body.decode() == third
    page.click("#save-rules")
    expect(page.locator("#rules-status")).to_have_text("Saved 1 rule")


def test_warnings_and_a_newer_version_are_shown(page, serve, skimdex, tmp_path):
    page.goto(serve().url + "/#hist=pt&hist=1/met&cut=pt>=0")
    settled(page, 1000)
    expect(page.locator("figure .notice").first).to_contain_text("a cut chooses whole events")
    expect(page.locator("figure .notice").last).to_contain_text("In no bin: 1 above")
    expect(page.locator("#newer")).to_be_hidden()
    skimdex("index", "d.skx", "--define", "high=met>50")
    expect(page.locator("#newer")).to_be_hidden()

    def is_offered():
        page.evaluate("dispatchEvent(new Event('focus'))")
        return page.locator("#newer").is_visible()

    wait_for(is_offered)
    page.click("#newer")
    page.fill("#cut", "high")
    settled(page, 499)
