"""The eight tasks of IRIS-HEP's ADL benchmarks, as whole commands."""

import statistics
from dataclasses import dataclass
from pathlib import Path
from random import Random

from bench.data import indexed, kept
from bench.measure import Timed, compare, output_of, print_mean, repeated, skimdex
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


def ours(task: Task, dataset: Path, threshold: float) -> Timed[str]:
    result = repeated(lambda: skimdex(*command_of(task, dataset, threshold)))
    return Timed(result.seconds, ",".join(line.rpartition(",")[2] for line in result.answer.splitlines()[1:]))


def theirs(task: Task, folder: Path, threshold: float) -> Timed[str]:
    return repeated(lambda: output_of("bench_adl", f"{folder}/*.root", task.name, threshold, task.high).strip(), 1)


def run(random: Random) -> None:
    folder = objects_folder()
    dataset = indexed(folder, "*")
    ratios: dict[str, list[float]] = {}
    for task in TASKS:
        threshold = round(task.usual_threshold * random.uniform(0.95, 1.05), 3)
        ratio = compare(
            f"{task.name}: {task.summary}",
            ours(task, dataset, threshold),
            "RDataFrame",
            theirs(task, folder, threshold),
        )
        ratios.setdefault(task.name[0], []).append(ratio)
    print_mean([statistics.geometric_mean(own) for own in ratios.values()])
