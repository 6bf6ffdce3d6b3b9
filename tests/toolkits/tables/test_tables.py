"""Tables as people save them, through every reader of them. Python's csv, json and zoneinfo are the judges."""

import csv
import gzip
import io
import json
import shutil
import subprocess
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
import uproot
from conftest import ROOT
from live import PREFIX, events_in, lines_of, write_pipeline

LOW = {"name": "low", "if": "balance < 10", "per": "card", "cooldown": "1h", "do": [{"log": "{card} at {balance}"}]}
PAYMENTS = [
    (datetime(2026, 3, 2, 8, 5, tzinfo=UTC), "A17", 1250.75),
    (datetime(2026, 3, 2, 12, 10, tzinfo=UTC), "A17", 7.2),
    (datetime(2026, 3, 2, 12, 40, tzinfo=UTC), "A17", 6.0),
    (datetime(2026, 3, 14, 18, 30, tzinfo=UTC), "Zoë", 4.75),
]
FIRINGS = [("2026-03-02T12:10:00Z", "A17 at 7.2"), ("2026-03-14T18:30:00Z", "Zoë at 4.75")]


def table(time="%Y-%m-%d %H:%M:%S", header=("time", "card", "balance"), number=str, delimiter=","):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter)
    writer.writerow(header)
    for moment, card, balance in PAYMENTS:
        cells = [time(moment)] if callable(time) else moment.strftime(time).split("|")
        writer.writerow([*cells, card, number(balance)])
    return text.getvalue()


def with_decimal_comma(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


def objects(name="time", time=datetime.isoformat):
    return [{name: time(moment), "card": card, "balance": balance} for moment, card, balance in PAYMENTS]


def excel_days(moment):
    return (moment - datetime(1899, 12, 30, tzinfo=UTC)) / timedelta(days=1)


@pytest.fixture
def replay(skimdex, tmp_path):
    def run(content, *options, name="t.csv", rule=LOW, status=0):
        (tmp_path / "r.yaml").write_text(json.dumps({"rules": [rule]}))
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        result = skimdex("rules", "run", "r.yaml", name, "--format", "jsonl", *options, status=status)
        return [(row["time"], row["message"]) for row in map(json.loads, result.stdout.splitlines())], result.stderr

    return run


@pytest.fixture
def read(skimdex, tmp_path):
    """Gives the events that pass the steps, and what the run has said."""

    def run(content, *steps, name="t.csv", status=0, **options):
        (tmp_path / name).write_text(content)
        path = write_pipeline(tmp_path / "p.yaml", {"table": name} | options, *steps, {"write": "-"})
        result = skimdex("run", path, status=status)
        return [json.loads(line) for line in result.stdout.splitlines()], result.stderr

    return run


SAVED_FORMS = {
    "titles.csv": "Card payments, March,\n,,\nExported:,2026-04-01,\n" + table(),
    "semicolons.csv": "Zahlungen\n" + table("%d.%m.%Y %H:%M", number=with_decimal_comma, delimiter=";"),
    "quoted-commas.csv": table(number=with_decimal_comma),
    "thousands.txt": table(number="{:,}".format, delimiter="\t"),
    "capitals.csv": table(header=("TIME", "Card", "BALANCE")),
    "timestamp.csv": table("%Y/%m/%d %H:%M", header=("Timestamp", "card", "balance")),
    "two-columns.csv": table("%Y-%m-%d|%I:%M %p", header=("Date", "Time", "card", "balance")),
    "day-first.csv": table("%d/%m/%Y %H:%M"),
    "month-first.csv": table("%m/%d/%Y %I:%M:%S %p"),
    "month-names.csv": table("%b %d, %Y %H:%M"),
    "mail.csv": table("%a, %d %b %Y %H:%M:%S +0000"),
    "digits.csv": table("%Y%m%d%H%M%S"),
    "array.json": json.dumps(objects(), indent=2),
    "numbers-as-text.json": json.dumps([each | {"balance": str(each["balance"])} for each in objects()]),
    "bank.csv": "Konto;DE123;\nInhaber;Max;Muster\n\n" + table(number=with_decimal_comma, delimiter=";"),
    "numpy.csv": "# Saved by a script\n# " + table(),
    "one-line": json.dumps(objects()),
    "jq.json": "".join(json.dumps(each, indent=2) + "\n" for each in objects()),
    "milliseconds.jsonl": lines_of(objects("@timestamp", lambda moment: int(moment.timestamp()) * 1000)),
}


@pytest.mark.parametrize("name", SAVED_FORMS)
def test_a_saved_form_gives_the_firings_of_the_clean_table(replay, name):
    assert replay(SAVED_FORMS[name], name=name) == (FIRINGS, "")


@pytest.mark.parametrize("name", ["semicolons.csv", "array.json", "milliseconds.jsonl"])
def test_compressed_piped_and_packed_tables_are_read_alike(skimdex, replay, tmp_path, name):
    content = SAVED_FORMS[name].encode()
    zstd = subprocess.run([PREFIX / "bin/zstd"], input=content, capture_output=True, check=True).stdout
    assert replay(gzip.compress(content), name=f"{name}.gz")[0] == replay(zstd, name="no-ending")[0] == FIRINGS
    assert "cut short" in replay(gzip.compress(content)[:-9], name="short.gz", status=1)[1]
    skimdex("pack", "add", "store", f"{name}.gz")
    for source, stdin in (("store", ""), ("-", SAVED_FORMS[name])):
        rows = skimdex.rows("rules", "run", "r.yaml", source, stdin=stdin)
        assert [(row["time"], row["message"]) for row in rows] == FIRINGS


@pytest.mark.parametrize(
    ("content", "words", "options"),
    [
        (table(excel_days), "--time-format", ["--time-format", "excel"]),
        (table(header=("when", "card", "balance")), "--time when", ["--time", "WHEN"]),
        (table("%Y-%m-%d|%H:%M", ("Date", "Uhrzeit", "card", "balance")), "Date,Uhrzeit", ["--time", "Date,Uhrzeit"]),
        (
            table("%Y%m%d|%H%M%S", ("date", "time", "card", "balance")),
            "--time date,time",
            ["--time", "date,time", "--time-format", "%Y%m%d %H%M%S"],
        ),
        (table("%d/%m/%y %H:%M"), "--time-format", ["--time-format", "%d/%m/%y"]),
        (table().encode("utf-16"), "--encoding", ["--encoding", "UTF-16"]),
        (table().encode("cp1252"), "line 5: it is not UTF-8", ["--encoding", "CP1252"]),
        (table() + "Total,,1268.7\n", "line 6: 'Total,,1268.7' looks like a total", ["--total-row", "skip"]),
    ],
    ids=["day count", "column", "clock", "digits of a clock", "short year", "utf-16", "cp1252", "total"],
)
def test_what_is_ambiguous_names_its_option(replay, content, words, options):
    firings, said = replay(content, status=None)
    assert words in said and all(firing in FIRINGS for firing in firings)
    assert replay(content, *options) == (FIRINGS, "")


def test_dates_and_numbers_with_two_meanings_are_refused(replay):
    content = "time,card,balance\n03/04/2026,A,5\n"
    assert 'line 2: its time "03/04/2026" may have the day or the month first' in replay(content, status=2)[1]
    assert replay(content, "--time-format", "%d/%m/%Y")[0] == [("2026-04-03T00:00:00Z", "A at 5")]
    assert replay(content, "--time-format", "%m/%d/%Y")[0] == [("2026-03-04T00:00:00Z", "A at 5")]
    content = "time;card;balance\n2026-03-04;A;1.250\n"
    assert "line 2: its balance is 1.250" in replay(content, status=2)[1]
    assert replay(content, "--decimal-comma", "true")[0] == []
    assert replay(content, "--decimal-comma", "false")[0] == [("2026-03-04T00:00:00Z", "A at 1.25")]


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--time=when", "no column when"),
        ("--time-zone=Mars/Olympus", "no time zone"),
        ("--time-format=days", "excel"),
        ("--encoding=runes", "iconv"),
        ("--encoding=ASCII", "line 5 is not ASCII"),
    ],
)
def test_wrong_options_are_named(replay, option, words):
    assert words in replay(table(), option, status=2)[1]


def test_a_comment_in_json_and_an_empty_file_are_named(replay):
    firings, said = replay("// Exported, with care\n" + SAVED_FORMS["array.json"], name="t.json", status=3)
    assert firings == FIRINGS and "line 1: not one JSON object" in said and "1 malformed record" in said
    assert "t.csv holds no events" in replay("")[1]


def test_seconds_from_some_start_are_no_day_counts(replay):
    firings, _ = replay("time,card,balance\n46083,A,5\n10,A,4\n46090,A,3\n")
    assert firings == [("1970-01-01T00:00:10Z", "A at 4"), ("1970-01-01T12:48:03Z", "A at 5")]


@pytest.mark.parametrize("zone", ["Europe/Zurich", "America/St_Johns", "Asia/Shanghai", "Australia/Lord_Howe"])
def test_a_zone_gives_the_instants_and_hours_that_python_does(read, zone):
    start = datetime(2025, 1, 1, 4, tzinfo=ZoneInfo(zone))
    moments = [start + timedelta(days=day, minutes=day) for day in range(800)]
    content = "when\n" + "".join(f"{moment:%Y/%m/%d %H:%M}\n" for moment in moments)
    parts = {"s": "time + 0", "h": "hour(time)", "d": "weekday(when)", "late": 'time >= "2026-01-01T10:05"'}
    events, _ = read(content, {"define": parts}, time="when", time_zone=zone)
    assert [(event["time"], *(event[part] for part in parts)) for event in events] == [
        (each.isoformat(), each.timestamp(), each.hour, each.isoweekday(), each >= moments[365]) for each in moments
    ]


def test_an_hour_that_a_zone_repeats_or_skips_is_named(read):
    content = "time\n2026-10-25 02:30\n2026-03-29 02:30\n2026-10-25 02:30+01:00\n"
    events, said = read(content, time_zone="Europe/Zurich", status=3)
    assert events == [{"time": "2026-10-25T02:30:00+01:00"}] and "twice" in said and "never" in said


def test_times_work_in_expressions(read):
    times = ["2026-03-03T23:30:00Z", "2026-03-04T00:30:00+08:00", "2026/03/04 05:00", 1772600400, "soon"]
    content = lines_of({"n": n, "time": time} for n, time in enumerate(times))
    for cut, passing in (
        ('time >= "2026-03-04"', [1, 2, 3]),
        ('time >= "2026-03-04T00:00Z"', [2, 3]),
        ('"2026-03-03" <= time < "2026-03-04"', [0]),
        ("hour(time) == 5 && minute(time) == 0", [2, 3]),
        ("year(time) * 10000 + month(time) * 100 + day(time) == 20260303", [0]),
    ):
        events, said = read(content, {"cut": cut}, name="t.jsonl", status=3)
        assert [event["n"] for event in events] == passing and "line 5" in said


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("start,end\n2026-03-04 00:30,2026-03-04 01:30\n", {"time_zone": "Asia/Shanghai"}),
        ("start,end\n04/03/26 00:30,04/03/26 01:30\n", {"time_format": "%d/%m/%y"}),
        ("start,end\n1772584200000,1772587800000\n", {"time_format": "unix_ms"}),
        ("start,end\n1772584200,1772587800\n", {}),
        ('start,end\n2026/3/4 0:30,"Mar 4, 2026 1:30"\n', {}),
    ],
)
def test_every_column_of_times_is_read_alike(read, content, options):
    cut = {"cut": 'end - start == 3600 && hour(end) == 1 && start == "2026-03-04T00:30" && end > start'}
    assert len(read(content, cut, **options)[0]) == len(read(content, cut, time="start", **options)[0]) == 1


def test_a_number_is_a_time_only_where_that_is_sure(read):
    content = "ts,date,amount\n1672611500000,20260304,2.5\n1772611500000,20260305,2026-05-01\n"
    assert len(read(content, {"cut": 'ts >= "2026-03-01" && date == "2026-03-05"'})[0]) == 1
    assert "line 3" in read(content, {"tally": [], "sum": "amount"}, status=3)[1]
    assert "unix_ms" in read(content, {"cut": "hour(ts) >= 0 && ts > 1700000000000"}, status=2)[1]


@pytest.mark.parametrize(
    "rows", ["Total,,3,EUR", "Total,2 rows,3,EUR\nPrinted today", "Gesamtergebnis,,3,", "A Total,,3,"]
)
def test_totals_are_named_in_their_usual_forms(read, rows):
    events, said = read(f"card,shop,amount,unit\nA,x,1,EUR\nTotal Energies,y,2,EUR\n{rows}\n", status=3)
    assert [event["amount"] for event in events] == [1, 2] and "line 4: '" in said


@pytest.mark.parametrize(
    ("content", "event"),
    [
        ("ip,load\n192.168.100.101,1.250\n", {"ip": "192.168.100.101", "load": 1.25}),
        ("#,card\n1,A\n", {"#": 1, "card": "A"}),
        ("#card,type\nA,lost\n", {"card": "A", "type": "lost"}),
        ("# A note, or two\ncard,n\nA,1\n", {"card": "A", "n": 1}),
        ("region,n\nNA,1\n", {"region": "NA", "n": 1}),
        (",n\n0,1\n", {"n": 1}),
        (",n\nA17,1\n", {"index": "A17", "n": 1}),
    ],
)
def test_no_cell_is_taken_for_what_it_is_not(read, content, event):
    assert read(content)[0] == [event]


def test_a_pipeline_leaves_a_column_named_time_alone_unless_it_is_taken_for_one(read):
    assert read("time,Timestamp\n46083.5,03/04/2026\n", {"cut": "time > 5"})[0] == [
        {"time": 46083.5, "Timestamp": "03/04/2026"}
    ]


def test_keys_keep_their_text_and_numbers_their_value(skimdex, read, replay, tmp_path):
    cards = ["1234E005", "12340E04", "123400000", "1.50", "1.5", "1e3"]
    content = "card,balance\n" + "".join(f"{card},05\n" for card in cards)
    firings, _ = replay(content, rule={"name": "r", "per": "card", "if": "balance == 5", "do": [{"log": "{card}"}]})
    assert [message for _, message in firings] == cards
    read(content, {"tally": "card", "output": "tally.jsonl"})
    assert [row["card"] for row in events_in(tmp_path / "tally.jsonl")] == sorted(cards)
    assert [event["card"] for event in read(content, {"cut": "card < 2000"})[0]] == [1.5, 1.5, 1000]
    read("card\n0012\n12\n0\n", {"cut": "card > 0"}, {"tally": "card", "output": "both.jsonl"})
    assert [row["card"] for row in events_in(tmp_path / "both.jsonl")] == ["0012", "12"]
    assert [event["card"] for event in read(content, {"cut": 'card == "123400000"'})[0]] == ["123400000"]


def test_a_column_has_one_type_in_all_files_however_late_that_shows(read, tmp_path):
    (tmp_path / "u.csv").write_text("x;id\n" + "1;7\n" * 50_000 + "2,5;0012\n")
    events, _ = read("id,x\n12,3\n", table=["t.csv", "u.csv"])
    assert {(type(event["id"]), type(event["x"])) for event in events} == {(str, float)}
    assert events[-1] == {"x": 2.5, "id": "0012"}


def test_a_stray_text_costs_one_row_where_numbers_are_needed(read):
    content = "x\n" + "1\n" * 9 + "oops\nN/A\n"
    events, said = read(content, {"cut": "x > 0"}, status=3)
    assert events == [{"x": 1}] * 9 and "line 11" in said and "1 malformed record" in said
    assert "line 11: 'oops' is no number" in read(content)[1]


@pytest.mark.parametrize("source", ["t.jsonl", "-"])
def test_nan_stays_text_among_texts(skimdex, tmp_path, source):
    names, values = ["nan", "Li", "inf"], ["nan", 1.5, "-inf"]
    content = lines_of({"name": n, "x": x, "who": {"name": n}} for n, x in zip(names, values, strict=True))
    (tmp_path / "t.jsonl").write_text(content)
    steps = {"write": "all.root"}, {"cut": 'name == "nan" && who.name == "nan" && isnan(x)'}, {"write": "-"}
    result = skimdex("run", write_pipeline(tmp_path / "p.yaml", {"jsonl": source}, *steps), stdin=content)
    assert json.loads(result.stdout)["name"] == "nan"
    tree = uproot.open(tmp_path / "all.root")["Events"]
    assert tree["name"].array().tolist() == tree["who.name"].array().tolist() == names
    assert list(map(str, tree["x"].array().tolist())) == ["nan", "1.5", "-inf"]


ORDERS = [
    {"n": 1, "items": [], "pay": None},
    {"n": 2, "items": [{"sku": "a", "q": 1}, {"q": 2}], "pay": {"amount": 2.5, "by": {"card": "=A1"}}},
    {"n": 3, "items": [{"sku": "b", "q": 3}], "pay": {"amount": 4}},
]


def test_members_of_nested_records_are_columns_that_cuts_reach(skimdex, read, pyroot, tmp_path):
    read(lines_of(ORDERS), {"write": "o.root"}, name="t.jsonl")
    tree = uproot.open(tmp_path / "o.root")["Events"]
    assert tree["items.sku"].array().tolist() == [[], ["a", ""], ["b"]]
    assert tree["items.q"].array().tolist() == [[], [1, 2], [3]]
    assert not {"items", "pay", "has_items.q"} & set(tree.keys())
    for cut in ("pay.amount > 3", 'pay.by.card == "=A1"', "Sum$(items.q) == 3 && n == 2", "!has_pay.amount"):
        assert skimdex.count("o.root", cut) == 1
    script = tmp_path / "count.py"
    script.write_text(
        "import sys, ROOT\nfile = ROOT.TFile(sys.argv[1])\n"
        "print(file['Events'].GetEntries('pay.amount > 2 && Sum$(items.q) == 3'))"
    )
    assert pyroot(script, tmp_path / "o.root") == "2\n"


def test_csv_has_a_column_for_each_member_and_keeps_text_from_spreadsheets(skimdex, read, tmp_path):
    read(lines_of(ORDERS), {"write": "o.csv"}, {"write": "some.jsonl", "fields": ["pay.*"]}, name="t.jsonl")
    with (tmp_path / "o.csv").open() as file:
        assert list(csv.reader(file)) == [
            ["n", "items.sku", "items.q", "pay.amount", "pay.by.card"],
            ["1", "", "", "", ""],
            ["2", '["a",null]', "[1,2]", "2.5", "'=A1"],
            ["3", '["b"]', "[3]", "4", ""],
        ]
    assert events_in(tmp_path / "some.jsonl") == [{}, {"pay.amount": 2.5, "pay.by.card": "=A1"}, {"pay.amount": 4}]


def test_csv_grows_under_its_header(read, tmp_path):
    step = {"write": "o.csv", "append": True}
    assert "`fields`" in read(lines_of(ORDERS), step, name="t.jsonl", status=2)[1]
    for _ in range(2):
        read(lines_of(ORDERS[1:]), step | {"fields": ["n", "pay.amount"]}, name="t.jsonl")
    assert (tmp_path / "o.csv").read_text() == "n,pay.amount\n" + 2 * "2,2.5\n3,4\n"
    with (tmp_path / "o.csv").open("a") as file:
        file.write("7,12")
    assert ".torn" in read(lines_of(ORDERS[2:]), step | {"fields": ["n", "pay.amount"]}, name="t.jsonl")[1]
    assert (tmp_path / "o.csv").read_text().endswith("\n3,4\n3,4\n")
    assert "another header" in read(lines_of(ORDERS), step | {"fields": ["n"]}, name="t.jsonl", status=2)[1]


@pytest.mark.parametrize("kind", ["jsonl", "pack", "stream"])
def test_a_tally_reads_texts_of_members(skimdex, tmp_path, kind):
    names = ["barrel-muon-chamber-A", "endcap-muon-chamber-B"]
    events = [{"ok": n % 2 == 0, "det": {"name": names[n % 2]}, "items": [{"sku": names[n % 2]}]} for n in range(600)]
    (tmp_path / "jsonl.jsonl").write_text(lines_of(events))
    skimdex("pack", "add", "pack", "jsonl.jsonl")
    skimdex("run", write_pipeline(tmp_path / "p.yaml", {"jsonl": "jsonl.jsonl"}, {"write": "stream.skxs"}))
    source = {kind: {"jsonl": "jsonl.jsonl", "pack": "pack", "stream": "stream.skxs"}[kind]}
    tally = {"tally": ["det.name", "items[0].sku", "ok ? det.name : items[0].sku"], "output": "t.jsonl"}
    skimdex("run", write_pipeline(tmp_path / "p.yaml", source, tally))
    assert [list(row.values()) for row in events_in(tmp_path / "t.jsonl")] == [[name] * 3 + [300] for name in names]


@pytest.mark.parametrize("command", [["rules", "check"], ["run"], ["index", "d.skx", "a.root", "--profile"]])
def test_yaml_that_is_not_utf_8_is_refused_by_its_line(skimdex, tmp_path, command):
    (tmp_path / "x.yaml").write_bytes("# a comment\nname: 食堂\n".encode("gbk"))
    skimdex("sample", ".", "--events", 1, "--files", 1)
    next(tmp_path.glob("*.root")).rename(tmp_path / "a.root")
    assert "x.yaml, line 2: it is not UTF-8" in skimdex(*command, "x.yaml", status=2).stderr


class TestSharedRecords:
    """The rows of records/README.md in the public test files."""

    @pytest.fixture(autouse=True)
    def records(self, data, tmp_path):
        shutil.copytree(data / "records", tmp_path, dirs_exist_ok=True, copy_function=shutil.copyfile)

    @pytest.mark.parametrize(
        ("rules", "files", "firings"),
        [
            ("low.yaml", "hex-cards.csv", 7),
            ("watch.yaml", "mixed-ids.csv", 2),
            *(("low.yaml", f"time-{name}.csv", 3) for name in ("named-timestamp", "capital", "yyyymmdd")),
            *(("low.yaml", name, 4) for name in ("title-rows.csv", "decimal-comma.csv", "date-slashes.csv")),
            ("low.yaml", "array.json", 4),
            (ROOT / "examples/campus_cards/rules.yaml", "payments.csv lost.csv", 1),
            (ROOT / "examples/campus_cards/rules.yaml", "payments.csv.gz lost.csv", 1),
            (ROOT / "examples/campus_cards/rules.yaml", "newest-first.csv", 1),
        ],
    )
    def test_replays(self, skimdex, rules, files, firings):
        rows = skimdex.rows("rules", "run", rules, *files.split())
        assert len({(row["time"], row["message"]) for row in rows}) == len(rows) == firings
        assert all(row["time"].startswith("2026-03-") for row in rows)

    def test_pipelines(self, skimdex, tmp_path):
        for name, groups in (("nested-tally", 2), ("hex-tally", 7)):
            assert sum("events" in row for row in skimdex.rows("run", f"{name}.yaml")) == groups
        skimdex("run", "nested-root.yaml")
        assert json.loads(skimdex("run", "nested-glob.yaml").stdout) == {"n": 1, "pay.amount": 2.5}
        assert (skimdex.count("i.root"), skimdex.count("p.root", "pay.amount == 2.5")) == (3, 1)
        assert "line 8: 'Total" in skimdex("run", "total-row.yaml", status=3).stderr
