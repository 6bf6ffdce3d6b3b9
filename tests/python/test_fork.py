"""Datasets and selections go to other processes, by fork and by pickle, and each process gets its own answers."""

import pickle
import shutil

import numpy as np
import pytest
import skimdex as sx
import uproot
from conftest import run_python, write_table

FORKING = """
import multiprocessing, threading, skimdex
dataset = skimdex.open("{address}")
assert dataset.count("x < 7") == 7
def count(limit):
    return dataset.count(f"x < {{limit}}")
def keep_busy():
    while not done.is_set():
        assert dataset.count("x % 2 == 1") == 500
done = threading.Event()
busy = threading.Thread(target=keep_busy)
busy.start()
limits = list(range(100, 1000, 100))
with multiprocessing.get_context("fork").Pool(3, maxtasksperchild=2) as pool:
    print(pool.map(count, limits, 1) == limits)
done.set()
busy.join()
print(count(33))
"""


@pytest.fixture
def numbers(skimdex, tmp_path, monkeypatch):
    """d.skx, in which `x` counts to 1,000 and is no tag."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SKIMDEX_CACHE", str(skimdex.cache))
    write_table(tmp_path / "a.root", event=np.arange(1000), x=np.arange(1000))
    skimdex("index", "d.skx", "a.root", "--tags", "@none")
    return skimdex


@pytest.mark.parametrize("address", ["d.skx", "a.root", "served"])
def test_children_of_a_fork_get_their_own_answers(numbers, tmp_path, serve, address):
    address = f"{serve().url}/d" if address == "served" else address
    assert run_python(numbers, FORKING.format(address=address)) == "True\n33\n"
    numbers("skim", address, "x < 100", "-o", "out.root")
    assert uproot.open(tmp_path / "out.root")["Events/x"].array().tolist() == list(range(100))


def test_a_child_that_ends_takes_nothing_from_its_parent(numbers):
    script = """
import os, sys, skimdex
dataset = skimdex.open("a.root")
core = dataset._handle.core
assert dataset.count("x < 7") == 7
if os.fork() == 0:
    # As a program in C++ would, it uses the very object that its parent has.
    cut = skimdex._inputs.Cut.of("x < 50", None, None, None)
    sys.exit(core.verb("count", cut, {}, dataset._handle.run)["count"])
print(os.waitstatus_to_exitcode(os.wait()[1]), dataset.count("x < 9"))
"""
    assert run_python(numbers, script) == "50 9\n"


def test_selections_go_to_a_pool_of_new_processes(numbers):
    script = """
import multiprocessing, os, skimdex
dataset = skimdex.open("d.skx")
chosen = [dataset.select("x < 5"), dataset.select("x < 8"), skimdex.open("*.root").select("x > 997"), dataset]
os.chdir("/")
with multiprocessing.get_context("spawn").Pool(2) as pool:
    print(pool.map(len, chosen))
"""
    assert run_python(numbers, script) == "[5, 8, 2, 1000]\n"


def test_a_copy_has_the_same_events_or_says_that_it_cannot(numbers, tmp_path):
    pickled = [pickle.dumps(each) for each in (sx.open("d.skx").pick([3, 4]), sx.open("d.skx"), sx.open("*.root"))]
    write_table(tmp_path / "b.root", event=np.arange(5), x=np.arange(5))
    numbers("index", "d.skx", "b.root")
    assert pickle.loads(pickled[0])["x"].tolist() == [3, 4]
    assert pickle.loads(pickled[1]).count() == 1000
    with pytest.raises(sx.Error, match="has changed since"):
        pickle.loads(pickled[2]).count()
    later = pickle.dumps(sx.open("d.skx"))
    shutil.rmtree(tmp_path / "d.skx")
    for name in "ba":
        numbers("index", "d.skx", f"{name}.root")
    with pytest.raises(sx.Error, match="has changed since"):
        pickle.loads(later).count()
