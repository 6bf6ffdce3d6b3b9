// Turns histograms into Plotly's figures. A series is a histogram of the server with a `name` and a `colour`.
import { plainText } from "./plot.js";

const MOST_TITLE_CHARACTERS = 80;

const withoutFlows = (cells) => cells.slice(1, -1);
const sumOf = (numbers) => numbers.reduce((sum, each) => sum + each, 0);
const centresOf = (edges) => edges.slice(1).map((high, i) => (edges[i] + high) / 2);

export function titleOf(text, most = MOST_TITLE_CHARACTERS) {
  return { text: plainText(text.length > most ? `${text.slice(0, most - 1)}…` : text) };
}

export const axisName = ({ expression, unit }) => expression + (unit ? ` [${unit}]` : "");
const axisOf = ({ edges }) => ({ type: "linear", range: [edges[0], edges.at(-1)] });

/** Returns how each series is drawn: as "bars", "points" or an "outline". */
export function formsOf(series, style) {
  if (style === "outlines" || style === "shapes") return series.map(() => "outline");
  const hasSimulation = series.some(({ simulated }) => simulated);
  return series.map(({ simulated }) => (hasSimulation && !simulated ? "points" : "bars"));
}

/** Returns the traces of one series. With `isShare`, its bins add up to 1. */
function tracesOf({ name, colour, axes: [{ edges }], weights, squared_weights }, form, { isShare, hasErrors }) {
  const scale = (isShare && Math.abs(sumOf(withoutFlows(weights)))) || 1;
  const y = withoutFlows(weights).map((weight) => weight / scale);
  const errors = withoutFlows(squared_weights).map((squared) => Math.sqrt(squared) / scale);
  const common = {
    name: plainText(name),
    x: centresOf(edges),
    y,
    customdata: y.map((_, i) => `${edges[i]} to ${edges[i + 1]}`),
    hovertemplate: "%{customdata}: %{y:,.8~r}",
  };
  const error_y = { array: errors, color: colour, thickness: 1, width: 0 };
  if (form === "bars") return [{ ...common, type: "bar", width: edges[1] - edges[0], marker: { color: colour, line: { width: 0 } }, ...(hasErrors && { error_y: { ...error_y, color: "#7f8790" } }) }];
  if (form === "points") return [{ ...common, y: y.map((each, i) => (errors[i] > 0 ? each : null)), mode: "markers", marker: { color: colour, size: 5 }, error_y }];
  return [
    { name: common.name, x: edges, y: [...y, y.at(-1)], mode: "lines", line: { shape: "hv", color: colour, width: 1.5 }, hoverinfo: "skip" },
    { ...common, mode: "markers", marker: { color: colour, opacity: 0 }, error_y, showlegend: false },
  ];
}

/** `style` is "" for a stack, "outlines" or "shapes", and null where there is no split. */
export function histogramFigure(series, { style, isLog, isWeighted }) {
  const forms = style === null ? series.map(() => "bars") : formsOf(series, style);
  const options = { isShare: style === "shapes", hasErrors: isWeighted && style === null };
  const isCount = !isWeighted && !options.isShare;
  return {
    data: series.flatMap((each, i) => tracesOf(each, forms[i], options)),
    layout: {
      barmode: style === null ? "overlay" : "stack",
      xaxis: axisOf(series[0].axes[0]),
      yaxis: isLog ? { type: "log", ...(isCount && { dtick: 1, range: [-0.3, null] }) } : { type: "linear", rangemode: "tozero" },
    },
  };
}

/** Cells with no entries stay blank. So do those that a log scale cannot show. */
export function mapFigure({ axes: [x, y], entries, weights }, { isLog }) {
  const cellAt = (column, row) => (column + 1) * (y.edges.length + 1) + row + 1;
  const values = y.edges.slice(1).map((_, row) => x.edges.slice(1).map((_, column) => (entries[cellAt(column, row)] > 0 ? weights[cellAt(column, row)] : null)));
  const z = isLog ? values.map((row) => row.map((value) => (value > 0 ? Math.log10(value) : null))) : values;
  const powers = Array.from({ length: 41 }, (_, i) => i - 20);
  const ticks = isLog && { tickvals: powers, ticktext: powers.map((power) => `10<sup>${power}</sup>`) };
  const map = { type: "heatmap", x: x.edges, y: y.edges, z, customdata: values, colorscale: "Viridis", hoverongaps: false };
  return {
    data: [{ ...map, hovertemplate: "%{x}, %{y}: %{customdata:,.8~r}<extra></extra>", colorbar: { thickness: 10, outlinewidth: 0, ...ticks } }],
    layout: { xaxis: { ...axisOf(x), title: titleOf(axisName(x), 36) }, yaxis: { ...axisOf(y), title: titleOf(axisName(y), 28) } },
  };
}

/** Counts the entries of all series that are in no bin, by where they are. */
export function entriesOutside(series) {
  const sum = (of) => sumOf(series.map(of));
  const notNumbers = sum(({ not_a_number }) => not_a_number.entries);
  if (series[0].axes.length === 1) return { below: sum(({ entries }) => entries[0]), above: sum(({ entries }) => entries.at(-1)), NaN: notNumbers };
  const height = series[0].axes[1].edges.length + 1;
  const isRim = (cell, cells) => cell < height || cell >= cells - height || cell % height === 0 || cell % height === height - 1;
  return { outside: sum(({ entries }) => sumOf(entries.filter((_, cell) => isRim(cell, entries.length)))), NaN: notNumbers };
}

/**
 * If a gap takes over half of the axis, as a value such as -999 makes it, this returns the range of the entries on its
 * more telling side: the one with more filled bins, or else the one nearer to zero.
 */
export function rangeBesideGap(series) {
  const { edges } = series[0].axes[0];
  const filled = edges.slice(1).map((_, bin) => bin).filter((bin) => series.some(({ entries }) => entries[bin + 1] > 0));
  const isGap = (from, to) => to - from > edges.length / 2;
  const split = filled.findIndex((bin, i) => i > 0 && isGap(filled[i - 1], bin));
  if (filled.length === 0 || (split < 0 && !isGap(0, filled[0]) && !isGap(filled.at(-1), edges.length - 2))) return null;
  const sides = split < 0 ? [filled] : [filled.slice(0, split), filled.slice(split)];
  const [side] = sides.sort((a, b) => b.length - a.length || Math.abs(edges[a[0]]) - Math.abs(edges[b[0]]));
  return { low: edges[side[0]], high: edges[side.at(-1) + 1] };
}
