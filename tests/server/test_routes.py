"""The routes for programs that know nothing of skimdex."""

import email
import json
import random
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest
import uproot
from conftest import ROOT, write_events
from serving import content
from storage_servers import TOOLS

CURL = Path(sys.executable).with_name("curl")


@pytest.fixture
def server(skimdex, serve, tmp_path):
    for run in (1, 2):
        write_events(tmp_path / f"data/{run}.root", run)
    skimdex("index", "d.skx", "data", "--id", "run,event")
    return serve()


def lines(answer):
    return [json.loads(line) for line in answer.body.splitlines()]


def test_pages_ranges_overlaps_and_picked_skims_are_the_same_at_a_site(skimdex, server, serve, tmp_path):
    rows = skimdex.rows("select", "d.skx", "met > 2", "--columns", "run,pt")
    skimdex("pick", "d.skx", "2:3", "1:9", "-o", "picked.root")
    for each in (server, serve("--upstream", server.url, name="site")):
        for offset, limit in [(0, 0), (0, 7), (5, 4), (13, 9), (99, 1)]:
            page = each.get("d/select", cut="met > 2", columns="run,pt", offset=offset, limit=limit)
            assert lines(page) == rows[offset : offset + limit]
        assert each.get("d/range", expr="pt", cut="met < 6").json() == {"least": 1, "greatest": 6}
        assert each.get("d/range", expr="pt", cut="met < 0").json() == {"least": None, "greatest": None}
        both = each.get("d/overlap", cuts="met > 6,run == 1", where="met < 9").json()["both"]
        assert [[cell["entries"] for cell in row] for row in both] == [[4, 2], [2, 9]]
        (tmp_path / "served.root").write_bytes(each.get("d/skim.root", list="event,run\n3,2\n9,1").body)
        assert content(tmp_path / "served.root") == content(tmp_path / "picked.root")
        for wrong in ({"list": "# none"}, {"ids": "1:1", "cut": "met > 1"}):
            each.request("d/skim.root", status=400, **wrong)


def test_json_routes_answer_as_the_commands_do(skimdex, server):
    cut = "met > 4 && Sum$(pt) + 1 > 2"
    counted = server.get("d/count", cut=cut)
    assert counted.json() == {"count": 6} and counted.headers["Skimdex-Version"] == "1"
    assert "paired by position" in json.loads(server.get("d/count", cut="pt > pt[pt > 3]").headers["Skimdex-Notice"])
    for body in (json.dumps({"cut": cut, "version": 1}), f"cut={quote(cut)}"):
        assert server.get("d/count", method="POST", body=body).json() == {"count": 6}
    assert lines(server.get("d/select", cut=cut, columns="run,pt")) == skimdex.rows(
        "select", "d.skx", cut, "--columns", "run,pt"
    )
    assert server.get("d/select", format="csv").body.decode() == skimdex("select", "d.skx", "--format", "csv").stdout
    picked = server.get("d/pick", method="POST", body=json.dumps({"ids": ["2:3", "7:7"], "columns": ["met"]}))
    assert lines(picked) == [{"met": 3}] and picked.headers["Skimdex-Not-Found"] == "1"
    histogram = server.get("d/hist", expr="met", edges="0,4,8", weight="run", shard="1/2").json()
    assert [each["weight"] for each in [*histogram["bins"], histogram["overflow"]]] == [8, 8, 4]
    flow = server.get("d/cutflow", cuts=["max(met, 1) > 4", "run == 2"]).json()
    assert [each["entries"] for each in [flow["all"], *flow["passed"]]] == [20, 10, 5]
    described = server.get("d").json()
    assert described["events"] == 20 and [file["number"] for file in described["files"]] == [0, 1]
    assert [each["version"] for each in described["versions"]] == [1] and "met" in [
        each["name"] for each in described["columns"]
    ]


def test_wrong_requests_get_json_errors_that_name_the_cause(server):
    for status, words, path, options in (
        (400, "did you mean", "d/count", {"cut": "mett > 1"}),
        (400, "%26%26", "d/count?cut=met>1&&run==2", {}),
        (400, "given twice", "d/count", {"cut": ["met > 1", "run == 2"]}),
        (400, "expr is missing", "d/hist", {}),
        (400, "whole number", "d/files/one", {}),
        (400, "not valid JSON", "d/count", {"method": "POST", "body": '{"cut": '}),
        (400, "nested", "d/count", {"method": "POST", "body": '{"mask": ' + "[" * 100_000}),
        (400, "damaged", "d/call", {"method": "POST", "body": b"SKXCALL2" + bytes(50)}),
        (404, "versions 1 to 1", "d/count", {"version": 2}),
        (404, "no file number 2", "d/files/2", {}),
        (404, "no such route", "d/files/../../../data/1.root", {}),
        (404, "no such route", "..%2Fother/count", {}),
        (404, "name", "../count", {}),
        (405, "GET, HEAD", "d/files/0", {"method": "DELETE"}),
        (414, "POST", "d/count", {"cut": "1" * 70_000}),
        (416, "bytes", "d/files/0", {"headers": {"Range": "bytes=9999999-"}}),
        (416, "Range", "d/files/0", {"headers": {"Range": "bytes=9-2"}}),
    ):
        error = server.request(path, status=status, **options).json()
        assert set(error) == {"code", "message"} and words in error["message"], path


def test_a_users_text_stays_text_in_headers_and_the_log(server):
    answer = server.get("d/pick", ids="9:9", columns="met")
    assert json.loads(answer.headers["Skimdex-Notice"]) == "not found: 9:9"
    hostile = 'pt[0] > 1 && pt > pt[pt > 5] && "\\r\\nX-Injected: é" != ""\r\n'
    answer = server.get("d/count", cut=hostile)
    assert "X-Injected" not in answer.headers and "X-Injected: é" in " ".join(
        map(json.loads, answer.headers.get_all("Skimdex-Notice"))
    )
    server.request("d/count", cut="\nskimdex: forged\x1b[2J", status=400)
    assert server.stop() == 0
    entries = server.log.read_text().splitlines()[1:-1]
    assert len(entries) == 3
    assert all(
        re.fullmatch(r'skimdex: \S+Z 127.0.0.1 - "GET /[ -~]*" \d{3} \d+ [\d.]+ms( "[ -~]*")?', line)
        for line in entries
    )


RULE_ROUTES = {
    "/api/v1/rules": {"get", "put", "delete"},
    "/api/v1/rules/firings": {"get"},
    "/api/v1/events": {"post"},
}


def test_the_openapi_description_and_the_manual_match_the_routes(skimdex, server, tmp_path):
    skimdex("pack", "add", "d.pack", ROOT / "LICENSE")
    tags = ["lumi=run + 1", "runNo=run", "eventID=event", "totalCharged=1", "totalNeutral=1", "totalTrks=2"]
    skimdex("index", "more.skx", "data", "--id", "run,lumi,event", *(f"--define={tag}" for tag in tags))
    places = {"name": "d", "number": 0, "path": "LICENSE", "folder": "lookup", "file": "main.js"}
    places["object"] = next(tmp_path.glob("d.pack/lookup/*")).name
    places["ticket"] = server.get("d/download").json()["ticket"]
    api = server.get("/api/v1/openapi.json").json()
    examples = {"cut": "met > 1", "where": "met > 1", "cuts": "met > 1", "expr": "met", "weight": "met", "ids": "1:1"}
    examples |= {"columns": "met", "branches": "met", "format": "csv", "version": 1, "bins": 2, "edges": "0,9"}
    examples |= {
        "shard": "0/2",
        "unique": True,
        "best": "met",
        "vary": False,
        "as": "rntuple",
        "compression": "zstd",
        "mask_data": False,
        "pattern": "L*",
        "offset": 1,
        "limit": 2,
        "list": "1 1",
        "define": "twice=2 * met",
        "dialect": "draw",
        "deep": True,
        "other": "d",
        "show": "both",
        "split": "file",
        "carry": "!Runs",
        "using": "define: {half: met / 2}",
        "analysis": "histograms: {met: {range: [0, 9]}}",
        "names": "{histogram}",
        "plot_format": "svg",
        "ranges_from": "",
        "parquet": False,
    }
    for path, operations in api["paths"].items():
        if path in RULE_ROUTES:
            assert set(operations) == RULE_ROUTES[path]
            assert all("--rules" in server.request(path, each.upper(), "").json()["message"] for each in operations)
            continue
        url = path.format(**places | ({"name": "more"} if re.search("lumis|boss-tags", path) else {}))
        for method in ("get", "post"):
            if method not in operations:
                server.request(url, method.upper(), status=405)
                continue
            operation = operations[method]
            body = operation.get("requestBody", {}).get("content", {})
            if "application/x-skimdex" in body:
                assert server.request(url, "POST", "x", status=400).json()["code"] == "garbled"
                continue
            names = (
                body["application/json"]["schema"]["properties"]
                if body
                else [each["name"] for each in operation["parameters"] if each["in"] == "query"]
            )
            left_out = {"mask", "by", "range", "file", "stack", "log"} | ({"ids", "list"} if "cut" in names else set())
            left_out |= {"cuts"} if "split" in names else set()
            left_out |= {"fingerprint"}
            values = {name: examples[name] for name in names if name not in left_out}
            answer = server.get(url, method="POST", body=json.dumps(values)) if body else server.get(url, **values)
            assert "format" in names or list(operation["responses"]["200"]["content"]) == [
                answer.headers["Content-Type"]
            ]
            server.request(url, method.upper(), status=400, unlisted=1)
    manual = re.findall(r"^\| `(/\S*)` ", (ROOT / "docs/routes.md").read_text().replace("…", "/api/v1/datasets"), re.M)
    assert {
        re.sub("[A-Z]+", lambda word: f"{{{word[0].lower()}}}", path.replace("/I", "/NUMBER")) for path in manual
    } == set(api["paths"])


def test_files_come_whole_or_in_thousands_of_ranges(server, tmp_path):
    original = (tmp_path / "data/2.root").read_bytes()
    head = server.get("d/files/1", method="HEAD")
    tag = head.headers["ETag"]
    assert int(head.headers["Content-Length"]) == len(original) and head.headers["Accept-Ranges"] == "bytes"
    assert server.get("d/files/1").body == original and server.get("d/files/0").headers["ETag"] != tag
    for asked, part in (
        ("5-9", original[5:10]),
        ("-7", original[-7:]),
        ("100-99999999", original[100:]),
        ("-99999999", original),
    ):
        assert (
            server.request("d/files/1", headers={"Range": f"bytes={asked}", "If-Range": tag}, status=206).body == part
        )
    assert server.get("d/files/1", headers={"Range": "bytes=5-9", "If-Range": '"other"'}).body == original
    server.request("d/files/1", headers={"If-None-Match": tag}, status=304)
    server.request("d/files/1", headers={"If-Match": '"other"'}, status=412)
    assert server.get("d/files/1", headers={"Range": "bytes=" + ",".join(["0-"] * 100)}).body == original

    starts = random.Random(1).choices(range(len(original) - 3), k=3000)
    answer = server.request(
        "d/files/1", headers={"Range": "bytes=" + ",".join(f"{i}-{i + 2}" for i in starts)}, status=206
    )
    message = email.message_from_bytes(f"Content-Type: {answer.headers['Content-Type']}\r\n\r\n".encode() + answer.body)
    parts = [(part["Content-Range"], part.get_payload(decode=True)) for part in message.get_payload()]
    assert parts == [(f"bytes {i}-{i + 2}/{len(original)}", original[i : i + 3]) for i in starts]

    server.get("d/skim.root")
    write_events(tmp_path / "data/2.root", 3)
    for path in ("d/files/1", "d/skim.root"):
        assert server.request(path, status=409).json()["code"] == "source_changed"


def test_root_uproot_and_curl_read_skims_and_originals(skimdex, serve, dst_folder, pyroot, tmp_path):
    cut, base = "nCharged >= 3 && visibleEnergy + 1 > 3", f"{serve(dst_folder).url}/api/v1/datasets/d"
    skimdex("skim", dst_folder / "d.skx", cut, "-o", "local.root")
    skim = f"{base}/skim.root?cut={quote(cut)}"
    subprocess.run([CURL, "-sSf", skim, "-o", tmp_path / "curl.root"], check=True)
    assert content(tmp_path / "curl.root") == content(tmp_path / "local.root")
    for url, path in ((skim, tmp_path / "local.root"), (f"{base}/files/2", sorted((dst_folder / "data").iterdir())[2])):
        expected = uproot.open(path)["Events"].arrays()
        assert len(expected) > 1000
        assert uproot.open({url: "Events"}, handler=uproot.HTTPSource).arrays().tolist() == expected.tolist()
        assert json.loads(pyroot(ROOT / "tests/support/read_in_root.py", "sum", url, "event")) == np.sum(
            expected["event"]
        )


def test_the_root_command_never_opens_a_skim_without_its_cut(serve, dst_folder):
    server = serve(dst_folder)
    url = f"{server.url}/api/v1/datasets/d/skim.root?cut=nCharged%3E3"
    printed = subprocess.run([TOOLS / "bin/root", "-l", "-b", "-q", url], capture_output=True, text=True)
    assert "HTTP 400" in printed.stderr
    assert "_file0" not in printed.stdout
    assert server.get("d/skim.root", cut="true", headers={"User-Agent": "ROOT/6.40.00"}).body.startswith(b"root")


@pytest.mark.parametrize("form", [(), ("--rntuple",)])
def test_all_servers_give_the_same_bytes_for_a_skim(skimdex, serve, data, form):
    skimdex("sample", "data", "--kind", "heavy", "--events", 1200, "--files", 2, *form)
    skimdex("index", "d.skx", "data")
    skimdex("index", "objects.skx", data / "root/test_full_mc_evt_1.dst")
    used, fresh = serve(".", "--threads", 1), serve(".", "--no-cache", name="other")
    for cut in ("Entry$ % 2 == 0", "Entry$ < 100"):
        used.get("d/skim.root", cut=cut)
    used.get("objects/skim.root")
    for name in ("d", "objects"):
        first, second = (server.get(f"{name}/skim.root", cut="Entry$ % 7 != 0") for server in (used, fresh))
        assert first.headers["ETag"] == second.headers["ETag"] and first.body == second.body


def test_a_reader_of_ranges_keeps_its_version(skimdex, server, tmp_path):
    old = server.request("d/skim.root", headers={"Range": "bytes=0-"}, status=206)
    write_events(tmp_path / "data/3.root", 3)
    skimdex("index", "d.skx", "data")
    assert server.get("d/skim.root").headers["ETag"] != old.headers["ETag"]
    assert server.request("d/skim.root", headers={"Range": "bytes=300-"}, status=206).body == old.body[300:]
    assert server.get("d/skim.root", method="HEAD").headers["Skimdex-Version"] == "2"


def test_a_parameter_may_not_stand_twice_in_json(server):
    assert (
        "twice" in server.request("d/count", "POST", '{"cut": "met > 4", "cut": "true"}', status=400).json()["message"]
    )


def test_definitions_cannot_blow_a_small_request_up(server):
    def refusal(route, **values):
        answer = server.request(f"d/{route}", "POST", json.dumps(values), {"Content-Type": "application/json"})
        assert answer.status == 400
        return answer.json()["message"]

    wide = ["a=" + "+".join(["met"] * 300), "b=" + "+".join(["a"] * 300)]
    many = [f"b > {i}" for i in range(100)]
    assert "too large" in refusal("select", define=wide, columns=many)
    assert "too large" in refusal("cutflow", define=wide, cuts=many)
    tall = [f"d{i}=" + "1 + 2 * abs(" * 250 + (f"d{i - 1}" if i else "met") + ")" * 250 for i in range(8)]
    assert "nested too deeply" in refusal("count", define=tall, cut="d7 > 0")
    assert server.get("d/count", cut="met > 2").json() == {"count": 14}
    assert "at most 1000 cuts" in refusal("skims", cuts=[f"c{i}=met > {i}" for i in range(1001)])


def test_a_server_refuses_results_that_one_command_may_hold(skimdex, serve, tmp_path):
    for number in range(13):
        write_events(tmp_path / f"{number}.root", number)
        skimdex("index", "d.skx", f"{number}.root", "--label", f"sample=s{number}")
    options = ["--range", "0,10", "--bins", 100_000, "--by", "sample", "-o", "h.root"]
    assert "13 histograms" in skimdex("hist", "d.skx", "met", *options).stderr
    answer = serve().request("d/hist", expr="met", range="0,10", bins=100_000, by="sample")
    assert answer.status == 400 and "over 40 MB" in answer.json()["message"]
