"""Every public file is indexed whole, with no dictionaries."""

import pytest
import uproot
from rootio.public import TREES


def test_no_public_file_is_left_out(data):
    assert {path.name for path in (data / "root").iterdir() if path.read_bytes().startswith(b"root\0")} == set(TREES)


@pytest.mark.parametrize("name", TREES)
def test_all_that_can_be_read_can_be_a_tag(skimdex, data, name):
    path = data / "root" / name
    skimdex("index", "d.skx", path, "--tree", TREES[name], "--tags", "*")
    assert skimdex.count("d.skx") == uproot.open({path: TREES[name]}).num_entries
