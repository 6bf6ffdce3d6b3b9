"""Prints RDataFrame's bins of the ttbar example. Usage: ttbar_in_root.py HEADER [SAMPLE GLOB CROSS_SECTION]..."""

import sys
from itertools import batched

import ROOT

header, *words = sys.argv[1:]
assert ROOT.gInterpreter.Declare(f'#include "{header}"')
# The public file has no tree Runs.
print(
    ROOT.ttbar.run(
        [ROOT.ttbar.Sample(name, glob, float(xsec), "nanoAOD" not in glob) for name, glob, xsec in batched(words, 3)]
    )
)
