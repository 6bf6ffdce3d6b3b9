"""A dataset's plug-in runs only for a user who has named or trusted that very library."""

import hashlib
import shutil
import subprocess

import numpy as np
import pytest
from conftest import ROOT, Program, run_python, write_table
from storage_servers import TOOLS

PLUGIN = """
#include <cstdio>
#include "skimdex/plugin.h"
struct Twice : skimdex::TagPlugin {
  std::vector<std::string> inputs() const override { return {"x"}; }
  std::vector<Tag> tags() const override { return {{"twice"}}; }
  void compute(std::span<const std::span<const double>> in, std::span<double> out) const override {
    out[0] = 2 * in[0][0];
  }
};
extern "C" const skimdex::TagPlugin* skimdex_tag_plugin_v1() { static Twice plugin; return &plugin; }
[[gnu::constructor]] static void leave_trace() { std::fclose(std::fopen(TRACE, "w")); }
"""
# It needs both the plug-in's tag and the file.
MIXED = "twice > 10 || y < 0"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """Loading it makes the file `ran` beside it."""
    folder = tmp_path_factory.mktemp("plugin")
    flags = ["-std=c++20", "-shared", "-fPIC", f"-I{ROOT}/include", f'-DTRACE="{folder}/ran"']
    subprocess.run(
        [TOOLS / "bin/g++", *flags, "-xc++", "-", "-o", folder / "libtwice.so"], input=PLUGIN, text=True, check=True
    )
    return folder / "libtwice.so"


@pytest.fixture
def theirs(skimdex, tmp_path, library):
    """A colleague has made d.skx. The result tells whether the plug-in has run since."""
    write_table(tmp_path / "a.root", x=np.arange(10), y=np.arange(10))
    shutil.copy(library, tmp_path)
    (tmp_path / "p.yaml").write_text("plugins: libtwice.so\n")
    colleague = Program(tmp_path.with_name(tmp_path.name + "-colleague")).own_folders
    skimdex("index", "d.skx", "a.root", "--profile", "p.yaml", "--tags", "!y", env=colleague)
    assert skimdex("count", "d.skx", MIXED, env=colleague).stdout == "4\n"
    (library.parent / "ran").unlink()
    return (library.parent / "ran").exists


def test_no_command_runs_a_colleagues_plug_in_until_it_is_trusted(skimdex, tmp_path, theirs):
    sha256 = hashlib.sha256((tmp_path / "libtwice.so").read_bytes()).hexdigest()
    assert f"plug-in {tmp_path}/libtwice.so (not trusted; SHA-256 {sha256})" in skimdex("info", "d.skx").stdout
    for command in (["count", "d.skx", MIXED], ["select", "d.skx", MIXED], ["index", "d.skx", "--tags", "y"]):
        assert f"skimdex trust {tmp_path}/libtwice.so" in skimdex(*command, status=2).stderr
    assert skimdex.count("d.skx", "twice > 10") == skimdex.count("d.skx", "twice > 10 && y > 0") == 4
    skimdex("skim", "d.skx", "twice > 10", "-o", "out.root")
    assert not theirs()

    skimdex("trust", "libtwice.so")
    assert sha256 in skimdex("trust").stdout and "(trusted;" in skimdex("info", "d.skx").stdout
    assert skimdex.count("d.skx", MIXED, "--no-cache") == 4 and theirs()
    skimdex("trust", "--revoke", "libtwice.so")
    skimdex("count", "d.skx", MIXED, status=2)
    assert (
        run_python(skimdex, f"import skimdex as s; s.trust('libtwice.so'); print(s.open('d.skx').count('{MIXED}'))")
        == "4\n"
    )


def test_a_server_runs_only_what_its_own_user_trusts(skimdex, theirs, serve):
    server = serve()
    assert b"skimdex trust" in server.request("d/count", cut=MIXED, status=400).body and not theirs()
    skimdex("trust", "libtwice.so")
    assert server.get("d/count", cut=MIXED).json()["count"] == 4
    skimdex("trust", "--revoke", "libtwice.so")
    server.request("d/count", cut=MIXED + " || y > 99", status=400)


def test_a_library_that_others_may_replace_is_trusted_only_as_it_was(skimdex, tmp_path, theirs):
    skimdex("trust", "libtwice.so")
    (tmp_path / "libtwice.so").chmod(0o777)
    with (tmp_path / "libtwice.so").open("ab") as file:
        file.write(b"another build")
    assert "not trusted" in skimdex("index", "d.skx", status=2).stderr and not theirs()


def test_no_library_is_loaded_from_the_working_folder(skimdex, tmp_path, library):
    (library.parent / "ran").unlink(missing_ok=True)
    for name in ("libstdc++.so.6", "libsqlite3.so.0", "libCore.so"):
        shutil.copy(library, tmp_path / name)
    write_table(tmp_path / "a.root", x=np.arange(10))
    assert skimdex.count("a.root", "x > 4") == 5 and not (library.parent / "ran").exists()
