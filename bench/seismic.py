"""Cross-correlation beside ObsPy and SciPy, and a mine's network beside the clock."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from random import Random

import numpy as np

from bench.data import emptied
from bench.measure import Timed, Word, compare, megabytes, peak_memory, print_row, repeated, require_equal, skimdex
from bench.mine import Mine

SENSORS = 100
RATE = 1_000_000
SECONDS = 10


def all_pairs(random: Random) -> None:
    """ObsPy has no build for the peers' Python."""
    python = Path(os.environ["CONDA_PREFIX"]) / "bin/python"
    subprocess.run([python, "-m", "bench.correlation", str(random.randrange(2**32))], check=True)


def in_real_time(random: Random) -> None:
    chance = np.random.default_rng(random.randrange(2**32))
    folder = emptied("tremors")
    mine = Mine(chance.uniform(0, 100, (SENSORS, 3)))
    mine.write_sensors(folder / "sensors.csv")
    origins = [0.1, 0.3, 0.5, 0.7, 0.9]
    sources = chance.uniform(10, 90, (SECONDS, len(origins), 3))
    with (folder / "mine.raw").open("wb") as file:
        for places in sources:
            mine.record(dict(zip(origins, places, strict=True)), 1, RATE, 5000, random.randrange(2**32)).tofile(file)
    known: list[Word] = ["--sensors", folder / "sensors.csv", "--velocity", mine.speed]
    command: list[Word] = ["seismic", "tdoa", folder / "mine.raw", "--channels", SENSORS, "--rate", RATE, *known]
    command += ["--detect", "--band", "1000,20000", "--sta", 0.002, "--lta", 0.04, "--on", 5, "--min-sensors", 10]
    command += ["--pairs", "neighbours", "--length", 0.04, "--format", "jsonl"]
    ours = repeated(lambda: skimdex(*command), 3)
    (folder / "lags.jsonl").write_text(ours.answer)
    rows = skimdex("seismic", "locate", folder / "lags.jsonl", *known, "--format", "jsonl").splitlines()
    require_equal(len(rows), SECONDS * len(origins), "tremors")
    found = np.array([[json.loads(row)[key] for key in ("x_m", "y_m", "z_m")] for row in rows])
    worst = float(np.linalg.norm(found - sources.reshape(-1, 3), axis=1).max())
    compare(
        f"{SECONDS} s of {SENSORS} sensors at 1 MS/s",
        Timed(ours.seconds, worst < 0.1),
        "Real time",
        Timed(SECONDS, True),
    )
    print_row("The worst error of a place", f"{1000 * worst:.1f} mm")
    print_row("Peak heap", megabytes(peak_memory(*command).heap))
    shutil.rmtree(folder)
