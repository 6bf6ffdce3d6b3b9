"""Pipelines over ROOT files, datasets and records, judged by uproot and NumPy."""

import csv
import json

import awkward as ak
import numpy as np
import pytest
import uproot
from conftest import write_events, write_table
from live import events_in, lines_of, write_pipeline
from serving import content

COLUMNS = ["run", "event", "nCharged", "visibleEnergy"]


@pytest.fixture
def run(skimdex, tmp_path):
    def run_pipeline(source, *processors, options=(), **keywords):
        path = write_pipeline(tmp_path / "p.yaml", source, *processors)
        return skimdex("run", path, "--format", "jsonl", *options, **keywords)

    return run_pipeline


def rows_with(key, result):
    return [row for row in map(json.loads, result.stdout.splitlines()) if key in row]


def counts_in(result):
    return [(row["seen"], row["passed"]) for row in rows_with("seen", result)]


@pytest.mark.parametrize("kind", ["dataset", "root", "served"])
def test_a_chain_gives_what_numpy_does(run, serve, dst_folder, tmp_path, kind):
    source = {"root": f"{dst_folder}/data/*.root"} if kind == "root" else {"dataset": str(dst_folder / "d.skx")}
    if kind == "served":
        source = {"dataset": serve(dst_folder).url + "/d"}
    result = run(
        source | {"cut": "nCharged >= 2"},
        {"define": {"share": "visibleEnergy / nCharged", "odd": "event % 2"}},
        {"cut": "share > 0.3"},
        {"prescale": 7},
        {"histogram": "share", "range": [0.5, 2], "bins": 6},
        {"histogram": "share", "edges": [0, 1, 9], "weight": "nCharged", "output": "h.root"},
        {"tally": ["run", "odd"], "sum": "nCharged", "output": "tally.csv"},
        {"write": "out.jsonl", "fields": ["run", "event", "share"]},
        options=("--threads", 4),
    )
    all_events = uproot.concatenate({path: "Events" for path in sorted(dst_folder.glob("data/*.root"))}, COLUMNS)
    events = all_events[all_events.nCharged >= 2]
    events["share"] = ak.values_astype(events.visibleEnergy, np.float64) / events.nCharged
    passing = events[events.share > 0.3]
    kept = passing[::7]
    assert len(kept) > 1000
    assert counts_in(result)[1:4] == [(len(events), len(passing)), (len(passing), len(kept)), (len(kept), len(kept))]
    assert events_in(tmp_path / "out.jsonl") == kept[["run", "event", "share"]].tolist()
    edges = [-np.inf, *np.linspace(0.5, 2, 7), np.inf]
    assert [row["entries"] for row in rows_with("low", result)] == np.histogram(kept.share, edges)[0].tolist()
    with uproot.open(tmp_path / "h.root") as file:
        weighted = np.histogram(kept.share.to_numpy(), [0, 1, 9], weights=kept.nCharged.to_numpy().astype(float))
        assert file["hist"].values().tolist() == weighted[0].tolist()
    groups = {}
    for event in kept.tolist():
        groups.setdefault((event["run"], event["event"] % 2), []).append(event["nCharged"])
    with (tmp_path / "tally.csv").open() as file:
        assert [list(map(int, row)) for row in list(csv.reader(file))[1:]] == [
            [*key, len(values), sum(values)] for key, values in sorted(groups.items())
        ]


def test_a_root_output_is_the_skim_of_the_same_events(run, skimdex, dst_folder, tmp_path):
    dataset = str(dst_folder / "d.skx")
    run({"dataset": dataset, "cut": "nCharged > 5"}, {"cut": "visibleEnergy > 3"}, {"write": "piped.root"})
    skimdex("skim", dataset, "nCharged > 5 && visibleEnergy > 3", "-o", "skim.root")
    piped, skim = content(tmp_path / "piped.root"), content(tmp_path / "skim.root")
    assert piped["Events;1"] == skim["Events;1"]
    assert piped["Events;1"]["run"][1] > 100


def test_defined_fields_are_a_friend_that_root_reads(run, pyroot, tmp_path):
    for number in (1, 2):
        write_events(tmp_path / f"{number}.root", number)
    cut, define = {"cut": "Sum$(pt > 4) > 0"}, {"define": ["twice = 2 * pt", "key = 100 * run + event"]}
    run({"root": ["1.root", "2.root"]}, cut, define, {"write": "out.root"})
    script = tmp_path / "read.py"
    script.write_text(
        "import sys, ROOT\nfile = ROOT.TFile(sys.argv[1])\ntree = file['Events']\n"
        "print(tree.GetEntries(), tree.GetEntries('key == 100 * run + event && Sum$(twice) == 2 * Sum$(pt)'))"
    )
    assert pyroot(script, tmp_path / "out.root") == "6 6\n"


def test_records_become_a_tree_that_says_what_was_missing(run, tmp_path):
    events = [{"n": 1, "x": 1, "name": "é", "hits": [1, 2], "big": 2**64 - 1}, {"n": 2, "x": 2.5, "hits": [], "big": 0}]
    (tmp_path / "in.jsonl").write_text(lines_of(events))
    assert "has_NAME" in run({"jsonl": "in.jsonl"}, {"write": "out.root"}).stderr
    with uproot.open(tmp_path / "out.root") as file:
        assert file["Events"].arrays([*events[0], "has_name"]).tolist() == [
            events[0] | {"has_name": True},
            events[1] | {"name": "", "has_name": False},
        ]


def test_nan_and_infinities_come_back_from_json_lines(run, tmp_path):
    values = np.array([np.nan, 1.5, -np.inf, np.inf])
    write_table(tmp_path / "a.root", x=values)
    run({"root": "a.root"}, {"write": "a.jsonl"})
    run({"jsonl": "a.jsonl"}, {"write": "b.root"})
    with uproot.open(tmp_path / "b.root") as file:
        np.testing.assert_array_equal(file["Events"]["x"].array(library="np"), values)


def test_a_field_that_a_record_lacks_is_missing(run):
    for cut, passed in (("ok", 1), ("!ok", 0)):
        assert counts_in(run({"jsonl": "-"}, {"cut": cut}, stdin='{"ok": true}\n{}\n{}')) == [(3, passed)]


def test_files_that_lack_a_branch_count_as_in_a_cut(run, skimdex, tmp_path):
    write_table(tmp_path / "data/a.root", n=np.arange(5), hlt=np.arange(5) > 2)
    write_table(tmp_path / "data/b.root", n=np.arange(7))
    for cut in ("hlt", "!hlt", "hlt || n == 1", "n > 2 && !(hlt == 1)"):
        assert counts_in(run({"root": "data"}, {"cut": cut})) == [(12, skimdex.count("data", cut))]


def test_a_dataset_gives_events_by_id_and_names_those_it_lacks(run, skimdex, tmp_path):
    write_events(tmp_path / "a.root", 4)
    skimdex("index", "d.skx", "a.root")
    result = run({"dataset": "d.skx", "pick": ["4:2", "4:7-4:8", "5:1"]}, {"write": "-"}, status=3)
    assert [(row["event"], row["pt"]) for row in rows_with("run", result)] == [(2, [2, 3]), (7, [7]), (8, [8, 9])]
    assert "1 id not found:\n  5:1" in result.stderr


def test_malformed_records_are_named_by_line_and_the_stream_goes_on(run, tmp_path):
    (tmp_path / "in.jsonl").write_bytes(b'{"x": 1}\n{"x": \n\n{"x": "many"}\n[1]\n{"x": "\xff"}\n{"y": 3}\n{"x": 9}')
    result = run({"jsonl": "in.jsonl"}, {"cut": "x > 0", "name": "positive"}, {"write": "out.jsonl"}, status=3)
    assert events_in(tmp_path / "out.jsonl") == [{"x": 1}, {"x": 9}]
    assert [f"in.jsonl, line {line}: " in result.stderr for line in range(1, 9)] == [0, 1, 0, 1, 1, 1, 0, 0]
    assert "line 4: the processor 'positive'" in result.stderr
    assert "4 malformed records" in result.stderr


@pytest.mark.parametrize(("delimiter", "line_end"), [(",", "\r\n"), (";", "\n"), ("\t", "\r")])
def test_csv_gives_what_python_wrote(run, tmp_path, delimiter, line_end):
    texts = ['a "quoted", text; here', "two\nlines", "=1+1", "007", "é"]
    events = [{"n": n, "x": n / 8 + 0.1, "text": texts[n % 5]} for n in range(5000)]
    with (tmp_path / "in.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(events[0]), delimiter=delimiter, lineterminator=line_end)
        writer.writeheader()
        writer.writerows(events)
    run({"csv": "in.csv"}, {"write": "out.jsonl"})
    assert events_in(tmp_path / "out.jsonl") == events


def test_a_number_with_the_other_decimal_mark_is_never_guessed(run, tmp_path):
    (tmp_path / "mixed.csv").write_text("x;y\n1.5;2.5\n3,5;0\n1,250;0\n")
    said = run({"csv": "mixed.csv"}, status=3).stderr
    assert "line 3: its x is 3,5" in said and "line 4: its x is 1,250" in said
    (tmp_path / "in.csv").write_text("rate;gain;day\n1.012;1,5;02.03.2026\n")
    source = {"csv": "in.csv"}
    assert "line 2: its gain is 1,5" in run(source | {"decimal_comma": False}, status=3).stderr
    result = run(source | {"decimal_comma": True, "texts": "rate"}, {"write": "-"})
    assert rows_with("gain", result) == [{"rate": "1.012", "gain": 1.5, "day": "02.03.2026"}]


def test_a_limit_ends_the_run_and_the_report_goes_no_further(run):
    steps = {"cut": "n % 2 == 1"}, {"limit": 3}, {"tally": None, "sum": "n"}
    result = run({"jsonl": "-"}, *steps, stdin=lines_of({"n": n} for n in range(1000)))
    assert counts_in(result) == [(6, 3), (3, 3), (3, 3)]
    assert rows_with("sum_n", result) == [{"events": 3, "sum_n": 9}]


def test_a_failed_run_names_the_event_and_leaves_no_output(run, tmp_path):
    write_table(tmp_path / "a.root", w=np.array([1.0, 2.0, np.nan]))
    steps = {"write": "out.jsonl"}, {"histogram": "w", "weight": "w", "range": [0, 9], "name": "spectrum"}
    message = run({"root": "a.root"}, *steps, status=1).stderr
    assert all(part in message for part in ("'spectrum'", "a.root, entry 2", "weight"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.root", "p.yaml"]


def test_outputs_replace_nothing_unasked_and_never_a_source(run, tmp_path):
    for name in ("in.jsonl", "out.jsonl"):
        (tmp_path / name).write_text(lines_of([{"name": name}]))
    assert "--force" in run({"jsonl": "in.jsonl"}, {"write": "out.jsonl"}, status=2).stderr
    run({"jsonl": "in.jsonl"}, {"write": "in.jsonl"}, options=["--force"], status=2)
    assert "too" in run({"jsonl": "in.jsonl"}, {"write": "a.jsonl"}, {"write": "./a.jsonl"}, status=2).stderr
    run({"jsonl": "in.jsonl"}, {"write": "out.jsonl", "append": True})
    assert events_in(tmp_path / "out.jsonl") == [{"name": "out.jsonl"}, {"name": "in.jsonl"}]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("processors:\n  - cut: x", "no `source`"),
        ("source:\n  json: a.jsonl", "jsonl"),
        ("source: {root: a.root}\nprocessors:\n  - cut: met >", "line 3"),
        ("source: {root: a.root}\nprocessors:\n  - cut: mte > 1", "met"),
        ("source: {root: a.root}\nprocessors:\n  - histogram: met", "range"),
        ("source: {root: a.root}\nprocessors:\n  - {histogram: met, range: [0, 1], bin: 3}", "bins"),
        ("source: {root: a.root}\nprocessors:\n  - prescale: 0", "prescale"),
        ("source: {root: a.root}\nprocessors:\n  - cut: met\n    prescale: 2", "prescale"),
        ("source: {root: a.root}\nprocessors:\n  - write: out.txt", ".jsonl"),
        ("source: {root: a.root}\nprocessors:\n  - plugin: ./none.so", "none.so"),
        ("source: {root: a.root}  # é\nprocessors:\n  - cut: ! (met > 1)", "line 3: YAML takes ! for a type"),
        ("source: {jsonl: a.root}", "ROOT file"),
    ],
)
def test_mistakes_are_named(skimdex, tmp_path, text, words):
    write_events(tmp_path / "a.root", 1)
    (tmp_path / "p.yaml").write_text(text)
    assert words in skimdex("run", "p.yaml", status=2).stderr


def test_fields_stay_beside_their_events_in_whatever_order_ids_and_files_come(run, skimdex, tmp_path):
    for name, number in (("b", 1), ("a", 2), ("c", 3)):
        write_events(tmp_path / f"{name}.root", number)
        skimdex("index", "d.skx", f"{name}.root")
    source = {"dataset": "d.skx", "pick": ["3:4", "1:9", "2:0", "1:2", "3:4"]}
    run(source, {"define": "key = 100 * run + event"}, {"write": "out.root"})
    with uproot.open(tmp_path / "out.root") as file:
        events, keys = file["Events"].arrays(), file["Fields"]["key"].array().tolist()
    assert (100 * events.run + events.event).tolist() == keys
    assert sorted(keys) == [102, 109, 200, 304]


def test_a_definition_on_a_label_has_its_values_in_files_that_lack_a_branch(run, skimdex, tmp_path):
    pt = ak.Array([[1.0], [2.0, 3.0]])
    write_table(tmp_path / "data.root", pt=pt)
    write_table(tmp_path / "mc.root", pt=pt, genWeight=np.array([-1.0, 4.0]))
    skimdex("index", "d.skx", "data.root", "--label", "simulated=false")
    definitions = {
        "w": "simulated ? genWeight : 1",
        "odd": "simulated && genWeight < 0",
        "scaled": "simulated ? pt * genWeight : pt",
    }
    options = [f"--define={name}={text}" for name, text in definitions.items()]
    skimdex("index", "d.skx", "mc.root", "--label", "simulated=true", *options)
    for cut, passed in (("w > 0", 3), ("!odd", 3), ("scaled > 2.5", 2)):
        assert counts_in(run({"dataset": "d.skx"}, {"cut": cut})) == [(4, passed)]
        assert skimdex.count("d.skx", cut) == passed
    run({"dataset": "d.skx"}, {"write": "out.jsonl", "fields": [*definitions, "genWeight"]})
    assert events_in(tmp_path / "out.jsonl")[0] == {"w": 1, "odd": False, "scaled": [1]}


@pytest.mark.parametrize("is_served", [False, True])
def test_a_redefined_column_reaches_the_definitions_built_on_it(run, skimdex, serve, tmp_path, is_served):
    write_events(tmp_path / "a.root", 1, events=3)
    definitions = ("ht=Sum$(pt)", "total=ht + met", "large=total > 10")
    skimdex("index", "d.skx", "a.root", *(f"--define={text}" for text in definitions))
    source = {"dataset": f"{serve().url}/d" if is_served else "d.skx"}

    def values(name, *steps):
        run(source, *steps, {"write": "out.jsonl", "fields": [name]}, options=["--force"])
        return [event[name] for event in events_in(tmp_path / "out.jsonl")]

    assert values("total") == [0, 2, 7]
    assert values("total", {"define": {"pt": "10 * pt"}}) == [0, 11, 52]
    assert values("large", {"define": {"ht": "3 * ht"}}) == [False, False, True]
    assert values("total", {"define": {"pt": "pt[pt > 2]"}}, {"limit": 9}, {"define": {"met": "100"}}) == [
        100,
        100,
        103,
    ]
    assert values("gain", {"define": ["old = total", "met = met + 5", "gain = total - old"]}) == [5, 5, 5]
    # What the pipeline has set itself is no longer computed.
    assert values("total", {"define": {"ht": "1"}}, {"define": {"pt": "10 * pt"}}) == [1, 2, 3]
