import { bindText, state } from "./address.js";
import { definitionItems, nameInCut } from "./cut_text.js";
import { byId, fillTable, latestOnly, percent, whole } from "./dom.js";

const FIRST_FLAGS = 8;
const MOST_SHOWN = 60;
const MOST_TRIED = 100;
const run = latestOnly("overlap-error");

/** Triggers come first. A flag that has one value in all events tells nothing. */
async function tellingFlags(dataset, flags, signal) {
  const isTrigger = ({ name }) => /hlt|trig/i.test(name);
  const names = flags.toSorted((a, b) => isTrigger(b) - isTrigger(a)).map(({ name }) => nameInCut(name));
  const telling = [];
  for (const expr of names.slice(0, MOST_TRIED)) {
    const { least, greatest } = await dataset.rangeOf(expr);
    signal.throwIfAborted();
    if (least < greatest && telling.push(expr) === FIRST_FLAGS) break;
  }
  return telling.length ? telling : names.slice(0, FIRST_FLAGS);
}

export function updateOverlaps(dataset, { cut: where, define }) {
  const table = byId("overlap-table");
  return run(async (signal) => {
    table.replaceChildren();
    const flags = dataset.columns.filter(({ type, tag }) => type === "bool" && tag === "values");
    const asked = state.overlap.trim() ? [state.overlap] : await tellingFlags(dataset, flags, signal);
    if (asked.length === 0) throw new Error("This dataset has no flags. Type some cuts, with commas between them.");
    const { cuts, both } = await dataset.ask("overlap", { cuts: asked, where, define: definitionItems(define) }, signal);
    if (cuts.length > MOST_SHOWN) throw new Error(`These are ${cuts.length}, and the page shows up to ${MOST_SHOWN}.`);
    const rows = cuts.map((cut, i) => [`${i + 1}  ${cut}`, ...both[i].map(({ entries }) => whole(entries))]);
    fillTable(table, ["", ...cuts.map((_, i) => String(i + 1))], rows);
    both.forEach((row, i) => {
      row.forEach(({ entries }, j) => {
        const cell = table.rows[i + 1].cells[j + 1];
        cell.title = percent(entries, row[i].entries);
        cell.style.background = `rgb(26 127 196 / ${0.45 * Math.sqrt(entries / (row[i].entries || 1))})`;
      });
    });
  });
}

bindText(byId("overlap"), "overlap");
