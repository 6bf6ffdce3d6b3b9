"""Typing expressions, and finding names."""

import re

import awkward as ak
import numpy as np
import uproot
from pages import MARKUP, MET, NUMBERS, address, binned, cells, edges, figure, settled, traces
from playwright.sync_api import expect
from serving import wait_for

pytest_plugins = ["page_fixtures"]


def test_a_cut_is_marked_and_answered_as_it_is_typed(page, serve, dataset):
    page.goto(serve().url)
    settled(page, 1000)
    cut, error = page.locator("#cut"), page.locator("#cut-error")
    cut.press_sequentially("`N je")
    expect(page.get_by_role("option", name="n jets")).to_be_visible()
    page.keyboard.press("Tab")
    cut.press_sequentially(" >= 3 && me")
    expect(cut).to_have_text("`n jets` >= 3 && me")
    expect(cut.locator("mark")).to_have_text("me")
    expect(error).to_contain_text("unknown name 'me'")
    offers, message = page.get_by_role("listbox").bounding_box(), error.bounding_box()
    assert offers["y"] >= message["y"] + message["height"] - 1
    expect(page.locator("main")).to_have_class("stale")

    held = []
    page.route("**/explore", lambda route: held.append(route), times=1)
    cut.fill("`n jets` >= 3 && met < 50")
    wait_for(lambda: page.locator("#waiting").is_visible() and held)
    assert [error.text_content(), page.text_content("#replaced"), cut.locator("mark").count()] == ["", "", 0]
    held[0].continue_()
    settled(page, 200)
    assert [row[:3] for row in cells(page, "flow")[1:]] == [["`n jets` >= 3", "400", "40%"], ["met < 50", "200", "50%"]]
    passing = MET[(NUMBERS % 5 >= 3) & (MET < 50)]
    assert [each["y"] for each in traces(page, "met")] == [list(binned(x, edges(page, "met"))) for x in (MET, passing)]
    # One element must pass both terms, and an outer || or `if` makes one step.
    for text, count, steps in [
        ("pt > 5 && pt < 6", 0, 2),
        ("HLT_a && met < 1 || met >= 99", 15, 1),
        ("met < 3 if HLT_a && HLT_b else false", 5, 1),
    ]:
        cut.fill(text)
        settled(page, count)
        assert len(cells(page, "flow")) == steps + 1 and cells(page, "flow")[-1][1] == str(count)

    cut.fill("met < 30")
    settled(page, 300)
    cut.fill("met < 30 &&")
    expect(error).to_have_text("the expression ends where a value should follow")
    page.get_by_label("close iso").click()
    expect(figure(page, "iso")).to_have_count(0)
    page.get_by_label("plot HLT_b").click()
    expect(figure(page, "HLT_b").locator(".bars")).to_have_count(2)
    assert traces(page, "HLT_b")[1]["y"] == [200, 100]
    expect(page.locator("#replaced")).to_have_text("Until you mend the cut, the answers below use met < 30.")
    expect(page.locator("#save-analysis")).to_be_disabled()

    cut.fill("")
    page.click("text=Definitions")
    page.fill("#define", "low = met < 10\nodd = HLT_c")
    expect(page.locator("#define mark")).to_have_text("HLT_c")
    page.fill("#define", "low = met < 10\nodd = low\n  && !HLT_a\nselected = odd")
    cut.fill("selected")
    settled(page, 50)


def test_names_members_and_label_values_are_completed_and_found(page, serve, skimdex, tmp_path):
    muons = ak.zip({name: ak.Array([[30.0, 10.0], [25.0]]) for name in ("pt", "eta", "phi", "mass")})
    flat = {name: np.array([10.0, 50.0]) for name in ("CaloMET_pt", "MET_pt_raw", "MET_pt", "Pileup_nTrueInt", "pi")}
    with uproot.recreate(tmp_path / "a.root") as file:
        file.mktree("Events", {"Muon": muons.type.content} | dict.fromkeys(flat, float)).extend({"Muon": muons} | flat)
    skimdex("index", "d.skx", "a.root", "--label", f'sample=a "{MARKUP}"')
    skimdex("sample", "dst", "--kind", "dst", "--events", 3)
    skimdex("index", "d.skx", "dst", "--label", "sample=ttbar")
    page.goto(address(serve(), hist="MET_pt", define="good = [m for m in Muon if m.pt > 20]"))
    settled(page, 5)
    cut = page.locator("#cut")

    def complete(before, typed, after, first):
        cut.fill(before + after)
        for _ in after:
            page.keyboard.press("ArrowLeft")
        page.keyboard.type(typed)
        expect(page.locator(".cm-tooltip-autocomplete:not([class*=disabled]) .cm-completionLabel").first).to_have_text(
            first
        )
        page.keyboard.press("Tab")

    complete("MET_", "p", "t > 20", "MET_pt")
    expect(cut).to_have_text("MET_pt > 20")
    complete("", "Pile", " > 20", "Pileup_nTrueInt")
    expect(cut).to_have_text("Pileup_nTrueInt > 20")
    page.keyboard.press("Control+z")
    expect(cut).to_have_text("Pile > 20")
    page.keyboard.press("Control+Shift+Z")
    expect(cut).to_have_text("Pileup_nTrueInt > 20")
    for before, typed, after, offer, whole in [
        ("Muon[0].m", "a", "", "mass", "Muon[0].mass"),
        ("any(g.e", "t", "a for g in good)", "et", "any(g.et for g in good)"),
        ("(Muon[0] + Muon[1]).", "r", "", "rapidity", "(Muon[0] + Muon[1]).rapidity"),
        ("len(go", "o", ")", "good", "len(good)"),
        ("sq", "r", "(pi)", "sqrt(", "sqrt(pi)"),
        ('sample in ["x", "t', "t", '"]', '"ttbar"', 'sample in ["x", "ttbar"]'),
    ]:
        complete(before, typed, after, offer)
        expect(cut).to_have_text(whole)
    complete('sample == "', "a", "", f'"a \\"{MARKUP}\\""')
    settled(page, 2)

    cut.fill("40 < p")
    page.keyboard.type("i")
    expect(page.get_by_role("option", name="Pileup_nTrueInt")).to_be_visible()
    page.keyboard.press("Enter")
    settled(page, 1)
    expect(cut).to_have_text("40 < pi")

    page.fill("#search", "met_pt")
    names = page.locator("#tags [name=insert]")
    expect(names).to_have_text(["MET_pt", "MET_pt_raw", "CaloMET_pt"])
    for text, caret, whole in [
        ("pi > 1 ", 0, "pi > 1 && MET_pt"),
        ("pi > 1", 4, "pi > 1 && MET_pt"),
        ("pi > 1 or pi < 0", 15, "(pi > 1 or pi < 0) && MET_pt"),
        ("pi > 1 and", 0, "pi > 1 and MET_pt"),
        ("abs() > 1", 5, "abs(MET_pt) > 1"),
    ]:
        cut.fill(text)
        for _ in range(caret):
            page.keyboard.press("ArrowLeft")
        names.first.click()
        expect(cut).to_have_text(whole)
        expect(cut).to_be_focused()
    page.keyboard.press("Control+z")
    expect(cut).to_have_text("abs() > 1")

    page.fill("#search", "after the collision")
    title = uproot.open(tmp_path / "dst/dst_0000.root")["Events"]["Shower_time"].title
    expect(page.locator("#tags li")).to_have_text([re.compile(f"^Shower_time.*{re.escape(title)}$")])
    page.fill("#search", MARKUP + "?")
    expect(page.locator("#search-status")).to_have_text(f"Nothing matches “{MARKUP}?”.")
