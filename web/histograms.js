// The list of plots, and the settings that they share.
import { bindChoice, change, mirror, state, watch } from "./address.js";
import { binsOf, binsWithout } from "./bins.js";
import { axesOf } from "./cut_text.js";
import { byId, make } from "./dom.js";
import { Editor } from "./editor.js";
import { currentTheme, darkMode } from "./plot.js";
import { PlotCard, seriesOf } from "./plot_card.js";

const field = new Editor("expression");
/** The cards by their expressions. */
const cards = new Map();
let shown = null;
/** The plot that was just added. It is brought into view again with its answer, which may move it. */
let newest = null;

export const wantedPlots = () => state.hist.map((expr) => ({ expr, axes: binsOf(expr) })).filter(({ axes }) => axes.length <= 2);

const reveal = () => cards.get(newest)?.element.scrollIntoView({ block: "nearest" });

export function addPlot(expr) {
  change({ view: "", hist: [...new Set([...state.hist, expr])] });
  newest = expr;
  reveal();
}

export const closePlot = (expr) => change({ hist: state.hist.filter((each) => each !== expr), bins: binsWithout(expr) });

/** Cards come and go at once, whatever the server says. Those that stay are not moved, and so keep the focus. */
function arrange() {
  for (const [expr, card] of cards) {
    if (state.hist.includes(expr)) continue;
    const neighbour = card.element.nextElementSibling ?? card.element.previousElementSibling;
    if (card.element.contains(document.activeElement)) (neighbour?.querySelector("figcaption button") ?? byId("add-plot")).focus({ preventScroll: true });
    card.purge();
    card.element.remove();
    cards.delete(expr);
  }
  const list = byId("histograms");
  state.hist.forEach((expr, i) => {
    if (!cards.has(expr)) cards.set(expr, new PlotCard(expr, () => closePlot(expr)));
    const { element, form } = cards.get(expr);
    if (list.children[i] !== element) list.insertBefore(element, list.children[i] ?? null);
    form.showSettings();
  });
}

function showLegend() {
  const plots = [...(shown?.analysis.names ?? [])].filter(([expr]) => axesOf(expr).length === 1);
  const keys = (plots.length && shown.result.groups.length ? seriesOf(shown, plots[0][1], currentTheme()) : []).map(({ name, colour }) => {
    const key = make("span", { className: "key" }, name);
    key.style.setProperty("--colour", colour);
    return key;
  });
  byId("legend").replaceChildren(...keys);
}

/** Draws an answer of answer.js, or with null empties the plots. */
export async function drawPlots(answer) {
  shown = answer;
  showLegend();
  await Promise.all([...cards.values()].map((card) => card.draw(answer)));
  if (!answer?.analysis.names.has(newest) && !answer?.plotErrors.has(newest)) return;
  reveal();
  newest = null;
}

function addTyped() {
  if (!field.text.trim()) return field.view.focus();
  addPlot(field.text.trim());
  field.text = "";
}

function showSettings() {
  byId("style").hidden = !state.by;
  byId("backdrop").parentElement.hidden = Boolean(state.by || state.weight.trim());
}

const redraw = () => state.view || drawPlots(shown);

field.onEnter = byId("add-plot").onclick = addTyped;
byId("log").onchange = ({ target }) => change({ log: target.checked ? "1" : "" });
byId("backdrop").onchange = ({ target }) => change({ alone: target.checked ? "" : "1" });
mirror("log", () => (byId("log").checked = Boolean(state.log)));
mirror("alone", () => (byId("backdrop").checked = !state.alone));
bindChoice(byId("style"), "style");
watch(["hist", "bins"], arrange);
watch(["by", "weight"], showSettings);
watch(["log", "style"], redraw);
darkMode.addEventListener("change", redraw);
arrange();
showSettings();
