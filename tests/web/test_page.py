"""Lists, skims, versions, users and rules. The commands, and the files' own arrays, are the judges."""

import os
import re
import subprocess
import sys

import numpy as np
import pyarrow.parquet as pq
import uproot
from conftest import BIN, write_events, write_table
from pages import FIRST_ID, MARKUP, MET, address, cells, saved, settled
from playwright.sync_api import expect
from serving import content

pytest_plugins = ["page_fixtures"]


def test_numbers_are_shown_with_the_digits_that_tell_them_apart(page, serve, skimdex, tmp_path):
    columns = {"single": np.array([0.1, 1 + 2**-23, 1e-3 + 2**-33], np.float32)}
    columns |= {"double": np.array([227291392, 0.1, 1 + 2**-52])}
    columns |= {
        "signed": np.array([-(2**63) + 1, 0, 2**63 - 2]),
        "wide": np.array([2**53 + 1, 2**60, 2**64 - 1], np.uint64),
    }
    write_table(tmp_path / "numbers.root", **columns)
    skimdex("index", "numbers.skx", "numbers.root")
    page.goto(address(serve(), columns="single,double", hist="signed"))
    settled(page, 3)
    shown = [row[:2] for row in cells(page, "events")[1:]]
    assert shown == [["0.1", "227291392"], ["1.0000001", "0.1"], ["0.0010000002", "1.0000000000000002"]]
    for name in ("signed", "wide"):
        expect(page.locator("#tags li", has_text=name)).to_contain_text(f"{columns[name][0]} to {columns[name][2]}")


def test_the_download_the_command_and_the_python_lines_give_one_skim(page, serve, skimdex, tmp_path, dataset):
    page.goto(address(serve(), hist="met", define="twice = 2 * met", cut=f"-twice < -180 && sample == '{MARKUP}'"))
    settled(page, 99)
    page.fill("#branches", "none")
    page.click("#download")
    expect(page.locator("#download-error")).to_have_text(re.compile("^skim.root: no branch matches"))
    page.fill("#branches", "met, HLT_*, twice")
    page.click("text=Pick by id")
    variables = os.environ | {"PATH": f"{BIN}:/usr/bin:/bin", "SKIMDEX_CACHE": str(skimdex.cache)}
    links = []
    page.on("download", lambda download: links.append(download.url))
    for ids, wanted in [("", MET[MET > 90]), (f"1:{FIRST_ID + 7}\n1:5", MET[7:8])]:
        page.fill("#ids", ids)
        for kind, read in [("ROOT", content), ("Parquet", lambda path: pq.read_table(path).to_pydict())]:
            page.select_option("#format", label=kind)
            expect(page.locator("#python")).to_contain_text(
                re.compile(f"{'pick' if ids else 'select'}.*skim.{kind.lower()}", re.S)
            )
            ours = saved(page, "#download", tmp_path / "page")
            table = read(ours) if kind == "Parquet" else uproot.open(ours)["Events"].arrays()
            assert list(table["met"]) == list(wanted) and list(table["twice"]) == list(2 * wanted)
            size = f"{ours.stat().st_size / 1000:.3g} kB"
            expect(page.locator("#download-status")).to_have_text(re.compile(f"^{len(wanted)} events? with .*, {size}"))
            for program, lines in [("sh", "#shell"), (sys.executable, "#python")]:
                subprocess.run(
                    [program, "-c", page.text_content(lines)], cwd=tmp_path, env=variables, capture_output=True
                )
                theirs = tmp_path / f"skim.{kind.lower()}"
                assert read(theirs) == read(ours)
                theirs.unlink()
    # The browser fetches each file from the server itself, and not from the page's memory.
    assert len(links) == 4 and all("/api/v1/downloads/" in link for link in links)

    absent = [f"1:{n}" for n in range(300)]
    page.fill("#ids", "\n".join([*absent, f"1:{FIRST_ID}-1:{FIRST_ID + 11}"]))
    expect(page.locator("#picking")).to_contain_text("The cut does not count")
    expect(page.locator("#page")).to_have_text("1 to 10 of 12")
    saved(page, "#download", tmp_path / "page")
    for notices in ("#events-notices", "#download-notices"):
        expect(page.locator(notices)).to_have_text(f"300 ids not found: {' '.join(absent)}")


def test_the_page_notices_new_versions_and_datasets_and_outlasts_a_cut(page, serve, skimdex, tmp_path):
    def make(events):
        write_events(tmp_path / f"{events}.root", 1, events)
        skimdex("index", "d.skx", f"{events}.root")

    make(3)
    server = serve()
    # The page's own checks fail for now, so the download is the first to meet the new dataset.
    page.route("**/count?*", lambda route: route.fulfill(status=500))
    page.goto(address(server, hist="met", cut="met >= 0"))
    settled(page, 3)
    (tmp_path / "d.skx").rename(tmp_path / "first")
    make(6)
    page.click("#download")
    expect(page.locator("#download-error")).to_contain_text("another fingerprint")
    page.fill("#cut", "met >= -1")
    expect(page.locator("#answer-error")).to_contain_text("another fingerprint")
    expect(page.locator("main")).to_have_class("stale")
    page.unroute("**/count?*")
    expect(page.locator("#reopened")).to_contain_text("was deleted or made again")
    settled(page, 6)
    expect(page.locator("#share")).to_have_text("of 6 events, 100%")
    assert uproot.open(saved(page, "#download", tmp_path / "skim.root"))["Events"].num_entries == 6

    version = page.locator("#version option:checked")
    expect(version).to_have_text("latest (1)")
    skimdex("index", "d.skx", "3.root")
    expect(version).to_have_text("version 1")
    settled(page, 6)
    page.click("#newer")
    settled(page, 9)
    expect(version).to_have_text("latest (2)")

    assert server.stop() == 0
    page.fill("#cut", "met >= 2")
    expect(page.locator("#offline")).to_be_visible()
    expect(page.locator("main")).to_have_class("stale")
    serve(".", "--port", server.port, name="again")
    settled(page, 5)
    expect(page.locator("#offline")).to_be_hidden()
    expect(page.locator("#cut")).to_be_focused()

    (tmp_path / "d.skx").rename(tmp_path / "second")
    expect(page.locator("#trouble")).to_contain_text("no dataset d")
    expect(page.locator("#download")).to_be_disabled()
    assert [page.text_content(f"#{name}") for name in ("count", "flow", "events", "shell", "summary")] == [""] * 5
    expect(page.locator(".bars")).to_have_count(0)
    make(4)
    settled(page, 2)


def sign_in(page, token, cause="needs a token"):
    expect(page.locator("#login-cause")).to_contain_text(cause)
    page.fill("#token", token)
    page.keyboard.press("Enter")


def test_a_token_opens_the_overlaps_the_cache_and_its_users_own_rules(page, serve, skimdex, tmp_path, dataset):
    alice, bob, carol = (
        skimdex("token", "add", "tokens.txt", name).stdout.strip() for name in ("alice", "bob", "carol")
    )
    server = serve(".", "--tokens", "tokens.txt", "--rules", "rules.db")
    page.goto(address(server, cut="low", define="low = met < 30"))
    sign_in(page, "wrong")
    sign_in(page, alice, "not known")
    settled(page, 300)
    expect(page.locator("#account")).to_contain_text("Signed in as alice")
    assert alice not in page.url
    assert uproot.open(saved(page, "#download", tmp_path / "skim.root"))["Events"].num_entries == 300
    page.click("nav >> text=Overlaps")
    expect(page.locator("#overlap-table tr")).to_have_count(3)
    assert cells(page, "overlap-table")[1:] == [["1  HLT_a", "150", "50"], ["2  HLT_b", "50", "100"]]
    page.click("nav >> text=Cache")
    expect(page.locator("#hits")).to_contain_text("0 events from the cache and 300 from their sources")

    def rules(name):
        return f"rules: [{{name: {name}, if: x > 1, do: [{{log: '{{who}}'}}]}}]"

    def ask(token, path, *request, status=200):
        return server.request(f"/api/v1/{path}", *request, headers={"Authorization": f"Bearer {token}"}, status=status)

    field, status = page.locator("#rules"), page.locator("#rules-status")
    page.click("nav >> text=Rules")
    field.fill("rules: [{name: big, if: x >}]")
    page.click("#save-rules")
    expect(page.locator("#rules-error")).to_contain_text("a value should follow")
    field.fill(rules("first"))
    page.dblclick("#save-rules")
    expect(status).to_have_text("Saved 1 rule")
    expect(page.locator("#rules-error")).to_be_hidden()
    ask(alice, "events", "POST", f'{{"x": 2, "who": "{MARKUP}"}}')
    ask(alice, "rules", "PUT", rules("second"))
    expect(page.locator("#firings")).to_contain_text(MARKUP)
    expect(field).to_have_value(rules("second"))

    field.fill(rules("mine"))
    ask(alice, "rules", "PUT", rules("third"))
    page.reload()
    expect(field).to_have_value(rules("mine"))
    page.dblclick("#save-rules")
    expect(page.locator("#rules-error")).to_contain_text(rules("third"))
    assert ask(alice, "rules").body.decode() == rules("third")

    def type_on(route):
        if route.request.method == "PUT":
            field.fill(rules("draft"))
        route.fallback()

    page.route("**/api/v1/rules", type_on)
    with page.expect_response(lambda answer: answer.request.method == "PUT"):
        page.click("#save-rules")
    page.unroute("**/api/v1/rules")
    expect(status).to_have_text("Not saved")
    assert ask(alice, "rules").body.decode() == rules("mine")

    page.click("#sign-out")
    sign_in(page, bob)
    page.click("nav >> text=Rules")
    expect(page.locator("#backlog")).to_have_text("None yet.")
    assert [field.input_value(), page.text_content("#user"), "low" in page.url] == ["", "bob", False]
    # A draft does not pass to whoever signs in after its user's token was removed.
    field.fill(rules("secret"))
    skimdex("token", "remove", "tokens.txt", "bob")
    with page.expect_event("load"):
        sign_in(page, carol, "token of bob is no longer known")
    expect(page.locator("#user")).to_have_text("carol")
    assert field.input_value() == "" and "secret" not in page.evaluate("JSON.stringify(sessionStorage)")
