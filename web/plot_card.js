// One plot with its caption, its buttons and its warnings.
import { change, state } from "./address.js";
import { plainName } from "./analysis.js";
import { binsOf, BinsForm, setBins } from "./bins.js";
import { groupName } from "./cut_flow.js";
import { axesOf, withRanges } from "./cut_text.js";
import { enable, fillChoices, make, setVisible, whole } from "./dom.js";
import { axisName, entriesOutside, formsOf, histogramFigure, mapFigure, rangeBesideGap, titleOf } from "./figures.js";
import { colourOf, currentTheme, plot, savePlot } from "./plot.js";
import { watchDrags } from "./range_drag.js";

/** Returns the series of the histogram `name`: one for each group, or the events that pass before all events. */
export function seriesOf({ query, analysis: { regions }, result: { groups } }, name, theme) {
  const find = (group, region) => group.histograms.find((each) => each.histogram === name && each.region === region);
  if (!query.by) {
    const all = find(groups[0], regions.everything);
    const passing = { ...find(groups[0], regions.selected), name: query.cut.trim() ? "after the cut" : "all events", colour: colourOf(0) };
    return all ? [{ ...all, name: "all events", colour: theme.backdrop, isBackdrop: true }, passing] : [passing];
  }
  const series = groups.map((group) => ({ ...find(group, regions.selected), name: groupName(group, query.by) }));
  // A lone group of data is black, and the others keep their colours in every style.
  const data = formsOf(series, "").flatMap((form, i) => (form === "points" ? [i] : []));
  let colours = 0;
  return series.map((each, i) => ({ ...each, colour: data.length === 1 && data[0] === i ? theme.text : colourOf(colours++) }));
}

export class PlotCard {
  #answer = null;

  constructor(expr, onClose) {
    this.expr = expr;
    this.isMap = axesOf(expr).length > 1;
    const button = (text, label, onclick) => make("button", { className: "plain", ariaLabel: `${label} ${expr}`, onclick }, text);
    this.caption = make("span", {}, expr);
    this.close = button("×", "close", onClose);
    this.area = make("div", { className: "plot" });
    this.error = make("pre", { className: "error" });
    this.notice = make("pre", { className: "notice" });
    this.hint = make("p", { className: "hint" });
    this.form = new BinsForm(expr);
    this.group = make("select", { ariaLabel: `group of ${expr}`, onchange: () => this.draw(this.#answer) });
    this.bins = button("Bins", "bins of the plot", () => {
      this.form.element.hidden = !this.form.element.hidden;
      this.bins.ariaExpanded = String(!this.form.element.hidden);
    });
    this.zoom = button("Zoom in", "zoom into", () => setBins(expr, [{ ...binsOf(expr)[0], ...rangeBesideGap(this.#passing()) }]));
    this.arm = button("Choose a range", "choose a range of", () => this.#setArmed(this.arm.ariaPressed !== "true"));
    this.arm.classList.add("for-touch");
    this.savers = ["svg", "png"].map((format) => button(format.toUpperCase(), `save as ${format}`, () => this.#save(format)));
    const tools = make("div", { className: "tools" }, this.group, this.bins, this.zoom, this.arm, ...this.savers);
    this.element = make("figure", {}, make("figcaption", {}, this.caption, this.close), this.error, this.area, tools, this.form.element, this.hint, this.notice);
    [this.bins.ariaExpanded, this.zoom.hidden] = ["false", true];
    for (const each of this.savers) enable(each, false);
    this.#setArmed(false);
    watchDrags(this.area, this.isMap, (shares) => this.#cutOn(shares));
  }

  #setArmed(isArmed) {
    this.arm.ariaPressed = String(isArmed);
    this.area.classList.toggle("armed", isArmed);
  }

  get #name() {
    return this.#answer.analysis.names.get(this.expr);
  }

  /** A map shows one group. */
  #series(theme = currentTheme()) {
    const series = seriesOf(this.#answer, this.#name, theme);
    return this.isMap ? [series[Math.max(this.group.selectedIndex, 0)]] : series;
  }

  #passing() {
    return this.#series().filter(({ isBackdrop }) => !isBackdrop);
  }

  #figure(theme) {
    const { by, weight } = this.#answer.query;
    const options = { style: by ? state.style : null, isLog: Boolean(state.log), isWeighted: Boolean(weight.trim()) };
    return this.isMap ? mapFigure(this.#series(theme)[0], options) : histogramFigure(this.#series(theme), options);
  }

  /** The range grows to whole bins. */
  #cutOn(shares) {
    this.#setArmed(false);
    const ranges = this.#series()[0].axes.map(({ edges }, axis) => {
      const [from, to] = shares[axis].map((share) => share * (edges.length - 1));
      const isArray = this.#answer.result.arrays[this.#name][axis];
      return { expr: axesOf(this.expr)[axis], low: edges[Math.max(Math.floor(from), 0)], high: edges[Math.ceil(to)] ?? edges.at(-1), isArray };
    });
    change({ cut: withRanges(state.cut, ranges), page: "" });
  }

  /** A file has the titles and the legend that the page shows around the plot. */
  #save(format) {
    const { dataset, query, result } = this.#answer;
    const figureIn = (theme) => {
      const { data, layout } = this.#figure(theme);
      const [{ axes, name }] = this.#series(theme);
      const entries = `${query.weight.trim() ? "Weighted " : ""}${result.arrays[this.#name][0] ? "entries" : "events"}`;
      const height = query.by && state.style === "shapes" ? `Share of the ${entries.toLowerCase()}` : entries[0].toUpperCase() + entries.slice(1);
      layout.xaxis.title = titleOf(axisName(axes[0]));
      layout.yaxis.title = titleOf(this.isMap ? axisName(axes[1]) : height, 55);
      const subject = [dataset.name, this.isMap && query.by && name, query.cut.trim()].filter(Boolean).join(": ");
      return { data, layout: { ...layout, title: { ...titleOf(subject), font: { size: 15 } }, showlegend: !this.isMap && data.length > 1 } };
    };
    savePlot(figureIn, plainName(this.expr), format).catch((error) => (this.error.textContent = error.message));
  }

  /** Draws this plot's part of an answer, or with null nothing. */
  async draw(answer) {
    this.#answer = answer;
    const isFilled = Boolean(answer?.analysis.names.has(this.expr) && answer.result.groups.length);
    this.error.textContent = axesOf(this.expr).length > 2 ? "The page draws one axis or two." : (answer?.plotErrors.get(this.expr) ?? "");
    this.area.hidden = Boolean(this.error.textContent);
    for (const each of this.savers) enable(each, isFilled);
    const groups = isFilled && this.isMap && answer.query.by ? answer.result.groups.map((group) => groupName(group, answer.query.by)) : [];
    fillChoices(this.group, groups.map((name) => [name, name]), groups.includes(this.group.value) ? this.group.value : groups[0]);
    setVisible(this.zoom, isFilled && !this.isMap && rangeBesideGap(this.#passing()) !== null, this.bins);
    this.notice.textContent = this.hint.textContent = "";
    if (!isFilled) return this.purge();

    const passing = this.#passing();
    const { axes } = passing[0];
    this.caption.textContent = this.isMap ? this.expr : axisName({ ...axes[0], expression: this.expr });
    this.hint.textContent = answer.result.arrays[this.#name].includes(true) ? "Every element of the events that pass is an entry." : "";
    this.form.showChosen(axes);
    const outside = Object.entries(entriesOutside(passing)).filter(([, entries]) => entries > 0);
    const isEmpty = passing.every(({ entries }) => entries.every((each) => each === 0));
    this.notice.textContent = outside.length ? `In no bin: ${outside.map(([place, entries]) => `${whole(entries)} ${place}`).join(", ")}` : isEmpty ? "No entries." : "";
    await plot(this.area, this.#figure(currentTheme()));
  }

  purge() {
    if (this.area.data) Plotly.purge(this.area);
  }
}
