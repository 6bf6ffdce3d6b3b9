"""Installs skimdex outside the checkout in each way that docs/install.md gives, and uses what was installed."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
TOOLKIT_LIBRARIES = re.compile(r"\w*(?:mosquitto|fuse|fftw)\w*")

USE_FROM_PYTHON = """
import os, sys, skimdex
dataset = skimdex.open("d.skx")
assert dataset.skim("entry < 5", "python.root").events == 10
workers = [f"/proc/{pid}/exe" for task in os.listdir("/proc/self/task")
           for pid in open(f"/proc/self/task/{task}/children").read().split()]
assert workers
for path in (skimdex.__file__, *workers):
    assert os.path.realpath(path).startswith(sys.argv[1]), path
assert dataset.select("entry < 5").chain().GetEntries() == 10
"""
USE_SEISMIC = """
from skimdex import seismic
assert round(seismic.tdoa([[0, 0, 9, 0, 0, 0], [0, 0, 0, 9, 0, 0]], 2, rate=1)["lag_s"][0]) == 1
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


def by_cmake(folder: Path, prefix: Path) -> Iterator[str]:
    for component in ("core", "toolkits"):
        run("cmake", "--install", ROOT / "build/release", "--prefix", prefix, "--component", component, folder=folder)
        yield component


def by_wheel(folder: Path, prefix: Path) -> Iterator[str]:
    pip = new_environment(prefix)
    shutil.rmtree(ROOT / "build/wheel", ignore_errors=True)
    run(*pip, "wheel", *pip_options(), ROOT, folder=folder)
    run(*pip, "install", "--no-index", *folder.glob("*.whl"), folder=folder)
    yield "all"


def by_git(folder: Path, prefix: Path) -> Iterator[str]:
    variables = TOOLS | {"TMPDIR": str(folder), "CCACHE_BASEDIR": str(folder)}
    run(*new_environment(prefix), "install", *pip_options(), f"git+{ROOT.as_uri()}", folder=folder, variables=variables)
    yield "all"


def by_conda(folder: Path, prefix: Path) -> Iterator[str]:
    recipe = ROOT / "packaging/recipe.yaml"
    options = ["--experimental", "--channel", "conda-forge", "--output-dir", "channel", "--package-format", "conda:3"]
    variables = TOOLS | {"CONDA_OVERRIDE_ARCHSPEC": "x86_64_v3"}
    run("rattler-build", "build", "--recipe", recipe, *options, folder=folder, variables=variables)
    tool = next(name for name in ("micromamba", "mamba", "conda") if shutil.which(name))
    channels = ["--override-channels", "-c", (folder / "channel").as_uri(), "-c", "conda-forge"]
    run(tool, "create", "--yes", "--prefix", prefix, *channels, "skimdex-core", folder=folder)
    for record in prefix.glob("conda-meta/*.json"):
        package = json.loads(record.read_text())
        # conda-forge's ROOT needs FFTW for itself.
        if package["name"] != "root_base" and (found := TOOLKIT_LIBRARIES.findall(" ".join(package["depends"]))):
            raise SystemExit(f"{package['name']} brings {found[0]} into the core's environment")
    yield "core"
    run(tool, "install", "--yes", "--prefix", prefix, *channels, "skimdex", folder=folder)
    yield "toolkits"


def bare_variables(folder: Path, prefix: Path) -> dict[str, str]:
    return {"PATH": f"{prefix}/bin:/usr/bin:/bin", "SKIMDEX_CACHE": str(folder / "cache")}


def run_python(script: str, folder: Path, prefix: Path) -> None:
    python, variables = prefix / "bin/python", bare_variables(folder, prefix) | {"PATH": os.environ["PATH"]}
    if not python.exists():
        python, variables["PYTHONPATH"] = Path(sys.executable), str(*prefix.glob("lib/python*/site-packages"))
    run(python, "-c", script, prefix, folder=folder, variables=variables)


def build_project(folder: Path, prefix: Path) -> None:
    run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix};{os.environ['CONDA_PREFIX']}", folder=folder)
    run("cmake", "--build", "build", folder=folder)


def served_count(folder: Path, prefix: Path) -> int:
    command: list[str | Path] = [prefix / "bin/skimdex", "serve", ".", "--port", "0"]
    variables = bare_variables(folder, prefix)
    with subprocess.Popen(command, cwd=folder, env=variables, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            greeting = server.stderr.readline()
            if not (address := re.search(r"http://127\.0\.0\.1:\d+", greeting)):
                raise SystemExit(f"the server does not start: {greeting}")
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with direct.open(f"{address[0]}/api/v1/datasets/d/count") as answer:
                return int(json.load(answer)["count"])
        finally:
            server.terminate()


def use_core(folder: Path, prefix: Path) -> None:
    variables = bare_variables(folder, prefix)
    for line in ("sample data --kind dst --events 2000 --files 2", "index d.skx data", "skim d.skx entry<10 -o s.root"):
        run(prefix / "bin/skimdex", *line.split(), folder=folder, variables=variables)
    if (events := run(prefix / "bin/skimdex", "count", "s.root", folder=folder, variables=variables)) != "20\n":
        raise SystemExit(f"the skim has {events} events")
    if (served := served_count(folder, prefix)) != 2000:
        raise SystemExit(f"the server counts {served} events")
    run_python(USE_FROM_PYTHON, folder, prefix)

    (folder / "CMakeLists.txt").write_text(USE_FROM_CMAKE)
    (folder / "analysis.cpp").write_text(ANALYSIS)
    build_project(folder, prefix)
    run(folder / "build/analysis", folder=folder, variables=variables | {"PATH": os.environ["PATH"]})


def require_no_toolkits(folder: Path, prefix: Path) -> None:
    """The core links none of the toolkits' libraries, and says where the toolkits are."""
    for pattern in ("bin/skimdex*", "lib/libskimdex*", "lib/python*/site-packages/skimdex/*.so"):
        for path in prefix.glob(pattern):
            if found := TOOLKIT_LIBRARIES.findall(run("ldd", path, folder=folder)):
                raise SystemExit(f"{path.name} of the core links {found[0]}")
    for line in ("logs count a.log", "mount http://127.0.0.1:1 data", "seismic detect a.sac", "serve . --rules r.db"):
        command: list[str | Path] = [prefix / "bin/skimdex", *line.split()]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=60)
        if result.returncode != 1 or "the conda package skimdex has it" not in result.stderr:
            raise SystemExit(f"`skimdex {line}` does not say that the core lacks it: {result.stderr}")


def use_toolkits(folder: Path, prefix: Path) -> None:
    run_python(USE_SEISMIC, folder, prefix)
    example = Path(shutil.copytree(ROOT / "examples/calorimeter", folder / "calorimeter"))
    build_project(example, prefix)
    variables = bare_variables(folder, prefix)
    run(prefix / "bin/skimdex", "run", "pipeline.yaml", folder=example, variables=variables)
    run(example / "build/calorimeter_program", folder=example, variables=variables)
    for program in ("skimdex-mount", "skimdex-seismic"):
        run(prefix / "bin" / program, "--version", folder=folder, variables=variables)


# Each way installs in steps, and yields the name of what it has just installed.
WAYS: dict[str, Callable[[Path, Path], Iterator[str]]] = {
    "cmake": by_cmake,
    "wheel": by_wheel,
    "git": by_git,
    "conda": by_conda,
}
CHECKS = {"core": (use_core, require_no_toolkits), "toolkits": (use_toolkits,), "all": (use_core, use_toolkits)}


def main() -> None:
    if unknown := set(sys.argv[1:]) - set(WAYS):
        raise SystemExit(f"there is no way {', '.join(unknown)}; choose among {', '.join(WAYS)}")
    for name in sys.argv[1:] or WAYS:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch).resolve()
            for installed in WAYS[name](folder, folder / "prefix"):
                for check in CHECKS[installed]:
                    check(folder, folder / "prefix")
        print(f"{name}: the commands, the server, the Python package and find_package(skimdex) work", flush=True)


if __name__ == "__main__":
    main()
