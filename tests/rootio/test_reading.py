"""Leaves and RNTuple fields of every type and shape, and damaged files. Objects and public files are in reading/."""

import random
from pathlib import Path

import awkward
import pytest
import uproot
from rootio.columns import by_column, differing, select_all, written_beside

ENTRIES = 300


@pytest.fixture(scope="module")
def made(tmp_path_factory, pyroot):
    folder = tmp_path_factory.mktemp("made")
    pyroot(Path(__file__).parent / "make_files.py", "plain", folder)
    return folder


@pytest.mark.parametrize("storage", ["none", "zlib", "lzma", "lz4", "zstd", "generated", "embedded", "both"])
def test_every_leaf_type_and_shape_reads_as_written(skimdex, made, storage):
    path = made / f"leaves-{storage}.root"
    expected = written_beside(path)
    found = select_all(skimdex, path)
    assert found.keys() == expected.keys()
    assert differing(found, expected) == []


def test_leaves_come_back_from_the_index_as_written(skimdex, made):
    skimdex("index", "d.skx", made / "leaves-zlib.root", "--tags", "*")
    assert differing(select_all(skimdex, "d.skx"), written_beside(made / "leaves-zlib.root")) == []


@pytest.mark.parametrize("storage", ["zlib", "generated"])
def test_scattered_entries_read_as_they_do_among_all(skimdex, made, storage):
    path = made / f"leaves-{storage}.root"
    skimdex("index", "d.skx", path, "--tags", "row")
    expected = {name: values[5::23] for name, values in written_beside(path).items()}
    assert differing(select_all(skimdex, "d.skx", "row % 23 == 5"), expected) == []


def test_info_gives_each_leaf_its_own_type(skimdex, made):
    types = {row["name"]: row["type"] for row in skimdex.rows("info", made / "leaves-zlib.root")}
    integers = [f"{sign}int{bits}" for bits in (8, 16, 32, 64, 64) for sign in ("", "u")]
    expected = ["bool", *integers, "float", "double", "float", "double", "float", "double", "float"]
    assert [types[f"one{number}"] for number in range(len(expected))] == expected
    assert [types[f"counted{number}"] for number in range(len(expected))] == [f"{name}[]" for name in expected]
    assert (types["text"], types["vector"], types["mixed.items"]) == ("text", "double[]", "int32[]")


def test_an_array_of_rows_is_subscripted_by_row_and_column(skimdex, made):
    path = made / "leaves-zlib.root"
    expected = written_beside(path)
    rows = skimdex.rows("select", path, "--columns", "fixed5[1][2],rows5[1][0]")
    assert [list(row.values()) for row in rows] == [
        [fixed[5], counted[2] if len(counted) > 2 else None]
        for fixed, counted in zip(expected["fixed5"], expected["rows5"], strict=True)
    ]


def library_values(row):
    """What library_types.cxx writes."""
    return {
        "leaves.row": row,
        "leaves.word": "" if row % 2 else "even",
        "odd name/s": row,
        "array": [7, row],
        "not_finite": ["nan", "-inf"],
        "chars": [-3] * row,
        "flags": [row % 2 == 0] * row,
        "wide": [2**64 - 1] * row,
        "words": ["word"] * row,
        "pairs.first": [row] * row,
        "pairs.second": [8] * row,
        "map.first": list(range(row + 1)),
        "map.second": [-key for key in range(row + 1)],
        "rvec": [1.5] * row,
        "modern.fCoordinates.fX": row,
        "modern.fCoordinates.fT": 4,
        "classic.fP.fX": row,
        "classic.fE": 7,
        "old.fP.fX": row,
        "old.fE": 7,
        "clones.fX": list(range(row + 1)),
    }


def test_the_types_that_come_with_root_read_as_written(skimdex, made):
    expected = by_column([library_values(row) for row in range(5)])
    assert differing(select_all(skimdex, made / "library.root"), expected) == []


def test_a_column_is_found_by_its_path_or_the_end_of_it(skimdex, made):
    cut = "row == 3 && leaves.row == 3 && `odd name/s` == 3 && other == 3 && fCoordinates.fX == 3 && fT == 4"
    assert skimdex.count(made / "library.root", cut) == 1
    ambiguous = skimdex("count", made / "library.root", "fE > 0", status=2).stderr
    assert "classic.fE" in ambiguous
    assert "old.fE" in ambiguous


def test_a_basket_of_several_compressed_blocks_reads_whole(skimdex, made):
    assert skimdex.count(made / "huge.root", "Sum(x) == 7500001 && x[2499999] == 4") == 1


@pytest.mark.parametrize("make", ["mktree", "mkrntuple"])
def test_what_uproot_writes_reads_as_written(skimdex, tmp_path, make):
    rows = [{"id": 2**62 + row, "flag": row % 3 == 0, "word": "w" * row, "items": [row / 2] * row} for row in range(9)]
    columns = awkward.unzip(awkward.Array(rows), how=dict)
    with uproot.recreate(tmp_path / "a.root") as file:
        getattr(file, make)("Events", columns).extend(columns)
    assert differing(select_all(skimdex, "a.root"), by_column(rows * 2)) == []


def test_a_branch_added_late_is_refused_rather_than_shifted(skimdex, made):
    result = skimdex("select", made / "uneven.root", "--columns", "early,late", status=2)
    assert "only 2 of the 5 entries" in result.stderr
    assert select_all(skimdex, made / "uneven.root") == {"early": [[0], [1], [2], [3], [4]]}


def test_a_circular_tree_gives_its_last_entries(skimdex, made):
    found = select_all(skimdex, made / "circular.root")
    kept = range(130 - uproot.open(made / "circular.root")["Events"].num_entries, 130)
    assert 0 < len(kept) <= 50
    assert found == {"x": [[x] for x in kept], "vector": [[x] * (x % 3) for x in kept]}


def test_files_that_were_never_closed_are_refused(skimdex, made):
    unclosed = sorted(made.glob("unclosed-*.root"))
    result = skimdex("index", "d.skx", made / "uneven.root", *unclosed, status=3)
    assert len(unclosed) == 3
    for path in unclosed:
        assert any(path.name in line and "never closed" in line for line in result.stderr.splitlines())
    assert skimdex.count("d.skx") == 5


def field_values(row):
    """What ntuple_fields.cxx writes."""
    size = row % 4
    return {
        "row": row,
        "flag": row % 3 == 0,
        "letter": row % 100,
        "id": 2**64 - 1 - row,
        "atomic": -row,
        "text": "x" * size,
        "grid": [1, row / 2, row * 2, 3],
        "rvec": [row / 4] * size,
        "flags": [row % 5 == 0] * size,
        "words": [str(row)] * size,
        "corners": [row, -row] * size,
        "pairs.first": [row] * size,
        "pairs.second": [row / 2] * size,
        "bits": [bool(row >> bit & 1) for bit in range(10)],
        "maybe": [row] if size else [],
        "nested": [1, 2] * size,
        "half": row,
        "truncated": row,
        "quantized": row,
        "narrow": row / 4,
        "map.first": ["a", "b"],
        "map.second": [row, size],
        "late": row if row >= 100 else 0,
        "late_items": [row] * size if row >= 100 else [],
    }


@pytest.mark.parametrize("step", [1, 13])
def test_rntuple_fields_read_as_written(skimdex, made, step):
    expected = by_column([field_values(row) for row in range(0, ENTRIES, step)])
    found = select_all(skimdex, made / "fields.root", f"row % {step} == 0")
    assert found.keys() == expected.keys()
    assert differing(found, expected) == []


def test_rntuple_fields_that_cannot_be_read_say_why_and_keep_their_lengths(skimdex, made):
    notes = {row["name"]: row["note"] for row in skimdex.rows("info", made / "fields.root") if row["note"]}
    assert notes.keys() == {"pairs", "map", "either"}
    assert "variant" in notes["either"]
    assert skimdex.count(made / "fields.root", "nested.size() == row % 4 && pairs.size() == row % 4") == ENTRIES


def flipped_copies(source, positions, folder):
    """A copy of the file for each position, with one bit there flipped."""
    rng = random.Random(7)
    paths = [folder / f"flip-{position:06}.root" for position in positions]
    for position, path in zip(positions, paths, strict=True):
        content = bytearray(source.read_bytes())
        content[position] ^= 1 << rng.randrange(8)
        path.write_bytes(content)
    return paths


def refused_copies(skimdex, sound, copies, columns):
    """Indexes the copies, checks that each is either named or read like the sound file, and returns those named."""
    result = skimdex("index", "d.skx", sound, *copies, "--tags", "*", status=3)
    by_file = {}
    for row in skimdex.rows("select", "d.skx", "--columns", f"file,{columns}"):
        by_file.setdefault(Path(row.pop("file")).name, []).append(row)
    assert len(by_file[sound.name]) == ENTRIES
    assert [name for name, rows in by_file.items() if rows != by_file[sound.name]] == []
    refused = [path for path in copies if path.name not in by_file]
    for path in refused:
        assert any(path.name in line and "damaged" in line for line in result.stderr.splitlines()), path.name
    return refused


def basket_records(path):
    """For the one basket of each branch: where its key starts, where its content starts, and where it ends."""
    for branch in uproot.open(path)["Events"].branches:
        key = branch.basket_key(0)
        assert (branch.num_baskets, key.is_compressed) == (1, True)
        yield key.fSeekKey, key.fSeekKey + key.fKeylen, key.fSeekKey + key.fNbytes


@pytest.mark.parametrize("codec", ["zlib", "lzma", "lz4"])
def test_a_flipped_bit_in_a_checksummed_basket_never_gives_a_wrong_value(skimdex, made, tmp_path, codec):
    sound = made / f"compressible-{codec}.root"
    positions = [at for _, content, end in basket_records(sound) for at in range(content, end, (end - content) // 20)]
    copies = flipped_copies(sound, positions, tmp_path)
    assert len(refused_copies(skimdex, sound, copies, "n,items,vector")) > 0.8 * len(copies)


def test_a_flipped_bit_in_the_key_of_a_basket_never_gives_a_wrong_value(skimdex, made, tmp_path):
    sound = made / "compressible-zlib.root"
    positions = [at for start, content, _ in basket_records(sound) for at in range(start, content)]
    copies = flipped_copies(sound, positions, tmp_path)
    # Much of a key, such as its date and names, has no bearing on the values.
    assert len(refused_copies(skimdex, sound, copies, "n,items,vector")) > 0.25 * len(copies)


def test_a_flipped_bit_in_an_rntuple_page_never_gives_a_wrong_value(skimdex, made, tmp_path):
    sound = made / "fields.root"
    copies = flipped_copies(sound, range(2000, 20000, 601), tmp_path)
    assert len(refused_copies(skimdex, sound, copies, ",".join(field_values(0)))) > 0.5 * len(copies)


def test_damage_names_the_branch_and_spares_the_others(skimdex, made, tmp_path):
    sound = made / "compressible-zlib.root"
    _, content, end = list(basket_records(sound))[-1]
    (damaged,) = flipped_copies(sound, [(content + end) // 2], tmp_path)
    result = skimdex("count", damaged, "Sum(vector) > 0", status=None)
    assert result.returncode in (1, 3)
    assert damaged.name in result.stderr
    assert "branch vector" in result.stderr
    assert skimdex.count(damaged, "items.size() == 3") == ENTRIES // 4
