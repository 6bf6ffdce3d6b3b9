"""The Python front end of test_front_ends.py. It takes calls as api_client.cpp does, and answers in the same form."""

import json
import sys
from dataclasses import asdict
from functools import cache

import skimdex


@cache
def opened(address, define, using, scheduler):
    return skimdex.open(address, define=dict(text.split("=", 1) for text in define), using=using, scheduler=scheduler)


def tallies(result):
    return [
        {"entries": int(n), "weight": float(w)} for n, w in zip(result.entries.flat, result.values.flat, strict=True)
    ]


def overlap_form(overlap):
    size, both = len(overlap.cuts), tallies(overlap)
    return {"cuts": overlap.cuts, "both": [both[first : first + size] for first in range(0, len(both), size)]}


FORMS = {
    "count": lambda count: {"count": count},
    "sum": lambda total: {"sum": total},
    "range": lambda ends: dict(zip(("least", "greatest"), ends or (None, None), strict=True)),
    "cutflow": lambda flow: {"passed": [asdict(tally) for _, tally in flow[1:]]},
    "overlap": overlap_form,
    "hist": lambda h: {
        "edges": h.edges.tolist(),
        "bins": tallies(h),
        "underflow": asdict(h.underflow),
        "overflow": asdict(h.overflow),
    },
}


def rows(arrays):
    return [
        dict(zip(arrays, row, strict=True))
        for row in zip(*(column.tolist() for column in arrays.values()), strict=True)
    ]


def aggregate(dataset, verb, call, scope):
    options = {name: call[name] for name in ("weight", "bins", "range", "by", "output") if name in call}
    if "edges" in call:
        options["bins"] = call["edges"]
    subject = [call[name] for name in ("expr", "cuts") if name in call]
    result = getattr(dataset, verb)(*subject, call.get("cut", ""), **options, **scope)
    if "by" not in call:
        return FORMS[verb](result)
    return {
        "groups": [
            FORMS[verb](each) | {"labels": dict(zip(call["by"], key, strict=True))} for key, each in result.items()
        ]
    }


def fill(dataset, call, scope):
    by = call.get("by", [])
    filled = dataset.fill(call["analysis"], call["cut"], by=by, output=call.get("output", ""), **scope)
    groups = {key[3:]: [] for key in filled}
    for key, histogram in filled.items():
        groups[key[3:]].append({"weights": histogram.values(flow=True).tolist()})
    return {"groups": [{"labels": dict(zip(by, key, strict=True)), "histograms": own} for key, own in groups.items()]}


def write(dataset, verb, call, scope):
    cut, output = call.get("cut", ""), call["output"]
    options = {name: call[name] for name in ("branches", "unique", "best", "vary", "compression") if name in call}
    options["format"] = call.get("as", "")
    if verb == "select":
        dataset.select(cut, **scope).save(output, call["columns"], **options)
    elif verb == "entry-list":
        dataset.save_entry_list(cut, output, **scope)
    elif verb == "boss-tags":
        dataset.save_boss_tags(cut, output, **scope)
    elif "ids" in call:
        dataset.pick(call["ids"]).skim(output, **options)
    elif "split" in call:
        dataset.skim_in_parts(cut, output, call["split"], **options, **scope)
    elif "cuts" in call:
        dataset.skim_each(dict(text.split("=", 1) for text in call["cuts"]), output, **options, **scope)
    else:
        dataset.skim(cut, output, **options, **scope)


def answer(call):
    dataset, other = (
        opened(call[name], tuple(call.get("define", ())), call.get("using"), call.get("scheduler"))
        if name in call
        else None
        for name in ("dataset", "other")
    )
    verb, cut, columns = call["verb"].removesuffix("-file"), call.get("cut", ""), call.get("columns", ())
    scope = {"shard": tuple(call["shard"])} if "shard" in call else {}
    if "mask" in call:
        scope["data_mask" if call.get("mask_data") else "mask"] = call["mask"]
    if verb == "fill":
        return fill(dataset, call, scope)
    if verb in FORMS:
        return aggregate(dataset, verb, call, scope)
    if "output" in call:
        return write(dataset, verb, call, scope)
    if verb == "compare" and "show" not in call:
        return asdict(dataset.compare(other, cut, **scope))
    return {
        "lumis": lambda: dataset.lumi_blocks(cut, **scope),
        "explain": lambda: dataset.explain(cut, **scope),
        "check": lambda: {"faults": dataset.check(deep=call.get("deep", False))},
        "samples": dataset.info,
        "select": lambda: rows(dataset.select(cut, **scope).arrays(columns)),
        "pick": lambda: rows(dataset.pick(call["ids"]).arrays(columns)),
        "duplicates": lambda: rows(dataset.duplicates(cut, columns, **scope)),
        "compare": lambda: rows(dataset.compare(other, cut, show=call["show"], columns=columns, **scope)),
    }[verb]()


for line in sys.stdin:
    print(json.dumps(answer(json.loads(line))), flush=True)
