// The list of a dataset's columns, and its search.
import { amend, mirror, state, watch } from "./address.js";
import { editors } from "./answer.js";
import { insertionOf, nameInCut } from "./cut_text.js";
import { byId, make, rounded, whole } from "./dom.js";
import { addPlot, closePlot } from "./histograms.js";

const TAGS_AT_ONCE = 50;
const HELD = { values: "", length: "its length is a tag", no: "read from the files", label: "label" };

let dataset = null;
let most = TAGS_AT_ONCE;
/** The titles of the branches by name, which are asked for at the first search, and what to say while there are none. */
let titles = null;
let titlesStatus = "";

const isNumber = (column) => !/^(text|opaque|object|unknown)/.test(column.type);
const textsOf = ({ name, description, note }) => [...new Set([description, titles?.get(name), note])].filter(Boolean);

/** A range costs a scan, so it is asked for only once its row can be seen. */
const observer = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    observer.unobserve(target);
    const { expr, type } = target.dataset;
    const endText = (end) => (typeof end === "bigint" ? String(end) : rounded(end));
    // A row is of use without its range, and the answer to the cut tells of a server's trouble.
    dataset?.rangeOf(expr, type.includes("int")).then(({ least, greatest }) => least !== null && target.append(` · ${endText(least)} to ${endText(greatest)}`), () => {});
  }
});

function rowOf(column) {
  const expr = nameInCut(column.name);
  const facts = make("small", {}, [column.type, column.unit, HELD[column.tag]].filter(Boolean).join(" · "));
  if (column.tag === "values" && isNumber(column)) {
    Object.assign(facts.dataset, { expr, type: column.type });
    observer.observe(facts);
  }
  const insert = () => editors.cut.insert((cut, selection) => insertionOf(expr, cut, selection));
  const toggle = () => (state.hist.includes(expr) ? closePlot(expr) : addPlot(expr));
  return make(
    "li",
    {},
    make("button", { className: "plain", name: "insert", value: expr, title: "Put it into the cut", onclick: insert }, column.name),
    isNumber(column) ? make("button", { name: "plot", value: expr, ariaLabel: `plot ${column.name}`, onclick: toggle }, "plot") : "",
    facts,
    make("small", {}, textsOf(column).join(" · ")),
  );
}

function showPlotted() {
  for (const button of byId("tags").querySelectorAll("[name=plot]")) button.ariaPressed = String(state.hist.includes(button.value));
}

/** The name itself comes first, then names that start with the search, then those that hold it, and then the rest. */
function found() {
  const search = state.search.trim();
  const lower = search.toLowerCase();
  const words = lower.split(/\s+/);
  const holds = (text) => words.every((word) => text.toLowerCase().includes(word));
  const nearness = ({ name }) => [name === search, name.toLowerCase() === lower, name.toLowerCase().startsWith(lower), holds(name), true].indexOf(true);
  // Hundreds of triggers would bury the rest.
  const kind = (column) => (column.tag !== "values" ? 2 : column.type === "bool" ? 1 : 0);
  const fitting = (dataset?.columns ?? []).filter((column) => holds([column.name, ...textsOf(column)].join(" ")));
  return fitting.sort((a, b) => nearness(a) - nearness(b) || kind(a) - kind(b));
}

function draw() {
  const columns = found();
  const focused = byId("tags").contains(document.activeElement) ? document.activeElement : null;
  observer.disconnect();
  byId("tags").replaceChildren(...columns.slice(0, most).map(rowOf));
  showPlotted();
  if (focused) ([...byId("tags").querySelectorAll("button")].find(({ name, value }) => name === focused.name && value === focused.value) ?? byId("search")).focus();
  Object.assign(byId("more-tags"), { hidden: columns.length <= most, textContent: `${whole(columns.length - most)} more` });
  const isSearching = dataset && state.search.trim();
  byId("search-status").textContent = !isSearching ? "" : [columns.length ? "" : `Nothing matches “${state.search.trim()}”.`, titlesStatus].join(" ").trim();
}

async function readTitles() {
  const asked = dataset;
  [titles, titlesStatus] = [new Map(), "The titles of the branches are still being read…"];
  const outcome = await asked.titles().then((read) => [read, ""], (error) => [new Map(), `The titles of the branches cannot be read: ${error.message}`]);
  if (asked !== dataset) return;
  [titles, titlesStatus] = outcome;
  draw();
}

function search() {
  most = TAGS_AT_ONCE;
  if (dataset && !titles && state.search.trim()) readTitles();
  draw();
}

export function showTags(opened) {
  [dataset, titles, titlesStatus] = [opened, null, ""];
  search();
}

byId("search").oninput = ({ target }) => amend({ search: target.value });
mirror("search", () => (byId("search").value = state.search));
watch(["search"], search);
watch(["hist"], showPlotted);
byId("more-tags").onclick = () => {
  const first = most;
  most += 4 * TAGS_AT_ONCE;
  draw();
  byId("tags").children[first].firstChild.focus();
};
