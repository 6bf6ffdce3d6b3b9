// Opens the dataset that the address names, and keeps the views in step with the address.
import { change, state, watch } from "./address.js";
import { Dataset, noticesOf, request } from "./api.js";
import { updateCache } from "./cache.js";
import { completeWith, markError } from "./cut_editor.js";
import { nameInCut, stepsOf } from "./cut_text.js";
import { byId, counted, fillTable, latestOnly, make, percent, whole } from "./dom.js";
import { updateEvents } from "./events.js";
import { showScale, updateHistograms } from "./histograms.js";
import { updateOverlaps } from "./overlaps.js";
import { updateRules } from "./rules.js";
import { download, showLines } from "./skim.js";
import { showTags } from "./tags.js";

const POLLED_VIEWS = new Map([["cache", updateCache], ["rules", updateRules]]);
const POLL_MILLISECONDS = 2000;
const FIRST_HISTOGRAMS = 3;

const opening = latestOnly("trouble");
const answering = latestOnly("cut-error");
const polling = latestOnly("view-error");
const main = document.querySelector("main");
let dataset = null;

async function showFlow(cut, signal) {
  const steps = stepsOf(cut);
  const { passed } = steps.length ? await dataset.ask("cutflow", { cuts: steps.map((step) => step.soFar) }, signal) : {};
  const rows = steps.map(({ term }, i) => {
    const { entries } = passed[i];
    const bar = make("meter", { max: dataset.events, value: entries });
    return [term, whole(entries), percent(entries, passed[i - 1]?.entries ?? dataset.events), bar];
  });
  fillTable(byId("flow"), ["cut flow", "left", "of the last step", ""], rows);
}

async function showCount(cut, signal) {
  try {
    const response = await dataset.post("count", { cut }, signal);
    const { count } = await response.json();
    byId("count").textContent = whole(count);
    byId("share").textContent = `of ${counted(dataset.events, "event")}${dataset.events ? `, ${percent(count, dataset.events)}` : ""}`;
    byId("notices").textContent = noticesOf(response);
  } catch (error) {
    if (!signal.aborted && error.status === 400) markError(error.message);
    throw error;
  }
}

/** Answers are dimmed from the moment that they no longer belong to the cut. */
async function answer() {
  const { cut } = state;
  main.classList.add("stale");
  byId("events").classList.add("stale");
  if (!dataset) return;
  showLines(dataset);
  offerNewer();
  let isLatest = true;
  await answering(async (signal) => {
    signal.onabort = () => (isLatest = false);
    await showCount(cut, signal);
    byId("cut-error").textContent = "";
    const views = state.view === "overlaps" ? [updateOverlaps(dataset)] : [updateHistograms(dataset, cut, signal), updateEvents(dataset)];
    await Promise.all([showFlow(cut, signal), ...views]);
    if (!signal.aborted) main.classList.remove("stale");
  });
  // Pasted ids need no cut.
  if (isLatest && main.classList.contains("stale") && state.ids.trim()) updateEvents(dataset);
}

function fillChoices(select, choices, value) {
  select.replaceChildren(...choices.map(([own, text]) => make("option", { value: own }, text)));
  select.value = value;
}

/** Real tags show best, and integers next. Those that a profile gives a unit come first. */
function firstHistograms({ columns, ids }) {
  const tags = columns.filter(({ name, tag }) => tag === "values" && !ids.includes(name));
  tags.sort((a, b) => Boolean(b.unit) - Boolean(a.unit));
  const ofType = (pattern) => tags.filter(({ type }) => pattern.test(type));
  return [...ofType(/^(float|double)$/), ...ofType(/int\d+$/)].slice(0, FIRST_HISTOGRAMS).map(({ name }) => nameInCut(name));
}

function open() {
  dataset = null;
  answering(async () => main.classList.add("stale"));
  showTags(null);
  byId("download").disabled = byId("newer").hidden = true;
  for (const id of ["summary", "count", "share", "notices", "flow", "histograms", "events", "shell", "python"]) byId(id).replaceChildren();
  return opening(async (signal) => {
    const { datasets } = await (await request("api/v1/datasets", { signal })).json();
    fillChoices(byId("dataset"), datasets.map((name) => [name, name]), state.dataset);
    if (!state.dataset && datasets.length === 0) throw new Error("There is no dataset here yet. Make one with: skimdex index NAME.skx FILES");
    if (!state.dataset) return change({ dataset: datasets[0] });
    const opened = await Dataset.open(state.dataset, state.version, signal);
    if (!state.cut && !state.hist.length) change({ hist: firstHistograms(opened) });
    dataset = opened;
    const versions = dataset.versions.filter(({ expired }) => !expired).map(({ version }) => [String(version), `version ${version}`]);
    fillChoices(byId("version"), [["", "latest"], ...versions.reverse()], state.version);
    byId("summary").textContent = [counted(dataset.events, "event"), counted(dataset.files.length, "file"), counted(dataset.columns.length, "column")].join(" · ");
    document.title = `${dataset.name} · skimdex`;
    byId("download").disabled = false;
    byId("ids-box").open ||= Boolean(state.ids);
    completeWith(dataset.columns);
    showTags(dataset);
    answer();
  });
}

function poll() {
  return polling(async (signal) => {
    if (!document.hidden) await POLLED_VIEWS.get(state.view)?.(signal);
  });
}

/** The page keeps to one version, so that its answers agree, and offers the next. */
async function offerNewer() {
  const shown = dataset;
  const response = shown && !state.version && !document.hidden ? await request(`${shown.path}/count`).catch(() => null) : null;
  byId("newer").hidden = shown !== dataset || !(Number(response?.headers.get("Skimdex-Version")) > shown?.version);
}

function showView() {
  if (![...document.querySelectorAll("nav button")].some(({ dataset: { view } }) => view === state.view)) return change({ view: "" });
  for (const part of document.querySelectorAll("[data-views]")) part.hidden = !part.dataset.views.split(" ").includes(state.view || "events");
  for (const button of document.querySelectorAll("nav button")) {
    button.ariaPressed = String(button.dataset.view === state.view);
    button.onclick = () => change({ view: button.dataset.view }, true);
  }
  poll();
}

byId("dataset").onchange = (event) =>
  change({ dataset: event.target.value, version: "", cut: "", hist: [], columns: "", page: "", ids: "", branches: "", overlap: "" }, true);
byId("version").onchange = (event) => change({ version: event.target.value, page: "" }, true);
byId("newer").onclick = open;
byId("download").onclick = () => download(dataset);
watch(["dataset", "version"], open);
watch(["view"], showView);
watch(["cut", "hist", "view", "overlap"], answer);
watch(["columns", "page", "ids"], () => dataset && updateEvents(dataset));
watch(["ids", "branches"], () => dataset && showLines(dataset));
watch(["log"], showScale);
showView();
showScale();
open();
addEventListener("focus", offerNewer);
for (;;) await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS)).then(poll);
