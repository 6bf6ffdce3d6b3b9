"""Reads skims and their sources with ROOT. Each line of input is a call, as a JSON list, and gets a line in answer.
The arguments are a plain TTree and a plain RNTuple to warm up on.

Every file is read in a process of its own, since ROOT mixes up classes of the same name and crashes on some files.
"""

import json
import os
import signal
import sys
from pathlib import Path

import ROOT

ROOT.gErrorIgnoreLevel = ROOT.kFatal
ROOT.gEnv.SetValue("Root.Stacktrace", 0)
ROOT.gInterpreter.Declare(Path(__file__).with_name("read_back.h").read_text())
read_back = ROOT.read_back


def in_child(function, *args):
    """The lines that a function gives; None if ROOT crashes."""
    receive, send = os.pipe()
    if os.fork() == 0:
        try:
            for crash in (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL):
                signal.signal(crash, signal.SIG_DFL)
            signal.alarm(120)
            text = function(*args)
            with open(send, "w") as pipe:
                pipe.write(str(text))
            os._exit(0)
        except Exception as error:
            print(args[0], error, file=sys.stderr, flush=True)
        finally:
            os._exit(1)
    os.close(send)
    with open(receive) as pipe:
        lines = pipe.read().splitlines()
    return lines if os.wait()[1] == 0 else None


def differing_branches(function, skim, tree, sources):
    """None if ROOT cannot read a source in this way."""
    expected = []
    for path, entries in sources:
        lines = in_child(function, path, tree, entries)
        if lines is None:
            return None
        expected += lines
    found = in_child(function, skim, tree, list(range(sum(len(entries) for _, entries in sources))))
    if found is None or len(found) != len(expected):
        return ["(the whole tree)"]
    return sorted({mine.split("\t")[0] for mine, theirs in zip(found, expected, strict=True) if mine != theirs})


def differences(skim, tree, sources, reads_values=True):
    """`sources` pairs each path with the entries that the skim should hold."""
    mine, theirs = (set(in_child(read_back.layout, path, tree, [])) for path in (skim, sources[0][0]))
    # The skim also describes the classes of the ROOT that wrote it.
    added = {line for line in mine - theirs if not line.startswith("(class)")}
    found = {
        "layout": sorted(added | (theirs - mine)),
        "cells": differing_branches(read_back.cells, skim, tree, sources),
    }
    if reads_values:
        found["values"] = differing_branches(read_back.values, skim, tree, sources)
        if found["values"] is None:
            found["values"] = differing_branches(read_back.numbers, skim, tree, sources)
    return found


def references(path, tree, entries):
    return in_child(read_back.references, path, tree, entries)


def columns(path, tree):
    """The type and the values of each leaf and vector of a TTree."""

    def value(events, leaf):
        if leaf.ClassName() == "TLeafC":
            return leaf.GetValueString()
        if leaf.ClassName() == "TLeafElement":
            return list(getattr(events, leaf.GetName()))
        return [leaf.GetValue(index) for index in range(leaf.GetLen())] if leaf.GetLeafCount() else leaf.GetValue()

    def read(path):
        with ROOT.TFile.Open(path) as file:
            events = file.Get(tree)
            found = {leaf.GetName(): [leaf.GetTypeName(), []] for leaf in events.GetListOfLeaves()}
            for entry in range(events.GetEntries()):
                events.GetEntry(entry)
                for leaf in events.GetListOfLeaves():
                    found[leaf.GetName()][1].append(value(events, leaf))
        return json.dumps(found)

    return json.loads(in_child(read, path)[0])


def main():
    # ROOT prints to stdout too.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    # Has ROOT compile and load what it needs once, for all children, on files that hold no classes.
    for path in sys.argv[1:]:
        for function in (read_back.layout, read_back.cells, read_back.values):
            function(path, "Events", [0])
    read_back.numbers(sys.argv[1], "Events", [0])
    ROOT.gInterpreter.SetClassAutoparsing(False)
    calls = {call.__name__: call for call in (differences, references, columns)}
    for line in sys.stdin:
        name, *args = json.loads(line)
        print(json.dumps(calls[name](*args)), file=answers, flush=True)


main()
