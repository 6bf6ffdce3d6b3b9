// The bins that the user has set. The address has an item "BINS,LOW,HIGH EXPR" for such a plot, with three more numbers for y.
import { change, state } from "./address.js";
import { axesOf } from "./cut_text.js";
import { make } from "./dom.js";

const KEYS = ["bins", "low", "high"];
const MOST_BINS = [1000, 200];

const isOf = (expr) => (item) => item.slice(item.indexOf(" ") + 1) === expr;
export const binsWithout = (expr) => state.bins.filter((item) => !isOf(expr)(item));

/** Returns `bins`, `low` and `high` for each axis. Those that are not set are undefined. */
export function binsOf(expr) {
  const numbers = (state.bins.find(isOf(expr)) ?? "").split(" ")[0].split(",").map(parseFloat);
  const numberAt = (i) => (Number.isFinite(numbers[i]) ? numbers[i] : undefined);
  return axesOf(expr).map((_, axis) => Object.fromEntries(KEYS.map((key, i) => [key, numberAt(3 * axis + i)])));
}

export function setBins(expr, axes) {
  const numbers = axes.flatMap((axis) => KEYS.map((key) => axis[key] ?? ""));
  change({ bins: [...binsWithout(expr), ...(numbers.join("") ? [`${numbers} ${expr}`] : [])] });
}

/** The fields for the bins of one plot. An empty one shows, in grey, what the server chose. */
export class BinsForm {
  #chosen = [];

  constructor(expr) {
    this.expr = expr;
    const letters = axesOf(expr).length === 1 ? [""] : ["x ", "y "];
    const fieldOf = (label, limits) => make("input", { type: "number", ariaLabel: `${label} of ${expr}`, onchange: () => this.#take(), ...limits });
    this.fields = letters.map((letter, _, { length }) => ({
      bins: fieldOf(`${letter}bins`, { min: 1, max: MOST_BINS[length - 1] }),
      low: fieldOf(`${letter}low end`, { step: "any" }),
      high: fieldOf(`${letter}high end`, { step: "any" }),
    }));
    const rows = this.fields.map(({ bins, low, high }, i) => make("div", {}, letters[i], bins, "bins from", low, "to", high));
    const reset = make("button", { className: "plain", onclick: () => setBins(expr, []) }, "Follow the cut");
    this.element = make("div", { className: "bins", hidden: true }, ...rows, reset);
  }

  #take() {
    if (!this.fields.flatMap(Object.values).every((field) => field.reportValidity())) return;
    const old = binsOf(this.expr);
    const axes = this.fields.map((fields, i) => {
      const [bins, low, high] = KEYS.map((key) => (fields[key].value === "" ? undefined : fields[key].valueAsNumber));
      // A range has both ends: setting one fixes the other where it is, and emptying one frees both.
      const isFreed = old[i].low !== undefined && old[i].high !== undefined && (low === undefined || high === undefined);
      return isFreed || (low === undefined && high === undefined) ? { bins } : { bins, low: low ?? this.#chosen[i]?.[0], high: high ?? this.#chosen[i]?.at(-1) };
    });
    setBins(this.expr, axes);
  }

  /** Shows what is set. A field whose setting has not changed keeps what is being typed in it. */
  showSettings() {
    binsOf(this.expr).slice(0, 2).forEach((axis, i) => {
      for (const [key, field] of Object.entries(this.fields[i])) {
        const text = String(axis[key] ?? "");
        if (field.dataset.setting !== text) field.value = field.dataset.setting = text;
      }
    });
  }

  showChosen(axes) {
    this.#chosen = axes.map(({ edges }) => edges);
    this.#chosen.forEach((edges, i) => {
      const { bins, low, high } = this.fields[i];
      [bins.placeholder, low.placeholder, high.placeholder] = [edges.length - 1, edges[0], edges.at(-1)];
    });
  }
}
