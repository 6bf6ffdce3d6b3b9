"""The routes that are there for the page."""

import io
import re
import shutil

import pyarrow.parquet as pq
import pytest
import uproot
from conftest import write_events


@pytest.fixture
def server(skimdex, serve, tmp_path):
    for run in (1, 2):
        write_events(tmp_path / f'data/"{run}\\.root', run)
    skimdex("index", "d.skx", "data", "--id", "run,event")
    return serve()


def test_a_fingerprint_refuses_a_dataset_that_was_made_again(skimdex, server, serve, tmp_path):
    old = server.get("d").json()["fingerprint"]
    site = serve("--upstream", server.url, name="site")
    assert site.get("d/count", fingerprint=old).json() == {"count": 20} and site.get("d/titles").json() == {
        "titles": {}
    }
    shutil.rmtree(tmp_path / "d.skx")
    write_events(tmp_path / "new.root", 1, 3)
    skimdex("index", "d.skx", "new.root")
    routes = {"count": {}, "select": {}, "pick": {"ids": "1:1"}, "skim.root": {}, "download": {}, "titles": {}}
    for route, values in (routes | {"explore": {"analysis": "histograms: {met: met}"}}).items():
        assert (
            server.request(f"d/{route}", status=409, version=1, fingerprint=old, **values).json()["code"] == "replaced"
        )
    assert server.get("d/count", version=1, fingerprint=server.get("d").json()["fingerprint"]).json() == {"count": 3}


def test_explore_takes_its_ranges_from_one_region(server):
    analysis = "regions: {low: event < 3, any: 'true'}\nhistograms: {event: event, pt: pt, run: {range: [0, 4]}}"
    answer = server.get("d/explore", analysis=analysis, ranges_from="low").json()
    (group,) = answer["groups"]
    found = {(each["histogram"], each["region"]): each for each in group["histograms"]}
    assert found["event", "any"]["axes"][0]["edges"] == [0, 1, 2, 3]
    assert found["event", "any"]["entries"] == [0, 2, 2, 2, 14] and found["run", "low"]["entries"] == [0, 0, 3, 3, 0, 0]
    assert answer["arrays"] == {"event": [False], "pt": [True], "run": [False]}
    assert [tally["entries"] for tally in group["cutflows"]["low"]] == [20, 6]
    assert (
        "no region lo" in server.request("d/explore", status=400, analysis=analysis, ranges_from="lo").json()["message"]
    )


def test_a_ticket_serves_once_and_then_only_resumes(skimdex, server, serve):
    token = {"Authorization": "Bearer " + skimdex("token", "add", "tokens.txt", "alice").stdout.strip()}
    guarded = serve(".", "--tokens", "tokens.txt", name="guarded")
    assert [each.get("/api/v1/user", headers=token).json()["user"] for each in (server, guarded)] == [None, "alice"]
    for path in ("d/download", "/api/v1/user"):
        guarded.request(path, status=401)
    made = guarded.get("d/download", headers=token, ids="2:3,7:7,1:9", parquet=True, branches="run,met").json()
    assert (made["events"], made["not_found"]) == (2, ["7:7"])
    link = f"/api/v1/downloads/{made['ticket']}"
    guarded.request(link[:-1], status=404)
    whole = guarded.get(link)
    assert len(whole.body) == made["bytes"]
    assert pq.read_table(io.BytesIO(whole.body)).to_pydict() == {"run": [1, 2], "met": [9, 3]}
    for headers in ({}, {"If-Range": '"other"'}, {"If-Match": "*"}):
        guarded.request(link, status=404, headers=headers)
    rest = guarded.request(link, status=206, headers={"Range": "bytes=9-", "If-Range": whole.headers["ETag"]})
    assert rest.body == whole.body[9:]


def test_pick_lists_every_id_that_is_not_found(server):
    absent = [f"3:{event}" for event in range(200)]
    ids = ",".join(["1:1", *absent, "2:2"])
    assert server.get("d/pick", ids=ids, format="not-found").body.decode().split() == absent
    headers = server.get("d/pick", ids=ids, limit=1).headers
    assert (headers["Skimdex-Found"], headers["Skimdex-Not-Found"]) == ("2", "200")


def test_titles_are_those_that_say_more_than_the_name(skimdex, server, tmp_path):
    skimdex("sample", "tree", "--kind", "dst", "--events", 5)
    skimdex("sample", "ntuple", "--kind", "dst", "--events", 5, "--rntuple")
    branches = uproot.open(tmp_path / "tree/dst_0000.root")["Events"].branches
    wanted = {each.name: each.title for each in branches if not re.fullmatch(rf"{each.name}(\[.*\])?/.", each.title)}
    for name in ("tree", "ntuple"):
        skimdex("index", f"{name}.skx", name)
        assert server.get(f"{name}/titles").json()["titles"] == wanted and len(wanted) > 5
    assert server.get("d/titles").json() == {"titles": {}}
