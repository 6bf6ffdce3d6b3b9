"""Three cuts and a histogram, as a pipeline."""

import json
from pathlib import Path
from random import Random

from bench.data import TAGS, emptied, indexed
from bench.measure import compare, output_of, repeated, skimdex


def bins_from(pipeline: Path) -> list[int]:
    rows = [json.loads(line) for line in skimdex("run", pipeline, "--format", "jsonl").splitlines()]
    return [row["entries"] for row in rows if "entries" in row]


def run(random: Random) -> None:
    """The cuts are processors, so every event comes into the pipeline, and no index narrows them."""
    least, low, high = random.randint(2, 5), random.randint(10, 40), random.randint(100, 400)
    processors: list[dict[str, object]] = [{"cut": cut} for cut in (f"nch >= {least}", f"met > {low}", f"ht < {high}")]
    processors.append({"histogram": "met", "range": [0, 200], "bins": 100})
    command = ("bench_root", "histogram", TAGS.glob(), least, low, high)
    theirs = repeated(lambda: [int(count) for count in output_of(*command).split(",")[:-1]], 3)
    pipeline = emptied("pipeline") / "pipeline.yaml"
    for name, source in (("ROOT files", {"root": TAGS.glob()}), ("dataset", {"dataset": str(indexed(TAGS.folder()))})):
        pipeline.write_text(json.dumps({"source": source, "processors": processors}))
        ours = repeated(lambda: bins_from(pipeline), 3)
        compare(f"Three cuts and a histogram on the {name} of tags", ours, "RDataFrame", theirs)
