import { bind, state } from "./address.js";
import { nameInCut } from "./cut_text.js";
import { byId, fillTable, latestOnly, percent, whole } from "./dom.js";

const FIRST_FLAGS = 8;
const MOST_SHOWN = 60;
const run = latestOnly("overlap-error");

export function updateOverlaps(dataset) {
  const table = byId("overlap-table");
  return run(async (signal) => {
    table.replaceChildren();
    const flags = dataset.columns.filter(({ type, tag }) => type === "bool" && tag === "values").slice(0, FIRST_FLAGS);
    const asked = state.overlap.trim() ? [state.overlap] : flags.map(({ name }) => nameInCut(name));
    if (asked.length === 0) throw new Error("This dataset has no flags. Type some cuts, with commas between them.");
    const { cuts, both } = await dataset.ask("overlap", { cuts: asked, where: state.cut }, signal);
    if (cuts.length > MOST_SHOWN) throw new Error(`These are ${cuts.length}, and the page shows up to ${MOST_SHOWN}.`);
    const rows = cuts.map((cut, i) => [`${i + 1}  ${cut}`, ...both[i].map(({ entries }) => whole(entries))]);
    fillTable(table, ["", ...cuts.map((_, i) => String(i + 1))], rows);
    both.forEach((row, i) => {
      row.forEach(({ entries }, j) => {
        const cell = table.rows[i + 1].cells[j + 1];
        cell.title = percent(entries, row[i].entries);
        cell.style.background = `rgb(8 104 172 / ${0.45 * Math.sqrt(entries / (row[i].entries || 1))})`;
      });
    });
  });
}

bind(byId("overlap"), "overlap");
