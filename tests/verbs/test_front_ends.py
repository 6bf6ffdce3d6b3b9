"""Each reading verb gives what NumPy does, from every front end, on a local, a served and a Dask dataset."""

import json
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from conftest import BIN, Program, write_table
from front_ends import AGGREGATES, Client, CommandLine, Http, output_name, read_output
from serving import Server
from storage_servers import TOOLS

from bench.dask_cluster import Cluster

# `iso` is no tag, so whatever names it reads the files. A mask stands for MASK.
MASK = {"1": [[1, 2]], "3": [[2, 9]]}
SCOPE = {"mask": True, "mask_data": True, "shard": [1, 2]}
BOSS_TAGS = ["runNo=run", "eventID=event", "totalCharged=n", "totalNeutral=n", "totalTrks=n + n"]
ANALYSIS = """
define: {scaled: met * 2}
tables: {sf: {edges: [0, 0.5, 1], values: [2, 4]}}
weight: w * sf(iso)
regions: {high: [n > 1, scaled > 60]}
vary: {up: {met: met + 8}}
histograms: {h: {of: met, bins: [20, 40, 80]}}
"""
CALLS = [
    {"verb": "fill", "analysis": ANALYSIS, "cut": "n < 4", "by": ["sample"], **SCOPE},
    {"verb": "fill", "analysis": ANALYSIS, "cut": "n < 4 && met < 70", "by": ["kind"]},
    {"verb": "fill-file", "ending": "root", "analysis": ANALYSIS, "cut": "w > 0"},
    {"verb": "sum", "expr": "sf(iso)", "cut": "high", "using": ANALYSIS},
    {"verb": "count", "cut": "met > 40"},
    {"verb": "count", "cut": "iso < 0.5", "by": ["sample", "kind"], **SCOPE},
    {"verb": "count", "cut": "big > 90", "define": ["twice=met * 2", "big=twice + n"], "mask": True},
    {"verb": "sum", "expr": "event", "cut": "met > 40", "by": ["sample"]},
    {"verb": "sum", "expr": "iso * w", **SCOPE},
    {"verb": "range", "expr": "met", "cut": "n > 2", "by": ["kind"], **SCOPE},
    {"verb": "range", "expr": "iso", "cut": "n > 99"},
    {"verb": "cutflow", "cuts": ["met > 20", "n > 1"], "cut": "w > 0", "by": ["sample"]},
    {"verb": "cutflow", "cuts": ["met > 20", "iso < 0.5"], "weight": "w * iso", **SCOPE},
    {"verb": "overlap", "cuts": ["met > 20", "n > 1", "w > 0"], "weight": "w", "by": ["kind"], **SCOPE},
    {"verb": "overlap", "cuts": ["iso > 0.25", "n > 1"], "cut": "met > 10"},
    {"verb": "hist", "expr": "met", "cut": "n > 1", "range": [0, 80], "bins": 4, "weight": "w", "by": ["sample"]},
    {"verb": "hist", "expr": "both", "define": ["both=iso + n"], "edges": [0.5, 1, 3], "weight": "w", **SCOPE},
    {"verb": "hist-file", "ending": "root", "expr": "met", "range": [0, 80], "bins": 4, "weight": "w"},
    {"verb": "hist-file", "ending": "svg", "expr": "met"},
    {"verb": "lumis", "cut": "met > 95", **SCOPE},
    {"verb": "explain", "cut": "low > 1 && iso < 0.5", "define": ["low=met / 2"]},
    {"verb": "check", "deep": True},
    {"verb": "samples"},
    {"verb": "select", "cut": "met > 95", "columns": ["event", "iso", "n + 1"], **SCOPE},
    {"verb": "pick", "ids": ["2:1:1007", "4:3:3250"], "columns": ["event", "iso"]},
    {"verb": "duplicates", "cut": "w > -9", "columns": ["event", "iso"], "mask": True},
    {"verb": "compare", "other": True, "cut": "met > 50", "mask": True},
    {"verb": "compare", "other": True, "cut": "met > 95", "show": "first", "columns": ["event", "iso"]},
    {"verb": "compare", "other": True, "cut": "met > 95", "show": "both", "columns": ["event", "iso"]},
    {"verb": "entry-list", "cut": "met > 90", **SCOPE},
    {"verb": "boss-tags", "cut": "met > 95", "define": BOSS_TAGS},
    {"verb": "skim", "cut": "low < 0.1", "define": ["low=iso"], "branches": ["met"], "unique": True, "mask": True},
    {"verb": "skim", "cut": "met > 90", "define": ["both=iso + n"], "branches": ["both"], "as": "rntuple", **SCOPE},
    {"verb": "skim", "cut": "low < 0.1", "define": ["low=iso"], "unique": True, "best": "iso", "compression": "lz4"},
    {"verb": "skim", "cut": "high", "using": ANALYSIS, "vary": True},
    {"verb": "select-file", "ending": "parquet", "cut": "met > 95", "columns": ["event", "iso", "n + 1"], **SCOPE},
    {"verb": "select-file", "ending": "arrow", "cut": "met > 95", "columns": ["sample", "iso"], "compression": "zstd"},
    {"verb": "select-file", "ending": "root", "cut": "met > 95", "columns": ["event", "iso"], "as": "rntuple"},
    {"verb": "skim", "ids": ["2:1:1007", "4:3:3250"]},
    {"verb": "skim", "cut": "met > 95", "split": "sample", "branches": ["met"]},
    {"verb": "skim", "cuts": ["a=met > 95", "b=n > 3"], **SCOPE},
]
# Each file has one run. Sums of these values are exact, in any order.
LABELS = [("data", "raw", "false"), ("data", "raw", "false"), ("tt", "mc", "true"), ("zz", "mc", "true")]
EVENTS = 300


def events_of(number):
    random = np.random.default_rng(number)
    events = {
        "run": np.full(EVENTS, number + 1),
        "lumi": np.arange(EVENTS) // 100 + 1,
        "event": np.arange(EVENTS) + 1000 * number,
        "met": random.integers(0, 400, EVENTS) / 4,
        "n": random.integers(0, 5, EVENTS),
        "w": random.integers(-4, 12, EVENTS) / 8,
        "iso": random.integers(0, 64, EVENTS) / 64,
    }
    # The second event of each file is a copy of the first.
    events["iso"][0] = 0
    for column in events.values():
        column[1] = column[0]
    return events


ALL = {name: np.concatenate([events_of(number)[name] for number in range(4)]) for name in events_of(0)}
ALL |= dict(zip(("sample", "kind", "simulated"), np.repeat(LABELS, EVENTS, axis=0).T, strict=True))


class Judge:
    def __init__(self, call):
        self.call, self.names = call, dict(ALL)
        self.names |= {"sf": lambda iso: np.where(iso < 0.5, 2, 4), "high": (ALL["n"] > 1) & (ALL["met"] > 30)}
        for text in call.get("define", ()):
            name, expression = text.split("=", 1)
            self.names[name] = self.values(expression)

    def values(self, expression):
        return np.broadcast_to(eval(expression, {}, self.names), ALL["run"].shape)

    def passing(self, cut):
        passes = self.values(cut or "True").copy()
        if "mask" in self.call:
            pairs = zip(ALL["run"], ALL["lumi"], strict=True)
            is_good = np.array([any(a <= lumi <= b for a, b in MASK.get(str(run), ())) for run, lumi in pairs])
            passes &= is_good | ((ALL["simulated"] == "true") & ("mask_data" in self.call))
        if "shard" in self.call:
            passes &= ALL["run"] > 2
        if "ids" in self.call:
            passes &= np.isin(ALL["event"], [int(each.split(":")[2]) for each in self.call["ids"]])
        return passes

    def aggregate(self, verb, chosen):
        call = self.call
        weights = self.values(call.get("weight", "1"))
        sets = [chosen & self.values(cut) for cut in call.get("cuts", ())]
        values = self.values(call.get("expr", "0"))[chosen]
        if verb == "cutflow":
            return [[left.sum(), weights[left].sum()] for left in np.logical_and.accumulate(sets)]
        if verb == "overlap":
            return [[weights[a & b].sum() for b in sets] for a in sets]
        if verb == "hist":
            edges = call.get("edges") or np.linspace(*call["range"], call["bins"] + 1).tolist()
            return [edges, np.bincount(np.digitize(values, edges), weights[chosen], len(edges) + 1).tolist()]
        if verb == "range":
            return [values.min(), values.max()] if len(values) else [None, None]
        return values.sum() if verb == "sum" else chosen.sum()

    def filled(self, in_group):
        """The cells of ANALYSIS, for each variation."""
        cells = []
        for shift in (0, 8):
            met = self.names["met"] = ALL["met"] + shift * (ALL["simulated"] == "true")
            terms = [self.passing(term) for term in self.call["cut"].split(" && ")]
            chosen = np.all([*terms, in_group, ALL["n"] > 1, met > 30], axis=0)
            weights = self.values("w * sf(iso)")[chosen]
            cells.append(np.bincount(np.digitize(met[chosen], [20, 40, 80]), weights, 4).tolist())
        return cells

    def rows(self, chosen):
        return [{name: self.values(name)[i] for name in self.call["columns"]} for i in np.flatnonzero(chosen)]

    def skim(self, chosen):
        events = ALL["event"][chosen].tolist()
        return {
            "has_iso": "branches" not in self.call,
            "both": self.values("both")[chosen].tolist() if "both" in self.names else None,
            "is_rntuple": "as" in self.call,
            "events": sorted(set(events)) if "unique" in self.call else events,
        }

    def written(self, verb, chosen):
        call = self.call
        if verb == "hist-file":
            return call["ending"] == "svg" or self.aggregate("hist", chosen)[1]
        if verb == "entry-list":
            return chosen.sum()
        if verb == "select-file":
            return self.rows(chosen)
        if "vary" in call:
            return self.skim((ALL["n"] > 1) & (ALL["met"] + 8 * (ALL["simulated"] == "true") > 30))
        if verb == "boss-tags":
            return [ALL["event"][chosen & (ALL["run"] == run)].tolist() for run in range(1, 5)]
        if "split" in call:
            return [self.skim(chosen & (ALL[call["split"]] == value)) for value in np.unique(ALL[call["split"]])]
        if "cuts" in call:
            return [self.skim(self.passing(text.split("=", 1)[1])) for text in call["cuts"]]
        return self.skim(chosen)

    def lumis(self, chosen):
        mask = {}
        for run, lumi in sorted(set(zip(ALL["run"][chosen], ALL["lumi"][chosen], strict=True))):
            ranges = mask.setdefault(str(run), [])
            if not ranges or ranges[-1][1] + 1 < lumi:
                ranges.append([lumi, lumi])
            ranges[-1][1] = lumi
        return mask

    def answer(self):
        call, verb = self.call, self.call["verb"]
        if verb == "explain":
            return [[term, "iso" not in term] for term in call["cut"].split(" && ")]
        if verb == "fill-file":
            return self.filled(ALL["run"] > 0)
        if verb == "fill":
            return {(value,): self.filled(ALL[call["by"][0]] == value) for value in set(ALL[call["by"][0]])}
        chosen = self.passing(call.get("cut"))
        if "by" in call:
            labels = list(zip(*(ALL[name] for name in call["by"]), strict=True))
            return {group: self.aggregate(verb, chosen & [own == group for own in labels]) for group in set(labels)}
        if verb in AGGREGATES:
            return self.aggregate(verb, chosen)
        if output_name(call):
            return self.written(verb, chosen)
        # The other dataset has the first file alone.
        sides = {"both": chosen & (ALL["run"] == 1), "first": chosen & (ALL["run"] > 1)}
        if verb == "compare" and "show" not in call:
            both, first = (len(set(ALL["event"][side])) for side in sides.values())
            return {"both": both, "only_first": first, "only_second": 0}
        if verb == "duplicates":
            return self.rows(chosen & (ALL["event"] % 1000 == 0))
        if "columns" in call:
            return self.rows(sides.get(call.get("show"), chosen))
        return {"lumis": self.lumis(chosen), "check": [], "samples": {"data": 600, "tt": 300, "zz": 300}}[verb]


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    """For each kind of dataset, its front ends, each with what it adds to a call."""
    skimdex = Program(tmp_path_factory.mktemp("front-ends"))
    folder = skimdex.folder
    (folder / "mask.json").write_text(json.dumps(MASK))
    (folder / "analysis.yaml").write_text(ANALYSIS)
    for number, labels in enumerate(LABELS):
        write_table(folder / f"{number}.root", **events_of(number))
        options = [
            f"--label={name}={value}" for name, value in zip(("sample", "kind", "simulated"), labels, strict=True)
        ]
        for dataset in ("d.skx", "other.skx")[: 2 if number == 0 else 1]:
            skimdex("index", dataset, f"{number}.root", "--tags", "!iso", "--id", "run,lumi,event", *options)

    with ExitStack() as stack:

        def stopped_at_end(process):
            stack.callback(process.stop)
            return process

        cluster = stack.enter_context(Cluster(folder / "dask", 2))
        server = stopped_at_end(Server(skimdex, "server", "."))
        local = {"dataset": str(folder / "d.skx"), "other": str(folder / "other.skx")}
        kinds = {
            "local": (local, server),
            "served": (
                {"dataset": f"{server.url}/d", "other": f"{server.url}/other"},
                stopped_at_end(Server(skimdex, "site", "--upstream", server.url)),
            ),
            "dask": (
                local | {"scheduler": cluster.address},
                stopped_at_end(Server(skimdex, "dask", ".", "--scheduler", cluster.address)),
            ),
        }
        found = {}
        for kind, (additions, http) in kinds.items():
            # Each has a cache of its own, so that none is spared work by another.
            shell, python, cpp = (Program(tmp_path_factory.mktemp(kind)) for _ in range(3))
            found[kind] = {
                "command line": (CommandLine(shell), additions),
                "Python": (
                    stopped_at_end(Client(python, TOOLS / "bin/python", Path(__file__).with_name("python_client.py"))),
                    additions,
                ),
                "C++": (stopped_at_end(Client(cpp, BIN / "api_client")), additions),
                "HTTP": (Http(http), {"other": "other"}),
            }
        yield folder, found


@pytest.mark.parametrize("kind", ["local", "served", "dask"])
@pytest.mark.parametrize("call", CALLS, ids=lambda call: call["verb"])
def test_every_front_end_gives_the_same_right_answer(places, tmp_path, call, kind):
    folder, front_ends = places
    answers = {}
    for name, (front_end, additions) in front_ends[kind].items():
        own = call | {key: value for key, value in additions.items() if key != "other" or key in call}
        if "mask" in call:
            own["mask"] = str(folder / "mask.json")
        own |= {name: str(folder / "analysis.yaml") for name in ("analysis", "using") if name in call}
        if output := output_name(call):
            (tmp_path / name).mkdir()
            own["output"] = str(tmp_path / name / output)
        answer = front_end(own)
        answers[name] = read_output(call, Path(own["output"])) if output else answer
    assert answers == dict.fromkeys(answers, Judge(call).answer())


def test_the_table_has_every_reading_command(skimdex):
    script = skimdex("completion", "bash").stdout.splitlines()
    readers = {line.split("'")[1].strip() for line in script if "--define" in line and "--scheduler" in line}
    tried = {CommandLine(skimdex).words_of(call | {"dataset": ""})[0] for call in CALLS}
    # The two others change a dataset and a cache.
    assert readers - tried == {"index", "cache warm"}
