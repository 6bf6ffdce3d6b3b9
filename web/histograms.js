// Histograms before and after the cut. A drag across one adds its range to the cut.
import { change, state } from "./address.js";
import { nameInCut, withRange } from "./cut_text.js";
import { byId, make, whole } from "./dom.js";
import { ACCENT, plot } from "./plot.js";

function warningsOf({ notices, underflow, overflow, not_a_number }) {
  const outside = Object.entries({ below: underflow, above: overflow, NaN: not_a_number }).filter(([, { entries }]) => entries > 0);
  const counts = outside.map(([name, { entries }]) => `${whole(entries)} ${name}`).join(", ");
  return [notices, counts && `In no bin: ${counts}`].filter(Boolean).join("\n");
}

class Histogram {
  constructor(dataset, expr) {
    Object.assign(this, { dataset, expr });
    const column = dataset.columns.find(({ name }) => nameInCut(name) === expr);
    this.isArray = column?.type.endsWith("]") ?? false;
    this.isReal = /^(float|double)/.test(column?.type);
    this.area = make("div", { className: "plot" });
    this.error = make("pre", { className: "error" });
    this.notice = make("pre", { className: "notice" });
    const onclick = () => change({ hist: state.hist.filter((each) => each !== expr) });
    const close = make("button", { className: "plain", ariaLabel: `close ${expr}`, onclick }, "×");
    const caption = expr + (column?.unit ? ` [${column.unit}]` : "") + (this.isArray ? ", each element" : "");
    this.figure = make("figure", {}, make("figcaption", {}, caption, close), this.error, this.area, this.notice);
  }

  /** The range grows to whole bins. */
  cutOn([from, to]) {
    const { edges } = this.before;
    const low = edges.findLast((edge) => edge <= Math.min(from, to)) ?? edges[0];
    const high = edges.find((edge) => edge > Math.max(from, to)) ?? edges.at(-1);
    if (low < high) change({ cut: withRange(state.cut, this.expr, low, high, this.isArray), page: "" }, true);
  }

  /** The server's bins are 1, 2 or 5 times a power of ten wide. For reals, each is divided into round parts. */
  async ofAllEvents(signal) {
    const coarse = await this.dataset.ask("hist", { expr: this.expr }, signal);
    const { edges, bins } = coarse;
    if (bins.every((bin) => bin.entries === 0)) throw new Error("It has no finite value.");
    if (!this.isReal) return coarse;
    const parts = { 1: 2, 2: 4, 5: 5 }[(edges[1] - edges[0]).toExponential(0)[0]] ?? 1;
    return this.dataset.ask("hist", { expr: this.expr, bins: parts * bins.length, edges: [edges[0], edges.at(-1)] }, signal);
  }

  async update(cut, signal) {
    try {
      const { dataset, expr } = this;
      this.before ??= await this.ofAllEvents(signal);
      const { edges, bins } = this.before;
      const same = { expr, cut, bins: bins.length, edges: [edges[0], edges.at(-1)] };
      this.after = cut.trim() ? await dataset.ask("hist", same, signal) : this.before;
      this.error.textContent = "";
    } catch (error) {
      if (signal.aborted) return;
      this.after = null;
      this.error.textContent = error.message;
    }
    await this.draw();
  }

  async draw() {
    this.area.hidden = !this.after;
    this.notice.textContent = this.after ? warningsOf(this.after) : "";
    if (!this.after) return;
    const { edges } = this.before;
    const barsOf = ({ bins }, color) => ({
      type: "bar",
      x: edges.slice(0, -1),
      y: bins.map((bin) => bin.entries),
      offset: 0,
      width: edges[1] - edges[0],
      marker: { color, line: { width: 0 } },
      unselected: { marker: { opacity: 1 } },
      hovertemplate: "from %{x}: %{y:,}<extra></extra>",
    });
    const isNew = !this.area.on;
    await plot(this.area, [barsOf(this.before, "#c3cad4"), barsOf(this.after, ACCENT)], {
      barmode: "overlay",
      dragmode: "select",
      selectdirection: "h",
      selections: [],
      xaxis: { type: "linear", automargin: true, range: [edges[0], edges.at(-1)] },
      yaxis: state.log ? { type: "log", dtick: 1, range: [-0.3, null] } : { type: "linear" },
    });
    if (isNew) this.area.on("plotly_selected", (event) => event?.range && this.cutOn(event.range.x));
  }
}

let shown = [];

export function updateHistograms(dataset, cut, signal) {
  const kept = state.hist.map((expr) => shown.find((old) => old.dataset === dataset && old.expr === expr) ?? new Histogram(dataset, expr));
  for (const old of shown.filter((each) => !kept.includes(each))) Plotly.purge(old.area);
  shown = kept;
  byId("histograms").replaceChildren(...shown.map((each) => each.figure));
  return Promise.all(shown.map((each) => each.update(cut, signal)));
}

export function showScale() {
  byId("log").checked = Boolean(state.log);
  for (const each of shown) each.draw();
}

byId("log").onchange = (event) => change({ log: event.target.checked ? "1" : "" });
