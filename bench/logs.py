"""Ten keywords in a gigabyte of generated logs, beside grep."""

import json
import shutil
import string
import subprocess
from pathlib import Path
from random import Random

from bench.data import emptied
from bench.measure import compare, repeated, skimdex

LOG_BYTES = 10**9
LEVELS = {"DEBUG": 30, "INFO": 65, "WARN": 4, "ERROR": 1}


def write_log(path: Path, random: Random) -> list[str]:
    """Words have 2 to 12 letters, and follow Zipf's law. Returns them, the commonest first."""
    words = ["".join(random.choices(string.ascii_lowercase, k=random.randint(2, 12))) for _ in range(5000)]
    drawn = random.choices(words, [1 / rank for rank in range(1, len(words) + 1)], k=1_000_000)
    levels = random.choices(list(LEVELS), list(LEVELS.values()), k=100_000)
    lines = [
        f"2026-03-02T{n % 24:02}:{n % 60:02}:{n % 59:02}Z pc{n % 97} {level} {' '.join(drawn[10 * n : 10 * n + 10])}\n"
        for n, level in enumerate(levels)
    ]
    with path.open("w") as file:
        while file.tell() < LOG_BYTES:
            file.write("".join(random.choices(lines, k=10_000)))
    return words


def run(random: Random) -> None:
    path = emptied("logs") / "all.log"
    keywords = ["WARN", "ERROR", *random.sample(write_log(path, random)[:500], 8)]
    command = ["logs", "count", str(path), *(f"--keyword={word}" for word in keywords), "--format", "jsonl"]
    ours = repeated(lambda: [json.loads(row)["lines"] for row in skimdex(*command).splitlines()])
    grep = ["env", "LC_ALL=C", "grep", "-cF"]
    theirs = repeated(lambda: [int(subprocess.check_output([*grep, word, path])) for word in keywords], 3)
    compare("Ten keywords in 1 GB", ours, "`grep -cF`, once for each", theirs)
    shutil.rmtree(path.parent)
