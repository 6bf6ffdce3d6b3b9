"""Picks, stations and results in the field's formats, which ObsPy writes and reads, and pictures."""

import json
import subprocess
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from storage_servers import TOOLS

from bench.mine import Mine

# The distances are ObsPy's geodesics, which owe nothing to pyproj. The network lies across the date line.
WRITE = """
import json, numpy, obspy
from obspy.core import event as q, inventory as i
from obspy.geodetics import gps2dist_azimuth
from skimdex import seismic
chance, start = numpy.random.default_rng(1), obspy.UTCDateTime(2020, 5, 1)
stations, picks = [], []
for n in range(8):
    lat, lon = -17 + chance.uniform(-0.2, 0.2), (chance.uniform(-0.2, 0.2) + 360) % 360 - 180
    depth = 400 * (n == 0)
    channels = [i.Channel("HH" + letter, "", lat, lon, 100, depth) for letter in "ZN"]
    stations.append(i.Station(f"S{n}", lat, lon, 100, channels, start_date=start - 1e6))
    length = numpy.hypot(gps2dist_azimuth(-17.03, 179.98, lat, lon)[0], 7100 - depth)
    for phase, letter, speed in (("Pg", "Z", 6000), ("S", "N", 6000 / 1.73), ("IAML", "N", 2000)):
        stream = q.WaveformStreamID("FJ", f"S{n}", "", "HH" + letter)
        picks.append(q.Pick(time=start + length / speed, waveform_id=stream, phase_hint=phase))
stations.append(i.Station("S1", -16, 179, 0, start_date=start - 1e8, end_date=start - 1e6))
inventory = i.Inventory([i.Network("FJ", stations)])
inventory.write("stations.xml", "STATIONXML")
catalog = q.Catalog([q.Event(resource_id="smi:x/fj2020a", picks=picks)])
catalog.append(q.Event(resource_id="smi:x/7", picks=picks[:2]))
catalog.write("picks.xml", "QUAKEML")
inventory[0].stations.pop()
print(seismic.locate(catalog, inventory, 6000)["latitude"][0])
"""
READ = """
import json, obspy
from obspy.io.quakeml.core import _validate
found, lost = obspy.read_events("places.xml")
origin = found.preferred_origin()
pick = origin.arrivals[0].pick_id.get_referred_object()
print(json.dumps([_validate("places.xml"), origin.latitude, origin.longitude, origin.depth, str(origin.time)[:10],
                  len(origin.arrivals), pick.waveform_id.network_code, len(lost.origins), lost.comments[0].text]))
"""
ODD_ID = "=<b>&$x^$"


def with_obspy(script, folder):
    result = subprocess.run([TOOLS / "bin/python", "-c", script], cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_quakeml_and_stationxml_go_in_and_quakeml_comes_out(skimdex, tmp_path):
    assert with_obspy(WRITE, tmp_path) == pytest.approx(-17.03, abs=1e-5)
    command = ["seismic", "locate", "picks.xml", "--sensors", "stations.xml", "--velocity", 6000]
    found, lost = skimdex.rows(*command, "-o", "places.xml", status=3)
    assert (found["event"], found["arrivals"] + found["outliers"], lost["event"], lost["latitude"]) == (
        "fj2020a",
        16,
        "7",
        None,
    )
    is_valid, *place, depth, day, arrivals, code, origins, reason = with_obspy(READ, tmp_path)
    assert is_valid and place == pytest.approx([-17.03, 179.98], abs=1e-5) and depth == pytest.approx(7000, abs=1)
    assert day in ("2020-04-30", "2020-05-01") and (arrivals, code, origins) == (16, "FJ", 0) and "too few" in reason


def test_nonlinlocs_picks_are_read(skimdex, tmp_path):
    [sample] = TOOLS.glob("lib/python3.??/site-packages/obspy/io/nlloc/tests/data/nlloc.hyp")
    lines = [line.split() for line in sample.read_text().partition("\nPHASE ")[2].splitlines()[1:]]
    lines = [words for words in lines if len(words) > 20]
    table = "".join(f"{words[0]},{1000 * float(words[18])},{1000 * float(words[19])},0\n" for words in lines)
    (tmp_path / "sensors.csv").write_text("sensor,x,y,z\n" + "".join(set(table.splitlines(keepends=True))))
    command = ["seismic", "locate", sample, "--sensors", "sensors.csv", "--velocity", 4000, "--residuals"]
    rows = skimdex.rows(*command, status=None)
    assert (
        {(row["sensor"], row["phase"], float(row["time"][17:-1])) for row in rows}
        == {(words[0], words[4], float(words[8])) for words in lines}
        != set()
    )


@pytest.fixture
def typed(tmp_path):
    """A mine in UTM zone 32, and a table of one event's picks."""
    mine = Mine(np.random.default_rng(2).uniform(-200, 200, (9, 3)) + [500_000, 0, 0])
    mine.write_sensors(tmp_path / "sensors.csv")
    times = mine.travel_times(np.array([500_000, 0, -30]))
    rows = [f"{ODD_ID};S{n};p;01.02.2024 10:00:0{time:.7f};0,5\r\n" for n, time in enumerate(times)]
    (tmp_path / "picks.csv").write_text("\ufeffPicks\r\n\r\nEvent;Station;Phase;Time;Weight\r\n" + "".join(rows))
    return ["seismic", "locate", "picks.csv", "--sensors", "sensors.csv", "--velocity", 5500, "--time-zone", "+01:00"]


def test_typed_picks_keep_their_text_and_a_crs_gives_degrees(skimdex, tmp_path, typed):
    for name in ("sensors.csv", "picks.csv"):
        (tmp_path / name).write_text((tmp_path / name).read_text().replace("S1", "$<a&^$"))
    [row] = skimdex.rows(*typed, "--crs", "EPSG:32632", "--plot", "p.svg", "-o", "p.xml")
    # By the zone's definition, this is where its central meridian crosses the equator.
    assert [row["latitude"], row["longitude"]] == pytest.approx([0, 9], abs=1e-7) and row["event"] == ODD_ID
    assert abs(np.datetime64(row["time"][:-1]) - np.datetime64("2024-02-01T09:00")) < np.timedelta64(1, "us")
    assert ODD_ID in "".join(ET.parse(tmp_path / "p.xml").getroot().itertext())
    texts = set(ET.parse(tmp_path / "p.svg").getroot().itertext())
    assert {"$<a&^$", "Map", "Section along x", "Residuals", "P: 9"} <= texts
    assert f"'{ODD_ID}" in skimdex(*typed, "--format", "csv").stdout


@pytest.mark.parametrize(
    "change, more, words",
    [
        (("S1;", "S2;"), [], "pick stands twice"),
        (("^$;S", "^$;T"), [], "T0 has no position"),
        ((";0,5", ";-1"), [], "below 0"),
        ((";Time", ";When"), [], "no time"),
        (("", ""), ["-o", "p.xml"], "crs or origin"),
        (("", ""), ["--crs", "EPSG:4326"], "no map projection"),
        (("", ""), ["--line"], "no line"),
        (("", ""), ["--station-terms"], "needs 4 arrivals"),
        (("", ""), ["--layers", "l.csv"], "one of"),
        (("", ""), ["--plot", "p.csv"], "must end in"),
    ],
)
def test_mistakes_are_named(skimdex, tmp_path, typed, change, more, words):
    (tmp_path / "picks.csv").write_text((tmp_path / "picks.csv").read_text().replace(*change))
    assert words in skimdex(*typed, *more, status=2).stderr
