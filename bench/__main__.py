import argparse
import random
import sys
from pathlib import Path

from bench import (
    adl,
    bookkeeping,
    building,
    cuts,
    farm,
    fill,
    groups,
    joins,
    logs,
    lookups,
    outputs,
    packs,
    pipelines,
    rules,
    scale,
    seismic,
    server,
    shapes,
    skims,
    trillion,
)
from bench.data import HOME

BENCHMARKS = {
    "cuts": cuts.on_open_dataset,
    "commands": cuts.as_commands,
    "arrays": cuts.on_arrays,
    "adl": adl.run,
    "fill": fill.run,
    "shapes": shapes.run,
    "rows": lookups.rows_of_one_run,
    "pick": lookups.pick,
    "build": building.run,
    "skim": skims.run,
    "compressions": skims.other_compressions,
    "cache": skims.cached,
    "rntuple": outputs.rntuples,
    "dense": outputs.dense,
    "lzma": outputs.slow_compression,
    "whole": outputs.whole_files,
    "derived": outputs.derived,
    "join": joins.run,
    "server": server.run,
    "farm": farm.run,
    "handing": farm.handing_out,
    "bookkeeping": bookkeeping.run,
    "groups": groups.run,
    "pipeline": pipelines.run,
    "rules": rules.run,
    "packs": packs.run,
    "logs": logs.run,
    "correlation": seismic.all_pairs,
    "tremors": seismic.in_real_time,
    "events": scale.many_events,
    "lists": scale.entry_lists,
    "files": scale.many_files,
    "trillion": trillion.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=f"Generated data is kept in {HOME}.")
    parser.add_argument("names", nargs="*", choices=BENCHMARKS, metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="for thresholds and ids")
    arguments = parser.parse_args()
    models = [line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name")]
    print(f"{models[0].partition(': ')[2] if models else 'Unknown CPU'}, two threads, seed {arguments.seed}")
    for name in arguments.names or BENCHMARKS:
        print(f"\n### {name}\n\n| Work | skimdex | Peer | Its figure | Ratio |\n|---|--:|---|--:|--:|")
        sys.stdout.flush()
        BENCHMARKS[name](random.Random(f"{arguments.seed} {name}"))


main()
