// Opens the dataset that the address names, and keeps the views in step with the address.
import { amend, change, state, stateOf, watch } from "./address.js";
import { answer, editors } from "./answer.js";
import { Dataset, requestJson } from "./api.js";
import { updateCache } from "./cache.js";
import { completeFrom } from "./completion.js";
import { nameInCut } from "./cut_text.js";
import { byId, counted, fillChoices, latestOnly } from "./dom.js";
import { drawPlots } from "./histograms.js";
import { updateRules } from "./rules.js";
import { offerSkimOf } from "./skim.js";
import { showTags } from "./tags.js";
import { checkVersion, showVersions } from "./versions.js";

const POLLED_VIEWS = new Map([["cache", updateCache], ["rules", updateRules]]);
const VIEW_POLL_MILLISECONDS = 2000;
const DATASET_POLL_MILLISECONDS = 4000;
const FIRST_HISTOGRAMS = 3;

const opening = latestOnly("trouble", { keepsError: true });
const polling = latestOnly("view-error", { keepsError: true });
let dataset = null;
let isOpening = false;

/** Real tags show best, and integers next. Those that a profile gives a unit come first. */
function firstHistograms({ columns, ids }) {
  const tags = columns.filter(({ name, tag }) => tag === "values" && !ids.includes(name));
  tags.sort((a, b) => Boolean(b.unit) - Boolean(a.unit));
  const ofType = (pattern) => tags.filter(({ type }) => pattern.test(type));
  return [...ofType(/^(float|double)$/), ...ofType(/int\d+$/)].slice(0, FIRST_HISTOGRAMS).map(({ name }) => nameInCut(name));
}

const update = () => answer(POLLED_VIEWS.has(state.view) ? null : dataset);

/** Gives every view the dataset. With null, nothing of the last one stays. */
function show(opened) {
  dataset = opened;
  const labels = (dataset?.columns ?? []).filter(({ tag }) => tag === "label").map(({ name }) => name);
  fillChoices(byId("by"), [["", "nothing"], ...[...new Set([...labels, state.by])].filter(Boolean).map((name) => [name, name])], state.by);
  byId("summary").textContent = dataset ? [counted(dataset.events, "event"), counted(dataset.files.length, "file"), counted(dataset.columns.length, "column")].join(" · ") : "";
  document.title = dataset ? `${dataset.name} · skimdex` : "skimdex";
  byId("ids-box").open ||= Boolean(state.ids);
  byId("define-box").open ||= Boolean(state.define);
  showVersions(dataset, open);
  completeFrom(dataset);
  showTags(dataset);
  offerSkimOf(dataset);
  drawPlots(null);
  update();
}

function open() {
  show(null);
  isOpening = true;
  return opening(async (signal) => {
    try {
      const { datasets } = await requestJson("api/v1/datasets", { signal });
      fillChoices(byId("dataset"), datasets.map((name) => [name, name]), state.dataset);
      if (!state.dataset && datasets.length === 0) throw new Error("There is no dataset here yet. Make one with: skimdex index NAME.skx FILES");
      if (!state.dataset) return amend({ dataset: datasets[0] });
      const opened = await Dataset.open(state.dataset, state.version, signal);
      if (!state.cut && !state.hist.length) amend({ hist: firstHistograms(opened) });
      show(opened);
    } finally {
      if (!signal.aborted) isOpening = false;
    }
  });
}

function pollView() {
  return polling(async (signal) => {
    if (!document.hidden) await POLLED_VIEWS.get(state.view)?.(signal);
  });
}

/** A dataset that could not be opened may be there by now. */
async function pollDataset() {
  if (!document.hidden && !isOpening) await (dataset ? checkVersion() : open());
}

function showView() {
  if (![...document.querySelectorAll("nav button")].some(({ dataset: { view } }) => view === state.view)) return amend({ view: "" });
  for (const part of document.querySelectorAll("[data-views]")) part.hidden = !part.dataset.views.split(" ").includes(state.view || "events");
  for (const button of document.querySelectorAll("nav button")) {
    button.ariaPressed = String(button.dataset.view === state.view);
    button.onclick = () => change({ view: button.dataset.view });
  }
  pollView();
}

async function repeat(work, milliseconds) {
  for (;;) await new Promise((resolve) => setTimeout(resolve, milliseconds)).then(work);
}

byId("dataset").onchange = ({ target }) => change({ ...stateOf(""), dataset: target.value, view: state.view, log: state.log });
byId("retry").onclick = () => {
  editors.cut.view.focus();
  update();
};
watch(["dataset", "version"], () => {
  byId("reopened").textContent = byId("trouble").textContent = "";
  open();
});
watch(["view"], showView);
watch(["cut", "define", "weight", "by", "hist", "bins", "alone", "view", "overlap"], update);
showView();
open();
for (const kind of ["focus", "visibilitychange"]) addEventListener(kind, pollDataset);
repeat(pollView, VIEW_POLL_MILLISECONDS);
repeat(pollDataset, DATASET_POLL_MILLISECONDS);
