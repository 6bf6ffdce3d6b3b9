"""Columns and descriptions that were read once come from the cache, and change no answer."""

import os
import random
import signal
import struct

import awkward as ak
import numpy as np
import pytest
import uproot
from conftest import FAULTY, NO_WORKER, Program, run_python, write_events, write_table
from serving import children_of, wait_for, workers_of
from storage_servers import Web

from bench.dask_cluster import Cluster

STRIPE = 65_536
HINT = "this cut read the files"


def made_events(seed, count):
    generator = np.random.default_rng(seed)
    lengths = generator.poisson(2, count)
    return {
        "run": np.full(count, seed % 1000, np.int32),
        "lumi": (np.arange(count) // 1000).astype(np.int32),
        "event": np.arange(count, dtype=np.int64),
        "met": generator.exponential(30, count).astype(np.float32),
        "hits": generator.integers(-5, 100, count).astype(np.int16),
        "pt": ak.unflatten(generator.exponential(20, lengths.sum()).astype(np.float32), lengths),
    }


def stats(skimdex, **options):
    return skimdex.rows("cache", "stats", **options)[0]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """Each form has a file of two stripes and a bit, after one that shifts it against the blocks of a segment."""
    program = Program(tmp_path_factory.mktemp("samples"))
    for number, count in enumerate((1234, 2 * STRIPE + 77)):
        write_table(program.folder / f"ttree/{number}.root", **made_events(number + 1, count))
    program("index", "d.skx", "ttree", "--tags", "hits")
    (program.folder / "rntuple").mkdir()
    for name in ("0.root", "1.root"):
        program("skim", f"ttree/{name}", "-o", f"rntuple/{name}", "--as", "rntuple")
    return program.folder


@pytest.fixture(params=["ttree", "rntuple", "d.skx", "web"])
def source(request, samples):
    if request.param != "web":
        yield samples / request.param
        return
    with Web(samples, None) as web:
        yield f"{web.url}/ttree/1.root"


def test_the_next_question_starts_no_worker(skimdex, source, tmp_path):
    with uproot.recreate(tmp_path / "sf.root") as file:
        file["factor"] = np.array([0.5, 2.0]), np.array([0.0, 30, 1000])
    (tmp_path / "mask.json").write_text('{"2": [[3, 40]]}')

    def questions(low):
        (tmp_path / "a.yaml").write_text(
            "tables: {sf: 'sf.root:factor'}\nweight: sf(met)\n"
            f"regions: {{hard: ['met > {low}']}}\nhistograms: {{pt: {{of: pt, bins: 5, range: [0, 100]}}}}\n"
        )
        return [
            ("count", source, f"met > {low} && Sum$(pt > {low}) >= 2"),
            ("hist", source, "pt", f"hits > {low}", "--range", "0,100"),
            ("select", source, f"met > {low} && entry % 20 == 0", "--columns", "entry,event,pt,len(pt)"),
            ("cutflow", source, f"met > {low}", "len(pt) > 1", "--mask", "mask.json"),
            ("fill", source, "a.yaml", "--format", "csv"),
            ("pick", source, f"2:0:{low}", "--columns", "met"),
        ]

    for question in questions(10):
        assert HINT not in skimdex(*question).stderr
    for question in questions(25):
        assert skimdex(*question, env=NO_WORKER).stdout == skimdex(*question, "--no-cache").stdout
    assert "did you mean met" in skimdex("count", source, "mett > 3", env=NO_WORKER, status=2).stderr


def test_a_file_is_known_by_itself_in_any_glob(skimdex, samples):
    skimdex.count(samples / "ttree", "met > 5")
    for name in ("0.root", "1.root", "[1].root"):
        assert int(skimdex("count", samples / "ttree" / name, "met > 9", env=NO_WORKER).stdout) > 0
    info = ("info", samples / "ttree/1.root")
    assert skimdex(*info, env=NO_WORKER).stdout == skimdex(*info, "--no-cache").stdout
    skimdex("cache", "clear")
    assert "SKIMDEX_WORKER_TIMEOUT" in skimdex(*info, env=NO_WORKER, status=2).stderr


def test_a_few_survivors_are_read_alone_until_that_has_cost_more(skimdex, samples):
    dataset = samples / "d.skx"
    for low in range(3):
        assert HINT in skimdex("count", dataset, f"run == 2 && event < 50 && met > {low}").stderr
    assert stats(skimdex)["columns"] == 0
    # One event in 500 lies in every basket.
    assert HINT in skimdex("count", dataset, "run == 2 && event % 500 == 0 && met > 1").stderr
    assert stats(skimdex)["columns"] == 0
    skimdex.count(dataset, "run == 2 && event % 500 == 0 && met > 2")
    skimdex.count(dataset, "run == 2 && event % 500 == 0 && met > 3")
    assert stats(skimdex)["columns"] == 1
    assert skimdex("count", dataset, f"run == 2 && event < {STRIPE} && met >= 0", env=NO_WORKER).stdout == f"{STRIPE}\n"


def test_a_large_listing_of_some_events_keeps_its_columns_the_second_time(skimdex, samples):
    listing = ("select", samples / "ttree", "event % 10 == 0", "--columns", "run,lumi,met,hits,pt")
    first = skimdex(*listing).stdout
    assert stats(skimdex)["columns"] == 2
    assert skimdex(*listing).stdout == skimdex(*listing, env=NO_WORKER).stdout == first


def test_cached_terms_spare_the_others_their_events(skimdex, samples):
    skimdex.count(samples / "ttree", "met > 5")
    assert skimdex("count", samples / "ttree", "met > 1e6 && Sum$(pt) > 5", env=NO_WORKER).stdout == "0\n"
    cut = "met > 250 && Sum$(pt) > 5"
    assert skimdex.count(samples / "ttree", cut) == skimdex.count(samples / "ttree", cut, "--no-cache") > 0
    assert stats(skimdex)["columns"] == 2


def test_a_file_that_is_cached_in_part_is_not_remembered_in_part(skimdex, samples):
    cut = f"run == 2 && (event < {STRIPE} || event == {STRIPE + 5}) && met >= 0"
    assert skimdex.count(samples / "d.skx", cut) == STRIPE + 1
    for pack in skimdex.cache.rglob("*.pack"):
        pack.unlink()
    assert skimdex.count(samples / "d.skx", cut) == STRIPE + 1


def test_explain_and_stats_say_what_comes_from_where(skimdex, samples):
    explain = ("explain", samples / "d.skx", "hits > 5 && met > 3 && Sum$(pt) > 9")

    def sources():
        return [row["answered_from"] for row in skimdex.rows(*explain)]

    assert sources() == ["index", "files", "files"] and stats(skimdex)["columns"] == 0
    skimdex.count(samples / "d.skx", "met > 0")
    assert sources() == ["index", "cache", "files"]
    assert "from the cache: met\nto read from files: pt for " in skimdex(*explain).stdout
    skimdex.count(*explain[1:])
    assert sources() == ["index", "cache", "cache"]
    assert "from the cache: met, pt\nto read from files: nothing" in skimdex(*explain).stdout
    shown = stats(skimdex)
    assert shown["columns"] == 4 and shown["events"] == 0 and 10 * STRIPE < shown["column_bytes"] < shown["bytes"]


def test_index_takes_over_the_columns_that_are_there(skimdex, samples):
    cut = "met > 9 && Sum$(pt) > 30"
    index = (samples / "ttree", "--tags", "met,pt")
    assert "of events" in skimdex("index", "cold.skx", *index).stderr
    count = skimdex.count(samples / "ttree", cut)
    skimdex("sum", samples / "ttree", "run + lumi + event + Length$(pt)")
    assert "of events" not in skimdex("index", "warm.skx", *index).stderr
    assert skimdex("count", "warm.skx", cut, "--no-cache", env=NO_WORKER).stdout == f"{count}\n"
    columns = ("--columns", "run,lumi,event,met,pt", "--format", "csv")
    assert skimdex("select", "warm.skx", *columns).stdout == skimdex("select", "cold.skx", *columns).stdout


def test_a_change_under_the_same_size_and_time_is_seen(skimdex, tmp_path):
    """The change is in the middle of the file, where its identity does not look."""
    skimdex("sample", "data", "--kind", "tags", "--events", 50_000, "--compression", "none")
    source = tmp_path / "data/tags_0000.root"
    old = skimdex.rows("select", source, "met >= 0", "--columns", "met")[25_000]["met"]
    skimdex("index", "d.skx", source, "--tags", "@none")
    assert skimdex.count(source, "met < 0") == skimdex.count("d.skx", "met < 0") == 0
    before, stored = source.stat(), source.read_bytes()
    place = stored.index(struct.pack(">f", old))
    assert 70_000 < place < len(stored) - 70_000
    source.write_bytes(stored[:place] + struct.pack(">f", -1) + stored[place + 4 :])
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert skimdex.count(source, "met < 0") == 1
    assert "checksum" in skimdex("count", "d.skx", "met < 0", status=1).stderr


def test_open_files_that_are_replaced_are_not_answered_from_the_cache(skimdex, tmp_path):
    skimdex("sample", "data", "--kind", "tags", "--events", 50_000, "--compression", "none")
    script = """
import os, struct, skimdex
path = "data/tags_0000.root"
files = skimdex.open(path)
old = files.select("entry == 25000")["met"][0]
files.warm("entry == 25000")
cuts = ("entry == 25000 && met < 0", "met < 0")
print(*map(files.count, cuts))
before, stored = os.stat(path), open(path, "rb").read()
with open(path, "r+b") as file:
    os.pwrite(file.fileno(), struct.pack(">f", -1), stored.index(struct.pack(">f", old)))
os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
print(*map(files.count, cuts))
"""
    assert run_python(skimdex, script) == "0 0\n1 1\n"


def test_damage_is_named_and_mended(skimdex, samples):
    question = ("sum", samples / "ttree", "Sum$(pt)")
    right = skimdex(*question).stdout
    pack = max(skimdex.cache.rglob("*.pack"), key=lambda path: path.stat().st_size)
    stored = bytearray(pack.read_bytes())
    stored[len(stored) // 3] ^= 1
    pack.write_bytes(stored)
    result = skimdex(*question)
    assert result.stdout == right and "damaged" in result.stderr
    result = skimdex(*question, env=NO_WORKER)
    assert (result.stdout, result.stderr) == (right, "")


def test_a_full_disk_or_a_kill_costs_no_answer(skimdex, samples):
    question = ("count", samples / "ttree", "met > 40")
    right = skimdex(*question, "--no-cache").stdout
    for full in (".columns", ".pack"):
        result = skimdex(*question, env=FAULTY | {"FULL_AT": full})
        assert result.stdout == right and "going on without the cache" in result.stderr
    process = skimdex.start(*question, env=FAULTY | {"STUCK_AT": ".columns"})
    wait_for(lambda: any(skimdex.cache.rglob("*.hanging")))
    process.send_signal(signal.SIGKILL)
    process.communicate()
    assert skimdex(*question).stdout == right
    wait_for(lambda: not any(skimdex.cache.rglob("*.columns")))


def test_columns_that_do_not_fit_leave_those_that_do(skimdex, samples):
    small = {"SKIMDEX_CACHE_SIZE": "500 kB"}
    sizes = set()
    for low in range(4):
        assert HINT in skimdex("count", samples / "ttree", f"met > {low}", env=small).stderr
        shown = stats(skimdex, env=small)
        assert 0 < shown["column_bytes"] < shown["bytes"] < 500_000
        sizes.add(shown["column_bytes"])
    assert len(sizes) == 1


def test_a_column_in_daily_use_outlasts_one_used_once(skimdex, samples):
    small = {"SKIMDEX_CACHE_SIZE": "1 MB"}
    for low in range(3):
        skimdex("count", samples / "ttree", f"met > {low}", env=small)
    skimdex("count", samples / "ttree", "Sum$(pt) > 3", env=small)
    skimdex("count", samples / "ttree", "met > 7", env=small | NO_WORKER)


def test_commands_share_the_cache_at_the_same_time(skimdex, samples):
    cuts = [f"met > {low} && Sum$(pt) > hits" for low in range(6)]
    right = [skimdex("count", samples / "d.skx", cut, "--no-cache").stdout for cut in cuts]
    for limit in ("2 MB", "1 GB"):
        env = {"SKIMDEX_CACHE_SIZE": limit}
        running = [skimdex.start("count", samples / "d.skx", cut, env=env) for cut in cuts]
        results = [process.communicate(timeout=600) for process in running]
        assert [stdout for stdout, _ in results] == right
        assert not any("warning" in stderr for _, stderr in results)
    assert stats(skimdex)["columns"] == 6


def test_one_file_is_divided_among_workers_that_share_one_root(skimdex, tmp_path):
    write_events(tmp_path / "a-hang.root", 1, events=4 * STRIPE)
    skimdex("index", "d.skx", "a-hang.root")
    process = skimdex.start("count", "d.skx", "Sum$(pt) > 5", "--threads", 3, env=FAULTY)
    try:
        wait_for(lambda: len(workers_of(process.pid)) == 3)
        assert len(children_of(process.pid)) == 1
    finally:
        process.kill()
        process.communicate()


def test_a_server_keeps_columns(skimdex, serve, samples):
    server = serve(samples)
    assert int(skimdex("count", f"{server.url}/d", "met > 5").stdout) > 0
    assert [row["answered_from"] for row in skimdex.rows("explain", f"{server.url}/d", "met > 50")] == ["cache"]
    assert skimdex.count(f"{server.url}/d", "met > 50") == skimdex.count(samples / "d.skx", "met > 50", "--no-cache")


def test_dask_workers_keep_columns_and_get_the_same_stripes_again(skimdex, tmp_path):
    for number in range(6):
        write_table(tmp_path / f"data/{number}.root", **made_events(number, STRIPE + 5000))
    skimdex("index", "d.skx", "data", "--tags", "hits")

    def ask(low, *options):
        rows = skimdex("select", "d.skx", f"met > {low}", "--columns", "entry,pt", *options).stdout
        return rows, skimdex("hist", "d.skx", "pt", f"hits > {low}", "--range", "0,90", *options).stdout

    with Cluster(tmp_path / "dask", 2, {"DASK_DISTRIBUTED__SCHEDULER__WORK_STEALING": "False"}) as cluster:

        def kept_bytes():
            return [
                stats(skimdex, env={"SKIMDEX_CACHE": str(cluster.folder / f"cache{n}")})["column_bytes"] for n in (1, 2)
            ]

        assert ask(70, "--scheduler", cluster.address) == ask(70, "--no-cache")
        first = kept_bytes()
        assert sum(first) > 6 * STRIPE * 12
        assert ask(80, "--scheduler", cluster.address) == ask(80, "--no-cache")
        assert kept_bytes() == first
        assert stats(skimdex)["columns"] == 0


class Files:
    """Three files that change, and what NumPy makes of them."""

    def __init__(self, skimdex, chooser):
        self.skimdex, self.chooser, self.events = skimdex, chooser, {}
        for name in "abc":
            self.rewrite(name)
        self.index()

    def rewrite(self, name):
        self.events[name] = made_events(self.chooser.randrange(10**6), self.chooser.choice([9, 3000, 70_000, 140_000]))
        write_table(self.skimdex.folder / f"data/{name}.root", **self.events[name])

    def index(self):
        self.skimdex("index", "some.skx", "data", "--tags", "hits")
        self.skimdex("index", "all.skx", "data", "--tags", "*", "--no-cache")

    def question(self):
        """Returns a verb with its arguments, and the right output in CSV."""
        events = {name: ak.concatenate([own[name] for own in self.events.values()]) for name in self.events["a"]}
        low, step = self.chooser.randrange(60), self.chooser.choice([1, 7, 900])
        terms = [
            (f"met > {low}", events["met"] > low),
            (f"hits < {low + 30}", events["hits"] < low + 30),
            (f"Sum$(pt > {low}) >= 1", ak.any(events["pt"] > low, axis=1)),
            (f"event % {step} == 0", events["event"] % step == 0),
            ("(len(pt) > 2 || hits > 50)", (ak.num(events["pt"]) > 2) | (events["hits"] > 50)),
        ]
        texts, masks = zip(*self.chooser.sample(terms, self.chooser.randint(1, 3)), strict=True)
        cut, passes = " && ".join(texts), np.logical_and.reduce([ak.to_numpy(mask) for mask in masks])
        hard = ak.sum(events["pt"] > 25, axis=1)[passes]
        listed = "".join(
            f"{event},{n}\n" for event, n in zip(events["event"][passes].tolist(), hard.tolist(), strict=True)
        )
        return self.chooser.choice(
            [
                (("count", cut), f"{passes.sum()}\n"),
                (("sum", "Sum$(pt > 25) * hits", cut), f"{ak.sum(hard * events['hits'][passes])}\n"),
                (("select", cut, "--columns", "event,Sum$(pt > 25)"), listed),
            ]
        )


def damage(cache, chooser):
    if paths := sorted(path for path in cache.rglob("*.*") if path.is_file() and path.stat().st_size > 0):
        path = chooser.choice(paths)
        stored = bytearray(path.read_bytes())
        for _ in range(20):
            stored[chooser.randrange(len(stored))] ^= 1 << chooser.randrange(8)
        path.write_bytes(stored[: chooser.choice([len(stored), chooser.randrange(len(stored))])])


@pytest.mark.parametrize("seed", [1, 2])
def test_cached_uncached_and_indexed_answers_are_equal(skimdex, seed):
    chooser = random.Random(seed)
    files = Files(skimdex, chooser)
    ways = set()
    for step in range(14):
        if step % 5 == 4:
            files.rewrite(chooser.choice("abc"))
            files.index()
        if step % 3 == 2:
            damage(skimdex.cache, chooser)
        env = {"SKIMDEX_CACHE_SIZE": chooser.choice(["300 kB", "2 MB", "1 GB", "1 GB"])}
        (verb, *arguments), right = files.question()
        for source, *options in (["data"], ["some.skx"], ["data"], ["some.skx"], ["data", "--no-cache"], ["all.skx"]):
            result = skimdex(verb, source, *arguments, *options, "--format", "csv", env=env)
            assert result.stdout.partition("\n")[2] == right, (step, source, arguments)
            ways |= {word for word in ("damaged", HINT) if word in result.stderr and not options}
    assert ways == {"damaged", HINT}
