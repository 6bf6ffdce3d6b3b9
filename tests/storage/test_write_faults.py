"""A full disk or a kill, at each step by which a command changes files, leaves things as before or as after."""

import shutil
import signal

import pytest
import uproot
from conftest import FAULTY, Program, write_events
from ingest.test_upkeep import age
from live import write_pipeline
from test_file_systems import FILE_SYSTEMS

COMMANDS = {
    "first index": "index work/new.skx data/0.root",
    "index": "index work/d.skx data/2.root",
    "new tags": "index work/d.skx --tags pt",
    "named cut": "index work/d.skx --define high=met>4",
    "labels": "index work/d.skx --label sample=one",
    "remove": "remove work/d.skx data/0.root",
    "relocate": "relocate work/d.skx data/1.root copy.root",
    "compact": "compact work/d.skx --prune --keep 1",
    "skim": "skim work/d.skx met>4 -o work/old.root --force --branches met",
    "pick": "pick work/d.skx 1:5 -o work/new.root --branches met",
    "parts": "skim work/d.skx met>4 -o work/parts --split 1M --branches met",
    "parts by file": "skim work/d.skx met>4 -o work/parts --split file --branches met",
    "select": "select work/d.skx -o work/new.csv",
    "entry list": "select work/d.skx --format entrylist -o work/new.root",
    "hist": "hist work/d.skx met -o work/new.root",
    "svg": "hist work/d.skx met -o work/new.svg",
    "sample": "sample work --kind tags --events 10",
    **{f"pipeline to {name}": f"run {name}.yaml --force" for name in ("skim", "tree", "stream", "tally")},
}
# These start ROOT for each of their many steps.
SLOW = {"parts", "parts by file", "new tags", "named cut", "pick", "pipeline to skim"}
LAST_PROCESSORS = {
    "skim": {"write": "work/old.root", "branches": "met"},
    "tree": {"write": "work/new.root", "fields": "twice"},
    "stream": {"write": "work/new.skxs"},
    "tally": {"tally": "run", "output": "work/new.csv"},
}


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    skimdex = Program(tmp_path_factory.mktemp("steps"))
    for run in range(3):
        write_events(skimdex.folder / f"data/{run}.root", run)
    shutil.copy(skimdex.folder / "data/1.root", skimdex.folder / "copy.root")
    write_events(skimdex.folder / "start/old.root", 7)
    for run in range(2):
        skimdex("index", "start/d.skx", f"data/{run}.root")
    age(skimdex.folder / "start")
    for name, last in LAST_PROCESSORS.items():
        write_pipeline(skimdex.folder / f"{name}.yaml", {"dataset": "work/d.skx"}, {"define": "twice = 2 * met"}, last)
    return skimdex


def content_of(path):
    if path.suffix != ".root":
        return path.read_bytes()
    with uproot.open(path) as file:
        if "entries" in file:
            return file["entries"].member("fN")
        return file["hist"].values(flow=True).tolist() if "hist" in file else file["Events"].arrays().tolist()


def state_of(skimdex):
    """What a user would find: the rows and tags of each dataset, and the content of each file that is not hidden."""
    work = skimdex.folder / "work"
    state = {}
    for dataset in work.glob("*.skx"):
        if any(dataset.glob("versions/[0-9]*")):
            state[dataset.name] = skimdex("select", dataset, "met > 2").stdout, skimdex.rows("info", dataset)
    for path in [*work.glob("[!.]*"), *work.glob("parts/[!.]*")]:
        if path.is_file():
            state[path.name] = content_of(path)
    return state


@pytest.mark.parametrize(
    ("name", "file_system"),
    [pytest.param(name, "ordinary", marks=[pytest.mark.slow] * (name in SLOW)) for name in COMMANDS]
    + [("select", "afs"), ("select", "bare"), ("labels", "bare")],
)
def test_each_step_may_fail(prepared, name, file_system):
    skimdex = prepared
    work, counter = skimdex.folder / "work", skimdex.folder / "steps"
    command = [*COMMANDS[name].split(), "--threads", 1, "--no-cache"]

    def run_afresh(**fault):
        shutil.rmtree(work, ignore_errors=True)
        shutil.copytree(skimdex.folder / "start", work)
        counter.unlink(missing_ok=True)
        env = FAULTY | FILE_SYSTEMS.get(file_system, {}) | {"STEP_FOLDER": str(work), "STEP_FILE": str(counter)} | fault
        process = skimdex.start(*command, env=env, start_new_session=True)
        return process.communicate(timeout=600)[1], process.returncode

    run_afresh(KILL_STEP="1")
    before = state_of(skimdex)
    assert run_afresh()[1] == 0
    after = state_of(skimdex)
    steps = counter.stat().st_size
    assert steps > 3 and (before != after or name == "compact")
    for step in range(1, steps + 1):
        for fault in ("FULL_STEP", "KILL_STEP"):
            error, status = run_afresh(**{fault: str(step)})
            state = state_of(skimdex)
            if fault == "KILL_STEP":
                assert status == -signal.SIGKILL, step
            else:
                assert status == 0 or (status == 1 and "No space left" in error), (step, error)
            has_whole_parts = name == "parts by file" and before.items() <= state.items() <= after.items()
            assert state == after or ((state == before or has_whole_parts) and status != 0), (fault, step, error)
            # A command that keeps state of its own must get over what a kill left.
            if fault == "KILL_STEP" and (
                name in ("parts", "parts by file", "compact") or (name == "first index" and state == before)
            ):
                skimdex(*command)
                assert state_of(skimdex) == after, step
