"""A tree that is joined by event id gives what DuckDB's left join does."""

import awkward as ak
import duckdb
import numpy as np
import pyarrow.parquet as pq
import pytest
from conftest import Program
from made_events import as_columns, assert_holds, columns_in, events_of, write_dataset, write_tree
from serving import wait_for

JOIN = ("--join", "ml:Scores=scores/*.root")
COLUMNS = "run,event,ml.found,ml.score,ml.kind,ml.Hit_e"


def write_scores(folder, seed=3, files=3):
    """Writes shuffled scores for most events of runs 1 and 2, and for some that do not exist. Returns them."""
    random = np.random.default_rng(seed)
    places = random.permutation(3 * 3300)[:8000]
    hits = random.integers(0, 3, len(places))
    scores = {
        "run": (places // 3300 + 1).astype(np.int64),
        "event": (places % 3300).astype(np.uint64) + 2**63,
        "score": random.uniform(0, 1, len(places)),
        "kind": random.integers(-5, 5, len(places)).astype(np.int16),
        "nHit": hits.astype(np.int32),
        "Hit_e": ak.unflatten(random.uniform(0, 9, hits.sum()).astype(np.float32), hits),
    }
    for number in range(files):
        write_tree(folder / f"{number}.root", {name: own[number::files] for name, own in scores.items()}, "Scores")
    return ak.Array(scores)


def joined_by_duckdb(events, scores, where="true"):
    left, right = (ak.to_arrow_table(each, extensionarray=False) for each in (events[["run", "event", "met"]], scores))
    with duckdb.connect() as connection:
        connection.register("events", left)
        connection.register("ml", right)
        return (
            connection.sql(
                'SELECT events.run, events.event, ml.run IS NOT NULL AS "ml.found", score AS "ml.score", '
                'kind AS "ml.kind", Hit_e AS "ml.Hit_e" '
                f"FROM events LEFT JOIN ml USING (run, event) WHERE {where} ORDER BY 1, 2"
            )
            .to_arrow_table()
            .to_pylist()
        )


def joined_by_skimdex(skimdex, dataset="d.skx", cut=""):
    skimdex("select", dataset, cut, "--columns", COLUMNS, "-o", "out.parquet", "--force")
    return pq.read_table(skimdex.folder / "out.parquet").to_pylist()


def make(skimdex, *options):
    events, scores = write_dataset(skimdex), write_scores(skimdex.folder / "scores")
    skimdex("index", "d.skx", *JOIN, *options)
    return events, scores


@pytest.fixture(scope="module", params=["@default", "!ml.*"], ids=["tagged", "untagged"])
def made(tmp_path_factory, request):
    skimdex = Program(tmp_path_factory.mktemp("joins"))
    return skimdex, *make(skimdex, "--tags", request.param)


@pytest.mark.parametrize(
    ("cut", "where"),
    [
        ("", "true"),
        ("ml.score > 0.7 && met < 40", "score > 0.7 AND met < 40"),
        ("!ml.found", "ml.run IS NULL"),
        ("ml.kind != 0", "kind != 0"),
        ("ml.found && Sum$(ml.Hit_e) > 5", "list_sum(Hit_e) > 5"),
        ("Sum$(ml.Hit_e) < 5", "ml.run IS NOT NULL AND coalesce(list_sum(Hit_e), 0) < 5"),
    ],
)
def test_shuffled_incomplete_files_join_as_in_duckdb(made, cut, where):
    skimdex, events, scores = made
    expected = joined_by_duckdb(events, scores, where)
    assert 0 < len(expected) == skimdex.count("d.skx", cut)
    assert joined_by_skimdex(skimdex, cut=cut) == expected


def test_a_served_dataset_joins_too(made, skimdex, serve):
    owner, events, scores = made
    address = serve(owner.folder).url + "/d"
    assert joined_by_skimdex(skimdex, address, "ml.score > 0.5") == joined_by_duckdb(events, scores, "score > 0.5")


def test_a_skim_carries_the_matched_entries_and_reads_the_same(made, skimdex):
    owner, events, scores = made
    skimdex("skim", owner.folder / "d.skx", "met > 80", "-o", "skim.root")
    assert_holds(skimdex.folder / "skim.root", as_columns(events[events.met > 80]))
    expected = joined_by_duckdb(events, scores, "met > 80")
    carried = columns_in(skimdex.folder / "skim.root", "ml")
    assert carried["found"].tolist() == [row["ml.found"] for row in expected]
    assert carried["Hit_e"].tolist() == [row["ml.Hit_e"] or [] for row in expected]
    skimdex("index", "again.skx", "skim.root", "--tree", "Events", "--id", "run,event", "--join", "ml")
    assert joined_by_skimdex(skimdex, "again.skx") == expected


def test_it_follows_changes_on_either_side(skimdex):
    events, scores = make(skimdex)
    scores = write_scores(skimdex.folder / "scores", seed=4, files=4)
    assert "scores/" in skimdex("check", "d.skx", status=None).stdout
    assert "scores/" in skimdex("select", "d.skx", "", "--columns", "ml.Hit_e", status=1).stderr
    skimdex("index", "d.skx")
    assert joined_by_skimdex(skimdex) == joined_by_duckdb(events, scores)

    events = write_dataset(skimdex, runs=(1, 2, 3))
    assert joined_by_skimdex(skimdex) == joined_by_duckdb(events, scores)

    (skimdex.folder / "scores/3.root").unlink()
    skimdex("index", "d.skx")
    assert joined_by_skimdex(skimdex) == joined_by_duckdb(events, scores[np.arange(len(scores)) % 4 != 3])
    skimdex("check", "d.skx", "--deep")

    skimdex("index", "d.skx", "--join", "!ml")
    assert "ml.score" in skimdex("count", "d.skx", "ml.score > 0", status=2).stderr


def test_a_watched_dataset_joins_each_new_file(skimdex, tmp_path):
    scores = write_scores(tmp_path / "scores")
    parts = [ak.Array(events_of(run, 3000)) for run in (1, 2)]
    (tmp_path / "data").mkdir()
    watcher = skimdex.start("index", "d.skx", "data/*.root", "--id", "run,event", *JOIN, "--watch", "--interval", 0.1)
    try:
        for run in (1, 2):
            write_tree(tmp_path / "next.root", events_of(run, 3000))
            (tmp_path / "next.root").rename(tmp_path / f"data/{run}.root")
            wait_for(lambda run=run: (tmp_path / f"d.skx/versions/{run}").exists() or watcher.poll() is not None)
            assert joined_by_skimdex(skimdex) == joined_by_duckdb(ak.concatenate(parts[:run]), scores)
    finally:
        watcher.terminate()
        watcher.communicate(timeout=60)


def test_an_id_that_it_holds_twice_is_an_error(skimdex):
    write_dataset(skimdex)
    write_scores(skimdex.folder / "scores")
    (skimdex.folder / "scores/copy.root").write_bytes((skimdex.folder / "scores/1.root").read_bytes())
    said = skimdex("index", "d.skx", *JOIN, status=None)
    assert said.returncode != 0 and all(word in said.stderr for word in ("twice", "1.root", "copy.root"))
    assert "ml.score" in skimdex("count", "d.skx", "ml.score > 0", status=2).stderr


def test_a_tree_without_the_ids_is_refused(skimdex):
    write_dataset(skimdex)
    write_tree(skimdex.folder / "scores/0.root", {"run": np.ones(3, np.int32), "score": np.ones(3)}, "Scores")
    said = skimdex("index", "d.skx", *JOIN, status=None)
    assert said.returncode != 0 and "event" in said.stderr and "ml" in said.stderr
