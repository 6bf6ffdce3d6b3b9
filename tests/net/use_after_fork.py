"""Asks a dataset for counts before, in and after forked children, and prints them as JSON.

The arguments are the dataset, a cut for the parent, and cuts for the children.
"""

import json
import multiprocessing
import os
import sys

import skimdex

address, own_cut, *cuts = sys.argv[1:]
dataset = skimdex.open(address, threads=1)


def count(cut):
    return dataset.count(cut)


def count_afresh(cut):
    return skimdex.open(address, threads=1).count(cut)


counts = {"before": count(own_cut)}
with multiprocessing.get_context("fork").Pool(4) as pool:
    counts["inherited"] = pool.map(count, cuts, chunksize=1)
    counts["afresh"] = pool.map(count_afresh, cuts[:4], chunksize=1)
# A pool's children end abruptly. This one runs all destructors.
if os.fork() == 0:
    del dataset
    sys.exit()
assert os.wait()[1] == 0
counts["after"] = [count(cut) for cut in cuts]
print(json.dumps(counts))
