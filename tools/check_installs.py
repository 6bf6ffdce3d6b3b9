"""Installs skimdex outside the checkout in each way that docs/install.md gives, and uses what was installed."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

USE_FROM_PYTHON = """
import os, sys, skimdex
dataset = skimdex.open("d.skx")
assert dataset.skim("entry < 5", "python.root").events == 10
workers = [f"/proc/{pid}/exe" for task in os.listdir("/proc/self/task")
           for pid in open(f"/proc/self/task/{task}/children").read().split()]
assert workers
for path in (skimdex.__file__, *workers):
    assert os.path.realpath(path).startswith(sys.argv[1]), path
from skimdex import seismic
assert round(seismic.tdoa([[0, 0, 9, 0, 0, 0], [0, 0, 0, 9, 0, 0]], 2, rate=1)["lag_s"][0]) == 1
assert dataset.select("entry < 5").chain().GetEntries() == 10
"""
USE_FROM_CMAKE = """
cmake_minimum_required(VERSION 3.20)
project(analysis LANGUAGES CXX)
find_package(skimdex REQUIRED)
add_executable(analysis analysis.cpp)
target_link_libraries(analysis PRIVATE skimdex::root)
"""
ANALYSIS = """
#include <skimdex/root.h>
int main() { return skimdex::Chain("d.skx", "entry < 5").GetEntries() == 10 ? 0 : 1; }
"""


def run(*command: str | Path, folder: Path, variables: dict[str, str] = TOOLS) -> str:
    result = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    if result.returncode != 0:
        raise SystemExit(f"failed: {' '.join(map(str, command))}\n{result.stdout[-6000:]}{result.stderr[-6000:]}")
    return result.stdout


def new_environment(prefix: Path) -> list[str | Path]:
    """One that sees the packages of the build environment. Returns the command of its pip."""
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", prefix, folder=prefix.parent)
    return [prefix / "bin/python", "-m", "pip", "--disable-pip-version-check"]


def pip_options() -> list[str]:
    """The flags and relative paths are those of the release preset, so ccache has most objects already."""
    presets = json.loads((ROOT / "CMakePresets.json").read_text())["configurePresets"]
    settings = next(preset for preset in presets if preset["name"] == "release")["cacheVariables"]
    settings["CMAKE_PREFIX_PATH"] = os.environ["CONDA_PREFIX"]
    del settings["CMAKE_BUILD_TYPE"], settings["CMAKE_LINKER_TYPE"]
    defines = [f"-Ccmake.define.{name}={value}" for name, value in settings.items()]
    return ["--no-build-isolation", "--no-index", "--no-deps", "-Cbuild-dir=build/wheel", *defines]


def by_cmake(folder: Path, prefix: Path) -> None:
    run("cmake", "--install", ROOT / "build/release", "--prefix", prefix, folder=folder)


def by_wheel(folder: Path, prefix: Path) -> None:
    pip = new_environment(prefix)
    shutil.rmtree(ROOT / "build/wheel", ignore_errors=True)
    run(*pip, "wheel", *pip_options(), ROOT, folder=folder)
    run(*pip, "install", "--no-index", *folder.glob("*.whl"), folder=folder)


def by_git(folder: Path, prefix: Path) -> None:
    variables = TOOLS | {"TMPDIR": str(folder), "CCACHE_BASEDIR": str(folder)}
    run(*new_environment(prefix), "install", *pip_options(), f"git+{ROOT.as_uri()}", folder=folder, variables=variables)


def by_conda(folder: Path, prefix: Path) -> None:
    recipe = ROOT / "packaging/recipe.yaml"
    options = ["--channel", "conda-forge", "--output-dir", "channel", "--package-format", "conda:3"]
    variables = TOOLS | {"CONDA_OVERRIDE_ARCHSPEC": "x86_64_v3"}
    run("rattler-build", "build", "--recipe", recipe, *options, folder=folder, variables=variables)
    tool = next(name for name in ("micromamba", "mamba", "conda") if shutil.which(name))
    channels = ["--override-channels", "-c", (folder / "channel").as_uri(), "-c", "conda-forge"]
    run(tool, "create", "--yes", "--prefix", prefix, *channels, "skimdex", folder=folder)


def use(folder: Path, prefix: Path) -> None:
    variables = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "SKIMDEX_CACHE": str(folder / "cache")}
    for line in ("sample data --kind dst --events 2000 --files 2", "index d.skx data", "skim d.skx entry<10 -o s.root"):
        run(prefix / "bin/skimdex", *line.split(), folder=folder, variables=variables)
    if (events := run(prefix / "bin/skimdex", "count", "s.root", folder=folder, variables=variables)) != "20\n":
        raise SystemExit(f"the skim has {events} events")

    python = prefix / "bin/python"
    variables["PATH"] = os.environ["PATH"]
    if not python.exists():
        python, variables["PYTHONPATH"] = Path(sys.executable), str(*prefix.glob("lib/python*/site-packages"))
    run(python, "-c", USE_FROM_PYTHON, prefix, folder=folder, variables=variables)

    (folder / "CMakeLists.txt").write_text(USE_FROM_CMAKE)
    (folder / "analysis.cpp").write_text(ANALYSIS)
    run("cmake", "-B", "analysis", f"-DCMAKE_PREFIX_PATH={prefix};{os.environ['CONDA_PREFIX']}", folder=folder)
    run("cmake", "--build", "analysis", folder=folder)
    run(folder / "analysis/analysis", folder=folder, variables=variables)

    example = Path(shutil.copytree(ROOT / "examples/calorimeter", folder / "calorimeter"))
    run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix};{os.environ['CONDA_PREFIX']}", folder=example)
    run("cmake", "--build", "build", folder=example)
    run(prefix / "bin/skimdex", "run", "pipeline.yaml", folder=example, variables=variables)
    run(example / "build/calorimeter_program", folder=example, variables=variables)


WAYS: dict[str, Callable[[Path, Path], None]] = {"cmake": by_cmake, "wheel": by_wheel, "git": by_git, "conda": by_conda}


def main() -> None:
    if unknown := set(sys.argv[1:]) - set(WAYS):
        raise SystemExit(f"there is no way {', '.join(unknown)}; choose among {', '.join(WAYS)}")
    for name in sys.argv[1:] or WAYS:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch).resolve()
            WAYS[name](folder, folder / "prefix")
            use(folder, folder / "prefix")
        print(f"{name}: the command, the Python package and find_package(skimdex) work", flush=True)


if __name__ == "__main__":
    main()
