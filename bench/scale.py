"""The same work on ten times the data. Here the ratio is how much the time grows."""

from collections.abc import Callable
from pathlib import Path
from random import Random

from bench.cuts import SIX_CUTS, count_command
from bench.data import Sample, emptied, indexed, kept
from bench.measure import (
    megabytes,
    opened,
    output_of,
    peak_memory,
    print_growth,
    print_row,
    repeated,
    require_equal,
    skimdex,
    timed,
)
from bench.shapes import SMALL_FILES

MANY_FILES = Sample("many-files", "tags", 10 * SMALL_FILES.events, 10 * SMALL_FILES.files)


def compare_sizes(large: Path, small: Path, runs_in_small: int, random: Random) -> None:
    one_run = f"run == {random.randint(1, runs_in_small)} && nch >= 4 && met > 100"

    def each(work: str, seconds: Callable[[Path], float]) -> None:
        print_growth(work, seconds(large), seconds(small))

    def six_cuts(dataset: Path) -> float:
        with opened(dataset) as open_dataset:
            return sum(open_dataset.count(cut, 5).seconds for cut in SIX_CUTS)

    def open_on_one_run(dataset: Path) -> float:
        with opened(dataset) as open_dataset:
            return open_dataset.count(one_run, 99).seconds

    def pick(dataset: Path) -> float:
        rows = skimdex("select", dataset, "met > 250", "--columns", "run,event", "--format", "csv").splitlines()[1:]
        ids = emptied("pick") / "ids.csv"
        ids.write_text("\n".join(random.sample(rows, 1000)))
        result = repeated(lambda: skimdex("pick", dataset, "--list", ids, "--format", "csv"))
        require_equal(len(result.answer.splitlines()), 1 + 1000, "pick")
        return result.seconds

    each("The six cuts together, open", six_cuts)
    each(
        "The six cuts together, as commands",
        lambda dataset: sum(count_command(dataset, cut).seconds for cut in SIX_CUTS),
    )
    each("A cut on one run, open", open_on_one_run)
    each("A cut on one run, as a command", lambda dataset: count_command(dataset, one_run).seconds)
    each("Pick 1,000 ids, as a command", pick)
    heap = max(
        peak_memory(*command).heap
        for command in (("count", large, SIX_CUTS[4]), ("select", large, "hlt", "--format", "csv"))
    )
    print_row("Peak heap to count, or to select 1 in 20", megabytes(heap))


def generated(events: int, files: int) -> Path:
    def make(folder: Path) -> None:
        (folder / "passing").write_text(output_of("bench_generate", folder / "tags.skx", events, files))

    folder = kept(f"generated-{events}", make)
    require_equal(skimdex("count", folder / "tags.skx", SIX_CUTS[3]), (folder / "passing").read_text(), SIX_CUTS[3])
    return folder / "tags.skx"


def many_events(random: Random) -> None:
    compare_sizes(generated(10**9, 10**5), generated(10**8, 10**4), 10**4, random)


def entry_lists(_: Random) -> None:
    large, small = (Sample(f"tiny-files-{files}", "tags", 100 * files, files) for files in (20_000, 2000))

    def seconds(sample: Sample) -> float:
        options = ("--format", "entrylist", "-o", emptied("entry-list") / "list.root", "--force")
        dataset = indexed(sample.folder())
        return repeated(lambda: skimdex("select", dataset, "met > 20", *options), 3).seconds

    print_growth(f"An entry list over {large.files:,} files", seconds(large), seconds(small))


def many_files(random: Random) -> None:
    def index(sample: Sample) -> tuple[Path, float, float]:
        dataset, folder = emptied(sample.name + ".skx"), sample.folder()
        first, again = (timed(lambda: skimdex("index", dataset, folder)).seconds for _ in range(2))
        require_equal(int(skimdex("count", dataset)), sample.events, sample.name)
        return dataset, first, again

    large, small = index(MANY_FILES), index(SMALL_FILES)
    print_growth("Index 100,000 ROOT files", large[1], small[1])
    print_growth("Run it again, with nothing new", large[2], small[2])
    compare_sizes(large[0], small[0], SMALL_FILES.files, random)
