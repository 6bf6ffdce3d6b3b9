"""Writes, or reads, an RNTuple with a field that only its class's dictionary can copy."""

import os
import subprocess
import sys
from pathlib import Path

import ROOT

SOURCE = """
#include <ROOT/RNTupleReader.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <cstdio>

extern "C" void write_notes() {
  auto model = ROOT::RNTupleModel::Create();
  auto n = model->MakeField<int>("n");
  model->AddField(std::make_unique<ROOT::RStreamerField>("note", "Note"));
  auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), "Events", "streamed.root");
  for (*n = 0; *n < 5; ++*n) {
    const auto note = writer->GetModel().GetDefaultEntry().GetPtr<void>("note");
    static_cast<Note*>(note.get())->text = "note" + std::to_string(*n);
    writer->Fill();
  }
}

extern "C" void read_notes() {
  auto reader = ROOT::RNTupleReader::Open("Events", "out.root");
  for (auto entry : *reader) {
    reader->LoadEntry(entry);
    std::puts(static_cast<Note*>(reader->GetModel().GetDefaultEntry().GetPtr<void>("note").get())->text.c_str());
  }
}
"""

os.chdir(sys.argv[2])
if sys.argv[1] == "write":
    Path("note.h").write_text(
        "#ifndef NOTE\n#define NOTE\n#include <string>\nstruct Note { std::string text; };\n#endif\n"
    )
    Path("LinkDef.h").write_text("#pragma link C++ class Note+;\n")
    Path("notes.cxx").write_text(SOURCE)
    subprocess.run(
        ["rootcling", "-f", "Note.cxx", "-s", "libNote.so", "-inlineInputHeader", "note.h", "LinkDef.h"], check=True
    )
    flags = subprocess.check_output(["root-config", "--cflags"], text=True).split()
    sources = ["-include", "Note.cxx", "notes.cxx", "-lCore", "-lRIO", "-lROOTNTuple"]
    subprocess.run(["g++", "-shared", "-fPIC", *flags, *sources, "-o", "libNote.so"], check=True)
assert ROOT.gSystem.Load("./libNote.so") == 0
ROOT.gInterpreter.Declare('extern "C" { void write_notes(); void read_notes(); }')
getattr(ROOT, sys.argv[1] + "_notes")()
