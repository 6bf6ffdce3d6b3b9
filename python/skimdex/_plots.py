"""Draws histograms with Matplotlib.

Commands run this file as a script, so it imports nothing of the package. It then finds a socket as descriptor 3, and
answers each request of src/analysis/plotter.cpp with a picture.
"""

import contextlib
import io
import json
import logging
import math
import signal
import socket
import struct
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import matplotlib
import matplotlib.style
import numpy as np
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

type Numbers = NDArray[np.float64]

# Petroff's ten colours, which readers with a colour vision deficiency can tell apart (arXiv:2107.02270).
COLOURS = ["#3f90da", "#ffa90e", "#bd1f01", "#94a4a2", "#832db6", "#a96b59", "#e76300", "#b9ac70", "#717581", "#92dadd"]
LOOK: dict[Any, Any] = {
    "font.size": 15,
    "legend.fontsize": 13,
    "axes.linewidth": 1.2,
    "axes.formatter.use_mathtext": True,
    "axes.formatter.limits": (-4, 6),
    "axes.formatter.useoffset": False,
    **{
        f"{axis}tick.{key}": value
        for axis in "xy"
        for key, value in {"direction": "in", "minor.visible": True, "major.size": 7, "minor.size": 3.5}.items()
    },
    "xtick.top": True,
    "ytick.right": True,
    "xtick.major.pad": 6,
    "hatch.linewidth": 0.7,
}
# Text stays text in an SVG or a PDF, and the same plot gives the same bytes.
SAVING: dict[Any, Any] = {"svg.fonttype": "none", "pdf.fonttype": 42, "svg.hashsalt": "skimdex", "savefig.dpi": 150}
NO_DATE: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
ERROR_BAND: dict[str, Any] = {
    "fill": True,
    "facecolor": "none",
    "edgecolor": "#444444",
    "hatch": "/////",
    "linewidth": 0,
}
POINTS: dict[str, Any] = {"fmt": "o", "color": "black", "markersize": 5, "elinewidth": 1.2}
MAX_LEGEND_ENTRIES = 24
MAX_MAPS = 12
LENGTH = struct.Struct("=Q")


def literal(text: str) -> str:
    """Returns what Matplotlib shows as this very text."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text).replace("$", r"\$")


def with_math(label: str) -> str:
    """Lets dollar signs enclose mathematics, if that is well formed."""
    try:
        MathTextParser("path").parse(label)
    except (ValueError, RecursionError):
        return literal(label)
    return label if label.isprintable() else literal(label)


@dataclass(frozen=True)
class Style:
    """See PlotStyle in src/analysis/plotter.h."""

    title: str = ""
    is_title_a_label: bool = False
    region: str = ""
    quantity: str = "Entries"
    stack: bool = False
    log: bool = False
    legend: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Group:
    """One group's histogram. A third axis has been summed over."""

    labels: dict[str, str]
    is_simulated: bool
    edges: list[Numbers]
    titles: list[str]
    unit: str
    values: Numbers
    variances: Numbers
    outside: float
    """The sum of the weights in no bin."""

    @staticmethod
    def of(histogram: dict[str, Any]) -> "Group":
        axes = histogram["axes"]
        shape = [len(axis["edges"]) + 1 for axis in axes]
        cells = [np.array(histogram[name], float).reshape(shape) for name in ("weights", "squared_weights")]
        if len(axes) == 3:
            cells = [own.sum(axis=2) for own in cells]
        inside = (slice(1, -1),) * cells[0].ndim
        values, variances = (np.nan_to_num(own[inside], posinf=0, neginf=0) for own in cells)
        outside = cells[0].copy()
        outside[inside] = 0
        titles = [
            (with_math(axis["label"]) if axis["label"] else literal(axis["expression"]))
            + (f" [{with_math(axis['unit'])}]" if axis["unit"] else "")
            for axis in axes
        ]
        edges = [np.array(axis["edges"], float) for axis in axes[:2]]
        return Group(
            histogram["labels"],
            histogram["simulated"],
            edges,
            titles,
            axes[0]["unit"],
            values,
            variances,
            outside.sum(),
        )

    @property
    def key(self) -> str:
        return ", ".join(self.labels.values())

    @property
    def centres(self) -> Numbers:
        return (self.edges[0][:-1] + self.edges[0][1:]) / 2

    @property
    def errors(self) -> Numbers:
        return np.sqrt(self.variances)

    def name(self, style: Style) -> str:
        if self.key in style.legend:
            return with_math(style.legend[self.key])
        is_clear = style.stack and all(self.labels.values())
        return literal(self.key if is_clear else ", ".join(f"{name}={value}" for name, value in self.labels.items()))


def total(groups: list[Group]) -> Group:
    values, variances = (np.sum([getattr(group, name) for group in groups], axis=0) for name in ("values", "variances"))
    return replace(groups[0], values=values, variances=variances)


def name_of_data(data: list[Group], style: Style) -> str:
    return data[0].name(style) if len(data) == 1 and data[0].key in style.legend else "Data"


def draw_outline(ax: Any, group: Group, **options: Any) -> Any:
    outline = ax.stairs(group.values, group.edges[0], **{"linewidth": 1.8} | options)
    ax.errorbar(
        group.centres, group.values, group.errors, fmt="none", ecolor=outline.get_edgecolor()[:3], elinewidth=1.2
    )
    return outline


def draw_stack(ax: Any, simulated: list[Group], data: list[Group], style: Style) -> list[tuple[Any, str]]:
    """Returns the entries of the legend, from the top. Groups that the style does not order go by their size."""
    entries: list[tuple[Any, str]] = []
    below = np.zeros(len(simulated[0].values) if simulated else 0)
    # A group has the same colour in every plot.
    layers = sorted(
        enumerate(simulated),
        key=lambda pair: (0, pair[0]) if pair[1].key in style.legend else (1, -pair[1].values.sum()),
    )
    for place, group in reversed(layers):
        colour = COLOURS[place % len(COLOURS)]
        layer = ax.stairs(below + group.values, group.edges[0], baseline=below, fill=True, color=colour, linewidth=0)
        entries.insert(0, (layer, group.name(style) if group.labels else "Simulation"))
        below = below + group.values
    if simulated:
        errors = total(simulated).errors
        entries.append(
            (ax.stairs(below + errors, simulated[0].edges[0], baseline=below - errors, **ERROR_BAND), "Stat. error")
        )
    if data:
        points = total(data)
        shown = points.variances > 0
        bars = ax.errorbar(points.centres[shown], points.values[shown], points.errors[shown], **POINTS)
        entries.insert(0, (bars, name_of_data(data, style)))
    return entries


def draw_ratio(ax: Any, simulation: Group, data: Group) -> None:
    """Points show the errors of the data, and the band those of the simulation."""
    has_both = (simulation.values > 0) & (data.variances > 0)
    share = np.divide(simulation.errors, simulation.values, out=np.zeros(len(has_both)), where=simulation.values > 0)
    ax.stairs(1 + share, simulation.edges[0], baseline=1 - share, **ERROR_BAND)
    ax.axhline(1, color="#444444", linewidth=1)
    ratios, errors = (own[has_both] / simulation.values[has_both] for own in (data.values, data.errors))
    centres = data.centres[has_both]
    ax.errorbar(centres, ratios, errors, **POINTS)
    reach = float(np.clip(1.25 * np.quantile(abs(ratios - 1) + errors, 0.9), 0.1, 1)) if len(ratios) else 1
    # A triangle at the frame marks each point that lies beyond it.
    for sign, marker in ((1, "^"), (-1, "v")):
        beyond = centres[sign * (ratios - 1) > reach]
        ax.plot(beyond, np.full(len(beyond), 1 + sign * 0.9 * reach), marker, color="black", fillstyle="none")
    ax.set_ylim(1 - reach, 1 + reach)
    ax.yaxis.set_major_locator(MaxNLocator(4, prune="both"))
    ax.set_ylabel("Data / sim.")


def set_heights(ax: Any, shown: list[Group], log: bool, free_share: float) -> None:
    """Leaves `free_share` of the frame above the histograms, for the legend."""
    top = max(float((group.values + group.errors).max()) for group in shown)
    positive = np.concatenate([group.values[group.values > 0] for group in shown])
    if log:
        ax.set_yscale("log")
        low, high = (max(positive.min() / 3, top * 1e-12), top) if len(positive) else (0.1, 1)
        ax.set_ylim(low, low * (high / low) ** (1 / (1 - free_share)))
        return
    low = min(0.0, *(1.1 * float(np.where(group.values < 0, group.values - group.errors, 0).min()) for group in shown))
    ax.set_ylim(low, low + ((max(top, 0) - low) or 1) / (1 - free_share))


def title_of_heights(group: Group, quantity: str) -> str:
    widths = np.diff(group.edges[0])
    if not np.allclose(widths, widths[0], rtol=1e-9, atol=0) or (widths[0] == 1 and not group.unit):
        return f"{literal(quantity)} / bin"
    return f"{literal(quantity)} / {widths[0]:.3g} {with_math(group.unit)}".strip()


def draw_bins(figure: Figure, groups: list[Group], style: Style) -> Any:
    """Draws histograms of one axis, and returns the upper frame."""
    simulated = [group for group in groups if group.is_simulated]
    data = [group for group in groups if not group.is_simulated]
    has_ratio = style.stack and bool(simulated and data)
    figure.set_size_inches(8, 7 if has_ratio else 6)
    frames: Any = figure.subplots(
        2 if has_ratio else 1, sharex=True, squeeze=False, height_ratios=[3, 1][: 1 + has_ratio]
    )
    ax, lowest = frames[0, 0], frames[-1, 0]
    if style.stack and (data or len(groups) > 1):
        entries = draw_stack(ax, simulated, data, style)
        shown = [total(own) for own in (simulated, data) if own]
    else:
        outlines = [draw_outline(ax, group, color=COLOURS[i % len(COLOURS)]) for i, group in enumerate(groups)]
        entries = [
            (outline, group.name(style)) for outline, group in zip(outlines, groups, strict=True) if group.labels
        ]
        shown = groups
        if len(groups) == 1:
            ax.stairs(groups[0].values, groups[0].edges[0], fill=True, color=COLOURS[0], alpha=0.25)
    if has_ratio:
        draw_ratio(lowest, total(simulated), total(data))
    if len(entries) > MAX_LEGEND_ENTRIES:
        entries[MAX_LEGEND_ENTRIES - 1 :] = [
            (ax.plot([], [], " ")[0], f"and {len(entries) - MAX_LEGEND_ENTRIES + 1} more")
        ]
    columns = 1 if len(entries) <= 3 else 2 if len(entries) <= 12 else 3
    if entries:
        # Matplotlib would leave out an entry whose name starts with an underscore.
        legend = ax.legend(
            [handle for handle, _ in entries], ["-"] * len(entries), ncols=columns, frameon=False, loc="upper right"
        )
        for text, (_, name) in zip(legend.get_texts(), entries, strict=True):
            text.set_text(name)
    set_heights(ax, shown, style.log, 0.06 + 0.065 * math.ceil(len(entries) / columns))
    ax.set_xlim(groups[0].edges[0][0], groups[0].edges[0][-1])
    ax.set_ylabel(title_of_heights(groups[0], style.quantity), loc="top")
    lowest.set_xlabel(groups[0].titles[0], loc="right")
    figure.align_ylabels()
    return ax


def draw_map(ax: Any, group: Group, norm: Any, **options: Any) -> Any:
    """Empty bins stay white."""
    values = np.ma.masked_where(group.variances == 0, group.values)
    mesh = ax.pcolormesh(*group.edges, values.T, **{"norm": norm, "rasterized": values.size > 2500} | options)
    ax.set_xlabel(group.titles[0], loc="right")
    ax.set_ylabel(group.titles[1], loc="top")
    return mesh


def scale_of_maps(groups: list[Group], log: bool) -> Any:
    values = np.concatenate([group.values.ravel() for group in groups])
    if log and (values > 0).any():
        return LogNorm(values[values > 0].min(), values.max())
    return Normalize(min(values.min(), 0), max(values.max(), 0) or 1)


def draw_maps(figure: Figure, groups: list[Group], style: Style) -> None:
    """Draws the sums of simulation and of data side by side, or without `stack` a map for each group."""
    if style.stack or len(groups) > MAX_MAPS:
        simulated = [group for group in groups if group.is_simulated]
        data = [group for group in groups if not group.is_simulated]
        maps = [(total(simulated), "Simulation" if data else "")] if simulated else []
        maps += [(total(data), name_of_data(data, style))] if data else []
    else:
        maps = [(group, group.name(style)) for group in groups]
    columns = len(maps) if len(maps) <= 3 else math.ceil(math.sqrt(len(maps)))
    rows = math.ceil(len(maps) / columns)
    figure.set_size_inches(2.5 + 5 * columns, 0.8 + 5.2 * rows)
    norm = scale_of_maps([group for group, _ in maps], style.log)
    frames = [figure.add_subplot(rows, columns, place + 1) for place in range(len(maps))]
    for ax, (group, name) in zip(frames, maps, strict=True):
        mesh = draw_map(ax, group, norm)
        ax.set_title(name, fontsize="medium")
    summed = "".join(f", summed over {title}" for title in groups[0].titles[2:])
    figure.colorbar(mesh, ax=frames, label=literal(style.quantity) + summed, pad=0.02)


def draw(new_figure: Callable[..., Figure], histograms: list[dict[str, Any]], style: Style) -> Figure:
    """Draws the groups of one histogram into a figure of their own."""
    order = list(style.legend)
    groups = sorted(
        map(Group.of, histograms), key=lambda group: order.index(group.key) if group.key in order else len(order)
    )
    title = with_math(style.title) if style.is_title_a_label else literal(style.title)
    # A long cut is set small, so that it fits.
    size = float(np.clip(760 / max(len(style.title) + len(style.region), 1), 4, 15))
    with matplotlib.rc_context(LOOK):
        figure = new_figure(layout="constrained")
        if len(groups[0].edges) == 1:
            ax = draw_bins(figure, groups, style)
            ax.set_title(title, loc="left", fontsize=15 if style.is_title_a_label else size, pad=10)
            ax.set_title(literal(style.region), loc="right", fontsize="medium", pad=10)
        else:
            draw_maps(figure, groups, style)
            figure.suptitle("    ".join(filter(None, (title, literal(style.region)))), fontsize=size)
        if len(groups) == 1 and groups[0].outside != 0:
            figure.supxlabel(f"{groups[0].outside:.6g} outside the range", x=0.01, ha="left", fontsize=10, color="grey")
    return figure


def draw_alone(ax: Any, group: Group, log: bool, options: dict[str, Any]) -> None:
    """Draws one histogram into a user's own frame."""
    if len(group.edges) > 1:
        ax.figure.colorbar(draw_map(ax, group, scale_of_maps([group], log), **options), ax=ax, label="Entries")
        return
    draw_outline(ax, group, **options)
    ax.set_xlabel(group.titles[0])
    ax.set_ylabel(title_of_heights(group, "Entries"))
    if log:
        ax.set_yscale("log")


def picture_for(request: dict[str, Any]) -> bytes:
    picture = io.BytesIO()
    with matplotlib.rc_context(LOOK | SAVING):
        figure = draw(Figure, request["groups"], Style(**request["style"]))
        figure.savefig(picture, format=request["format"], metadata=NO_DATE[request["format"]])
    return picture.getvalue()


def main() -> None:
    # The command decides what an interrupt means, and what users are told.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.simplefilter("ignore")
    logging.disable()
    matplotlib.style.use("default")
    reply = b"+"
    with contextlib.suppress(ConnectionError), socket.socket(fileno=3) as link, link.makefile("rb") as requests:
        while True:
            link.sendall(LENGTH.pack(len(reply)) + reply)
            if len(header := requests.read(LENGTH.size)) < LENGTH.size:
                return
            try:
                reply = b"+" + picture_for(json.loads(requests.read(LENGTH.unpack(header)[0])))
            except Exception as error:
                reply = f"-{type(error).__name__}: {error}".encode(errors="replace")


if __name__ == "__main__":
    main()
