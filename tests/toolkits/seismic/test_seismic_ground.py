"""The ground, layers, station terms and the judgement of fits, against travel times that are known."""

import numpy as np
import pytest
import skimdex as sx
from scipy.optimize import minimize
from skimdex import seismic

from bench.mine import Mine

pytestmark = pytest.mark.filterwarnings("ignore:.*have no place")


def places(found, suffix="_m"):
    return np.array([found[axis + suffix] for axis in "xyz"]).T


def picks_of(times, column="time_s", **more):
    """`times` has a row for each event, and a column for each sensor."""
    event, sensor = np.indices(np.shape(times)).reshape(2, -1)
    return {"event": event, "sensor": sensor, column: np.ravel(times), **more}


def times_in(mine, sources):
    return np.array([mine.travel_times(source) for source in sources])


def network(chance, count, size):
    return chance.uniform(-size, size, (count, 3)) * [1, 1, 0]


def fermat(tops, speeds, distance, source_z, sensor_z):
    """The least time over all paths that are straight within layers, and may run along one interface."""

    def legs(a, b):
        edges = np.clip([np.inf, *tops[1:], -np.inf], min(a, b), max(a, b))
        return [(high - low, speed) for high, low, speed in zip(edges, edges[1:], speeds, strict=False) if high > low]

    paths = [legs(source_z, sensor_z)]
    paths += [[*legs(source_z, z), *legs(z, sensor_z), (0, max(speeds[n : n + 2]))] for n, z in enumerate(tops[1:])]
    times = []
    for heights, own in (np.transpose(path) for path in paths):

        def time_of(shares, heights=heights, own=own):
            return np.sum(np.hypot(heights, distance * np.append(shares, 1 - shares.sum())) / own)

        start = np.full(len(own) - 1, 0.01)
        times.append(minimize(time_of, start, tol=1e-6).fun if len(start) else time_of(start))
    return min(times)


def test_layers_give_fermats_times_with_head_waves_and_a_slow_layer():
    chance = np.random.default_rng(1)
    tops, speeds = [0, -1000, -3000, -5000], [2500, 5000, 4000, 7000]
    sensors = network(chance, 8, 20_000)
    sensors[:2, 2] = [-3500, -4200]
    sources = np.array([[900, -700, -600], [3000, 200, -3800], [-2500, 4000, -8000.0]])
    times = [[fermat(tops, speeds, np.hypot(*(a - b)[:2]), a[2], b[2]) for b in sensors] for a in sources]
    both = picks_of(np.hstack([times, np.multiply(times, 1.8)]) + 5, phase=np.tile(np.repeat(["P", "S"], 8), 3))
    both["sensor"] %= 8
    layers = {"depth_m": np.negative(tops), "vp_m_s": speeds}
    for options in ({"vp_vs": 1.8}, {"layers": layers | {"vs_km_s": np.divide(speeds, 1800)}}):
        found = seismic.locate(both, sensors, ground=0, **{"layers": layers} | options)
        assert places(found) == pytest.approx(sources, abs=0.5) and found["rms_s"].max() < 2e-5


def test_no_place_lies_above_the_ground_or_beyond_the_bounds():
    chance = np.random.default_rng(2)
    sensors = network(chance, 14, 1000)
    sensors[:, 2] = 0.2 * sensors[:, 0]
    sources = chance.uniform(-400, 400, (60, 3))
    sources[:, 2] = 0.2 * sources[:, 0] - np.repeat([0, 300], 30)
    picks = picks_of(times_in(Mine(sensors), sources) + chance.normal(0, 5e-4, (60, 14)))
    x, y = np.mgrid[-1000:1001:100, -1000:1001:100].reshape(2, -1)
    for ground in (None, {"x_m": x, "y_m": y, "z_m": 0.2 * x}):
        found = seismic.locate(picks, sensors, 5500, ground=ground)
        assert (found["z_m"] <= 0.2 * found["x_m"] + 0.1).all() and "it is held at the ground" in found["reason"]
        assert (np.abs(places(found) - sources) < 4 * places(found, "_error_m")).all()
    found = seismic.locate(picks, sensors, 5500, bounds="x=:0")
    assert np.nanmax(found["x_m"]) < 0 and np.isfinite(found["x_m"][sources[:, 0] < -30]).all()
    assert all("edge" in reason for reason in found["reason"][sources[:, 0] > 30])
    for options, words in [({"ground": -500}, "above the ground"), ({"bounds": "z=5:1"}, "low to high")]:
        with pytest.raises(sx.BadRequest, match=words):
            seismic.locate(picks, sensors, 5500, **options)


def test_a_source_above_a_level_of_a_mine_is_not_mirrored_below_it():
    chance = np.random.default_rng(3)
    sensors = chance.uniform(-500, 500, (14, 3)) * [1, 1, 0.03]
    picks = picks_of(times_in(Mine(sensors), [[50, 80, 150]]) + chance.normal(0, 2e-5, 14))
    found = seismic.locate(picks, sensors, 5500)
    assert np.isnan(found["z_m"][0]) and "in a mine" in found["reason"][0]
    assert places(seismic.locate(picks, sensors, 5500, ground="none"))[0] == pytest.approx([50, 80, 150], abs=1)


def test_rays_go_round_a_valley(tmp_path):
    x = np.arange(-40, 41, 4.0)
    sensors = np.c_[0.6 * x, 0.8 * x, 0.5 * np.abs(x)]
    shots = sensors[[0, 4, 16, 20]]
    through_floor = np.linalg.norm(shots, axis=1)[:, None] + np.linalg.norm(sensors, axis=1)
    times = np.where(shots[:, :1] * x < 0, through_floor / 1000, times_in(Mine(sensors, 1000), shots))
    picks, known = picks_of(times, "travel_time_s"), dict(enumerate(shots))
    # Straight rays would give about 930 m/s.
    assert seismic.velocity(picks, sensors, shots=known)["velocity_m_s"][0] == pytest.approx(1000, abs=5)
    model = seismic.velocity(picks, sensors, shots=known, grid=4, roughness=0.004, rays=tmp_path / "rays.csv")
    assert model["velocity_m_s"][model["ray_length_m"] > 20] == pytest.approx(1000, rel=0.04)
    rays = np.loadtxt(tmp_path / "rays.csv", delimiter=",", skiprows=1, usecols=(3, 4, 5))
    along = np.hypot(rays[:, 0], rays[:, 1])
    # Between sensors, the ground rounds the valley's floor off.
    assert (rays[:, 2] - 0.5 * along)[along < 40].max() < 0.5


def test_a_line_gives_back_a_gradient_and_places_in_its_section():
    chance = np.random.default_rng(4)
    along = np.array([0.8, -0.6, 0])
    mine = Mine(np.outer(np.arange(0, 101, 4.0), along) + [5000, 7000, 0], 500, 40)
    shots = mine.sensors[::5] + along
    picks = picks_of(times_in(mine, shots) + chance.normal(0, 2e-4, (6, 26)))
    model = seismic.velocity(picks, mine.sensors, shots=dict(enumerate(shots)), grid=4)
    seen = model["ray_length_m"] > 10
    assert model["z_m"].max() == 0 and model["z_m"][seen].min() < -20
    assert model["velocity_m_s"][seen] == pytest.approx(mine.speed_at(model["z_m"][seen]), rel=0.05)
    source = mine.sensors[10] - [0, 0, 15]
    found = seismic.locate(picks_of(times_in(mine, [source])), mine.sensors, model=model)
    assert places(found)[0] == pytest.approx(source, abs=1)
    straight = picks_of(times_in(Mine(mine.sensors), [source]))
    assert np.isnan(seismic.locate(straight, mine.sensors, 5500)["x_m"][0])
    assert places(seismic.locate(straight, mine.sensors, 5500, line=True))[0] == pytest.approx(source, abs=0.01)
    with pytest.warns(match="there is no model"):
        noise = picks | {"time_s": chance.permutation(picks["time_s"])}
        assert seismic.velocity(noise, mine.sensors, shots=dict(enumerate(shots)), grid=10) == {}


def test_station_terms_are_solved_with_the_places_and_can_be_used_again(tmp_path):
    chance = np.random.default_rng(5)
    mine, sources = Mine(chance.uniform(0, 400, (14, 3))), chance.uniform(50, 350, (50, 3))
    delays = chance.normal(0, 1e-3, 14) + np.eye(14)[3] * 0.05
    picks = picks_of(times_in(mine, sources) + delays + chance.normal(0, 5e-5, (50, 14)))
    assert np.nanstd(places(seismic.locate(picks, mine.sensors, 5500)) - sources) > 2
    found = seismic.locate(picks, mine.sensors, 5500, save_terms=tmp_path / "terms.csv")
    misses = places(found) - sources
    assert np.std(misses) < 0.5 and 0.1 < np.sqrt(np.mean((misses / places(found, "_error_m")) ** 2)) < 1.5
    terms = np.loadtxt(tmp_path / "terms.csv", delimiter=",", skiprows=1, usecols=2)
    assert np.std(terms - delays) < 1e-4
    again = seismic.locate(picks, mine.sensors, 5500, terms=tmp_path / "terms.csv")
    assert places(again) == pytest.approx(places(found), abs=0.1)


def test_weights_count_and_errors_grow_with_the_misfit():
    chance = np.random.default_rng(6)
    mine, sources = Mine(network(chance, 12, 5000)), chance.uniform(-2000, 2000, (100, 3)) - [0, 0, 4000]
    errors = np.tile([0.002, 0.02], (100, 6))
    times, noise = times_in(mine, sources), chance.normal(0, errors)
    weighted, noisier = (
        seismic.locate(picks_of(times + scale * noise, error_s=errors.ravel()), mine.sensors, 5500) for scale in (1, 3)
    )
    assert 0.7 < np.std((places(weighted) - sources) / places(weighted, "_error_m")) < 1.2
    assert np.nanmedian(noisier["z_error_m"] / weighted["z_error_m"]) == pytest.approx(3, rel=0.15)
    plain = seismic.locate(picks_of(times + noise), mine.sensors, 5500)
    assert np.std(places(plain) - sources) > 2 * np.std(places(weighted) - sources)
    shuffled = picks_of(chance.permuted(times, axis=1))
    assert np.isnan(seismic.locate(shuffled, mine.sensors, 5500)["x_m"]).mean() > 0.95
