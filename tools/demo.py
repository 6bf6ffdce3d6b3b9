"""Runs index, count, pick and skim, showing each command. Usage: demo.py FOLDER [FILE...]"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

DATASET = "demo.skx"


class Demo:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def show(self, *arguments: str) -> None:
        print("\n$", shlex.join(["skimdex", *arguments]), flush=True)
        start = time.perf_counter()
        status = subprocess.run(["skimdex", *arguments], cwd=self.folder).returncode
        if status not in (0, 3):
            sys.exit(status)
        print(f"({1000 * (time.perf_counter() - start):.0f} ms)", flush=True)

    def rows(self, command: str, *arguments: str) -> list[dict[str, Any]]:
        line = ["skimdex", command, DATASET, *arguments, "--format", "jsonl"]
        output = subprocess.run(line, cwd=self.folder, stdout=subprocess.PIPE, text=True, check=True).stdout
        return [json.loads(row) for row in output.splitlines()]

    def choose_cuts(self) -> tuple[str, str]:
        """One on tags, and one that needs the files where these have arrays."""
        columns = {row["name"]: row for row in self.rows("info")}
        if {"HLT_IsoMu20", "nJet", "Muon_pt"} <= columns.keys():
            return "HLT_IsoMu20 && nJet >= 4", "HLT_IsoMu20 && Sum$(Muon_pt > 20) >= 1"
        for name, column in columns.items():
            if column["tag"] != "values" or column["type"] not in ("float", "double"):
                continue
            values = [row[name] for row in self.rows("select", "entry < 100", "--columns", f"`{name}`")]
            numbers = sorted(value for value in values if isinstance(value, float))
            if numbers and numbers[0] < numbers[-1]:
                cut = f"{name if name.isidentifier() else f'`{name}`'} >= {numbers[len(numbers) * 9 // 10]}"
                return cut, cut
        return "entry < 10", "entry < 10"

    def pick_first_event(self) -> None:
        firsts = self.rows("select", "entry == 0")
        if not firsts:
            return
        fields = [str(value) for name, value in firsts[0].items() if name not in ("file", "entry")]
        if not fields:
            print("\nThese files have no id columns, so the entry number stands in for one.")
            self.show("index", DATASET, "--define", "number=entry + 1", "--id", "number")
        event = ":".join(fields or ["1"])
        self.show("pick", DATASET, event)
        self.show("pick", DATASET, event, "-o", "one.root")

    def run(self, files: list[str]) -> None:
        if not files:
            self.show("sample", "data", "--kind", "wide", "--events", "20000", "--files", "2")
        self.show("index", DATASET, *(files or ["data/*.root"]))
        on_tags, on_files = self.choose_cuts()
        self.show("count", DATASET, on_tags)
        self.show("explain", DATASET, on_files)
        self.pick_first_event()
        self.show("skim", DATASET, on_tags, "-o", "skim.root")
        print(f"\nThe dataset and the outputs are in {os.path.relpath(self.folder)}.")


def main() -> None:
    folder = Path(sys.argv[1]).resolve()
    inputs = [Path(name).resolve() for name in sys.argv[2:]]
    if any(path.is_relative_to(folder) for path in inputs):
        sys.exit(f"demo: {folder} is emptied first; move the inputs out of it")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    Demo(folder).run([os.path.relpath(path, folder) for path in inputs])


if __name__ == "__main__":
    main()
