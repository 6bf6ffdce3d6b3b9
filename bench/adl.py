"""The eight tasks of IRIS-HEP's ADL benchmarks, as whole commands: on an index, and on bare files."""

import os
import statistics
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from random import Random

from bench.data import emptied, indexed, kept
from bench.measure import Timed, compare, median_of, output_of, print_row, repeated, skimdex, timed
from bench.particles import write_particles

FILES = 10
EVENTS_IN_FILE = 1_000_000
TOP = "top=min(combinations(Jet, 3), key=lambda t: abs(sum(t).mass - {}))"


@dataclass(frozen=True)
class Task:
    name: str
    summary: str
    expression: str
    cut: str = ""
    definitions: tuple[str, ...] = ()
    usual_threshold: float = 0
    """Each run draws one near it, which takes the place of `{}` in the texts."""
    high: float = 200


TASKS = [
    Task("1", "MET", "MET.pt"),
    Task("2", "every jet's pt", "Jet.pt"),
    Task("3", "that of central jets", "[j.pt for j in Jet if abs(j.eta) < {}]", usual_threshold=1),
    Task("4", "MET, with two hard jets", "MET.pt", "sum(j.pt > {} for j in Jet) >= 2", usual_threshold=40),
    Task(
        "5",
        "MET, with a pair of muons",
        "MET.pt",
        "any(a.charge != b.charge and {} < (a + b).mass < 120 for a, b in combinations(Muon, 2))",
        usual_threshold=60,
    ),
    Task("6a", "the best triple's pt", "sum(top).pt", definitions=(TOP,), usual_threshold=172.5),
    Task("6b", "its greatest btag", "max(top.btag)", definitions=(TOP,), usual_threshold=172.5, high=1.5625),
    Task(
        "7",
        "the summed pt of jets far from leptons",
        "sum(jets.pt) if len(jets) > 0 else None",
        definitions=(
            "leptons=[l for l in [*Muon, *Electron] if l.pt > 10]",
            "jets=[j for j in Jet if j.pt > {} and all(j.deltaR(l) >= 0.4 for l in leptons)]",
        ),
        usual_threshold=30,
    ),
    Task(
        "8",
        "the third lepton's transverse mass",
        "sqrt(2 * MET.pt * third.pt * (1 - cos(MET.phi - third.phi)))",
        "len(Muon) + len(Electron) >= 3",
        (
            "pairs=[(a, b) for a, b in [*combinations(Muon, 2), *combinations(Electron, 2)] if a.charge != b.charge]",
            "Z=min(pairs, key=lambda p: abs(sum(p).mass - {}))",
            "third=max((l for l in [*Muon, *Electron] if l not in Z), key=lambda l: l.pt)",
        ),
        usual_threshold=91.2,
    ),
]


def objects_folder() -> Path:
    def make(folder: Path) -> None:
        for number in range(FILES):
            write_particles(folder / f"{number}.root", EVENTS_IN_FILE, number)

    return kept("objects", make)


def command_of(task: Task, dataset: Path, threshold: float) -> list[str]:
    words = ["hist", str(dataset), task.expression, task.cut, *(f"--define={text}" for text in task.definitions)]
    return [word.format(threshold) for word in words] + [
        "--range",
        f"0,{task.high}",
        "--bins",
        "100",
        "--format",
        "csv",
    ]


def entries_in(csv: str) -> str:
    return ",".join(line.rpartition(",")[2] for line in csv.splitlines()[1:])


def uncached(task: Task, dataset: Path, threshold: float, runs: int) -> Timed[str]:
    return repeated(lambda: entries_in(skimdex(*command_of(task, dataset, threshold))), runs)


def with_cache(task: Task, folder: Path, threshold: float, cache: Path) -> str:
    command = ["skimdex", *command_of(task, folder, threshold), "--threads", "2"]
    return entries_in(output_of(*command, environment=os.environ | {"SKIMDEX_CACHE": str(cache)}))


def first_time(task: Task, folder: Path, threshold: float) -> Timed[str]:
    def attempt() -> Timed[str]:
        cache = emptied("cache")
        return timed(lambda: with_cache(task, folder, threshold, cache))

    return median_of(attempt, 3)


def again(task: Task, folder: Path, threshold: float) -> Timed[str]:
    """The cache has seen only the task with another threshold."""
    cache = emptied("cache")
    with_cache(task, folder, 0.9 * threshold, cache)
    return repeated(lambda: with_cache(task, folder, threshold, cache))


def theirs(task: Task, folder: Path, threshold: float) -> Timed[str]:
    return repeated(lambda: output_of("bench_adl", f"{folder}/*.root", task.name, threshold, task.high).strip(), 1)


def print_rows(title: str, ours: dict[str, Timed[str]], peer: str, others: dict[str, Timed[str]]) -> None:
    """The two histograms of task 6 count as one in the mean."""
    ratios: dict[str, list[float]] = {}
    for task in TASKS:
        ratio = compare(f"{title}, {task.name}: {task.summary}", ours[task.name], peer, others[task.name])
        ratios.setdefault(task.name[0], []).append(ratio)
    mean = statistics.geometric_mean(statistics.geometric_mean(own) for own in ratios.values())
    print_row(f"{title}: the geometric mean", ratio=mean)


def run(random: Random) -> None:
    folder = objects_folder()
    dataset = indexed(folder, "*")
    times: defaultdict[str, dict[str, Timed[str]]] = defaultdict(dict)
    for task in TASKS:
        threshold = round(task.usual_threshold * random.uniform(0.95, 1.05), 3)
        times["peer"][task.name] = theirs(task, folder, threshold)
        times["indexed"][task.name] = uncached(task, dataset, threshold, 5)
        times["again"][task.name] = again(task, folder, threshold)
        times["first"][task.name] = first_time(task, folder, threshold)
        times["uncached"][task.name] = uncached(task, folder, threshold, 1)
    print_rows("Indexed", times["indexed"], "RDataFrame", times["peer"])
    print_rows("Bare, the first time", times["first"], "RDataFrame", times["peer"])
    print_rows("Bare, the first time", times["first"], "With the cache off", times["uncached"])
    print_rows("Bare, again", times["again"], "Indexed", times["indexed"])
