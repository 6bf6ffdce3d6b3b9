"""Prints what TTreeFormula reads for some columns, as JSON. Usage: root_judge.py FILE TREE COLUMN..."""

import json
import sys

import ROOT


def formula_for(tree, name):
    """ROOT knows many a member only by the end of its path."""
    words = name.split(".")
    formulas = (ROOT.TTreeFormula("judge", ".".join(words[start:]), tree) for start in range(len(words)))
    return next((formula for formula in formulas if formula.GetNdim() > 0), None)


def values(formula):
    read = formula.EvalStringInstance if formula.IsString() else formula.EvalInstance
    return [read(index) for index in range(formula.GetNdata())]


if __name__ == "__main__":
    ROOT.gErrorIgnoreLevel = ROOT.kFatal
    file = ROOT.TFile(sys.argv[1])
    tree = file.Get(sys.argv[2])
    columns = {}
    for name in sys.argv[3:]:
        if formula := formula_for(tree, name):
            columns[name] = [values(formula) for entry in range(tree.GetEntries()) if tree.LoadTree(entry) >= 0]
    print(json.dumps(columns))
