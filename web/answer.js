// Answers each change with one request, whose analysis gives the count, the cut flow and every plot.
import { bindChoice, state } from "./address.js";
import { Analysis } from "./analysis.js";
import { showFlow } from "./cut_flow.js";
import { definitionsOf } from "./cut_text.js";
import { byId, enable, latestOnly, saveAs } from "./dom.js";
import { editorFor } from "./editor.js";
import { showEventsOf } from "./events.js";
import { drawPlots, wantedPlots } from "./histograms.js";
import { updateOverlaps } from "./overlaps.js";

const FIELDS = { cut: "the cut", define: "the definitions", weight: "the weight", by: "the split" };

export const editors = { cut: editorFor("cut", { page: "" }), define: editorFor("define", {}, { hasLines: true }), weight: editorFor("weight") };
const run = latestOnly("answer-error");
const main = document.querySelector("main");
/** The last answer: its dataset, query, analysis and result. */
let last = null;
let lastTexts = "";

function showFault(field, message = "", start = 0) {
  if (field === "by") byId("by-error").textContent = message;
  else editors[field].showError(message, state[field], start);
  if (message && field === "define") byId("define-box").open = true;
}

function clearFaults(fields = Object.keys(FIELDS)) {
  for (const field of fields) showFault(field);
  byId("replaced").textContent = "";
}

async function fill(dataset, query, plots, signal) {
  const wrong = definitionsOf(query.define).find(({ name }) => !name);
  if (wrong) return { fault: { field: "define", message: `Write NAME = EXPRESSION, and not: ${wrong.expr}` } };
  // A weight may be missing in the events that fail the cut.
  const hasBackdrop = Boolean(query.cut.trim()) && !query.by && !query.weight.trim() && !state.alone;
  const analysis = new Analysis(dataset, query, plots, { hasBackdrop });
  if (last?.dataset === dataset && last.analysis.text === analysis.text) return { analysis, result: last.result };
  try {
    return { analysis, result: await dataset.ask("explore", { analysis: analysis.text, ranges_from: analysis.regions.selected }, signal) };
  } catch (error) {
    const fault = analysis.placeOf(error.message);
    if (error.status === 400 && (fault.plot || query[fault.field])) return { fault };
    throw new Error(fault.message);
  }
}

/** A wrong plot is left out. A wrong field is replaced by its last right text, or by none, so that the rest still works. */
async function fillWhatWorks(dataset, signal) {
  const query = Object.fromEntries(Object.keys(FIELDS).map((field) => [field, state[field]]));
  const plotErrors = new Map();
  for (;;) {
    const plots = state.view ? [] : wantedPlots().filter(({ expr }) => !plotErrors.has(expr));
    const { fault, analysis, result } = await fill(dataset, query, plots, signal);
    signal.throwIfAborted();
    if (!fault) return { dataset, query, analysis, result, plotErrors };
    const { field, plot, message, start } = fault;
    if (plot) {
      plotErrors.set(plot, message);
    } else {
      const isAsTyped = query[field] === state[field];
      if (isAsTyped) showFault(field, message, start);
      query[field] = isAsTyped && last && last.query[field] !== state[field] ? last.query[field] : "";
    }
  }
}

function showReplaced(query) {
  const replaced = Object.keys(FIELDS).filter((field) => query[field] !== state[field]);
  const words = (field) => `Until you mend ${FIELDS[field]}, the answers below use ${!query[field].trim() ? "none" : field === "define" ? "the earlier ones" : query[field]}.`;
  clearFaults(Object.keys(FIELDS).filter((field) => !replaced.includes(field)));
  byId("replaced").textContent = replaced.map(words).join("\n");
  return replaced.length > 0;
}

/** Answers are dimmed from the moment that they no longer belong to the fields. With no dataset, there are none. */
export function answer(dataset) {
  main.classList.add("stale");
  enable(byId("save-analysis"), false);
  // Mistakes stay in view while only the plots change.
  const texts = JSON.stringify([dataset?.fingerprint, ...Object.keys(FIELDS).map((field) => state[field])]);
  if (texts !== lastTexts) clearFaults();
  lastTexts = texts;
  if (last?.dataset !== dataset) {
    last = null;
    for (const id of ["count", "share", "notices", "flow", "overlap-table"]) byId(id).replaceChildren();
  }
  main.ariaBusy = String(Boolean(dataset));
  showEventsOf(dataset);
  return run(async (signal) => {
    if (!dataset) return;
    try {
      const { query } = (last = await fillWhatWorks(dataset, signal));
      const count = showFlow(last);
      byId("notices").textContent = [...new Set(last.result.notices)].join("\n");
      const isReplaced = showReplaced(query);
      await Promise.all(state.view ? [updateOverlaps(dataset, query)] : [drawPlots(last), showEventsOf(dataset, { ...last, count })]);
      if (signal.aborted) return;
      main.classList.toggle("stale", isReplaced);
      enable(byId("save-analysis"), !isReplaced);
    } finally {
      if (!signal.aborted) {
        main.ariaBusy = "false";
        for (const editor of Object.values(editors)) editor.shrink();
      }
    }
  });
}

/** The file has the bins that are shown, and so gives the same histograms. */
function saveAnalysis() {
  const { dataset, query, analysis, result } = last;
  const plots = [...analysis.names].map(([expr, name]) => {
    const { axes } = result.groups[0].histograms.find(({ histogram }) => histogram === name);
    return { expr, axes: axes.map(({ edges }) => ({ bins: edges.length - 1, low: edges[0], high: edges.at(-1) })) };
  });
  const { text } = new Analysis(dataset, query, plots, { isLog: Boolean(state.log) });
  const file = `# skimdex fill ${dataset.url} THIS_FILE -o histograms.root --plots plots\n${text}`;
  saveAs(`data:application/yaml;charset=utf-8,${encodeURIComponent(file)}`, `${dataset.name}-analysis.yaml`);
}

bindChoice(byId("by"), "by");
byId("save-analysis").onclick = saveAnalysis;
