"""Columns of the public files that uproot cannot read exactly, against ROOT's TTreeFormula."""

import fnmatch
import json
from pathlib import Path

import pytest
from rootio.columns import select_all


@pytest.mark.parametrize(
    ("name", "tree", "pattern", "count"),
    [
        ("uproot-double32-float16.root", "tree", "[df]*", 10),
        ("detsim.root", "Event/Gen/GenEvt", "*.m_[aems]*", 7),
        ("detsim.root", "Event/Gen/GenEvt", "*_unit", 2),
        ("test_full_mc_evt_1.dst", "Event", "EventNavigator.*", 8),
        ("uproot-issue243.root", "triggerList", "*.second", 1),
        ("uproot-small-dy-nooffsets.root", "tree", "Jet_*", 2),
    ],
)
def test_columns_read_as_in_root(skimdex, data, pyroot, name, tree, pattern, count):
    path = data / "root" / name
    found = select_all(skimdex, path, "--tree", tree)
    columns = fnmatch.filter(found, pattern)
    expected = json.loads(pyroot(Path(__file__).parent / "root_judge.py", path, tree, *columns))
    assert len(columns) == count
    assert [column for column in columns if found[column] != expected[column]] == []
