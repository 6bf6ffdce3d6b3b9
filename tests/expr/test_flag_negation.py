"""On flags, ~ means "not", as it does in NumPy."""

import json

import awkward as ak
import numpy as np
from conftest import write_table
from live import lines_of, write_pipeline


def test_a_flag_of_a_public_file(skimdex, data):
    assert skimdex.count(data / "faults/nano-like.root", "~Flag_ok") == 250


def test_tags_files_and_definitions_agree_with_numpy(skimdex, tmp_path):
    x = np.arange(12, dtype=np.int32)
    ok, tight = x % 4 == 0, ak.Array([[True, i % 3 > 0][: i % 4] for i in range(12)])
    write_table(tmp_path / "a.root", x=x, ok=ok, tight=tight)
    skimdex("index", "d.skx", "a.root", "--tags", "*", "--define", "bad=~ok")
    for cut, passing in {
        "~ok": ~ok,
        "~(x > 2) | (~ok & (x > 9))": ~(x > 2) | (~ok & (x > 9)),
        "~tight": ak.any(~tight, axis=1),
        "Sum$(~tight) == 1": ak.sum(~tight, axis=1) == 1,
        "~x == -4": ~x == -4,
    }.items():
        assert skimdex.count("d.skx", cut) == skimdex.count("a.root", cut) == ak.sum(passing), cut
    assert [row["bad"] for row in skimdex.rows("select", "d.skx", "--columns", "bad")] == (~ok).tolist()


def test_a_flag_that_other_files_hold_as_an_integer_is_refused(skimdex, tmp_path):
    write_table(tmp_path / "a.root", ok=np.array([True, False]))
    write_table(tmp_path / "b.root", ok=np.array([1, 0], np.uint8))
    assert "write !x" in skimdex("count", "?.root", "~ok", status=2).stderr
    assert skimdex.count("?.root", "!ok") == 2


def test_records_in_pipelines_and_rules(skimdex, tmp_path):
    events = [
        {"n": 1, "ok": True, "pt": [1, 2], "tight": [True, False]},
        {"n": 2, "ok": False, "pt": [], "tight": []},
        {"n": 3},
    ]
    (tmp_path / "e.jsonl").write_text(lines_of(events))
    steps = {"define": {"bad": "~ok", "loose": "pt[~tight]"}}, {"write": "-", "fields": ["bad", "loose"]}
    written = skimdex("run", write_pipeline(tmp_path / "p.yaml", {"jsonl": "e.jsonl"}, *steps)).stdout.splitlines()
    assert list(map(json.loads, written))[:2] == [{"bad": False, "loose": [2]}, {"bad": True, "loose": []}]
    (tmp_path / "r.yaml").write_text(json.dumps({"rules": [{"name": "r", "if": "~ok", "do": [{"log": "{n}"}]}]}))
    assert [row["message"] for row in skimdex.rows("rules", "run", "r.yaml", "e.jsonl")] == ["2"]
