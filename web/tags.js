// The list of a dataset's columns.
import { bind, change, state, watch } from "./address.js";
import { insert } from "./cut_editor.js";
import { nameInCut } from "./cut_text.js";
import { byId, make, rounded, whole } from "./dom.js";

const TAGS_AT_ONCE = 50;
const HELD = { values: "", length: "its length is a tag", no: "read from the files", label: "label" };

let dataset = null;
let most = TAGS_AT_ONCE;

export const isNumber = (column) => !/^(text|opaque|object(\[|$))/.test(column.type);

/** A range costs a scan, so it is asked for only once its row can be seen. */
const observer = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    observer.unobserve(target);
    const { expr } = target.dataset;
    dataset.rangeOf(expr).then(({ least, greatest }) => {
      if (least !== null) target.append(` · ${rounded(least)} to ${rounded(greatest)}`);
    });
  }
});

function rowOf(column) {
  const expr = nameInCut(column.name);
  const isPlotted = state.hist.includes(expr);
  const toggle = () => change({ hist: isPlotted ? state.hist.filter((each) => each !== expr) : [...state.hist, expr] });
  const facts = make("small", {}, [column.type, column.unit, HELD[column.tag]].filter(Boolean).join(" · "));
  if (column.tag === "values" && isNumber(column)) {
    facts.dataset.expr = expr;
    observer.observe(facts);
  }
  return make(
    "li",
    {},
    make("button", { className: "plain", title: "Put it into the cut", onclick: () => insert(expr) }, column.name),
    isNumber(column) ? make("button", { ariaPressed: String(isPlotted), ariaLabel: `plot ${column.name}`, onclick: toggle }, "plot") : "",
    facts,
    make("small", {}, column.description || column.note),
  );
}

function draw() {
  const words = state.search.toLowerCase().split(/\s+/);
  const fits = (column) => words.every((word) => `${column.name} ${column.description}`.toLowerCase().includes(word));
  // Hundreds of triggers would bury the rest.
  const rank = (column) => (column.tag !== "values" ? 2 : column.type === "bool" ? 1 : 0);
  const found = (dataset?.columns ?? []).filter(fits).sort((a, b) => rank(a) - rank(b));
  observer.disconnect();
  byId("tags").replaceChildren(...found.slice(0, most).map(rowOf));
  Object.assign(byId("more-tags"), { hidden: found.length <= most, textContent: `${whole(found.length - most)} more` });
}

export function showTags(opened) {
  [dataset, most] = [opened, TAGS_AT_ONCE];
  draw();
}

bind(byId("search"), "search");
watch(["search", "hist"], draw);
byId("more-tags").onclick = () => {
  most += 4 * TAGS_AT_ONCE;
  draw();
};
