// The view as an analysis file. The server fills that for each change, and the user can save it.
import { axesOf, definitionsOf, stepsOf } from "./cut_text.js";

/** A string of JSON is one of YAML too, whatever it holds. */
const quoted = JSON.stringify;
/** Some readers of YAML take 1e-7 for a text, and 1.0e-7 for a number. */
const numeral = (number) => String(number).replace(/^(-?\d)e/, "$1.0e");

function freeName(wanted, isTaken) {
  let name = wanted;
  for (let n = 2; isTaken(name); ++n) name = `${wanted}_${n}`;
  return name;
}

/** A name for a histogram or its file. */
export const plainName = (expr) => axesOf(expr).reverse().join(" vs ").replace(/\W+/g, "_").replace(/^_|_$/g, "").slice(0, 40) || "plot";

function binsText(axes) {
  const listed = (items) => (items.length === 1 ? items[0] : `[${items.map((item) => item ?? "~").join(", ")}]`);
  const bins = axes.map((axis) => axis.bins);
  const ranges = axes.map(({ low, high }) => (low === undefined || high === undefined ? undefined : `[${numeral(low)}, ${numeral(high)}]`));
  return (bins.some(Boolean) ? `, bins: ${listed(bins)}` : "") + (ranges.some(Boolean) ? `, range: ${listed(ranges)}` : "");
}

export class Analysis {
  /** Each is [text, place], where the place says which field or plot the line comes from. */
  #lines = [];

  /**
   * `query` has the texts `cut`, `define`, `weight` and `by`. Each plot has its `expr`, and for each of its `axes` the
   * `bins`, `low` and `high` that are set. With `hasBackdrop`, plots of one axis are also filled with all events.
   */
  constructor(dataset, query, plots, { hasBackdrop = false, isLog = false } = {}) {
    const add = (text, place = {}) => this.#lines.push([text, place]);
    // A region is a name in expressions too, so it must not be one that they use, or that the user is about to define.
    const used = [query.cut, query.define, query.weight, ...plots.map(({ expr }) => expr)].join(" ").match(/\w+/g) ?? [];
    const isTaken = (name) => used.includes(name) || dataset.columns.some((column) => column.name === name);
    const [selected, flow, everything] = ["selected", "cut_flow", "everything"].map((name) => freeName(name, isTaken));
    this.steps = stepsOf(query.cut);
    this.regions = { selected, everything, flow: this.steps.length > 1 ? flow : selected };

    const definitions = definitionsOf(query.define);
    if (definitions.length) add("define:", { field: "define" });
    for (const { name, expr, start } of definitions) add(`  ${quoted(name)}: ${quoted(expr)}`, { field: "define", start });
    if (query.weight.trim()) add(`weight: ${quoted(query.weight.trim())}`, { field: "weight" });
    if (query.by) add(`by: ${quoted(query.by)}`, { field: "by" });
    add("regions:");
    add(`  ${selected}: ${quoted(query.cut.trim() || "true")}`, { field: "cut" });
    if (this.steps.length > 1) {
      add(`  ${flow}:  # Each step repeats those before it, since terms on an array must hold for the same element.`, { field: "cut" });
      for (const { soFar } of this.steps) add(`    - ${quoted(soFar)}`, { field: "cut" });
    }
    if (hasBackdrop) add(`  ${everything}: "true"`);
    add("histograms:");
    /** The name of each plot's histogram, by its expression. */
    this.names = new Map();
    for (const { expr, axes } of plots) {
      const name = freeName(plainName(expr), (each) => [...this.names.values()].includes(each));
      this.names.set(expr, name);
      const regions = hasBackdrop && axes.length === 1 ? `[${selected}, ${everything}]` : selected;
      add(`  ${quoted(name)}: {of: ${quoted(expr)}${binsText(axes)}, regions: ${regions}${isLog ? ", log: true" : ""}}`, { plot: expr });
    }
    // An analysis needs a histogram.
    if (plots.length === 0) add(`  events: {of: "0", bins: 1, range: [0, 1], regions: ${selected}}`);
    this.text = this.#lines.map(([text]) => `${text}\n`).join("");
  }

  /** Returns the `field` or the `plot` that an error of the server is about, and its `message` without the line. */
  placeOf(error) {
    const [start = "", line] = error.match(/^the analysis, line (\d+)[^:]*: /) ?? [];
    return { ...this.#lines[line - 1]?.[1], message: error.slice(start.length) };
  }
}
