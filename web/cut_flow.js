// The count and the cut flow.
import { byId, counted, fillTable, make, percent, whole } from "./dom.js";

/** What the page calls a group of a split. */
export const groupName = ({ labels }, by) => labels[by] || `no ${by}`;

/** A step has no sum if the weight is missing in some of its events. */
const sumText = (sum) => (Number.isFinite(sum) ? sum.toLocaleString("en-US", { maximumSignificantDigits: Math.max(6, Math.abs(sum).toFixed(0).length) }) : "");
const total = (tallies, key) => tallies.reduce((sum, tally) => sum + (tally[key] ?? NaN), 0);

/** Returns the count. */
export function showFlow({ query, analysis: { steps, regions }, result: { groups = [] } }) {
  const isWeighted = Boolean(query.weight.trim());
  /** Each stage has a tally for each group. */
  const stages = Array.from({ length: steps.length + 1 }, (_, i) => groups.map(({ cutflows }) => cutflows[regions.flow][i]));
  const left = stages.map((tallies) => total(tallies, "entries"));
  const [all, count] = [left[0], left.at(-1)];
  const error = Math.sqrt(total(stages.at(-1), "squared_weight"));
  // A split has a sum for each group, since one of all would add data to simulation.
  const weighted = isWeighted && !query.by && error >= 0 ? `; weighted ${sumText(total(stages.at(-1), "weight"))} ± ${sumText(Number(error.toPrecision(3)))}` : "";
  byId("count").textContent = whole(count);
  byId("share").textContent = `of ${counted(all, "event")}${all ? `, ${percent(count, all)}` : ""}${weighted}`;

  const names = query.by ? groups.map((group) => groupName(group, query.by) + (isWeighted ? ", weighted" : "")) : isWeighted ? ["weighted"] : [];
  const rows = stages.map((tallies, i) => [
    i === 0 ? "all events" : steps[i - 1].term,
    whole(left[i]),
    i === 0 ? "" : percent(left[i], left[i - 1]),
    ...names.map((_, group) => (isWeighted ? sumText(tallies[group]?.weight) : whole(tallies[group].entries))),
    make("meter", { max: all, value: left[i] }),
  ]);
  fillTable(byId("flow"), ["cut flow", "left", "of the last step", ...names, ""], rows.slice(names.length ? 0 : 1));
  return count;
}
