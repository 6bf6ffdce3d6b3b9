"""Writes the files of sources.h into the folder that the argument names."""

import os
import sys
from pathlib import Path

import ROOT

ROOT.gErrorIgnoreLevel = ROOT.kError
ROOT.gInterpreter.Declare(Path(__file__).with_name("sources.h").read_text())
os.chdir(sys.argv[1])

# One process cannot know two classes of the same name.
for name, members in (("class-a", "int id; float x;"), ("class-b", "float x; int id;")):
    if os.fork() == 0:
        try:
            ROOT.gInterpreter.Declare(f"struct Hit : TObject {{ {members} ClassDefInlineOverride(Hit, 1) }};")
            ROOT.sources.write_class["Hit"](f"{name}.root")
            os._exit(0)
        finally:
            os._exit(1)
    assert os.wait()[1] == 0
ROOT.sources.write_all()
