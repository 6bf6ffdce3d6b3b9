"""How the time of --by grows with the number of groups."""

from pathlib import Path
from random import Random

from bench.data import Sample, kept
from bench.measure import duration, print_row, repeated, require_equal, skimdex

EVENTS_IN_FILE = 100
COMMANDS = (("count", "met > 20"), ("cutflow", "met > 20", "hlt"), ("hist", "met", "--range", "0,200"))
PROFILE = """
labels:
  sample: {path: '_(\\d+)\\.root$'}
"""


def labelled(groups: int) -> Path:
    """A dataset in which each file is a sample of its own."""

    def make(folder: Path) -> None:
        (folder / "profile.yaml").write_text(PROFILE)
        files = Sample(f"tiny-files-{groups}", "tags", EVENTS_IN_FILE * groups, groups).folder()
        skimdex("index", folder / "d.skx", files, "--profile", folder / "profile.yaml")

    return kept(f"groups-{groups}", make) / "d.skx"


def seconds(groups: int, command: tuple[str, ...]) -> float:
    dataset = labelled(groups)
    result = repeated(lambda: skimdex(command[0], dataset, *command[1:], "--by", "sample", "--format", "csv"))
    require_equal(len({line.partition(",")[0] for line in result.answer.splitlines()[1:]}), groups, command[0])
    return result.seconds


def run(_: Random) -> None:
    for command in COMMANDS:
        many, few = seconds(5000, command), seconds(500, command)
        print_row(f"`{command[0]} --by` with 5,000 groups", duration(many), "500 groups", duration(few), many / few)
