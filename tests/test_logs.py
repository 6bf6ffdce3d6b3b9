"""Counts of keywords, judged by the public logs' known counts, and by Python."""

import gzip
import json
import lzma
import random
import subprocess

import pytest
from storage_servers import TOOLS


def counted(skimdex, keywords, *inputs, **options):
    rows = skimdex.rows("logs", "count", *inputs, *(word for each in keywords for word in ("-k", each)), **options)
    return [tuple(row.values()) for row in rows]


def by_python(text, keywords):
    lines = text.split("\n")
    return [(word, sum(word in line for line in lines), text.count(word)) for word in keywords]


def zstd(content):
    return subprocess.run([TOOLS / "bin/zstd"], input=content, capture_output=True, check=True).stdout


@pytest.mark.parametrize("form", ["plain", "gzip", "zstd", "packed"])
def test_the_public_logs_give_their_known_counts(skimdex, data, tmp_path, form):
    for name, known in json.loads((data / "logs/expected.json").read_text())["files"].items():
        squeeze = {"gzip": gzip.compress, "zstd": zstd}.get(form, bytes)
        content = (data / "logs" / name).read_bytes()
        # Streams may be joined in the middle of a line.
        (tmp_path / name).write_bytes(squeeze(content[:1001]) + squeeze(content[1001:]))
        if form == "packed":
            skimdex("pack", "add", f"{name}.pack", name, "--container-size", "400k")
        assert counted(skimdex, known["keywords"], f"{name}.pack" if form == "packed" else name) == [
            (word, each["matching_lines"], each["occurrences"]) for word, each in known["keywords"].items()
        ]


def test_keywords_that_overlap_and_repeat_count_as_in_python(skimdex):
    chance = random.Random(5)
    for least in (1, 2, 4, 5, 7):
        text = "".join(chance.choices("ab\n\r", [40, 20, 2, 1], k=30_000)) + "aabaaba"
        keywords = ["".join(chance.choices("aab", k=chance.randint(least, 9))) for _ in range(30)] + ["a" * least]
        assert counted(skimdex, keywords, "-", stdin=text) == by_python(text, keywords)


@pytest.mark.parametrize("shift", [-1, 0, 1, 3])
def test_lines_count_once_wherever_a_large_file_is_divided(skimdex, tmp_path, shift):
    line, keywords = "[error] é then.. one more error\n", ["[error]", "error", "é", "long"]
    # A line starts near 16 MiB, and a long one spans 32 and 48.
    text = "x" * ((16 << 20) % 33 + 33 + shift - 1) + "\n" + line * 600_000 + "long " * 7_000_000 + "\n" + line[:-1]
    assert len(line.encode()) == 33
    (tmp_path / "large.log").write_text(text)
    assert counted(skimdex, keywords, "large.log") == by_python(text, keywords)


def test_each_file_counts_once_and_those_that_cannot_be_read_are_named(skimdex, tmp_path):
    folder = tmp_path / "logs"
    folder.mkdir()
    line = b"error error\n"
    files = {"a": line, "b.gz": gzip.compress(line)[:-4], "c.xz": lzma.compress(line), "d": "error".encode("utf-16")}
    for name, content in (files | {"e.zst": zstd(line)[:-6], "f": b""}).items():
        (folder / name).write_bytes(content)
    result = skimdex("logs", "count", "logs/a", "logs", "-k", "error", "--by", "file", "--format", "csv", status=3)
    assert result.stdout.splitlines()[:3] == [
        "file,keyword,lines,occurrences",
        "logs/a,error,1,2",
        "logs/b.gz,error,1,2",
    ]
    for words in ("b.gz: its compressed data are cut", "c.xz: it is xz", "d: it is UTF-16", "e.zst: its compressed"):
        assert words in result.stderr
    assert "no file none" in skimdex("logs", "count", "none", "-k", "x", status=2).stderr
    assert "empty" in skimdex("logs", "count", "logs", "-k", "", status=2).stderr
