"""The manual's ADL tasks fill the bins that RDataFrame does."""

import shlex
from pathlib import Path

from conftest import ROOT
from docs.test_manual import blocks

from bench.particles import write_particles

# Each task's threshold, and the end of its bins.
TASKS = {"1": 0, "2": 0, "3": 1, "4": 40, "5": 60, "6a": 172.5, "6b": 172.5, "7": 30, "8": 91.2}
HIGH = dict.fromkeys(TASKS, 200) | {"6b": 1.5625}


def test_the_tasks_take_three_lines_at_most_and_equal_rdataframe(skimdex, pyroot, tmp_path):
    commands = blocks("docs/objects.md", "sh")[1].replace("\\\n", "\0").splitlines()
    commands = [command for command in commands if not command.startswith("#")]
    assert max(command.count("\0") for command in commands) <= 2
    write_particles(tmp_path / "a.root", 40_000, 7)
    skimdex("index", "adl.skx", "a.root", "--tags", "*")
    tasks = [f"{name},{limit},{HIGH[name]}" for name, limit in TASKS.items()]
    judged = pyroot(Path(__file__).with_name("adl_in_root.py"), ROOT / "bench/adl_tasks.h", tmp_path / "a.root", *tasks)
    for name, command, bins in zip(TASKS, commands, judged.split(), strict=True):
        words = [*shlex.split(command.replace("\0", ""))[3:], "--range", f"0,{HIGH[name]}", "--bins", 100]
        expected = [int(count) for count in bins.split(",")]
        assert sum(count > 0 for count in expected) > 30
        for source in ("adl.skx", "a.root"):
            assert [row["entries"] for row in skimdex.rows("hist", source, *words)] == expected, name
