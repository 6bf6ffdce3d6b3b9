"""The manual's links lead somewhere, its examples run, and the code keeps to the map in ARCHITECTURE.md."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest
from conftest import BIN, ROOT, Program

from bench.mine import Mine

PAGES = [
    ROOT / "README.md",
    ROOT / "ARCHITECTURE.md",
    ROOT / "CHANGELOG.md",
    ROOT / "CONTRIBUTING.md",
    *sorted(ROOT.glob("docs/*.md")),
]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def run(program, text, folder):
    variables = os.environ | {"PATH": f"{BIN}:/usr/bin:/bin", "SKIMDEX_CACHE": str(folder / "cache")}
    result = subprocess.run([*program, "-c", text], cwd=folder, env=variables, capture_output=True, text=True)
    assert result.returncode == 0, text + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def helps(tmp_path_factory):
    """By the words of each command."""
    skimdex, found, waiting = Program(tmp_path_factory.mktemp("help")), {}, [()]
    for words in waiting:
        found[words] = skimdex(*words, "--help").stdout
        inner = found[words].partition("SUBCOMMANDS:")[2].partition("EXAMPLES:")[0]
        waiting += [(*words, name) for name in re.findall(r"^  (\w+)", inner, re.MULTILINE)]
    return found


def test_links_lead_to_files_and_headings_and_the_readme_lists_each_page():
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {link}"
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], (
                f"{page.name}: {link}"
            )
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in PAGES[0].read_text()] == []


def test_the_manual_names_only_commands_and_options_that_exist_and_every_command(helps):
    for page in PAGES:
        for line in "".join(blocks(page, "sh") + blocks(page, "console")).replace("\\\n", " ").splitlines():
            if not re.match(r"(\$ )?skimdex ", line):
                continue
            words = shlex.split(line.removeprefix("$ "), comments=True)
            words = words[1 : words.index("|") if "|" in words else None]
            known = helps.get(tuple(words[:2])) or helps[words[0],]
            assert [word for word in words if word.startswith("--") and f"{word} " not in known] == [], line
            assert not re.search(r'"[^"]*\$\(', line.partition("'")[0]), f"the shell would expand this: {line}"
    synopsis = (ROOT / "docs/commands.md").read_text().partition("## All commands")[2].split("```")[1]
    assert [
        words
        for words in helps
        if words and not re.search(rf"{words[0]}\b.*\b{words[-1]}\b|skimdex {words[-1]} ", synopsis)
    ] == []


def test_the_tutorial_gives_what_it_shows(tmp_path):
    steps = [
        step
        for block in blocks("docs/tutorial.md", "console")
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]
    ]
    assert len(steps) > 10
    for step in steps:
        command, _, shown = step.partition("\n")
        printed = run(
            ["bash"], f"{command} 2>&1" if "# fails" not in command else f"! {command.partition('#')[0]} 2>&1", tmp_path
        )
        pattern = ".*".join(re.escape(" ".join(part.split())) for part in shown.split("…"))
        assert re.fullmatch(pattern, " ".join(printed.split())), step + printed
    [script] = blocks("docs/tutorial.md", "python")
    assert run([sys.executable], script, tmp_path).split() == re.findall(r"# (\S+)\n", script)


@pytest.fixture(scope="module")
def workshop(tmp_path_factory):
    """Has all that the examples name."""
    folder = tmp_path_factory.mktemp("workshop")
    skimdex = Program(folder)
    skimdex("sample", "data", "--events", 400, "--files", 2)
    (folder / "jobs").mkdir()
    texts = {
        "jobs/7.log": "ERROR",
        "events.jsonl": '{"x": 1}',
        "analysis.yaml": "histograms: {MET_pt: {range: [0, 200]}}",
        "rules.yaml": "rules: [{name: r, if: x > 0, do: [{log: hit}]}]",
    }
    for name, text in (texts | {"pipeline.yaml": "{source: {dataset: d.skx}, processors: [{cut: nJet > 3}]}"}).items():
        (folder / name).write_text(text + "\n")
    chance = np.random.default_rng(1)
    mine = Mine(chance.uniform(0, 100, (12, 3)))
    mine.record({0.3: np.full(3, 40), 0.7: np.full(3, 70)}, 1, 5e4, 1000, 1).tofile(folder / "mine.raw")
    mine.write_sensors(folder / "sensors.csv")
    lags = "mine.raw --channels 12 --rate 5e4 --sensors sensors.csv"
    lags += " --velocity 5000 --detect --sta 0.01 --lta 0.1 -o lags.csv"
    for command in ("pack add store jobs", "token add tokens.txt alice", f"seismic tdoa {lags}"):
        skimdex(*command.split())
    return folder


def test_each_help_has_an_example_that_runs(helps, workshop, tmp_path, skimdex, serve):
    shutil.copytree(workshop, tmp_path, dirs_exist_ok=True)
    for name in ("d.skx", "old.skx"):
        skimdex("index", name, "data")
    examples = set()
    for words, text in helps.items():
        own = re.findall(r"^  skimdex (.*)", text.partition("EXAMPLES:")[2], re.MULTILINE)
        assert own and all(example.startswith(" ".join(words)) for example in own), words
        examples |= set(own)
    for example in sorted(
        examples, key=lambda each: (each.startswith(("pack rm", "remove")), each.startswith("relocate"), each)
    ):
        if example.startswith("relocate"):
            shutil.copytree(tmp_path / "data", tmp_path / "moved")
        if example.startswith("serve"):
            serve(*example.split()[1:]).get("/healthz")
        elif example.startswith("remove"):
            run(["bash"], f"skimdex relocate d.skx moved data && skimdex {example}", tmp_path)
        elif not example.startswith("mount"):
            run(["bash"], f"skimdex {example}", tmp_path)


def test_the_readmes_and_pythons_first_examples_run(workshop, tmp_path):
    shutil.copytree(workshop / "data", tmp_path / "data")
    commands = "".join(block for block in blocks("README.md", "sh") if block.startswith("skimdex "))
    run(["bash", "-e"], commands, tmp_path)
    (tmp_path / "dimuon.root").unlink()
    run([sys.executable], blocks("docs/python.md", "python")[0], tmp_path)
    assert (tmp_path / "dimuon.root").exists()


@pytest.mark.parametrize(
    "typed, offers",
    [
        ("co", "count compare compact completion"),
        ("pack r", "rm rebuild"),
        ("seismic tdoa a --max", "--max-lag"),
        ("count d", ""),
        ("pack cat store --as x", "xml"),
        ("completion f", "fish"),
    ],
)
def test_bash_completes_commands_and_options(tmp_path, typed, offers):
    ask = f"COMP_WORDS=(skimdex {typed}); COMP_CWORD={len(typed.split())}; _skimdex; echo ${{COMPREPLY[*]}}"
    assert run(["bash"], f"source <(skimdex completion bash); {ask}", tmp_path).strip() == offers


def test_each_part_has_its_namespace_and_includes_only_what_it_links_and_what_stands_above_it():
    order = re.findall(r"^\| `(\w+)` \|", (ROOT / "ARCHITECTURE.md").read_text(), re.MULTILINE)
    folders = {path.name: path for top in ("src", "toolkits") for path in (ROOT / top).iterdir() if path.is_dir()}
    assert sorted(order) == sorted(folders)
    declared = "".join((ROOT / top / "CMakeLists.txt").read_text() for top in ("src", "toolkits"))
    parts = re.findall(r"skimdex_part\((\w+) ([^)]*)\)", declared)
    linked = {name: re.findall(r"skimdex_(\w+)", libraries) for name, libraries in parts}
    allowed = {}
    for name in order:
        allowed[name] = {name, "skimdex"}.union(*(allowed[below] for below in linked[name]))
        for path in folders[name].rglob("*.[ch]*"):
            assert set(re.findall(r'#include "(\w+)/', path.read_text())) <= allowed[name], path
            # What defines the public API stands in the namespace skimdex itself.
            assert set(re.findall(r"^namespace skimdex::(?:inline )?(\w+)", path.read_text(), re.M)) <= allowed[name], (
                path
            )
        assert any(
            re.search(rf"namespace skimdex::(inline )?{name}\b", path.read_text()) for path in folders[name].glob("*.h")
        )
    assert not allowed["tag_index"] & {"pack", "client"}
    assert {folders[name].parent.name for name in allowed["server"] | allowed["rootio"] if name in folders} == {"src"}


def test_the_developers_pages_name_only_files_that_exist():
    for page in ("ARCHITECTURE.md", "CONTRIBUTING.md", "docs/internals.md"):
        for name in re.findall(r"`([a-z_]+/[\w./]+)`", (ROOT / page).read_text()):
            places = (top + name + ending for top in ("", "src/", "toolkits/") for ending in ("", ".h"))
            assert any((ROOT / place).exists() for place in places), f"{page}: {name}"
