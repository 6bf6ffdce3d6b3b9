"""Puts files through ROOT's own tools. Usage: apply_root_tools.py FOLDER SOURCE TREE [SOURCE TREE]...

Writes FOLDER/NAME/TOOL.root. Each runs in a process of its own, since ROOT crashes on some files whose dictionaries it
lacks; such a tool leaves no file.
"""

import os
import shutil
import signal
import subprocess
import sys
from array import array
from pathlib import Path

import ROOT

ROOT.gErrorIgnoreLevel = ROOT.kFatal
ROOT.gEnv.SetValue("Root.Stacktrace", 0)


def folder_for(file, tree):
    folder = os.path.dirname(tree)
    return file.mkdir(folder, "", True) if folder else file


def hadd(source, _tree, output):
    subprocess.run(["hadd", "-ff", output, source, source], capture_output=True, check=True)


def rootcp(source, _tree, output):
    subprocess.run(["rootcp", "-r", source, output], capture_output=True, check=True)


def fast_clone(source, tree, output):
    old, new = ROOT.TFile(source), ROOT.TFile(output, "RECREATE")
    events = old.Get(tree)
    folder_for(new, tree).cd()
    events.CloneTree(-1, "fast").Write()
    new.Close()


def updating(change):
    def tool(source, tree, output):
        shutil.copyfile(source, output)
        file = ROOT.TFile(output, "UPDATE")
        change(file, tree)
        file.Close()

    return tool


def tree_to_change(file, tree):
    events = file.Get(tree)
    events.GetDirectory().cd()
    return events


def build_index(file, tree):
    events = tree_to_change(file, tree)
    assert events.BuildIndex("Entry$") > 0
    events.Write("", ROOT.TObject.kOverwrite)


def add_friends(file, tree):
    events = tree_to_change(file, tree)
    scores, value = ROOT.TTree("Scores", ""), array("f", [0.5])
    scores.Branch("score", value, "score/F")
    for _ in range(events.GetEntries()):
        scores.Fill()
    scores.Write()
    events.AddFriend("Scores")
    events.AddFriend("Far", "no-such-file.root")
    events.Write("", ROOT.TObject.kOverwrite)


def add_branch(file, tree):
    """As a new cycle of the tree. An RNTuple gets only the note."""
    ROOT.TNamed("note", "added later").Write()
    if "RNTuple" in file.GetDirectory(os.path.dirname(tree)).GetKey(os.path.basename(tree)).GetClassName():
        return
    events, value = tree_to_change(file, tree), array("f", [0.25])
    branch = events.Branch("added_later", value, "added_later/F")
    for _ in range(events.GetEntries()):
        branch.Fill()
    events.Write()


TOOLS = {"hadd": hadd, "rootcp": rootcp, "clone": fast_clone}
TOOLS |= {"index": updating(build_index), "friend": updating(add_friends), "update": updating(add_branch)}


def in_child(tool, source, tree, output):
    if os.fork() == 0:
        try:
            for crash in (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL):
                signal.signal(crash, signal.SIG_DFL)
            signal.alarm(120)
            tool(source, tree, str(output))
            os._exit(0)
        finally:
            os._exit(1)
    if os.wait()[1] != 0:
        output.unlink(missing_ok=True)


def main():
    top = Path(sys.argv[1])
    # Has ROOT compile and load what the tools need once, for all children, on a file that holds no classes.
    with ROOT.TFile(str(top / "plain.root"), "RECREATE"):
        plain, value = ROOT.TTree("Events", ""), array("f", [0])
        plain.Branch("x", value, "x/F")
        plain.Fill()
        plain.Write()
    for name in TOOLS.keys() - {"hadd", "rootcp"}:
        TOOLS[name](str(top / "plain.root"), "Events", str(top / f"plain-{name}.root"))
    ROOT.gInterpreter.SetClassAutoparsing(False)
    for source, tree in zip(sys.argv[2::2], sys.argv[3::2], strict=True):
        folder = top / Path(source).name
        folder.mkdir()
        for name, tool in TOOLS.items():
            in_child(tool, source, tree, folder / f"{name}.root")


main()
