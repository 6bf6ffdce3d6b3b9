"""Runs clang-format, ruff, mypy, actionlint and clang-tidy. With C++ files, runs clang-tidy on their units alone."""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build/release"
FOLDERS = ("apps", "bench", "docs", "examples", "include", "modules", "python", "src", "tests", "toolkits")
# An empty file for each input that clang-tidy has passed, since a whole run takes many minutes.
PASSED = Path(os.environ["SKIMDEX_DEV_HOME"]) / "tidy"


def files_ending(*suffixes: str) -> list[Path]:
    return sorted(path for folder in FOLDERS for path in (ROOT / folder).rglob("*") if path.suffix in suffixes)


def passes(*command: str | Path) -> bool:
    return subprocess.run(command, cwd=ROOT).returncode == 0


def fingerprint(command: list[str]) -> str:
    """Covers the flags, which name the environment, and every file of the project that the compiler reads."""
    flags = command[: command.index("-o")]
    needs = subprocess.run([*flags, "-MM", command[-1]], cwd=BUILD, capture_output=True, text=True, check=True).stdout
    digest = hashlib.sha256(" ".join(flags).replace(str(ROOT), "").encode())
    for path in [str(ROOT / ".clang-tidy"), *shlex.split(needs.replace("\\\n", " "))[1:]]:
        digest.update((BUILD / path).read_bytes())
    return digest.hexdigest()


@cache
def system_headers() -> list[str]:
    """g++ searches these unasked, so no compile command names them. Its own intrinsics are not for clang."""
    log = subprocess.run(["g++", "-xc++", "-E", "-v", os.devnull], capture_output=True, text=True, check=True).stderr
    folders = log.partition("#include <...> search starts here:")[2].partition("End of search list.")[0].splitlines()
    shared = [folder.strip() for folder in folders if folder and not re.search(r"/[0-9.]+/include(-fixed)?$", folder)]
    return [f"--extra-arg=-isystem{folder}" for folder in [*shared, os.environ["CONDA_PREFIX"] + "/include"]]


def sources_in(unit: Path) -> list[Path]:
    """CMake joins most sources into units that only include them."""
    if not unit.is_relative_to(BUILD):
        return [unit]
    names = re.findall(r'#include "(.*)"', unit.read_text())
    return [(folder / name).resolve() for name in names for folder in (unit.parent, ROOT)]


def tidy(source: Path, command: list[str]) -> bool:
    stamp = PASSED / fingerprint(command)
    if stamp.exists():
        return True
    # Some of the warnings that the build names are known to g++ alone.
    options = ["--quiet", "-p", str(BUILD), "--extra-arg=-Wno-unknown-warning-option", *system_headers()]
    result = subprocess.run(["clang-tidy", *options, str(source)], capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout, re.sub(r"\d+ warnings? generated\.\n", "", result.stderr), flush=True)
        return False
    stamp.touch()
    return True


def tidy_all(sources: list[Path]) -> bool:
    # Some sources include what protoc writes.
    if not passes("cmake", "--build", BUILD, "--target", "skimdex_envelope", "hits", "--", "--quiet"):
        return False
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    commands = {Path(entry["file"]).resolve(): shlex.split(entry["command"]) for entry in entries}
    unit_of = {source: unit for unit in commands for source in sources_in(unit)}
    if unbuilt := [str(source) for source in sources if source not in unit_of]:
        print("no target builds", *unbuilt)
        return False
    units = dict.fromkeys(unit_of[source] for source in sources)
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(lambda unit: tidy(unit, commands[unit]), units)))


def main() -> int:
    if sys.argv[1:]:
        return 0 if tidy_all([Path(name).resolve() for name in sys.argv[1:]]) else 1
    results = [
        passes("clang-format", "--dry-run", "--Werror", *files_ending(".h", ".cpp", ".hxx", ".cxx")),
        passes("ruff", "check", "--quiet"),
        passes("ruff", "format", "--check", "--quiet"),
        passes("mypy"),
        passes("actionlint", *sorted(ROOT.glob(".github/workflows/*.yml"))),
        tidy_all(files_ending(".cpp")),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
