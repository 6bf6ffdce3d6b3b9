"""Published surveys, from their own files: earthquakes on the Calaveras fault, and a refraction line at Koenigsee."""

import numpy as np
import pytest
from matplotlib.image import imread
from scipy.interpolate import RegularGridInterpolator
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

# These are the layers of hypoDD's example for Calaveras.
TOPS_KM = [*(round(0.6 * number, 1) for number in range(11)), *range(8, 27, 2)]
SPEEDS_KM_S = [2.5, 3.16, 3.82, 4.48, 4.7428, 4.807, 4.8712, 4.9354, 4.9996, 5.0638, 5.128]
SPEEDS_KM_S += [5.342, 5.556, 5.77, 5.8283, 5.8867, 5.945, 6.0033, 6.0617, 6.12, 7.95]


def write_calaveras_layers(path):
    rows = (f"{top},{speed}\n" for top, speed in zip(TOPS_KM, SPEEDS_KM_S, strict=True))
    path.write_text("depth_km,vp_km_s\n" + "".join(rows))


def offsets_from_hypodd(rows, relocations):
    """Returns how far east, north and down each located event lies from hypoDD's place, in metres."""
    theirs = {int(event): (lon, lat, 1000 * depth) for event, lat, lon, depth in np.loadtxt(relocations)[:, :4]}
    found = [row for row in rows if row["x_m"] is not None]
    ours = np.array([(row["longitude"], row["latitude"], row["depth_m"]) for row in found])
    scales = [111_195 * np.cos(np.radians(ours[:, 1].mean())), 111_195, 1]
    return np.asarray((ours - [theirs[row["event"]] for row in found]) * scales)


@pytest.fixture
def surveys(data):
    return data / "seismic/surveys"


def test_calaveras_lies_where_hypodd_has_it(skimdex, surveys, tmp_path):
    write_calaveras_layers(tmp_path / "layers.csv")
    known = ["--sensors", surveys / "Calaveras.stations", "--layers", "layers.csv", "--station-terms"]
    rows = skimdex.rows("seismic", "locate", surveys / "Calaveras.pha", *known, status=None)
    offsets = offsets_from_hypodd(rows, surveys / "Calaveras.reloc")
    shift = np.median(offsets, axis=0)
    across, down = np.median(np.hypot(*(offsets - shift).T[:2])), np.median(np.abs(offsets - shift)[:, 2])
    print(f"{len(offsets)} events, shifted by {shift.round()} m, lie {across:.0f} m across and {down:.0f} m in depth")
    assert len(offsets) >= 300 and across <= 150 and down <= 600
    assert min(row["depth_m"] for row in rows if row["x_m"] is not None) >= 0


def times_by_dijkstra(model, points, pairs):
    """The shortest paths through a fine mesh below the published ground, with the model's slowness along each edge."""
    columns = np.unique(model["x_m"])
    z, speeds = (model[key].reshape(-1, len(columns))[::-1] for key in ("z_m", "velocity_m_s"))
    slowness = RegularGridInterpolator((z[0, 0] - z[:, 0], columns), 1 / speeds, bounds_error=False, fill_value=None)
    x, depth = np.mgrid[points[0, 0] : points[-1, 0] + 0.01 : 0.25, 0:16:0.25].reshape(2, -1)
    nodes = np.c_[x, np.interp(x, *points.T) - depth]
    a, b = KDTree(nodes).query_pairs(1.05, output_type="ndarray").T
    along = [slowness((depth[a] + t * (depth[b] - depth[a]), x[a] + t * (x[b] - x[a]))) for t in (0.21, 0.79)]
    edges = coo_array((np.linalg.norm(nodes[a] - nodes[b], axis=1) * np.mean(along, axis=0), (a, b)), [len(x)] * 2)
    ends = KDTree(nodes).query(points)[1]
    shots, numbers = np.unique(pairs[:, 0], return_inverse=True)
    return dijkstra(edges, False, ends[shots])[numbers, ends[pairs[:, 1]]]


def require_rising_speed(model, points):
    depth = np.interp(model["x_m"], *points.T) - model["z_m"]
    seen = model["ray_length_m"] > 1
    means = [model["velocity_m_s"][seen & (depth > top) & (depth <= top + 2)].mean() for top in (-1, 1, 3, 5, 7)]
    print("speeds by depth:", np.round(means))
    assert depth[seen].min() > -0.1 and (np.diff(means) > 0).all()


def test_koenigsee_fits_with_its_rays_in_the_ground(skimdex, surveys, tmp_path):
    outputs = ["-o", "model.csv", "--rays", "rays.csv", "--plot", "model.png"]
    skimdex("seismic", "velocity", surveys / "koenigsee.sgt", "--grid", 1, *outputs)
    points = np.loadtxt(surveys / "koenigsee.sgt", skiprows=2, max_rows=63)
    measured = np.loadtxt(surveys / "koenigsee.sgt", skiprows=67, max_rows=714)
    model = np.genfromtxt(tmp_path / "model.csv", delimiter=",", names=True)
    rms = np.sqrt(np.mean((times_by_dijkstra(model, points, measured[:, :2].astype(int) - 1) - measured[:, 2]) ** 2))
    x, z = np.loadtxt(tmp_path / "rays.csv", delimiter=",", skiprows=1, usecols=(3, 5)).T
    highest = (z - np.interp(x, *points.T)).max()
    print(f"an rms of {1000 * rms:.2f} ms, and rays up to {highest:.3f} m above the straight lines between points")
    assert rms <= 1e-3 and highest < 0.05
    require_rising_speed(model, points)
    # In the section, the middle of the line has colour near the top, and has faded at the bottom.
    colours = np.ptp(imread(tmp_path / "model.png")[:600, 700, :3], axis=1)
    assert (colours > 0.2).sum() > 50 and ((colours > 0.01) & (colours < 0.15)).any()


def test_koenigsee_needs_no_shot_times_and_has_no_one_speed(skimdex, surveys, tmp_path):
    known = ["--sensors", surveys / "koenigsee-sensors.csv", "--shots", surveys / "koenigsee-shots.csv"]
    skimdex("seismic", "velocity", surveys / "koenigsee-lags.csv", *known, "--grid", 2, "-o", "model.csv")
    points = np.loadtxt(surveys / "koenigsee.sgt", skiprows=2, max_rows=63)
    require_rising_speed(np.genfromtxt(tmp_path / "model.csv", delimiter=",", names=True), points)
    [row] = skimdex.rows("seismic", "velocity", surveys / "koenigsee.sgt", status=3)
    assert row["velocity_m_s"] is None and "unexplained" in row["reason"]


def test_an_earthquake_is_not_mirrored_into_the_air(skimdex, surveys):
    known = ["--sensors", surveys / "air-sensors.csv", "--model", surveys / "air-model.csv"]
    [row] = skimdex.rows("seismic", "locate", surveys / "air-lags.csv", *known)
    assert row["z_m"] == pytest.approx(-5698, abs=400)


def test_five_sensors_around_one_cluster_give_no_speed(skimdex, surveys):
    command = ["seismic", "velocity", surveys / "few-lags.csv", "--sensors", surveys / "few-sensors.csv"]
    [row] = skimdex.rows(*command, status=3)
    assert row["velocity_m_s"] is None and row["reason"]
