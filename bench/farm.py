"""Dask workers of one thread each, on the cores that the scheduler and the command use too."""

import os
import resource
from collections.abc import Callable
from pathlib import Path
from random import Random

from bench.dask_cluster import Cluster
from bench.data import DST, TAGS, Sample, emptied, indexed
from bench.measure import Timed, Word, duration, output_of, print_row, repeated, require_equal
from bench.scale import MANY_FILES

TINY_FILES = Sample("tiny-files", "tags", 100_000, 1000)


def timings(options: list[Word], one_in_1000: str) -> dict[str, Timed[str]]:
    def run(*arguments: Word) -> str:
        return output_of("skimdex", *arguments, "--no-cache", *options)

    def index() -> str:
        dataset = emptied("farm.skx")
        run("index", dataset, TAGS.folder())
        return output_of("skimdex", "count", dataset, "met > 100")

    def skim() -> str:
        output = emptied("farm-skim") / "skim.root"
        run("skim", indexed(DST.folder()), one_in_1000, "-o", output)
        return output_of("skimdex", "hist", output, "Track_p")

    tags: Path = indexed(TAGS.folder())
    work: dict[str, Callable[[], str]] = {
        "Index tags": index,
        "Skim 1 in 1,000 of dst": skim,
        "Duplicates in tags": lambda: run("duplicates", tags),
        "`met > 40 && ht < 50` on tags": lambda: run("count", tags, "met > 40 && ht < 50"),
        "A command with no task": lambda: run("count", tags, "run == 0"),
        "Check 1,000 tiny files": lambda: run("check", indexed(TINY_FILES.folder())),
    }
    return {name: repeated(action, 3) for name, action in work.items()}


def run(random: Random) -> None:
    cut = f"event % 1000 == {random.randrange(1000)}"
    local = timings(["--threads", 2], cut)
    with Cluster(emptied("dask"), 1) as cluster:
        one = timings(["--scheduler", cluster.address], cut)
        cluster.add_workers(1)
        two = timings(["--scheduler", cluster.address], cut)
    for name, ours in two.items():
        for peer, theirs in (("One worker", one[name]), ("The local pool", local[name])):
            require_equal(ours.answer, theirs.answer, name)
            shown = (f"{name}, two workers", duration(ours.seconds), peer, duration(theirs.seconds))
            print_row(*shown, theirs.seconds / ours.seconds)


def seconds_of_head(cluster: Cluster) -> float:
    """The processor time so far of the scheduler, and of the ended commands with their Dask clients."""
    fields = Path(f"/proc/{cluster.processes[0].pid}/stat").read_text().rpartition(")")[2].split()
    commands = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK") + commands.ru_utime + commands.ru_stime


def handing_out(_: Random) -> None:
    """More workers would not speed up the command or the scheduler, so their processor time bounds a farm's pace."""
    sample, dataset = MANY_FILES, emptied("handing.skx")
    folder = sample.folder()
    with Cluster(emptied("dask"), 2) as cluster:

        def cost(*arguments: Word) -> tuple[float, str]:
            before = seconds_of_head(cluster)
            answer = output_of("skimdex", *arguments, "--no-cache", "--scheduler", cluster.address)
            return seconds_of_head(cluster) - before, answer

        skim = ("skim", dataset, "met > 100", "--split", "1G", "-o", emptied("farm-skim"))
        work: dict[str, tuple[Word, ...]] = {
            "Index": ("index", dataset, folder, "--tags", "!*,met"),
            "A cut that reads every file": ("count", dataset, "ht > 100"),
            "Skim in parts": skim,
            "Check": ("check", dataset),
        }
        costs = {name: cost(*arguments) for name, arguments in work.items()}
        start = cost("count", dataset, "run == 0")[0]
    require_equal(costs["A cut that reads every file"][1], output_of("skimdex", "count", folder, "ht > 100"), "cut")
    require_equal(output_of("skimdex", "count", skim[-1]), output_of("skimdex", "count", dataset, "met > 100"), "skim")
    for name, (seconds, _answer) in costs.items():
        print_row(name, f"{duration(seconds)}, or {sample.files / seconds:,.0f} files a second")
    print_row("A command with no task, which only starts Dask's client", duration(start))
