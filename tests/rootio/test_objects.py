"""Members of objects, read with no dictionaries, against what ROOT reads with them."""

from pathlib import Path

import pytest
from rootio.columns import differing, select_all, written_beside

LAYOUTS = ["split0", "split1", "split99", "objectwise"]


@pytest.fixture(scope="module")
def made(tmp_path_factory, pyroot):
    folder = tmp_path_factory.mktemp("objects")
    pyroot(Path(__file__).parent / "make_files.py", "objects", folder)
    return folder


# One test, since compiling the classes takes far longer than all the checks, and parallel runs would each do it.
def test_members_read_as_root_reads_them_and_the_rest_says_why_not(skimdex, made):
    for layout in LAYOUTS:
        path = made / f"{layout}.root"
        expected = written_beside(path)
        types = {row["name"]: row["type"] for row in skimdex.rows("info", path)}
        # In a split collection, the counter of these arrays lies in another branch.
        counted = [name for name in ("tracks.clusters", "event.tracks.clusters") if types[name] == "opaque[]"]
        assert layout != "split0" or counted == []
        expected = {name: values for name, values in expected.items() if name not in counted}
        assert len(expected) > 65
        assert differing(select_all(skimdex, path), expected) == [], layout

        skimdex("index", f"{layout}.skx", path)
        scattered = {name: values[3::17] for name, values in expected.items()}
        assert differing(select_all(skimdex, f"{layout}.skx", "row % 17 == 3"), scattered) == [], layout

        # The same from the cache, and from a skim by workers that have the dictionaries.
        skimdex("cache", "clear")
        skimdex("skim", f"{layout}.skx", "row % 17 == 3", "-o", f"{layout}.root", "--load", made / "classes.so")
        assert differing(select_all(skimdex, f"{layout}.root"), scattered) == [], layout
        hits = skimdex.rows("cache", "stats")[0]["hits"]
        assert differing(select_all(skimdex, f"{layout}.skx", "row % 17 == 3"), scattered) == [], layout
        assert skimdex.rows("cache", "stats")[0]["hits"] > hits

        notes = {row["name"]: row["note"] for row in skimdex.rows("info", f"{layout}.skx")}
        assert "HandWritten" in notes["event.odd"]
        assert "event.odd.value" not in notes
        assert {"event.bits", "event.owned.x", "tracks.partner"} <= expected.keys()
        assert "TObjArray" in notes["event.objects"]
        assert [types[name] for name in ("event.nested", "hits.samples")] == ["int32[][]", "int16[][]"]

        sizes = skimdex.rows("select", f"{layout}.skx", "--columns", "hits.size(),event.tracks.size()")
        assert [list(row.values()) for row in sizes] == [
            [len(hits), len(tracks)]
            for hits, tracks in zip(expected["hits.good"], expected["event.tracks.pt"], strict=True)
        ]
