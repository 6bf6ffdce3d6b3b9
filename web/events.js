// A page of the events that pass the cut, or that have the pasted ids.
import { bind, change, state } from "./address.js";
import { exactRows, noticesOf } from "./api.js";
import { nameInCut } from "./cut_text.js";
import { byId, fillTable, latestOnly, whole } from "./dom.js";

const ROWS_IN_PAGE = 10;
const run = latestOnly("events-error");

const pageNumber = () => Math.max(parseInt(state.page, 10) || 1, 1);

/** A float gets the fewest digits that still name it. Whole numbers and other doubles get all. */
function cellText(value) {
  if (Array.isArray(value)) return `[${value.map(cellText).join(", ")}]`;
  if (Number.isInteger(value) || Math.fround(value) !== value) return String(value ?? "");
  const shorter = [6, 7, 8, 9].map((digits) => Number(value.toPrecision(digits)));
  return String(shorter.find((each) => Math.fround(each) === value));
}

/** The parameters that choose the events. */
export const choice = () => (state.ids.trim() ? { list: state.ids } : { cut: state.cut });

export function updateEvents(dataset) {
  const table = byId("events");
  table.classList.add("stale");
  byId("previous").disabled = pageNumber() === 1;
  return run(async (signal) => {
    const offset = (pageNumber() - 1) * ROWS_IN_PAGE;
    const columns = [...new Set(["file", "Entry$", ...dataset.ids.map(nameInCut), ...state.hist]), state.columns.trim()];
    const values = { ...choice(), columns, offset, limit: ROWS_IN_PAGE + 1 };
    let response;
    try {
      response = await dataset.post(values.list ? "pick" : "select", values, signal);
    } catch (error) {
      // The cut's own field tells of its mistakes.
      if (error.message === byId("cut-error").textContent) return;
      throw error;
    }
    const rows = exactRows(await response.text());
    const page = rows.slice(0, ROWS_IN_PAGE);
    fillTable(table, Object.keys(rows[0] ?? {}), page.map((row) => Object.values(row).map(cellText)));
    table.classList.remove("stale");
    byId("events-notices").textContent = values.list ? noticesOf(response) : "";
    byId("page").textContent = page.length ? `${whole(offset + 1)} to ${whole(offset + page.length)}` : "none";
    byId("next").disabled = rows.length <= ROWS_IN_PAGE;
  });
}

bind(byId("columns"), "columns");
bind(byId("ids"), "ids", { page: "" });
byId("previous").onclick = () => change({ page: pageNumber() > 2 ? String(pageNumber() - 1) : "" });
byId("next").onclick = () => change({ page: String(pageNumber() + 1) });
