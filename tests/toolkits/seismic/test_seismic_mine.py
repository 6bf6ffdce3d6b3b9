"""A simulated mine gives back its sources and its speed, through commands, pipelines and Python."""

import fcntl
import json
import random
import termios

import awkward as ak
import numpy as np
import pytest
import skimdex as sx
import uproot
from conftest import write_table
from live import LiveRun, free_port, lines_of, write_pipeline
from serving import wait_for
from skimdex import seismic

from bench.mine import Mine

pytestmark = pytest.mark.filterwarnings("ignore:.*have no place")

RATE = 50_000
TRIGGER = {"band": "200,3000", "sta": 0.01, "lta": 0.1, "on": 5, "min_sensors": 6, "length": 0.08}
DETECT = [word for key, value in TRIGGER.items() for word in ("--" + key.replace("_", "-"), value)]
RAW = ["--channels", 12, "--rate", RATE, "--sensors", "sensors.csv"]


def places(found):
    return np.array([found[key] for key in ("x_m", "y_m", "z_m")], float).T


def columns(rows):
    return {key: [row[key] for row in rows] for key in rows[0]}


def lags_of(mine, sources, noise_s, seed=1):
    chance = np.random.default_rng(seed)
    a, b = np.triu_indices(len(mine.sensors), 1)
    times = np.array([mine.travel_times(source) + chance.normal(0, noise_s, len(mine.sensors)) for source in sources])
    count = len(sources)
    return {
        "event": np.arange(count).repeat(len(a)),
        "a": np.tile(a, count),
        "b": np.tile(b, count),
        "lag_s": (times[:, b] - times[:, a]).ravel(),
    }


@pytest.fixture
def recorded(tmp_path):
    chance = np.random.default_rng(4)
    mine = Mine(chance.uniform(0, 150, (12, 3)))
    tremors = {0.3 + 0.4 * number: place for number, place in enumerate(chance.uniform(30, 120, (6, 3)))}
    frames = mine.record(tremors, 2.4, RATE, 1000, 5)
    frames.tofile(tmp_path / "mine.raw")
    mine.write_sensors(tmp_path / "sensors.csv")
    return frames, list(tremors), np.array(list(tremors.values()))


def test_a_recording_gives_back_its_sources_and_speed(skimdex, recorded):
    _, origins, sources = recorded
    known = ["--sensors", "sensors.csv"]
    skimdex("seismic", "tdoa", "mine.raw", *RAW, "--detect", *DETECT, "--velocity", 4000, "-o", "lags.csv")
    [speed] = skimdex.rows("seismic", "velocity", "lags.csv", *known)
    assert abs(speed["velocity_m_s"] - 5500) < 3 * speed["error_m_s"] < 3
    found = columns(skimdex.rows("seismic", "locate", "lags.csv", *known, "--velocity", speed["velocity_m_s"]))
    assert np.abs(places(found) - sources).max() < 0.03
    # A trigger comes about a millisecond before the wavelet's peak.
    assert [float(time[17:-1]) for time in found["time"]] == pytest.approx(origins, abs=0.001)
    residuals = columns(skimdex.rows("seismic", "locate", "lags.csv", *known, "--velocity", 5500, "--residuals"))
    assert len(residuals["a"]) == 6 * 66 and np.abs(residuals["residual_s"]).max() < 1e-5


def test_triggers_are_picks(skimdex, recorded):
    _, origins, sources = recorded
    skimdex("seismic", "detect", "mine.raw", *RAW, *DETECT, "--triggers", "-o", "picks.csv")
    found = columns(skimdex.rows("seismic", "locate", "picks.csv", "--sensors", "sensors.csv", "--velocity", 5500))
    assert found["event"] == [1, 2, 3, 4, 5, 6] and np.abs(places(found) - sources).max() < 1
    assert [float(time[17:-1]) for time in found["time"]] == pytest.approx(origins, abs=0.001)


@pytest.mark.parametrize("method", ["classic", "recursive"])
def test_tremors_are_the_same_however_the_input_is_cut(skimdex, recorded, tmp_path, method):
    frames = recorded[0]
    flags = [*DETECT, "--method", method]
    whole = skimdex.rows("seismic", "detect", "mine.raw", *RAW, *flags, "-o", "whole.root")
    chance = random.Random(1)
    ends = sorted({*chance.sample(range(frames.nbytes), 40), *range(1, 9), frames.nbytes})
    for number, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
        (tmp_path / f"part{number:02}").write_bytes(frames.tobytes()[start:end])
    assert len(whole) == 6 and skimdex.rows("seismic", "detect", "part*", *RAW, *flags, "--threads", 1) == whole
    pieces = np.split(frames, sorted(chance.sample(range(len(frames)), 300)))
    with (tmp_path / "pieces.jsonl").open("w") as file:
        file.writelines(json.dumps({f"S{n}": row.tolist() for n, row in enumerate(piece.T)}) + "\n" for piece in pieces)
    chain = [{"detect": method, "rate": RATE, **TRIGGER}, {"write": "piped.root"}]
    (tmp_path / "p.yaml").write_text(json.dumps({"source": {"jsonl": "pieces.jsonl"}, "processors": chain}))
    assert [(row["seen"], row["passed"]) for row in skimdex.rows("run", "p.yaml")] == [(301, 6), (6, 6)]
    ours, piped = (uproot.open(tmp_path / name)["Events"].arrays() for name in ("whole.root", "piped.root"))
    assert ours.tolist() == piped.tolist()
    for event in ours:
        first = round(event["start_ns_S3"] * RATE / 1e9)
        assert event["wave_S3"].tolist() == frames[first : first + 4000, 3].tolist()
    assert list(seismic.detect(frames.T, rate=RATE, method=method, **TRIGGER)["offset_s"]) == columns(whole)["offset_s"]


def test_a_matrix_goes_by_the_rows_of_the_sensors_table(recorded):
    frames, _, sources = recorded
    positions = np.random.default_rng(4).uniform(0, 150, (12, 3))
    sensors = {f"S{12 - number}": place for number, place in enumerate(positions)}
    lags = seismic.tdoa(frames.T, rate=RATE, sensors=sensors, velocity=5000, detect=True, **TRIGGER)
    assert places(seismic.locate(lags, sensors, 5500)) == pytest.approx(sources, abs=0.1)
    for first in (0, 1):
        numbered = dict(zip(sorted(map(str, range(first, first + 12))), positions, strict=True))
        with pytest.raises(sx.BadRequest, match="numbered in another order"):
            seismic.detect(frames.T, rate=RATE, sensors=numbered)


@pytest.mark.usefixtures("recorded")
def test_the_output_is_written_though_no_one_reads_the_rows(skimdex, tmp_path):
    assert skimdex.unread("seismic", "detect", "mine.raw", *RAW, *DETECT, "-o", "t.root") == 0
    assert uproot.open(tmp_path / "t.root")["Events"].num_entries > 0


def test_gaps_and_silence_start_no_trigger():
    noise = np.random.default_rng(1).normal(0, 1, 9000)
    noise[3000:4000] = np.nan
    noise[8000:8050] *= 1e9
    for method in ("classic", "recursive"):
        found = seismic.detect([noise, np.zeros(9000)], rate=100, triggers=True, method=method)
        assert (list(found["sensor"]), list(found["offset_s"])) == (["0"], [80])
    with pytest.warns(sx.SkimdexWarning, match="longer than lta"):
        seismic.detect([noise] * 3, rate=1000)


def test_tremors_are_events_for_the_index_cuts_rules_and_tdoa(skimdex, recorded, tmp_path):
    sources = recorded[2]
    direct = skimdex.rows("seismic", "tdoa", "mine.raw", *RAW, "--detect", *DETECT, "--velocity", 5500, "-o", "t.root")
    skimdex("index", "t.skx", "t.root")
    deep = [int(number) + 1 for number in np.flatnonzero(sources[:, 2] < 75)]
    assert (
        0 < len(deep) < 6 and [row["event"] for row in skimdex.rows("select", "t.skx", "located && z_m < 75")] == deep
    )
    known = ["--sensors", "sensors.csv", "--velocity", 5500]
    again = skimdex.rows("seismic", "tdoa", "t.skx", "--cut", "z_m < 75", *known, "--band", TRIGGER["band"])
    assert columns(again)["lag_s"] == [row["lag_s"] for row in direct if row["event"] in deep]
    (tmp_path / "rules.yaml").write_text("rules: [{name: deep, if: z_m < 75, do: [{log: 'at {event}'}]}]")
    assert [row["message"] for row in skimdex.rows("rules", "run", "rules.yaml", "t.skx")] == [f"at {n}" for n in deep]
    skimdex("seismic", "detect", "mine.raw", *RAW, *DETECT, "-o", "plain.root")
    chain = [{"tdoa": "neighbours", "sensors": "sensors.csv", "velocity": 5500}, {"write": "o.jsonl", "fields": "?_m"}]
    (tmp_path / "p.yaml").write_text(json.dumps({"source": {"root": "plain.root"}, "processors": chain}))
    skimdex("run", "p.yaml")
    found = columns([json.loads(line) for line in (tmp_path / "o.jsonl").read_text().splitlines()])
    assert np.abs(places(found) - sources).max() < 0.05


def test_stated_errors_match_the_true_ones_and_wild_lags_do_no_harm():
    chance = np.random.default_rng(2)
    mine, sources = Mine(chance.uniform(0, 400, (16, 3))), chance.uniform(50, 350, (200, 3))
    lags = lags_of(mine, sources, 1e-4)
    # One pair in twenty has skipped a cycle, and one sensor's clock is wrong.
    lags["lag_s"] += np.where(chance.random(len(lags["a"])) < 0.05, 0.01, 0) + np.where(lags["b"] == 15, 0.02, 0)
    found = seismic.locate(lags, mine.sensors, 5500)
    errors = np.array([found[f"{axis}_error_m"] for axis in "xyz"]).T
    assert 0.9 < np.std((places(found) - sources) / errors) < 1.3 and np.std(places(found) - sources) < 0.7
    assert np.median(found["sensors"]) == 15


def test_poor_geometry_is_named():
    flat = Mine(np.array([[0, 0, 0], [90, 0, 0], [0, 80, 0], [100, 100, 0], [40, 60, 0], [70, 20, 0.0]]))
    lags = lags_of(flat, [np.array([30, 40, -50])], 1e-6)
    found = seismic.locate(lags, flat.sensors, 5500)
    assert places(found)[0] == pytest.approx([30, 40, -50], abs=0.2) and found["reason"][0] is None
    found = seismic.locate(lags, flat.sensors, 5500, ground="none")
    assert np.isnan(found["z_m"][0]) and "fit alike" in found["reason"][0]
    found = seismic.locate(lags, flat.sensors, 5500, ground="none", bounds={"z": (0, None)})
    assert places(found)[0] == pytest.approx([30, 40, 50], abs=0.2)
    assert seismic.locate(lags, flat.sensors, 5500, z=-50)["reason"][0] is None
    line = Mine(np.outer(np.arange(6.0), [10, 20, 5]))
    found = seismic.locate(lags_of(line, [np.array([30, 40, -50])], 1e-6), line.sensors, 5500)
    assert np.isnan(found["x_m"][0]) and "do not fix" in found["reason"][0]
    with pytest.warns(match="too few sensors"):
        seismic.locate(lags_of(Mine(flat.sensors[:4]), [np.zeros(3)], 0), flat.sensors[:4], 5500)
    with pytest.raises(sx.BadRequest, match="5 has no position"):
        seismic.locate(lags, flat.sensors[:5], 5500)


@pytest.mark.parametrize("shots", [40, 0])
def test_a_grid_gives_back_a_speed_that_grows_with_depth(shots):
    chance = np.random.default_rng(3)
    mine = Mine(chance.uniform(0, 300, (24, 3)) - [0, 0, 300], 4000, 5)
    sources = chance.uniform(20, 280, (40, 3)) - [0, 0, 300]
    lags = lags_of(mine, sources, 1e-5)
    model = seismic.velocity(lags, mine.sensors, shots=dict(enumerate(sources[:shots])) or None, grid=50)
    seen = model["ray_length_m"] > 200
    assert (
        seen.sum() > 100
        and np.sqrt(np.mean((model["velocity_m_s"] / mine.speed_at(model["z_m"]) - 1)[seen] ** 2)) < 0.012
    )
    uniform = seismic.locate(lags, mine.sensors, seismic.velocity(lags, mine.sensors)["velocity_m_s"][0])
    bent = seismic.locate(lags, mine.sensors, model=model)
    assert np.std(places(bent) - sources) < 0.4 and np.std(places(uniform) - sources) > 3


def test_rays_bend_as_the_closed_form_has_it():
    chance = np.random.default_rng(5)
    mine = Mine(chance.uniform(0, 400, (10, 3)) * [1, 1, -0.2], 2000, 10)
    x, y, z = (axis.ravel() for axis in np.mgrid[0:401:20, 0:401:20, -200:1:20])
    model = {"x_m": x, "y_m": y, "z_m": z, "velocity_m_s": mine.speed_at(z)}
    sources = chance.uniform(0, 400, (5, 3)) * [1, 1, -0.2]
    found = seismic.locate(lags_of(mine, sources, 0), mine.sensors, model=model, residuals=True)
    # Straight rays would be up to 10 ms too slow.
    assert np.abs(found["residual_s"]).max() < 3e-4
    assert np.abs(places(seismic.locate(lags_of(mine, sources, 0), mine.sensors, model=model)) - sources).max() < 1.5


@pytest.mark.parametrize("parting, point", [(",", "."), (";", "."), (";", ","), ("\t", ",")])
def test_tables_may_come_from_spreadsheets(tmp_path, parting, point):
    mine = Mine(np.random.default_rng(6).uniform(0, 100, (6, 3)))
    lags = lags_of(mine, [np.array([30, 40, 50])], 0)
    lags |= {side: [f"0{number}" for number in lags[side]] for side in "ab"} | {"event": lags["event"] + 1.0}
    rows = [
        ("Name", "X", "Y", "Z"),
        *((f"0{number}", *(f"{x:016.10f}" for x in place)) for number, place in enumerate(mine.sensors)),
    ]
    text = "\ufeff" + "".join(parting.join(map(str, row)).replace(".", point) + "\r\n" for row in rows)
    (tmp_path / "sensors.csv").write_text(text)
    assert places(seismic.locate(lags, tmp_path / "sensors.csv", 5500))[0] == pytest.approx([30, 40, 50])


def test_one_wrong_clock_among_ten_is_found():
    chance = np.random.default_rng(7)
    for _ in range(20):
        mine, sources = Mine(chance.uniform(0, 400, (10, 3))), chance.uniform(0, 400, (20, 3))
        lags = lags_of(mine, sources, 1e-4)
        lags["lag_s"] += np.where(lags["b"] == 9, 0.02, 0)
        assert np.abs(places(seismic.locate(lags, mine.sensors, 5500)) - sources).max() < 30


def test_nonsense_gives_no_place_and_far_sources_still_give_the_speed():
    chance = np.random.default_rng(8)
    mine = Mine(chance.uniform(0, 400, (12, 3)))
    lags = lags_of(mine, chance.uniform(0, 400, (30, 3)), 1e-5)
    noise = lags | {"lag_s": chance.permutation(lags["lag_s"])}
    assert np.isnan(
        [*seismic.locate(noise, mine.sensors, 5500)["x_m"], *seismic.locate(lags, mine.sensors, 5.5)["x_m"]]
    ).all()
    with pytest.raises(sx.BadRequest, match="pair stands twice"):
        seismic.locate(lags | {"event": lags["event"] // 2}, mine.sensors, 5500)
    assert len(seismic.locate({key: [] for key in lags}, mine.sensors, 5500)["x_m"]) == 0
    far = lags_of(mine, chance.uniform(700, 1000, (30, 3)), 1e-6)
    assert seismic.velocity(far, mine.sensors)["velocity_m_s"][0] == pytest.approx(5500, abs=2)


def test_noise_gives_no_speed_and_a_little_of_it_a_warning():
    chance = np.random.default_rng(9)
    mine = Mine(chance.uniform(0, 400, (12, 3)))
    lags = lags_of(mine, chance.uniform(0, 400, (20, 3)), 1e-5)
    noise = chance.permutation(lags["lag_s"])
    with pytest.warns(match="there is no one speed"):
        speed = seismic.velocity(lags | {"lag_s": noise}, mine.sensors, shots=dict(enumerate(mine.sensors[:5] + 9)))
    assert np.isnan(speed["velocity_m_s"][0]) and speed["reason"][0]
    with pytest.warns(match="3 of 20 events are not explained: 0, 1"):
        speed = seismic.velocity(lags | {"lag_s": np.where(lags["event"] < 3, noise, lags["lag_s"])}, mine.sensors)
    assert speed["velocity_m_s"][0] == pytest.approx(5500, abs=2)


def test_runs_keep_their_tremors_apart_and_their_sensors_names(skimdex, recorded, tmp_path):
    frames, _, sources = recorded
    table = tmp_path / "sensors.csv"
    table.write_text(table.read_text().replace("S1,", "北1,").replace("S2,", "南1,"))
    for number, half in enumerate(np.split(frames, [len(frames) * 3 // 8])):
        half.tofile(tmp_path / "half.raw")
        skimdex("seismic", "detect", "half.raw", *RAW, *DETECT, "-o", f"run{number}.root")
    known = ["--sensors", "sensors.csv", "--velocity", 5500]
    assert "stands twice" in skimdex("seismic", "tdoa", "run?.root", *known, "-o", "lags.csv").stderr
    assert np.abs(places(columns(skimdex.rows("seismic", "locate", "lags.csv", *known))) - sources).max() < 0.1


def test_root_entries_are_pieces_and_need_their_times_if_some_are_left_out(skimdex, recorded, tmp_path):
    pieces = recorded[0].reshape(12, -1, 12)
    arrays = {f"S{n}": ak.from_regular(pieces[:, :, n].copy()) for n in range(12)}
    write_table(tmp_path / "plain.root", **arrays)
    write_table(tmp_path / "timed.root", start_ns=np.arange(12) * 200_000_000, **arrays)
    command = ["seismic", "detect", "--rate", RATE, *DETECT]
    times = columns(skimdex.rows("seismic", "detect", "mine.raw", *RAW, *DETECT))["time"]
    dated = skimdex.rows(*command, "plain.root", "--first-time", "2026-01-01T00:00:00Z")
    assert columns(dated)["time"] == [time.replace("1970", "2026", 1) for time in times]
    assert columns(skimdex.rows(*command, "timed.root", "--cut", "entry != 3"))["time"][2:] == times[3:]
    assert "start_ns" in skimdex(*command, "plain.root", "--cut", "entry != 4", status=1).stderr
    chain = [{"detect": "classic", "rate": RATE, **TRIGGER}]
    (tmp_path / "p.yaml").write_text(
        json.dumps({"source": {"root": "plain.root", "cut": "entry != 4"}, "processors": chain})
    )
    assert "start_ns" in skimdex("run", "p.yaml", status=1).stderr


@pytest.mark.parametrize("has_crashed", [False, True])
def test_a_piece_that_is_cut_off_costs_no_earlier_tremor(skimdex, recorded, tmp_path, has_crashed):
    pieces = [{f"S{n}": piece[:, n].tolist() for n in range(12)} for piece in np.split(recorded[0][:60_000], 6)]
    chain = [{"detect": "classic", "rate": RATE, **TRIGGER}, {"write": "t.root"}]
    write_pipeline(tmp_path / "p.yaml", {"tcp": f"127.0.0.1:{free_port()}"}, *chain)
    run = LiveRun(skimdex, "live", "run", "p.yaml")
    with run.connect() as sender:
        sender.sendall(lines_of(pieces).encode()[:-3000])
        if has_crashed:
            sender.close()
        else:
            wait_for(lambda: fcntl.ioctl(sender, termios.TIOCOUTQ, bytes(4)) == bytes(4))
        said = run.end(interrupt=not has_crashed, status=3 if has_crashed else 0)
    assert ("the run ends there" if has_crashed else "amid an event") in said
    assert uproot.open(tmp_path / "t.root")["Events"].num_entries == 2


def test_a_branch_of_two_dimensions_has_a_sensor_in_each_row(skimdex, recorded, tmp_path):
    pieces = recorded[0].reshape(12, -1, 12)
    write_table(tmp_path / "rows.root", adc=pieces.transpose(0, 2, 1).copy())
    write_table(tmp_path / "columns.root", adc=pieces)
    command = ["seismic", "detect", "--rate", RATE, *DETECT]
    expected = columns(skimdex.rows("seismic", "detect", "mine.raw", *RAW, *DETECT))["time"]
    assert columns(skimdex.rows(*command, "rows.root"))["time"] == expected
    assert "[sensors][samples]" in skimdex(*command, "columns.root", status=1).stderr
    assert "leave out `channels`" in skimdex(*command, "rows.root", "--channels", 12, status=1).stderr


def test_neighbours_are_other_stations_and_components_can_be_chosen():
    chance = np.random.default_rng(3)
    traces = {f"N.S{n}..HH{letter}": chance.normal(size=200) for n in range(3) for letter in "ZNE"}
    options = {"rate": 100, "sensors": {f"S{n}": (n * n, 0, 0) for n in range(3)}, "neighbours": 1}

    def pairs(**more):
        lags = seismic.tdoa(traces, 0.1, **options, **more)
        return set(zip(lags["a"], lags["b"], strict=True))

    assert pairs() == {(f"N.S{n}..HH{letter}", f"N.S{n + 1}..HH{letter}") for n in range(2) for letter in "ZNE"}
    assert pairs(branches="*Z") == {pair for pair in pairs() if pair[0].endswith("Z")}
    with pytest.raises(sx.BadRequest, match="matches no sensor"):
        pairs(branches="*X")
