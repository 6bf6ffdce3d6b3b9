"""Results show themselves in a real Jupyter kernel, and the package works in a Python that has no ROOT."""

import base64
import os
import subprocess
import sys
import threading
from html.parser import HTMLParser
from pathlib import Path

import pytest
import skimdex as package
from conftest import Program, write_events
from docs.test_manual import blocks
from jupyter_client import KernelManager
from storage_servers import Web

HOSTILE = "<script>alert(1)</script>"


class Shown(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.texts, self.tags = [], {}
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags[tag] = dict(attributes)

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    skimdex = Program(tmp_path_factory.mktemp("notebook"))
    for run, sample in enumerate(["plain", HOSTILE]):
        write_events(skimdex.folder / f"{run}.root", run)
        skimdex("index", "d.skx", f"{run}.root", "--label", f"sample={sample}")
    return skimdex.folder


@pytest.fixture(scope="module")
def kernel(folder):
    manager = KernelManager(transport="ipc", ip=str(folder / "k"), connection_file=str(folder / "kernel.json"))
    manager.start_kernel(cwd=folder, env=os.environ | Program(folder).own_folders)
    client = manager.client()
    client.start_channels()
    try:
        client.wait_for_ready(timeout=120)
        outputs(client, "import skimdex; dataset = skimdex.open('d.skx'); events = dataset.select('met > 6')")
        yield client
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def outputs(kernel, code, on_html=lambda _: None):
    """The HTML of each output of a cell, and of each update to one."""
    shown = []

    def take(message):
        if (html := message["content"].get("data", {}).get("text/html")) is not None:
            shown.append(Shown(html))
            on_html(html)

    reply = kernel.execute_interactive(code, output_hook=take, timeout=120)["content"]
    assert reply["status"] == "ok", reply
    return shown


def test_datasets_selections_and_cut_flows_are_tables(kernel):
    assert {"d.skx", "20", "met", "float", "pt"} <= set(outputs(kernel, "dataset")[-1].texts)
    assert {"met > 6", "6", "30%"} <= set(outputs(kernel, "events")[-1].texts)
    flow = outputs(kernel, "dataset.cutflow(['met > 1', 'met < 6'], weight='2')")[-1].texts
    assert flow[-5:] == ["met < 6", "8", "16", "50%", "40%"]


def test_a_histogram_is_a_picture(kernel):
    for expression in ("met", "met:event"):
        image = outputs(kernel, f"dataset.hist('{expression}')")[-1].tags["img"]
        assert "20 entries" in image["alt"] and base64.b64decode(image["src"].partition(",")[2])[1:4] == b"PNG"


def test_users_texts_stay_texts(kernel):
    analysis = {"histograms": {"h": "met"}, "regions": {"r": f"sample == '{HOSTILE}'"}}
    for code in (
        f"dataset.select({analysis['regions']['r']!r})",
        f"dataset.cutflow([{analysis['regions']['r']!r}])",
        "dataset.cutflow(['met > 1'], by='sample')",
        f"dataset.fill({analysis}, by='sample')",
    ):
        shown = outputs(kernel, code)[-1]
        assert "script" not in shown.tags and any(HOSTILE in text for text in shown.texts), code


def test_column_names_complete(kernel):
    assert {"met"} == set(kernel.complete('events["me', reply=True, timeout=120)["content"]["matches"])


def test_a_long_call_shows_a_bar_until_it_ends(kernel, folder):
    has_bar = threading.Event()
    with Web(folder, None) as web:
        web.meddle = lambda _: has_bar.wait(120) and None
        shown = outputs(kernel, f"skimdex.index('slow.skx', '{web.url}/0.root')", lambda _: has_bar.set())
    assert "progress" in shown[0].tags and not shown[-1].tags


def test_another_python_uses_the_package_through_a_link(folder, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", tmp_path], check=True)
    [commands] = [block for block in blocks("docs/install.md", "sh") if "ln -s" in block]
    prefix = Path(package.__file__).parents[4]
    script = "import importlib.util, skimdex, uproot; assert not importlib.util.find_spec('ROOT')\n"
    script += (
        f"skimdex.open('{folder}/d.skx').skim('met > 6', 'out.root'); print(uproot.open('out.root:Events').num_entries)"
    )
    result = subprocess.run(
        ["bash", "-ec", commands.replace("~/skimdex-env", str(prefix)) + 'python -c "$0"', script],
        env={"PATH": f"{tmp_path}/bin:/usr/bin:/bin", "HOME": str(tmp_path)},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert result.stdout == "6\n", result.stderr
