"""Lists, masks, duplicates and comparisons, judged by Python's own sets on what was written."""

import json
import socket
from collections import Counter

import numpy as np
import pytest
import uproot
from conftest import Program, write_events, write_table

GOLDEN = {"1": [[2, 4], [9, 9]], "3": [[1, 2], [11, 400]], "77": [[1, 5]]}
GRL = """<?xml version="1.0"?>
<!DOCTYPE LumiRangeCollection SYSTEM "{dtd}">
<!--This document is created by GoodRunsListWriter.-->
<LumiRangeCollection>
   <NamedLumiRange>
      <Name>PHYS_StandardGRL_All_Good</Name>
      <Metadata Name="RunList">1,3,77</Metadata>
      <Metadata Name="StreamListInfo"><Stream Name="physics_Main" TotalNumOfEvents="5"/></Metadata>
{runs}   </NamedLumiRange>
</LumiRangeCollection>
"""


def good_runs_list(dtd="LumiRangeCollection.dtd"):
    runs = ""
    for run, ranges in GOLDEN.items():
        blocks = "".join(f'<LBRange Start="{first}" End="{last}"/>\n' for first, last in ranges)
        runs += f'<LumiBlockCollection>\n<Run PrescaleRD0="8">{run}</Run>\n{blocks}</LumiBlockCollection>\n'
    return GRL.format(dtd=dtd, runs=runs)


def is_golden(event):
    return any(first <= event["lumi"] <= last for first, last in GOLDEN.get(str(event["run"]), []))


def id_of(event):
    return event["run"], event["lumi"], event["event"]


def places(rows):
    return [(row["file"].rpartition("/")[2], row["entry"]) for row in rows]


@pytest.fixture(scope="module")
def stream(tmp_path_factory):
    """The datasets all.skx, of four files, and some.skx, of the last two. Ids repeat within and across files."""
    skimdex = Program(tmp_path_factory.mktemp("stream"))
    random = np.random.default_rng(5)
    events = []
    for number, size in enumerate((20_000, 300, 18_000, 2_000)):
        columns = {
            "run": np.sort(random.integers(1, 4, size)).astype(np.uint32),
            "lumi": random.integers(1, 13, size).astype(np.uint32),
            "event": random.integers(1, 9_000, size).astype(np.uint64),
            "met": random.exponential(30, size).astype(np.float32),
        }
        write_table(skimdex.folder / f"{number}.root", **columns)
        for entry, values in enumerate(zip(*(column.tolist() for column in columns.values()), strict=True)):
            events.append(dict(zip(columns, values, strict=True), file=f"{number}.root", entry=entry))
    skimdex("index", "all.skx", "?.root", "--id", "run,lumi,event")
    skimdex("index", "some.skx", "2.root", "3.root", "--tags", "@none")
    (skimdex.folder / "golden.json").write_text(json.dumps(GOLDEN))
    return skimdex, events


MASKS = {
    "indented": json.dumps(GOLDEN, indent=4),
    "windows": "\ufeff" + json.dumps(GOLDEN, indent=1).replace("\n", "\r\n"),
    "unsorted and overlapping": '{"3": [[11, 400], [2, 2], [1, 2]], "1": [[9, 9], [3, 4], [2, 3]], "2": []}',
    "a run twice": '{"1": [[2, 4]], "3": [[1, 2], [11, 400]], "1": [[9, 9]]}',
    "numbers as text": '{"001": [["2", "4"], [9.0, 9.0]], "3": [[1, 2], [11, 400]]}',
    "xml": good_runs_list(),
    "xml from windows": "\ufeff" + good_runs_list().replace("\n", "\r\n"),
    "xml on one line": good_runs_list().replace("\n", "").replace('"', "'"),
    "xml with an open end": good_runs_list().replace(' End="400"', ""),
}


@pytest.mark.parametrize("form", MASKS)
def test_a_mask_chooses_the_same_events_however_it_was_saved(stream, tmp_path, form):
    skimdex, events = stream
    (tmp_path / "mask").write_bytes(MASKS[form].encode())
    expected = places(event for event in events if is_golden(event) and event["met"] > 40)
    assert places(skimdex.rows("select", "all.skx", "met > 40", "--mask", tmp_path / "mask")) == expected


def test_a_mask_holds_for_every_command(stream, tmp_path):
    skimdex, events = stream
    mask = ("--mask", "golden.json")
    passing = [event for event in events if is_golden(event) and event["met"] > 40]
    assert skimdex.count("all.skx", *mask) == sum(map(is_golden, events))
    assert skimdex.count("?.root", "met > 40", *mask) == len(passing)
    assert skimdex.rows("cutflow", "all.skx", "met > 40", *mask)[0]["passed"] == len(passing)
    assert sum(row["entries"] for row in skimdex.rows("hist", "all.skx", "met", "met > 40", *mask)) == len(passing)
    skimdex("skim", "all.skx", "--cut", "high=met > 40", *mask, "-o", tmp_path)
    assert uproot.open(tmp_path / "high.root")["Events/met"].array().tolist() == [event["met"] for event in passing]
    # Here met is no tag, and what the cache remembers of a masked cut must not answer the bare one.
    late = [event for event in events if event["file"] >= "2" and event["met"] > 40]
    for _ in range(2):
        assert skimdex.count("some.skx", "met > 40", *mask) == sum(map(is_golden, late))
        assert skimdex.count("some.skx", "met > 40") == len(late)


def test_the_dtd_is_never_fetched(stream, tmp_path):
    skimdex, events = stream
    with socket.create_server(("127.0.0.1", 0)) as server:
        (tmp_path / "grl.xml").write_text(good_runs_list(f"http://127.0.0.1:{server.getsockname()[1]}/grl.dtd"))
        assert skimdex.count("all.skx", "--mask", tmp_path / "grl.xml") == sum(map(is_golden, events))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ('{"1": [[5, 2]]}', "go backwards"),
        ('{"1": [2, 5]}', "at run 1"),
        ('{"1": [[2, 5, 7]]}', "at run 1"),
        ('{"1": [[2.5, 5]]}', "'2.5'"),
        ('{"one": [[2, 5]]}', "'one' is not the number of a run"),
        ('{"1": [[2, 5]]} {"3": [[1, 2]]}', "not JSON"),
        ('{"1": [[2, 5]', "not JSON"),
        ("<html><body>Please log in</body></html>", "<html>"),
        (good_runs_list()[:-60], "not XML"),
        (good_runs_list().replace('End="4"', 'Stop="4"'), "End"),
    ],
)
def test_a_wrong_mask_is_refused_with_its_cause(stream, tmp_path, text, cause):
    (tmp_path / "mask").write_text(text)
    result = stream[0]("count", "all.skx", "--mask", tmp_path / "mask", status=2)
    assert cause in result.stderr and result.stdout == ""


def test_a_mask_needs_lumi_blocks(skimdex, tmp_path):
    write_events(tmp_path / "a.root", 1)
    (tmp_path / "mask.json").write_text("{}")
    assert "--id RUN,LUMI,EVENT" in skimdex("count", "a.root", "--mask", "mask.json", status=2).stderr
    assert "value is empty" in skimdex("count", "a.root", "--mask", "", status=2).stderr


def test_the_lumi_blocks_of_a_selection_are_golden_json(stream):
    skimdex, events = stream
    written = json.loads(skimdex("select", "all.skx", "met > 230", "--format", "lumis").stdout)
    blocks = [(int(run), n) for run, ranges in written.items() for low, high in ranges for n in range(low, high + 1)]
    assert blocks == sorted({(event["run"], event["lumi"]) for event in events if event["met"] > 230})
    everything = skimdex("select", "all.skx", "--mask", "golden.json", "--format", "lumis").stdout
    assert json.loads(everything) == {"1": [[2, 4], [9, 9]], "3": [[1, 2], [11, 12]]}


def test_ids_go_out_as_cms_jobs_take_them_and_come_back(stream, tmp_path):
    skimdex, events = stream
    chosen = [event for event in events if event["met"] > 150]
    skimdex("select", "all.skx", "met > 150", "--format", "ids", "-o", tmp_path / "ids.txt")
    assert (tmp_path / "ids.txt").read_text() == "".join("{}:{}:{}\n".format(*id_of(event)) for event in chosen)
    wanted = set(map(id_of, chosen))
    expected = places(event for event in events if id_of(event) in wanted)
    assert places(skimdex.rows("pick", "all.skx", "--list", tmp_path / "ids.txt")) == expected


def test_a_text_output_replaces_nothing_unasked_and_never_a_root_file(stream, tmp_path):
    skimdex, _ = stream
    (tmp_path / "rows.csv").write_text("mine")
    assert "--force" in skimdex("select", "all.skx", "-o", tmp_path / "rows.csv", status=2).stderr
    skimdex("select", "all.skx", "mte > 1", "-o", tmp_path / "rows.csv", "--force", status=2)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    skimdex("select", "all.skx", "-o", tmp_path / "rows.csv", "--force")
    assert (tmp_path / "rows.csv").read_text() == skimdex("select", "all.skx", "--format", "csv").stdout
    for form in ("ids", "entrylist"):
        skimdex("select", "all.skx", "--format", form, "-o", "1.root", "--force", status=2)
    skimdex("check", "all.skx")


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("1:8990-2:20", (1, 8990), (2, 20)),
        ("3:8000-3:max", (3, 8000), (3, 2**64)),
        ("2:min - 2:15", (2, 0), (2, 15)),
        ("1:12:8000-2:1:500", (1, 12, 8000), (2, 1, 500)),
        ("'2:3:1-2:3:MAX',", (2, 3, 1), (2, 3, 2**64)),
    ],
)
def test_a_cms_range_includes_both_ends(stream, text, first, last):
    skimdex, events = stream
    key = id_of if len(first) == 3 else lambda event: (event["run"], event["event"])
    expected = places(event for event in events if first <= key(event) <= last)
    assert expected and places(skimdex.rows("pick", "all.skx", "--list", "-", stdin=text)) == expected


def test_a_million_ids_are_each_found_or_named(stream):
    skimdex, events = stream
    wanted = [(run, lumi, event) for run in (1, 3) for lumi in range(1, 11) for event in range(50_000, 0, -1)]
    result = skimdex(
        *("pick", "all.skx", "--list", "-", "--format", "jsonl"),
        stdin="".join("{}:{}:{}\n".format(*each) for each in wanted),
        status=3,
    )
    found = [event for event in events if event["run"] != 2 and event["lumi"] <= 10]
    assert places(map(json.loads, result.stdout.splitlines())) == places(found)
    present = set(map(id_of, found))
    absent = ["{}:{}:{}".format(*each) for each in wanted if each not in present]
    assert result.stderr.partition("not found:")[2].split() == absent


@pytest.mark.parametrize("least", [0, 30])
def test_duplicates_are_the_passing_events_that_share_an_id(stream, least):
    skimdex, events = stream
    passing = [event for event in events if event["met"] >= least]
    copies = Counter(map(id_of, passing))
    result = skimdex("duplicates", "all.skx", f"met >= {least}", "--format", "jsonl")
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert places(rows) == places(event for event in passing if copies[id_of(event)] > 1)
    assert f"found {sum(count > 1 for count in copies.values())} ids" in result.stderr


def test_a_unique_skim_keeps_the_first_copy_and_says_what_it_dropped(stream, tmp_path):
    skimdex, events = stream
    passing = [event for event in events if event["met"] > 30]
    first = {}
    for event in passing:
        first.setdefault(id_of(event), event["met"])
    result = skimdex("skim", "all.skx", "met > 30", "--unique", "-o", tmp_path / "whole.root")
    assert uproot.open(tmp_path / "whole.root")["Events/met"].array().tolist() == list(first.values())
    assert f"dropped {len(passing) - len(first)} " in result.stderr
    for shard in range(3):
        skimdex("skim", "all.skx", "met > 30", "--unique", "--shard", f"{shard}/3", "-o", tmp_path / f"{shard}.root")
    shards = uproot.concatenate([f"{tmp_path}/{shard}.root:Events" for shard in range(3)])
    assert shards["met"].tolist() == list(first.values())


def test_compare_gives_the_three_sets(stream):
    skimdex, events = stream
    first = [event for event in events if event["file"] in ("0.root", "1.root") and event["met"] > 9]
    second = [event for event in events if event["file"] in ("2.root", "3.root") and event["met"] > 9]
    a, b = set(map(id_of, first)), set(map(id_of, second))
    command = ("compare", "[01].root", "some.skx", "met > 9")
    assert skimdex.rows(*command) == [{"both": len(a & b), "only_first": len(a - b), "only_second": len(b - a)}]
    for shown, side, ids in (("both", first, a & b), ("first", first, a - b), ("second", second, b - a)):
        assert places(skimdex.rows(*command, "--show", shown)) == places(each for each in side if id_of(each) in ids)


def test_compare_matches_ids_of_other_types_and_forms(skimdex, tmp_path):
    write_table(tmp_path / "a.root", run=np.array([1, 1, -1], np.int32), event=np.array([5, -1, 5], np.int64))
    events = np.array([5, 2**64 - 1, 5], np.uint64)
    write_table(tmp_path / "b.root", run=np.array([1, 1, 2**32 - 1], np.uint32), lumi=np.arange(3), event=events)
    assert skimdex.rows("compare", "a.root", "b.root") == [{"both": 1, "only_first": 2, "only_second": 2}]
    assert skimdex("compare", "a.root", "b.root", "--show", "both", "--format", "ids").stdout == "1:5\n"
