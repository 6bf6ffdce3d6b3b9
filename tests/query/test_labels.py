"""Samples, kinds and versions in one dataset."""

import shutil

import awkward as ak
import numpy as np
import pytest
import uproot
from conftest import write_events, write_table
from serving import wait_for

# By file: its run, its Runs.genEventSumw, and its labels.
FILES = {
    "data.root": (300, None, ["sample=data", "version=2"]),
    "tt1.root": (1, 10.0, ["sample=ttbar", "xsec=800.5", "version=1"]),
    "tt2.root": (1, 20.0, ["sample=ttbar", "xsec=800.5", "version=1"]),
    "w.root": (1, 500.0, ["sample=W/jets", "xsec=60000", "version=1"]),
}


@pytest.fixture
def mixed(skimdex, tmp_path):
    """Six events a file, with met from 0 to 5. The second file of ttbar repeats one id of the first."""
    numbers = np.arange(6)
    for name, (run, weights, labels) in FILES.items():
        first = 5 if name == "tt2.root" else 0
        write_table(
            tmp_path / name,
            run=numbers * 0 + run,
            luminosityBlock=(numbers + first) // 3 + 1,
            event=numbers + first,
            met=numbers * 1.0,
        )
        if weights:
            with uproot.update(tmp_path / name) as file:
                file.mktree("Runs", {"genEventSumw": np.float64}).extend({"genEventSumw": np.array([weights])})
        options = ["--tags", "@none", "--id", "run,luminosityBlock,event"]
        skimdex("index", "d.skx", name, *options, *(f"--label={label}" for label in labels))
    return skimdex


def values(rows):
    return [list(row.values()) for row in rows]


def contents(path):
    with uproot.open(path) as file:
        return file["Events"].num_entries, file["Runs"]["genEventSumw"].array().tolist() if "Runs" in file else None


@pytest.mark.parametrize("tags", ["@none", "met"])
def test_labels_work_in_cuts_weights_and_groups(mixed, tmp_path, tags):
    mixed("index", "d.skx", "--tags", tags)
    cuts = {
        'sample == "ttbar" && met > 3': 4,
        'sample in ["data", "W/jets"] || met > 4': 14,
        'version != "1"': 6,
        "xsec > 1000": 6,
        "!(xsec > 1000)": 12,
        "met * xsec > 3000": 4 + 5,
        "Alt$(xsec, 1) == 1": 6,
        '(sample == "data" ? 2 : xsec) < 1000': 18,
    }
    assert {cut: mixed.count("d.skx", cut) for cut in cuts} == cuts
    assert values(mixed.rows("count", "d.skx", "met > 3", "--by", "sample")) == [
        ["W/jets", 2],
        ["data", 2],
        ["ttbar", 4],
    ]
    assert values(mixed.rows("count", "d.skx", "--by", "xsec,version")) == [
        [None, "2", 6],
        ["60000", "1", 6],
        ["800.5", "1", 12],
    ]
    flow = mixed.rows(
        "cutflow", "d.skx", "met > 0", "met > 4", "--where", "xsec > 0", "--weight", "2 * xsec", "--by", "sample"
    )
    assert [row[:4] for row in values(flow)] == [
        ["W/jets", "met > 0", 5, 600000],
        ["W/jets", "met > 4", 1, 120000],
        ["ttbar", "met > 0", 10, 16010],
        ["ttbar", "met > 4", 2, 3202],
    ]
    bins = mixed.rows("hist", "d.skx", "met", "--edges", "0,4,6", "--by", "version", "-o", "h.root")
    assert [(row["version"], row["entries"]) for row in bins] == [
        (v, n * k) for v, k in (("1", 3), ("2", 1)) for n in (0, 4, 2, 0)
    ]
    with uproot.open(tmp_path / "h.root") as file:
        assert {name: file[name].values().tolist() for name in file.keys(filter_classname="TH1D")} == {
            "hist_1;1": [12, 6],
            "hist_2;1": [4, 2],
        }
    mixed("hist", "d.skx", "met", "--by", "sample", "-o", "h.svg")
    assert "sample=W/jets" in (tmp_path / "h.svg").read_text()
    assert "this dataset has sample, version, xsec" in mixed("count", "d.skx", "--by", "smaple", status=2).stderr


def test_a_skim_carries_the_sums_of_its_own_samples_alone(mixed, tmp_path):
    assert values(mixed.rows("info", "d.skx", "--samples")) == [
        ["W/jets", None, "1", 1, 6, 500, "Runs"],
        ["data", None, "2", 1, 6, None, None],
        ["ttbar", None, "1", 2, 12, 30, "Runs"],
    ]
    mixed("skim", "d.skx", 'sample == "ttbar" && event > 5', "-o", "tt.root")
    assert contents(tmp_path / "tt.root") == (5, [10, 20])
    mixed(
        "skim",
        "d.skx",
        "--cut",
        "light=!(xsec > 1000 || met > 9)",
        "--cut",
        'none=sample == "x"',
        "--cut",
        "all=met > 9",
        "-o",
        "named",
    )
    assert [contents(tmp_path / f"named/{name}.root") for name in ("light", "none", "all")] == [
        (12, [10, 20]),
        (0, None),
        (0, [10, 20, 500]),
    ]

    mixed("skim", "d.skx", "met > 3", "--split", "sample", "-o", "parts")
    expected = {"W%2Fjets.root": (2, [500]), "data.root": (2, None), "ttbar.root": (4, [10, 20])}
    assert {path.name: contents(path) for path in tmp_path.glob("parts/*.root")} == expected
    (tmp_path / "parts/ttbar.root").unlink()
    assert "found 2 parts done" in mixed("skim", "d.skx", "met > 3", "--split", "sample", "-o", "parts").stderr
    assert contents(tmp_path / "parts/ttbar.root") == expected["ttbar.root"]


def test_duplicates_are_judged_within_a_sample_and_version(mixed, tmp_path):
    assert [(row["event"], row["entry"]) for row in mixed.rows("duplicates", "d.skx")] == [(5, 5), (5, 0)]
    assert "dropped 1 event" in mixed("skim", "d.skx", "--unique", "-o", "out.root").stderr
    assert "read 0 files" in mixed("index", "d.skx", "tt2.root", "--label", "version=3").stderr
    assert mixed.rows("duplicates", "d.skx") == []


def test_a_query_warns_only_if_its_events_span_versions(mixed):
    for request in (
        ["count", "d.skx", "met > 1"],
        ["select", "d.skx"],
        ["cutflow", "d.skx", "met > 1"],
        ["hist", "d.skx", "met"],
    ):
        assert "span the versions 1, 2" in mixed(*request).stderr
    for request in (
        ["count", "d.skx", "run == 1"],
        ["count", "d.skx", "--by", "sample"],
        ["hist", "d.skx", "met", "--by", "version"],
    ):
        assert "span" not in mixed(*request).stderr


def test_a_mask_warns_of_lost_simulation_and_can_spare_it(mixed, tmp_path):
    (tmp_path / "golden.json").write_text('{"300": [[1, 1]]}')
    masked = mixed("count", "d.skx", "met < 5", "--mask", "golden.json")
    assert masked.stdout == "3\n" and "removes all of run 1 of the sample W/jets" in masked.stderr
    for flags in (["--mask-data", "golden.json"], ["--mask", "golden.json", "--mask-data"]):
        spared = mixed("count", "d.skx", *flags, "met < 5")
        assert spared.stdout == "18\n" and "removes" not in spared.stderr
    assert "removes" not in mixed("count", "d.skx", 'sample == "data"', "--mask", "golden.json").stderr

    mixed("index", "d.skx", "w.root", "--label", "simulated=false")
    mixed("index", "d.skx", "data.root", "--label", "simulated=true")
    assert mixed.count("d.skx", "met < 5", "--mask-data", "golden.json") == 15
    (tmp_path / "other.json").write_text('{"1": [[1, 9]]}')
    assert "all of the simulated sample data;" in mixed("count", "d.skx", "--mask", "other.json").stderr


def test_labels_stay_with_their_files(skimdex, tmp_path):
    def labelled():
        return {
            row["run"]: row["sample"]
            for row in skimdex.rows("select", "d.skx", "entry == 0", "--columns", "run,sample")
        }

    for run in (1, 2, 3):
        write_events(tmp_path / f"{run}.root", run)
    skimdex("index", "d.skx", "1.root", "2.root", "3.root", "late.root", "--label", "sample=a", status=3)
    skimdex("index", "d.skx", "2.root", "--label", "sample=b")
    cut = 'sample == "a" || Sum$(pt) > 99'
    assert skimdex.count("d.skx", cut) == 20
    skimdex("index", "d.skx", "3.root", "--label", "!sample")
    assert skimdex.count("d.skx", cut) == 10

    write_events(tmp_path / "1.root", 11, events=12)
    write_events(tmp_path / "late.root", 4)
    shutil.move(tmp_path / "2.root", tmp_path / "moved.root")
    skimdex("index", "d.skx", "moved.root")
    skimdex("index", "d.skx")
    skimdex("compact", "d.skx")
    assert labelled() == {11: "a", 2: "b", 3: None, 4: "a"}

    with skimdex.start(
        "index", "d.skx", "new/*.root", "--watch", "--interval", "0.05", "--label", "sample=c"
    ) as watcher:
        try:
            for run in (5, 6):
                write_events(tmp_path / f"new/{run}.root", run)
                wait_for(lambda run=run: run in labelled())
        finally:
            watcher.kill()
    assert labelled() == {11: "a", 2: "b", 3: None, 4: "a", 5: "c", 6: "c"}

    for label, cause in (
        ("met=1", "a branch"),
        ("sample=", "NAME=VALUE"),
        ("my sample=1", "letters"),
        ("simulated=yes", "true or false"),
    ):
        assert cause in skimdex("index", "d.skx", "--label", label, status=2).stderr


def test_a_label_may_choose_the_side_whose_branches_a_file_has(skimdex, tmp_path):
    pt = ak.Array([[1.0, 2.0], [4.0]])
    write_table(tmp_path / "data.root", pt=pt)
    write_table(tmp_path / "mc.root", pt=pt, smeared=pt + 1)
    skimdex("index", "d.skx", "data.root", "--label", "simulated=false")
    skimdex("index", "d.skx", "mc.root", "--label", "simulated=true", "--label", "k=10")
    columns = "Sum$(simulated ? pt * k : pt),Sum$(!simulated ? pt : smeared)"
    rows = skimdex.rows("select", "d.skx", "--columns", columns)
    assert [list(row.values()) for row in rows] == [[3, 3], [4, 4], [30, 5], [40, 5]]
