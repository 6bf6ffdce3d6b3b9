"""Draws the results of `seismic locate` and `seismic velocity`."""

import io
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator, ScalarFormatter

from ._catalogs import Row, xml_text

type Array = np.ndarray[Any, Any]

BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#777777"
AXES = "xyz"
MAX_NAMES = 30
# Beyond so many marks, a drawing holds them as an image.
MAX_MARKS = 2000


def saved(figure: Figure, ending: str) -> bytes:
    file = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "skimdex"}):
        figure.savefig(file, format=ending, dpi=130)
    return file.getvalue()


def points_of(rows: list[Row], suffix: str = "_m") -> Array:
    return np.array([[row[axis + suffix] for axis in AXES] for row in rows if row["x_m"] is not None]).reshape(-1, 3)


def unit_for(metres: Array) -> tuple[float, str]:
    return (1000, "km") if metres.size > 0 and np.ptp(metres, axis=0).max() > 3000 else (1, "m")


def label(axes: Axes, title: str, across: str, up: str) -> None:
    axes.set(title=title, xlabel=across, ylabel=up)
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.xaxis.set_major_locator(MaxNLocator(6))


def draw_residuals(scatter: Axes, histogram: Axes, arrivals: list[Row]) -> None:
    rows = [row for row in arrivals if row["residual_s"] is not None]
    distances = np.array([row["distance_m"] for row in rows])
    residuals = 1000 * np.array([row["residual_s"] for row in rows])
    kinds = np.array(["outlier" if row["is_outlier"] else row["phase"] for row in rows], str)
    unit, name = unit_for(distances)
    label(scatter, "Residuals", f"distance ({name})", "observed − computed (ms)")
    label(histogram, "Residuals", "observed − computed (ms)", "arrivals")
    if not rows:
        return
    used = residuals[kinds != "outlier"]
    reach = max(1.3 * np.quantile(np.abs(used), 0.995), 1e-6)
    for kind, colour, marker in (("P", BLUE, "."), ("S", ORANGE, "."), ("outlier", GREY, "x")):
        if (own := kinds == kind).any():
            style: Row = {"color": colour, "marker": marker, "alpha": 0.5, "rasterized": len(rows) > MAX_MARKS}
            shown = residuals[own].clip(-reach, reach)
            scatter.scatter(distances[own] / unit, shown, 12, linewidths=0.6, label=f"{kind}: {own.sum():,}", **style)
            if kind != "outlier":
                histogram.hist(residuals[own], 41, range=(-reach, reach), color=colour, histtype="step")
    scatter.axhline(0, color="black", linewidth=0.6)
    scatter.legend(fontsize="small", loc="upper right")
    histogram.set_title(f"rms {np.sqrt(np.mean(used**2)):.3g} ms, without outliers")


def draw_sensors(axes: Axes, across: Array, up: Array) -> None:
    axes.scatter(across, up, 22, "black", marker="v", linewidths=0, zorder=3, label="sensors")


def places_figure(sensors: list[Row], places: list[Row], arrivals: list[Row]) -> Figure:
    """Returns a map of all, a closer map and two sections of the places with their errors, and the residuals."""
    figure = Figure((14, 8.5), layout="constrained")
    whole, *views, scatter, histogram = figure.subplots(2, 3).flat[[0, 1, 3, 4, 2, 5]]
    stations, found, errors = points_of(sensors), points_of(places), points_of(places, "_error_m")
    unit, name = unit_for(np.vstack([stations, found]))
    stations, found, errors = stations / unit, found / unit, errors / unit
    figure.suptitle(f"{len(found):,} of {len(places):,} events have a place; bars are one standard deviation")
    draw_sensors(whole, *stations.T[:2])
    whole.scatter(*found.T[:2], 8, BLUE, linewidths=0, zorder=4, label="events")
    for row, (x, y, _) in zip(sensors, stations, strict=True) if len(sensors) <= MAX_NAMES else ():
        offset: Row = {"xytext": (3, 3), "textcoords": "offset points"}
        whole.annotate(xml_text(row["sensor"]), (x, y), fontsize="x-small", parse_math=False, **offset)
    whole.set_aspect("equal", "datalim")
    whole.legend(fontsize="small", loc="upper right")
    label(whole, "Network", f"x ({name})", f"y ({name})")
    for axes, title, (a, b) in zip(
        views, ("Map", "Section along x", "Section along y"), ((0, 1), (0, 2), (1, 2)), strict=True
    ):
        style: Row = {"color": BLUE, "ecolor": "#9ecae180", "elinewidth": 0.7, "rasterized": len(found) > MAX_MARKS}
        axes.errorbar(found[:, a], found[:, b], errors[:, b], errors[:, a], "o", markersize=2, **style)
        # The places alone set the view, and sensors show where they fall in it.
        axes.add_artist(Line2D(stations[:, a], stations[:, b], linestyle="", marker="v", color="black", markersize=4))
        axes.set_aspect("equal", "datalim")
        label(axes, title, f"{AXES[a]} ({name})", f"{AXES[b]} ({name})")
    draw_residuals(scatter, histogram, arrivals)
    return figure


def refined(values: Array) -> Array:
    """Interpolates a matrix linearly to about 400 cells along its longer side."""
    factor = max(400 // max(values.shape), 1)
    for _ in range(2):
        steps = np.linspace(0, values.shape[1] - 1, factor * (values.shape[1] - 1) + 1)
        values = np.array([np.interp(steps, np.arange(len(row)), row) for row in values]).T
    return values


def draw_slice(axes: Axes, across: Array, up: Array, speeds: Array, shares: Array, colours: ScalarMappable) -> None:
    """All four are matrices of the nodes. `shares` goes from 0, where no ray passes, to 1."""

    def of_cells(values: Array) -> Array:
        fine = refined(values)
        return np.asarray((fine[1:, 1:] + fine[:-1, :-1]) / 2)

    opacity = of_cells(shares)[..., None]
    # Mixing with white fades the cells without the seams that transparency would show.
    image = opacity * colours.to_rgba(1 / of_cells(1 / speeds))[..., :3] + (1 - opacity)
    axes.pcolormesh(refined(across), refined(up), image.clip(0, 1), rasterized=True)
    axes.set_aspect("equal")


def speeds_figure(shape: tuple[int, ...], *tables: list[Row]) -> Figure:
    """Returns the section, or three slices through the node with the most rays, and the residuals."""
    sensors, places, arrivals, model = tables
    unit, name = unit_for(points_of(model))
    nodes = points_of(model).reshape(*shape, 3) / unit
    stations, sources = points_of(sensors) / unit, points_of(places) / unit
    speeds, lengths = (np.reshape([row[key] for row in model], shape) for key in ("velocity_m_s", "ray_length_m"))
    spacing = nodes[1, 0, 0, 2] - nodes[0, 0, 0, 2]
    # A node has its full colour once about four rays pass it.
    shares = np.sqrt(lengths / (4 * spacing * unit)).clip(0, 1)
    low, high = np.quantile(speeds[shares >= min(0.5, shares.max())], [0, 1]) * [0.999, 1.001]
    colours = ScalarMappable((LogNorm if high > 3 * low else Normalize)(low, high), "viridis")
    is_section = shape[1] == 1
    figure = Figure((13, 8.5), layout="constrained")
    halves = figure.add_gridspec(2, 1, height_ratios=(3, 2))
    above, below = figure.add_subfigure(halves[0]), figure.add_subfigure(halves[1])
    views = above.subplots(1, 1 if is_section else 3, squeeze=False)[0]
    if is_section:
        along = (nodes[0, 0, 1, :2] - nodes[0, 0, 0, :2]) / spacing
        across = nodes[:, 0, :, :2] @ along
        draw_slice(views[0], across, nodes[:, 0, :, 2], speeds[:, 0], shares[:, 0], colours)
        views[0].plot(across[-1], nodes[-1, 0, :, 2], color="black", linewidth=0.6)
        draw_sensors(views[0], stations[:, :2] @ along, stations[:, 2])
        views[0].scatter(sources[:, :2] @ along, sources[:, 2], 45, ORANGE, marker="*", zorder=4, label="sources")
        views[0].legend(fontsize="small", loc="lower right")
        views[0].margins(y=0.05)
        views[0].use_sticky_edges = False
        label(views[0], "", f"along the line ({name})", f"z ({name})")
    else:
        middle = [int(lengths.sum(tuple({0, 1, 2} - {axis})).argmax()) for axis in range(3)]
        for axes, (a, b, c) in zip(views, ((0, 2, 1), (1, 2, 0), (0, 1, 2)), strict=True):
            own, *values = (np.asarray(each.take(middle[2 - c], 2 - c)) for each in (nodes, speeds, shares))
            draw_slice(axes, own[..., a], own[..., b], values[0], values[1], colours)
            near = np.abs(stations[:, c] - own[..., c].mean()) <= spacing
            draw_sensors(axes, stations[near, a], stations[near, b])
            label(axes, f"At {AXES[c]} = {own[..., c].mean():.6g} {name}", f"{AXES[a]} ({name})", f"{AXES[b]} ({name})")
    above.suptitle("The speed of P, which fades where no ray passes")
    bar = above.colorbar(colours, ax=views, label="m/s", shrink=0.8, format=ScalarFormatter(useOffset=False))
    ticks = np.unique([float(f"{speed:.{2 if high > 1.5 * low else 4}g}") for speed in np.geomspace(low, high, 9)])
    bar.set_ticks(ticks[(ticks >= low) & (ticks <= high)].tolist())
    bar.ax.yaxis.set_minor_locator(NullLocator())
    scatter, histogram = below.subplots(1, 2)
    draw_residuals(scatter, histogram, arrivals)
    return figure
