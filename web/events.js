// A page of the events that pass the cut, or that have the pasted ids.
import { amend, bindText, change, state, watch } from "./address.js";
import { exactRows } from "./api.js";
import { axesOf, definitionItems, nameInCut } from "./cut_text.js";
import { byId, counted, enable, fillTable, latestOnly, make, whole } from "./dom.js";
import { editorFor } from "./editor.js";

const ROWS_IN_PAGE = 10;
const run = latestOnly("events-error");
editorFor("columns");
let dataset = null;
/** The answer whose events are listed, with its `count`. It is null while the cut has none. */
let answer = null;

const pageNumber = () => Math.max(parseInt(state.page, 10) || 1, 1);
const pageKey = (number) => ({ page: number > 1 ? String(number) : "" });

/** A float gets the fewest digits that still name it. Whole numbers and other doubles get all. */
function cellText(value) {
  if (Array.isArray(value)) return `[${value.map(cellText).join(", ")}]`;
  if (Number.isInteger(value) || Math.fround(value) !== value) return String(value ?? "");
  const shorter = [6, 7, 8, 9].map((digits) => Number(value.toPrecision(digits)));
  return String(shorter.find((each) => Math.fround(each) === value));
}

/** The parameters that choose the events of a query, and define its names. */
export const choiceOf = ({ cut, define }) => ({ ...(state.ids.trim() ? { list: state.ids } : { cut }), define: definitionItems(define) });

export const notFoundText = (ids) => (ids.length ? `${counted(ids.length, "id")} not found: ${ids.join(" ")}` : "");

/** The server's notice names only the first ids, and the page lists them all. */
export const otherNotices = (notices) => notices.filter((notice) => !notice.startsWith("not found: "));

function showRows(rows, first, total) {
  const cellOf = ([name, value]) => {
    if (Array.isArray(value)) return make("div", { className: "array" }, cellText(value));
    return name === "file" ? make("span", { title: value }, value.split("/").at(-1)) : cellText(value);
  };
  fillTable(byId("events"), Object.keys(rows[0] ?? {}), rows.map((row) => Object.entries(row).map(cellOf)));
  byId("page").textContent = total === null ? "" : rows.length ? `${whole(first + 1)} to ${whole(first + rows.length)} of ${whole(total)}` : "none";
  enable(byId("previous"), rows.length > 0 && first > 0);
  enable(byId("next"), first + rows.length < total);
}

async function list(signal) {
  const plotted = [...(answer?.analysis.names.keys() ?? [])].flatMap(axesOf);
  // What the user asked for comes first, and the long name of the file last.
  const columns = [...new Set([state.columns.trim(), ...dataset.ids.map(nameInCut), ...plotted, "Entry$", "file"])];
  const choice = choiceOf(answer?.query ?? state);
  const offset = (pageNumber() - 1) * ROWS_IN_PAGE;
  const { text, headers, notices } = await dataset.post(choice.list ? "pick" : "select", { ...choice, columns, offset, limit: ROWS_IN_PAGE }, signal);
  const total = choice.list ? Number(headers.get("Skimdex-Found")) : answer.count;
  if (offset > 0 && offset >= total) return amend(pageKey(Math.ceil(total / ROWS_IN_PAGE)));
  const lacksIds = Number(headers.get("Skimdex-Not-Found")) > 0;
  const missing = lacksIds ? (await dataset.post("pick", { list: choice.list, format: "not-found" }, signal)).text.trim().split("\n") : [];
  showRows(exactRows(text), offset, total);
  byId("events-notices").textContent = choice.list ? [notFoundText(missing), ...otherNotices(notices)].join("\n").trim() : "";
}

function update() {
  const table = byId("events");
  table.classList.add("stale");
  byId("events-notices").textContent = "";
  // Pasted ids need no cut, and so their rows are not dimmed with its answers.
  table.parentElement.classList.toggle("answer", !state.ids.trim());
  return run(async (signal) => {
    if (!dataset || state.view || !(answer || state.ids.trim())) return;
    try {
      await list(signal);
    } catch (error) {
      if (!signal.aborted) showRows([], 0, null);
      throw error;
    } finally {
      if (!signal.aborted) table.classList.remove("stale");
    }
  });
}

export function showEventsOf(opened, answered = null) {
  if (opened !== dataset) showRows([], 0, null);
  [dataset, answer] = [opened, answered];
  return update();
}

bindText(byId("ids"), "ids", { page: "" });
watch(["columns", "page", "ids"], update);
byId("previous").onclick = () => change(pageKey(pageNumber() - 1));
byId("next").onclick = () => change(pageKey(pageNumber() + 1));
