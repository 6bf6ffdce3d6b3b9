"""Profiles of a new experiment: how they are found and read, and what they make skims copy."""

import json
import re

import numpy as np
import pytest
import uproot
from conftest import ROOT, write_events, write_table

MANUAL = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/profiles.md").read_text(), re.DOTALL)[1]


def write_run(path, run, release="r12"):
    """A file of the manual's experiment."""
    path.parent.mkdir(exist_ok=True)
    with uproot.recreate(path) as file:
        numbers = np.arange(4, dtype=np.int32)
        tree = file.mktree(
            "Triggers",
            {"run_no": np.int32, "trigger_no": np.int32, "hit_charge": "var * float64", "mc_weight": np.float64},
        )
        charges = [[1.0, 5.0], [], [30.0], [2.5, 3.5, 1.0]]
        tree.extend(
            {"run_no": numbers * 0 + run, "trigger_no": numbers, "hit_charge": charges, "mc_weight": numbers * 0.5}
        )
        file.mktree("Settings", {"release": "string"}).extend({"release": [release]})
        file.mktree("Calibration", {"gain": np.float64}).extend({"gain": np.ones(3)})
        file["livetime"] = np.histogram([0.5] * run, bins=1, range=(0, 1))


def test_the_manuals_profile_is_short_and_is_chosen_by_itself(skimdex, tmp_path):
    assert len(MANUAL.splitlines()) < 30
    write_run(tmp_path / "runs/a.root", 3)
    write_run(tmp_path / "runs/b.root", 4)
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared/tank.yaml").write_text(MANUAL)
    env = {"SKIMDEX_PROFILES": str(tmp_path / "shared")}
    assert "several trees" in skimdex("index", "d.skx", "runs", status=2).stderr
    assert "profile tank" in skimdex("index", "d.skx", "runs", env=env).stderr
    assert skimdex("profiles", env=env).stdout.startswith("tank")

    # The dataset needs the profile's file no more.
    assert skimdex.rows("pick", "d.skx", "4:3", "--columns", "charge,nBright,kind,version,simulated") == [
        {"charge": 7.0, "nBright": 2, "kind": "MC", "version": "r12", "simulated": True}
    ]
    assert skimdex.rows("info", "d.skx", "--samples")[0]["sum_of_weights"] == 6
    skimdex("skim", "d.skx", "charge > 10", "-o", "out.root")
    with uproot.open(tmp_path / "out.root") as file:
        assert [file[name].num_entries for name in ("Triggers", "Settings", "Calibration")] == [2, 2, 6]
        assert file["livetime"].values().tolist() == [7]
    skimdex("hist", "d.skx", "charge", "-o", "charge.svg")
    assert "charge [p.e.]" in (tmp_path / "charge.svg").read_text()


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no last line end": lambda text: text.rstrip().encode(),
    "document marks": lambda text: f"# ours\n---\n{text}...\n".encode(),
    "blanks": lambda text: text.replace("\n", "  \n\n").encode(),
    "indented": lambda text: re.sub(r"(?m)^", "    ", text).encode(),
}


def test_a_profile_loads_however_it_is_saved(skimdex, tmp_path):
    write_run(tmp_path / "a.root", 3)
    (tmp_path / "tank.yaml").write_text(MANUAL)
    expected = skimdex.rows("index", "d.skx", "a.root", "--profile", "tank.yaml", "--dry-run")
    assert {"charge", "hit_charge", "version"} <= {row["name"] for row in expected}
    for name, save in SAVED.items():
        (tmp_path / "tank.yaml").write_bytes(save(MANUAL))
        assert skimdex.rows("index", "d.skx", "a.root", "--profile", "tank.yaml", "--dry-run") == expected, name


def test_a_wrong_profile_is_refused_before_anything_is_written(skimdex, tmp_path):
    write_events(tmp_path / "a.root", 1)
    (tmp_path / "p.yaml").write_text("tree: Events\ntgas: [pt]\n")
    assert (
        "p.yaml, line 2: unknown key 'tgas'; did you mean tags?"
        in skimdex("index", "d.skx", "a.root", "--profile", "p.yaml", status=2).stderr
    )
    assert "cms-nanoaod" in skimdex("index", "d.skx", "a.root", "--profile", "cms", status=2).stderr
    assert "no tree Event," in skimdex("index", "d.skx", "a.root", "--profile", "besiii", status=2).stderr
    assert not (tmp_path / "d.skx").exists()
    (tmp_path / "p.yaml").write_text("define: {twice: 2 * mte}\n")
    assert "did you mean met?" in skimdex("index", "d.skx", "a.root", "--profile", "p.yaml").stderr


def test_a_dry_run_lists_the_tags_and_estimates_the_size(skimdex, tmp_path):
    generator = np.random.default_rng(1)
    for number in range(40):
        write_table(
            tmp_path / f"in/{number}.root", x=generator.normal(size=2000 + 50 * number), y=np.zeros(2000 + 50 * number)
        )
    result = skimdex("index", "d.skx", "in", "--tags", "x", "--define", "z=x > 1", "--dry-run", "--format", "csv")
    assert [line.split(",")[1] for line in result.stdout.splitlines()] == ["name", "x", "z"]
    assert not (tmp_path / "d.skx").exists()
    events, size = re.search(r"about (\d+) events in 40 files, and about ([\d.]+) MB", result.stderr).groups()
    skimdex("index", "d.skx", "in", "--tags", "x", "--define", "z=x > 1")
    assert int(events) == pytest.approx(skimdex.count("d.skx"), rel=0.1)
    assert float(size) * 1e6 == pytest.approx(
        sum(path.stat().st_size for path in (tmp_path / "d.skx/segments").iterdir()), rel=0.25
    )
    assert "no file would be read" in skimdex("index", "d.skx", "in", "--dry-run").stdout


def test_histograms_add_up_and_other_objects_are_copied(skimdex, pyroot, tmp_path):
    def write(name, run, counts):
        write_events(tmp_path / name, run)
        with uproot.update(tmp_path / name) as file:
            file["cutflow"] = np.array(counts, dtype=float), np.arange(len(counts) + 1.0)
            file["other"] = "stays behind"

    script = ROOT / "tests/support/profile_files.py"
    write("a.root", 1, [100, 10])
    write("b.root", 2, [50, 5])
    pyroot(script, "add_objects", tmp_path / "a.root", tmp_path / "b.root")
    (tmp_path / "p.yaml").write_text("objects: [cutflow, job, 'meta/*']\nleft_out: '*'\n")
    skimdex("index", "d.skx", "a.root", "b.root", "--profile", "p.yaml")
    told = skimdex("skim", "d.skx", "run == 1", "-o", "out.root").stderr
    assert "job differs between the files" in told and "left out of out.root: other" in told
    assert json.loads(pyroot(script, "read_objects", tmp_path / "out.root")) == {
        "names": ["v7", "v7"],
        "jobs": ["job 0", "job 1"],
        "cutflow": [150, 15],
    }
    skimdex("skim", "d.skx", "-o", "parts", "--split", "file")
    assert [uproot.open(path)["cutflow"].values().tolist() for path in sorted(tmp_path.glob("parts/*.root"))] == [
        [100, 10],
        [50, 5],
    ]
    write("c.root", 3, [1, 1, 1])
    skimdex("index", "d.skx", "c.root")
    assert "cutflow has other bins" in skimdex("skim", "d.skx", "-o", "all.root", status=1).stderr
