"""Makes one call through each front end, and brings the answers into one form. See CALLS in test_front_ends.py."""

import json
import os
import subprocess
from itertools import groupby
from pathlib import Path

import pyarrow.feather
import pyarrow.parquet
import uproot

AGGREGATES = ("count", "sum", "range", "cutflow", "overlap", "hist", "fill")
SKIM_TEXTS = ("best", "as", "compression")


def is_folder(call):
    return call["verb"] == "boss-tags" or (call["verb"] == "skim" and ("split" in call or "cuts" in call))


def output_name(call):
    """The file or folder that the call writes, if any."""
    if is_folder(call):
        return "out"
    if "ending" in call:
        return "out." + call["ending"]
    return "out.root" if call["verb"] in ("skim", "entry-list") else None


def read_output(call, path):
    if path.is_dir():
        return [read_output(call, file) for file in sorted(path.glob("*.root"))]
    if path.suffix == ".svg":
        return f">{call['expr']}<" in path.read_text()
    if path.suffix != ".root":
        return (pyarrow.parquet if path.suffix == ".parquet" else pyarrow.feather).read_table(path).to_pylist()
    with uproot.open(path) as file:
        if call["verb"] == "select-file":
            return file["Events"].arrays().tolist()
        if call["verb"] == "hist-file":
            return file["hist"].values(flow=True).tolist()
        if call["verb"] == "fill-file":
            return [file[f"h_high_{variation}"].values(flow=True).tolist() for variation in ("nominal", "up")]
        if call["verb"] == "entry-list":
            return file["entries"].member("fN")
        if call["verb"] == "boss-tags":
            return file["Tag"]["eventId"].array().tolist()
        events = file["Events"].arrays()
        return {
            "has_iso": "iso" in events.fields,
            "both": events["both"].tolist() if "both" in events.fields else None,
            "is_rntuple": file.classname_of("Events") != "TTree",
            "events": events["event"].tolist(),
        }


def aggregate_in_json(verb, answer):
    if verb == "fill":
        return [histogram["weights"] for histogram in answer["histograms"]]
    if verb == "cutflow":
        return [[tally["entries"], tally["weight"]] for tally in answer["passed"]]
    if verb == "overlap":
        return [[tally["weight"] for tally in row] for row in answer["both"]]
    if verb == "hist":
        return [
            answer["edges"],
            [tally["weight"] for tally in (answer["underflow"], *answer["bins"], answer["overflow"])],
        ]
    return [answer["least"], answer["greatest"]] if verb == "range" else answer[verb]


def result_in_json(call, answer):
    """`answer` has the form that HTTP gives."""
    verb = call["verb"]
    if "by" in call:
        return {
            tuple(each["labels"][name] for name in call["by"]): aggregate_in_json(verb, each)
            for each in answer["groups"]
        }
    if verb == "explain":
        return [[term["text"], term["events_unindexed"] == 0] for term in answer["terms"]]
    if verb == "samples":
        return {each["sample"]: each["events"] for each in answer["samples"]}
    return aggregate_in_json(verb, answer) if verb in AGGREGATES else answer["faults"] if verb == "check" else answer


def aggregate_in_rows(verb, rows):
    if verb == "fill":
        return [[row["weighted"] for row in own] for _, own in groupby(rows, lambda row: row["variation"])]
    if verb == "cutflow":
        return [[row["passed"], row.get("weighted", row["passed"])] for row in rows]
    if verb == "overlap":
        return [[row[other["cut"]] for other in rows] for row in rows]
    if verb == "hist":
        return [[row["low"] for row in rows[1:]], [row.get("weighted", row["entries"]) for row in rows]]
    return aggregate_in_json(verb, rows[0])


class CommandLine:
    COMMANDS = {
        "hist-file": "hist",
        "fill-file": "fill",
        "select-file": "select",
        "lumis": "select",
        "entry-list": "select",
        "boss-tags": "select",
        "samples": "info",
    }
    FORMATS = {"lumis": "lumis", "entry-list": "entrylist", "boss-tags": "boss-tag"}

    def __init__(self, skimdex):
        self.skimdex = skimdex

    def words_of(self, call):
        verb = call["verb"]
        words = ["pick" if "ids" in call else self.COMMANDS.get(verb, verb), call["dataset"], *call.get("ids", ())]
        words += [call[name] for name in ("other", "expr", "analysis") if name in call]
        if verb in ("cutflow", "overlap"):
            words += [*call["cuts"], *(["--where", call["cut"]] if "cut" in call else [])]
        else:
            words += [call["cut"]] if "cut" in call else [f"--cut={each}" for each in call.get("cuts", ())]
        words += [
            f"--{name}={call[name]}"
            for name in ("weight", "bins", "mask", "show", "split", "scheduler", "using", "output", *SKIM_TEXTS)
            if name in call
        ]
        words += [
            f"--{name}={','.join(map(str, call[name]))}"
            for name in ("by", "range", "edges", "columns", "branches")
            if name in call
        ]
        words += [f"--{name.replace('_', '-')}" for name in ("mask_data", "unique", "vary", "deep") if name in call]
        words += [f"--define={text}" for text in call.get("define", ())]
        words += ["--shard={}/{}".format(*call["shard"])] if "shard" in call else []
        words += ["--samples"] if verb == "samples" else []
        return words + ([f"--format={self.FORMATS[verb]}"] if verb in self.FORMATS else [])

    def __call__(self, call):
        verb, words = call["verb"], self.words_of(call)
        if "output" in call or verb == "lumis":
            printed = self.skimdex(*words).stdout
            return None if "output" in call else json.loads(printed)
        rows = self.skimdex.rows(*words)
        if "by" in call:
            groups = groupby(rows, lambda row: tuple(row[name] for name in call["by"]))
            return {labels: aggregate_in_rows(verb, list(own)) for labels, own in groups}
        if verb == "explain":
            return [[row["term"], row["answered_from"] == "index"] for row in rows]
        if verb == "samples":
            return result_in_json(call, {"samples": rows})
        if verb == "compare" and "show" not in call:
            return rows[0]
        return aggregate_in_rows(verb, rows) if verb in AGGREGATES else rows


class Client:
    """A program that takes a call on each line of its input."""

    def __init__(self, skimdex, *command):
        env = os.environ | skimdex.own_folders
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=env)

    def __call__(self, call):
        print(json.dumps(call), file=self.process.stdin, flush=True)
        return result_in_json(call, json.loads(self.process.stdout.readline()))

    def stop(self):
        self.process.communicate(timeout=60)


class Http:
    ROUTES = {"samples": "", "entry-list": "/entries.root", "skim": "/skim.root"}

    def __init__(self, server):
        self.server = server

    def __call__(self, call):
        verb, output = call["verb"], Path(call.get("output", ""))
        route = self.ROUTES.get(
            verb, f"/{verb.removesuffix('-file')}.{call['ending']}" if "ending" in call else f"/{verb}"
        )
        path = "d" + ("/skims" if verb == "skim" and is_folder(call) else route)
        values = {name: value for name, value in call.items() if name not in ("verb", "dataset", "output", "ending")}
        if "cut" in call and verb in ("cutflow", "overlap"):
            values["where"] = values.pop("cut")
        values |= {name: Path(call[name]).read_text() for name in ("mask", "analysis", "using") if name in call}
        if "shard" in call:
            values["shard"] = "{}/{}".format(*call["shard"])
        answer = self.server.get(path, **values)
        if is_folder(call):
            output.mkdir()
            for name in answer.json()["files"]:
                (output / name).write_bytes(self.server.get(path, file=name, **values).body)
            return None
        if "output" in call:
            return output.write_bytes(answer.body)
        if "columns" in call:
            return [json.loads(line) for line in answer.body.splitlines()]
        return result_in_json(call, answer.json())
