"""Counts of keywords, judged by the public logs' known counts, and by Python."""

import bz2
import gzip
import json
import lzma
import random
import re
import subprocess
from collections import Counter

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
        if levels := known.get("levels"):
            rows = skimdex.rows(
                "logs", "count", f"{name}.pack" if form == "packed" else name, "--capture", levels["regex"]
            )
            without = {None: levels["lines_without_level"]} if levels["lines_without_level"] else {}
            assert {row["group"]: row["lines"] for row in rows} == levels["counts"] | without


def test_keywords_that_overlap_and_repeat_count_as_in_python(skimdex):
    chance = random.Random(5)
    for least in (1, 2, 4, 5, 7):
        text = "".join(chance.choices("ab\n\r", [40, 20, 2, 1], k=30_000)) + "aabaaba"
        keywords = ["".join(chance.choices("aab", k=chance.randint(least, 9))) for _ in range(30)] + ["a" * least]
        assert counted(skimdex, keywords, "-", stdin=text) == by_python(text, keywords)


@pytest.mark.parametrize("letters", ["kKsS@`\n", "kKsS\u212a\n", "kKsS\u017f\n", "kKsSéÉ\n"])
def test_keywords_in_any_case_count_as_in_python(skimdex, letters):
    text = "".join(random.Random(6).choices(letters, k=20_000))
    for keywords in (["ks", "SSk", "@k", "KsKsk"], ["sé", "K"]):
        folded = by_python(text.casefold(), [word.casefold() for word in keywords])
        found = counted(skimdex, keywords, "-", "-i", stdin=text)
        assert found == [(word, *counts[1:]) for word, counts in zip(keywords, folded, strict=True)]


@pytest.mark.parametrize("shift", [-1, 0, 1, 3])
def test_lines_count_once_wherever_a_large_file_is_divided(skimdex, tmp_path, shift):
    line, keywords = "[error] é then.. one more error\n", ["[error]", "error", "é", "long"]
    # A line starts near 16 MiB, and a long one spans 32 and 48.
    text = "x" * ((16 << 20) % 33 + 33 + shift - 1) + "\n" + line * 600_000 + "long " * 7_000_000 + "\n" + line[:-1]
    assert len(line.encode()) == 33
    (tmp_path / "large.log").write_text(text)
    assert counted(skimdex, keywords, "large.log") == by_python(text, keywords)
    assert counted(skimdex, [], "large.log") == [(text.count("\n") + 1,)]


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
    for content, words in [
        (gzip.compress("error".encode("utf-16")), "UTF-16"),
        ("error".encode("utf-16-le"), "UTF-16"),
        (zstd("error".encode("utf-16-be")), "UTF-16"),
        (gzip.compress(lzma.compress(line)), "xz"),
        (bz2.compress(line, 1), "bzip2"),
        (gzip.compress(gzip.compress(line)), "compressed twice"),
    ]:
        (folder / "g").write_bytes(content)
        assert f"it is {words}" in skimdex("logs", "count", "logs/g", "-k", "error", status=3).stderr
    (folder / "padded.gz").write_bytes(gzip.compress(line) + bytes(600_000))
    assert counted(skimdex, ["error"], "logs/padded.gz") == [("error", 1, 2)]
    assert "no file none" in skimdex("logs", "count", "none", "-k", "x", status=2).stderr
    assert "empty" in skimdex("logs", "count", "logs", "-k", "", status=2).stderr


@pytest.mark.parametrize("flags", [[], ["-i"]])
def test_regular_expressions_count_as_in_grep(skimdex, data, flags):
    path = data / "logs/pacemaker.log"

    def grep(*args):
        return subprocess.run(["grep", *flags, *args, path], capture_output=True, text=True).stdout

    regexes = ["error|warn(ing)?", "^[A-Z][a-z]+ [0-9]+", "[0-9]$", "x*", "[a-z]+-[0-9]"]
    expected = [
        (word, int(grep(f"-c{kind}", word)), len(grep(f"-o{kind}", word).splitlines()))
        for kind, word in [("F", "Transition"), ("F", "."), *(("E", regex) for regex in regexes)]
    ]
    assert (
        counted(skimdex, ["Transition", "."], path, *flags, *(w for each in regexes for w in ("-e", each))) == expected
    )


@pytest.mark.parametrize("start, end", [("", "\n"), ("\ufeff", "\r\n")])
def test_captured_fields_and_files_divide_the_lines(skimdex, tmp_path, start, end):
    (tmp_path / "a").write_bytes((start + end.join(["07 WARN x x", "07 WARN", "08  x", "", "07 INFO x"])).encode())
    (tmp_path / "b").write_text("09 INFO\n")
    capture = ("--capture", r"^(?P<hour>\d\d) (?P<level>[A-Z]*)")
    assert counted(skimdex, [], "a", "b", *capture, "--by", "file", "-e", "x$") == [
        ("a", None, None, "x$", 0, 0),
        ("a", "07", "INFO", "x$", 1, 1),
        ("a", "07", "WARN", "x$", 1, 1),
        ("a", "08", "", "x$", 1, 1),
        ("b", "09", "INFO", "x$", 0, 0),
    ]
    assert skimdex.rows("logs", "count", "a", "b", "--capture", r"^(?P<hour>\d\d)", "--top", 1) == [
        {"hour": "07", "word": "x", "lines": 2, "occurrences": 3},
        {"hour": "08", "word": "x", "lines": 1, "occurrences": 1},
        {"hour": "09", "word": "INFO", "lines": 1, "occurrences": 1},
    ]


def test_the_commonest_words_are_exact_beyond_memory(skimdex, tmp_path):
    chance = random.Random(2)
    words = [f"{'é' * 20}{chance.randrange(3_000_000)}" for _ in range(1_000_000)]
    text = "".join(f"{a}, 12 {b}\n" for a, b in zip(words[::2], words[1::2], strict=True))
    (tmp_path / "log").write_text(text)
    top = sorted(Counter(words).items(), key=lambda item: (-item[1], item[0]))[:200]
    assert [(word, count) for word, _, count in counted(skimdex, [], "log", "--top", 200)] == top
    assert "nowhere" in skimdex("logs", "count", "log", "--top", 1, env={"TMPDIR": "nowhere"}, status=1).stderr
    endings = Counter(re.findall(r"\d$", text, re.MULTILINE)).most_common(1)
    assert counted(skimdex, [], "log", "--top", 1, "-e", r"\d$") == [(word, count, count) for word, count in endings]


@pytest.mark.parametrize(
    "flags, words",
    [
        (["-e", "(a"], "missing )"),
        (["--capture", "a"], "brackets"),
        (["--capture", "(?P<lines>a)"], "two columns"),
        (["--top", 3, "-k", "a"], "no keyword"),
    ],
)
def test_a_wrong_query_is_named(skimdex, flags, words):
    assert words in skimdex("logs", "count", "-", *flags, status=2).stderr


def test_a_dot_passes_any_byte_as_with_grep_in_the_c_locale(skimdex, tmp_path):
    lines = ["ERROR Müller timeout".encode("latin-1"), "ERROR 食堂 timeout".encode("gbk"), "ERROR 食 timeout".encode()]
    (tmp_path / "a.log").write_bytes(b"\n".join([*lines, b"ERROR \xe9", b"\xe9\xa3 timeout\n"]))
    for regex in ("ERROR.*timeout", "^.+$", r"ERROR [^ ]+$"):
        judged = subprocess.run(["grep", "-caE", regex, tmp_path / "a.log"], env={"LC_ALL": "C"}, capture_output=True)
        assert skimdex.rows("logs", "count", "a.log", "-e", regex)[0]["lines"] == int(judged.stdout)
    process = skimdex.start("logs", "count", "a.log", "--capture", "ERROR (.*) t", "--format", "csv", text=False)
    groups = {line.rpartition(b",")[0] for line in process.communicate()[0].splitlines()[1:]}
    assert groups == {b"", *(line[6:-8] for line in lines)}


def test_a_file_whose_lines_end_in_cr_is_named(skimdex, tmp_path):
    (tmp_path / "cr.log").write_bytes(b"a ERROR\rb ERROR\rc INFO\r")
    (tmp_path / "progress.log").write_bytes(b"10%\r50%\r100% ERROR\n")
    result = skimdex("logs", "count", "cr.log", "progress.log", "-k", "ERROR", "--format", "jsonl", status=3)
    assert "cr.log: its lines end in CR" in result.stderr and json.loads(result.stdout)["lines"] == 1
