"""Detection and correlation, judged by ObsPy's known results, by NumPy, and by delays that are known."""

import json
import subprocess
import wave
import xml.etree.ElementTree as ET
from types import SimpleNamespace

import numpy as np
import pytest
import skimdex as sx
from skimdex import seismic
from storage_servers import TOOLS

from bench.mine import ricker

TIMES = np.arange(400.0)
WITH_OBSPY = """
import json, sys, obspy
from skimdex import seismic
found = []
for pair in json.load(open("expected.json"))["pairs"]:
    stream = obspy.Stream()
    for side in "ab":
        trace = obspy.read(pair[side]["file"])[pair[side]["segment"]]
        trace.data = trace.data[pair[side]["start_index"] :][: pair["npts"]]
        trace.stats.starttime += pair[side]["start_index"] * trace.stats.delta
        trace.stats.station = side
        stream += trace
    both = [seismic.tdoa(stream, pair["max_lag_samples"] / pair["sampling_rate"], abs=flag) for flag in (False, True)]
    found.append([(each["lag_s"][0], each["coefficient"][0]) for each in both])
print(json.dumps(found))
"""


@pytest.fixture(scope="module")
def known(data):
    return json.loads((data / "seismic/expected.json").read_text())


def wavelet(delay):
    return ricker(TIMES - 200 - delay, 0.05)


def expected_of(pair, peak):
    lag_s = pair["window_start_b_minus_a_s"] + pair[peak]["parabolic_lag_samples"] / pair["sampling_rate"]
    return pytest.approx([lag_s, pair[peak]["coefficient"]], abs=2e-6)


def nanoseconds(time):
    return int(np.datetime64(time.removesuffix("Z"), "ns").astype(np.int64))


def test_the_public_pairs_hold_for_obspys_streams(data, known):
    result = subprocess.run([TOOLS / "bin/python", "-c", WITH_OBSPY], cwd=data / "seismic", capture_output=True)
    assert result.returncode == 0, result.stderr
    for pair, found in zip(known["pairs"], json.loads(result.stdout), strict=True):
        assert found == [expected_of(pair, "peak"), expected_of(pair, "abs_peak")], pair["name"]


def test_the_public_pairs_hold_for_files(skimdex, data, known, tmp_path):
    for pair in known["pairs"]:
        files = [data / "seismic" / pair[side]["file"] for side in "ab"]
        rate, shift = pair["sampling_rate"], 0
        window = ["--length", pair["npts"] / rate, "--start", pair["a"]["starttime"]]
        if "whole" in pair["name"]:
            window = []
        elif "P window" in pair["name"]:
            window[3] = pair["a"]["start_index"] / rate
        elif files[0] == files[1]:
            (tmp_path / "events.csv").write_text("time\n" + "".join(pair[side]["starttime"] + "\n" for side in "ab"))
            files, window[2:] = files[:1], ["--events", "events.csv", "--event-pairs"]
            shift = pair["window_start_b_minus_a_s"]
        [row] = skimdex.rows("seismic", "tdoa", *files, "--max-lag", pair["max_lag_samples"] / rate, *window)
        assert [row["lag_s"] + shift, row["coefficient"]] == expected_of(pair, "peak"), pair["name"]


@pytest.mark.parametrize("case", range(4))
def test_the_public_triggers_hold(skimdex, data, known, case):
    case = known["triggers"][case]
    command = ["seismic", "detect", *(data / "seismic" / each["file"] for each in case["inputs"])]
    command += ["--method", "classic" if "classic" in case["type"] else "recursive"]
    command += ["--band", "10,20"] if "band-pass" in case["preprocessing"] else ["--demean"]
    assert [
        (nanoseconds(row["time"]), row["duration_s"], [name.split(".")[1] for name in row["triggered"].split()])
        for row in skimdex.rows(*command)
    ] == [(nanoseconds(each["time"]), pytest.approx(each["duration_s"]), each["stations"]) for each in case["events"]]
    rows = skimdex.rows(*command, "--triggers")
    for name, trace in case["per_trace"].items():
        rate = trace["nlta"] / case["lta_s"]
        own = [row for row in rows if row["sensor"] == name]
        assert [(nanoseconds(row["time"]), round(row["duration_s"] * rate)) for row in own] == [
            (nanoseconds(each["on_time"]), each["off_index"] - each["on_index"]) for each in trace["triggers"]
        ]
        assert max(row["peak_ratio"] for row in own) == pytest.approx(trace["max_ratio"], abs=1e-3)


def test_each_format_gives_the_same_and_trouble_is_named(skimdex, data, tmp_path):
    def tdoa(*names, **options):
        return skimdex("seismic", "tdoa", *(data / "seismic" / name for name in names), "--max-lag", 1, **options)

    plain = tdoa("UH1.SHZ.slist", "UH2.SHZ.slist", "UH3.SHZ.slist").stdout
    assert tdoa("UH123.SHZ.steim2.mseed").stdout == tdoa("UH?.SHZ.?e.sac").stdout == plain
    assert "BW.UH2..SHZ has a gap" in tdoa("UH1.SHZ.slist", "UH2.SHZ.cut-gap.mseed").stdout
    assert tdoa("UH1.EHZ.event-?.slist", "BGLD.EHE.gaps.mseed").stdout.count("BW.UH1..EHZ") == 2
    raw = ("--channels", 3, "--rate", 50)
    assert "own rate" in skimdex("seismic", "detect", data / "seismic/UH123.SHZ.steim2.mseed", *raw, status=2).stderr
    assert "50 Hz, and BW.UH4..EHZ has 100 Hz" in tdoa("UH1.SHZ.slist", "UH4.EHZ.slist", status=2).stderr
    assert "too few sensors" in tdoa("UH1.SHZ.slist", status=2).stderr
    assert "too few sensors" in skimdex("seismic", "detect", data / "seismic/UH1.SHZ.slist", status=2).stderr
    (tmp_path / "cut.mseed").write_bytes((data / "seismic/UH1.SHZ.steim1.mseed").read_bytes()[:-300])
    assert "cut.mseed" in tdoa(tmp_path / "cut.mseed", "UH2.SHZ.slist", status=3).stderr
    (tmp_path / "pickle").write_bytes(b"cobspy.core.stream\nStream\n(tR.")
    assert "pickle" in tdoa(tmp_path / "pickle", status=1).stderr
    assert "no format" in tdoa("expected.json", status=1).stderr


def test_sac_files_keep_rates_that_are_no_whole_microseconds(skimdex, tmp_path):
    rates = [1 / 30, 25, 6000, 44_100, 96_000, 400_000, 2e6]
    np.save(tmp_path / "waves.npy", [wavelet(0), wavelet(40)])
    script = f"""import numpy, obspy
for number, rate in enumerate({rates}):
    for name, wave in zip("ab", numpy.load("waves.npy")):
        obspy.Trace(wave, dict(station=name, sampling_rate=rate)).write(f"{{number}}{{name}}.sac", "SAC")"""
    subprocess.run([TOOLS / "bin/python", "-c", script], cwd=tmp_path, check=True)
    for number, rate in enumerate(rates):
        found = skimdex("seismic", "tdoa", f"{number}?.sac", "--max-lag", 90 / rate, "--format", "jsonl")
        assert json.loads(found.stdout)["lag_s"] * rate == pytest.approx(40, abs=0.002)


def test_a_delay_is_found_below_one_sample_and_its_sign_follows_the_order(skimdex, tmp_path):
    a, b = (" ".join(map(str, wavelet(delay))) for delay in (0, 3.4))
    (tmp_path / "pairs.txt").write_text(f"\ufeff# two\r\n{a}!{b}\r\n\r\n{b.replace(' ', ', ')} ! {a}")
    there, back = skimdex.rows("seismic", "tdoa", "pairs.txt", "--rate", 100, "--max-lag", 0.2)
    assert there["lag_s"] == pytest.approx(0.034, abs=0.0005) and back["lag_s"] == pytest.approx(
        -there["lag_s"], abs=1e-7
    )
    for line, words in [("1 2 3", "one ! must"), ("1,5 2,5!1", "'5 2' is not a number"), ("1 2!", "no samples")]:
        assert "line 2: " in (
            told := skimdex("seismic", "tdoa", "-", "--max-lag", 1, stdin="\n" + line, status=2).stderr
        )
        assert words in told


@pytest.mark.parametrize("late_s", [-0.203, 0.0049, 0.5])
def test_start_times_count_and_the_limit_is_on_the_difference_of_arrivals(late_s):
    found = seismic.tdoa([wavelet(0), wavelet(3.4 - 100 * late_s)], 0.06, rate=100, starts=[1e6, 1e6 + late_s])
    assert found["lag_s"][0] == pytest.approx(0.034, abs=0.0005)


@pytest.mark.parametrize(
    "traces, samples, lags", [(2, 50, 3), (2, 9000, 2), (3, 70, 500), (11, 3000, 40), (6, 5001, 1300)]
)
def test_every_lag_is_as_numpy_has_it(traces, samples, lags):
    chance = np.random.default_rng(samples)
    rows = [chance.normal(5, 1, samples - number) for number in range(traces)]
    found = seismic.tdoa(rows, lags, rate=1, correlation=True)
    unit = [(row - row.mean()) / np.linalg.norm(row - row.mean()) for row in rows]
    for a in range(traces):
        for b in range(a + 1, traces):
            own = (found["a"] == str(a)) & (found["b"] == str(b))
            reach = min(lags, len(rows[a]) - 1)
            assert list(found["lag_s"][own]) == list(range(-reach, reach + 1))
            whole = np.correlate(np.pad(unit[b], (0, b - a)), unit[a], "full")
            assert found["coefficient"][own] == pytest.approx(
                whole[len(rows[a]) - 1 - reach :][: 2 * reach + 1], abs=2e-6
            )


@pytest.mark.parametrize(
    "other, options, words",
    [
        (np.full(400, 0.1), {"band": (0.01, 0.1)}, "1 is flat"),
        (np.where(TIMES == 7, np.nan, wavelet(0)), {}, "gap or NaN"),
        (np.where(TIMES == 7, np.inf, wavelet(0)), {}, "gap or NaN"),
        (np.ma.masked_where(TIMES == 7, wavelet(0)), {}, "gap or NaN"),
        (wavelet(0), {"start": 300, "length": 200}, "gap or NaN"),
        (wavelet(0), {"start": 500, "length": 200}, "no samples"),
        (wavelet(3.4), {}, "edge"),
        (-wavelet(0), {}, "no positive peak"),
        (wavelet(0) + wavelet(90), {"min_coefficient": 0.9}, "below min_coefficient"),
    ],
)
def test_doubtful_pairs_give_a_reason_and_no_lag(other, options, words):
    found = seismic.tdoa([wavelet(0), other], 2, rate=1, **options)
    assert np.isnan(found["lag_s"][0]) and words in found["reason"][0]


@pytest.mark.parametrize(
    "kind, scale, offset", [("i2", 32767, 0), ("i4", 2**31 - 1, 0), ("i4", 500, 2e9), (">f8", 1e100, 0)]
)
def test_full_scale_samples_do_not_overflow(kind, scale, offset):
    found = seismic.tdoa([(offset + scale * wavelet(delay)).astype(kind) for delay in (0, 3.4)], 9, rate=1)
    assert found["lag_s"][0] == pytest.approx(3.4, abs=0.05) and 0.98 < found["coefficient"][0] <= 1


def test_a_trace_of_another_time_is_no_part_of_an_array():
    found = seismic.tdoa([wavelet(0)] * 3, 9, rate=1, starts=[0, 0, 1000])
    assert list(found["reason"]) == [None, *["the two do not overlap in time"] * 2]


def test_pairs_are_listed_or_neighbours_and_distance_limits_the_lag():
    traces = {"N": wavelet(0), "S": wavelet(20), "E": wavelet(4) / 2 + wavelet(80), "W": wavelet(25)}
    sensors = {"N": (0, 0, 0), "E": (8, 0, 0), "S": (100, 0, 0), "W": (110, 0, 0)}

    def lags(*args, **options):
        found = seismic.tdoa(traces, *args, rate=1, **options)
        return [(a + b, round(lag)) for a, b, lag in zip(found["a"], found["b"], found["lag_s"], strict=True)]

    assert lags(100, pairs=[("W", "N"), ("N", "E")]) == [("WN", -25), ("NE", 80)]
    assert lags(100, neighbours=1) == [("NS", 20), ("SE", 60), ("EW", -55)]
    assert lags(sensors=sensors, velocity=2, neighbours=1) == [("NE", 4), ("SW", 5)]
    for options, words in [
        ({"pairs": [("N", "X")]}, "names X"),
        ({"max_lags": 1}, "did you mean"),
        ({"band": (1, 2)}, "half"),
    ]:
        with pytest.raises(sx.BadRequest, match=words):
            lags(5, **options)


def test_hypodd_gets_the_first_travel_time_less_the_second_and_the_picture_keeps_names(skimdex, tmp_path):
    # Event 7 is at 0 s and takes 200 s. Event 9 is at 400 s and takes 203.4 s.
    traces = {"BW.UH1..Z": np.hstack([wavelet(0), wavelet(3.4)])}
    seismic.tdoa(traces, 9, rate=1, events={"event": [7, 9], "time": [0, 400]}, length=400, output=tmp_path / "dt.cc")
    header, (station, time, weight, phase) = map(str.split, (tmp_path / "dt.cc").read_text().splitlines())
    assert (header, station, phase) == (["#", "7", "9", "0.0"], "UH1", "P")
    assert (float(time), float(weight)) == pytest.approx((-3.4, 1), abs=0.05)
    seismic.tdoa({"<a&": wavelet(0), "b": wavelet(3.4), "c": 0 * TIMES}, 20, rate=1, output=tmp_path / "p.svg")
    picture = ET.parse(tmp_path / "p.svg").getroot()
    assert "<a& (blue) and b (orange): 3.39" in "".join(picture.itertext()) and "c is flat" in "".join(
        picture.itertext()
    )
    blue, orange = (picture.find(f"*[@stroke='{colour}']").get("d")[1:].split("L") for colour in ("#0072b2", "#e69f00"))
    tops = [float(min(curve, key=lambda step: float(step.split("V")[1])).split()[0]) for curve in (blue, orange)]
    assert tops[0] == pytest.approx(tops[1], abs=1)
    with pytest.raises(sx.BadRequest, match="exists"):
        seismic.tdoa([wavelet(0)] * 2, 20, rate=1, output=tmp_path / "p.svg")


def test_traces_with_no_id_are_sensors_of_their_own(skimdex, tmp_path):
    waves = np.array([wavelet(0), wavelet(10)], np.float32)
    np.save(tmp_path / "waves.npy", waves)
    script = """import numpy, obspy
from skimdex import seismic
stream = obspy.Stream([obspy.Trace(wave, dict(sampling_rate=1000)) for wave in numpy.load("waves.npy")])
stream.write("g.segy", "SEGY", data_encoding=5)
stream.write("s.sac", "SAC")
print(seismic.tdoa(obspy.read("g.segy"), 0.05)["lag_s"][0])"""
    printed = subprocess.run([TOOLS / "bin/python", "-c", script], cwd=tmp_path, check=True, capture_output=True)
    assert float(printed.stdout) == pytest.approx(0.01, abs=1e-5)
    with wave.open(str(tmp_path / "stereo.wav"), "wb") as sound:
        sound.setparams((2, 2, 1000, 0, "NONE", ""))
        sound.writeframes((waves.T * 9000).astype("<i2").tobytes())
    for name in ("g.segy", "stereo.wav"):
        [row] = skimdex.rows("seismic", "tdoa", name, "--max-lag", 0.05)
        assert (row["a"], row["b"], row["lag_s"]) == ("0", "1", pytest.approx(0.01, abs=1e-5))
    assert "the input has 2" in skimdex("seismic", "detect", "s0?.sac", "--sta", 0.01, "--lta", 0.1, status=2).stderr
    raw = ("--channels", 2, "--rate", 1000, "--max-lag", 0.05)
    assert "own rate" in skimdex("seismic", "tdoa", "stereo.wav", *raw, status=2).stderr
    assert "WAV" in skimdex("seismic", "tdoa", "stereo.wav", *raw, "--input", "raw", status=2).stderr


def test_starts_may_be_numpys_times():
    starts = np.array(["2026-01-01T00:00:00", "2026-01-01T00:00:02"], "datetime64[s]")
    assert seismic.tdoa([wavelet(0), wavelet(3)], 20, rate=1, starts=starts)["lag_s"][0] == pytest.approx(5, abs=0.01)
    with pytest.raises(sx.BadRequest, match="starts has no 'b'"):
        seismic.tdoa({"a": wavelet(0), "b": wavelet(3)}, 20, rate=1, starts={"a": 0, "c": 0})


def test_a_drifting_clock_does_not_shift_a_lag(skimdex, data):
    files = [data / "faults" / f"drift-{name}.mseed" for name in "AB"]
    [row] = skimdex.rows("seismic", "tdoa", *files, "--max-lag", 1, "--start", 98, "--length", 5)
    assert row["lag_s"] == pytest.approx(0.25, abs=1e-4)


@pytest.mark.parametrize("drift", [0.3, -0.3, 0.04])
def test_pieces_keep_their_own_times_and_triggers_go_on_across_them(drift):
    starts = np.arange(40) * (100 + drift)
    noise = np.random.default_rng(1).normal(0, 1e-3, (40, 100))
    late = [ricker(start + np.arange(100) - 3007.25, 0.05) + own for start, own in zip(starts, noise, strict=True)]

    class Piece:
        """Stands for an ObsPy trace."""

        def __init__(self, name, start, samples):
            self.id, self.data = name, samples
            self.stats = SimpleNamespace(starttime=SimpleNamespace(ns=round(start * 1e9)), sampling_rate=1.0)

    stream = [Piece("a", 0, ricker(np.arange(4000.0) - 3000, 0.05)), *map(Piece, "b" * 40, starts, late)]
    for window in ({}, {"start": 2500, "length": 700}):
        assert seismic.tdoa(stream, 30, **window)["lag_s"][0] == pytest.approx(7.25, abs=0.02)
    found = seismic.detect(stream[1:], triggers=True, sta=5, lta=1000, on=20)
    assert list(found["offset_s"]) == [pytest.approx(2990, abs=5)]


@pytest.mark.parametrize("rate", [40, 100, 250])
def test_unequal_rates_are_resampled_on_request(skimdex, tmp_path, rate):
    slow, fast = np.arange(0, 8, 1 / 40), np.arange(0, 8, 1 / 250)
    # At 40 Hz, the hum would fold onto the wavelet.
    hum = 3 * np.sin(2 * np.pi * 43 * fast) * np.hanning(len(fast)) if rate == 40 else 0
    waves = {"wave_a": ricker(slow - 4, 3).tolist(), "wave_b": (ricker(fast - 4.123, 3) + hum + 9).tolist()}
    (tmp_path / "e.jsonl").write_text(json.dumps(waves | {"rate_hz_a": 40, "rate_hz_b": 250}) + "\n")
    command = ["seismic", "tdoa", "e.jsonl", "--max-lag", 1]
    assert "resample" in skimdex(*command, status=2).stderr
    [row] = skimdex.rows(*command, "--resample", rate)
    assert row["lag_s"] == pytest.approx(0.123, abs=3e-4) and row["coefficient"] > 0.99
