"""Dask workers of one thread each, on the cores that the scheduler and the command use too."""

from collections.abc import Callable
from pathlib import Path
from random import Random

from bench.dask_cluster import Cluster
from bench.data import DST, TAGS, Sample, emptied, indexed
from bench.measure import Timed, Word, duration, output_of, print_row, repeated, require_equal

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
        "Check 1,000 tiny files, a task each": lambda: run("check", indexed(TINY_FILES.folder())),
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
    *_, start, check = one.values()
    print_row("One of those tasks, on one worker", duration((check.seconds - start.seconds) / TINY_FILES.files))
