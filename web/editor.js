// The field for the cut: completion of names, and the mark under a mistake.
import { bind, watch } from "./address.js";
import { nameInCut, placeOfError, WORDS } from "./cut_text.js";
import { byId, make } from "./dom.js";

const FUNCTIONS = ["Sum$", "Length$", "Min$", "Max$", "Alt$", "Any", "All", "Mean", "DeltaR", "DeltaPhi", "InvariantMass", "abs", "sqrt"];
const MOST_OFFERS = 8;

const field = byId("cut");
let known = [];
let offers = [];
let chosen = 0;

/** The start of a name, which may have an open backtick or colons. Nothing within a text, or after a number. */
function wordBeforeCaret() {
  const open = field.value.slice(0, field.selectionStart).replace(/"[^"]*"|'[^']*'|`[^`]*`/g, " ");
  const word = open.match(/["'`].*$|[\w$.:]+$/)?.[0] ?? "";
  const name = known.some(({ text }) => text.includes(word)) ? word : word.replace(/^[^"'`].*:/, "");
  return /^[`A-Za-z_]/.test(name) && !WORDS.has(name) && !word.includes("::") ? name : "";
}

function show(list, place = 0) {
  [offers, chosen] = [list, place];
  const items = offers.map(({ text, note }, i) => {
    const onmousedown = (event) => {
      event.preventDefault();
      accept(text);
    };
    return make("li", { role: "option", ariaSelected: String(i === chosen), onmousedown }, text, " ", make("small", {}, note));
  });
  byId("completions").replaceChildren(...items);
}

/** Puts `text` at the caret, in place of the `count` characters before it. */
export function insert(text, count = 0) {
  const start = field.selectionStart - count;
  field.focus();
  field.setRangeText(count === 0 && /[\w`)]/.test(field.value[start - 1] ?? "") ? ` && ${text}` : text, start, field.selectionEnd, "end");
  field.dispatchEvent(new Event("input"));
  show([]);
}

const accept = (text) => insert(text, wordBeforeCaret().length);

function offer() {
  const word = wordBeforeCaret();
  const bare = (text) => text.replaceAll("`", "").toLowerCase();
  const rank = ({ text }) => (text === word ? 0 : text.startsWith(word) ? 1 : bare(text).startsWith(bare(word)) ? 2 : 3);
  const fitting = word ? known.filter(({ text }) => bare(text).includes(bare(word))) : [];
  show(fitting.length === 1 && fitting[0].text === word ? [] : fitting.sort((a, b) => rank(a) - rank(b)).slice(0, MOST_OFFERS));
}

function onKey(event) {
  const step = { ArrowDown: 1, ArrowUp: offers.length - 1 }[event.key];
  if (event.key === "Enter" && !event.shiftKey) event.preventDefault();
  if (offers.length === 0) return;
  if (step !== undefined) show(offers, (chosen + step) % offers.length);
  else if (event.key === "Tab" || event.key === "Enter") accept(offers[chosen].text);
  else if (["Escape", "ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key)) return show([]);
  else return;
  event.preventDefault();
}

/** The text behind the field also gives that its height. */
export function markError(message = "") {
  const text = `${field.value} `;
  const [start, end] = placeOfError(field.value, message) ?? [0, 0];
  byId("cut-marks").replaceChildren(text.slice(0, start), make("mark", {}, text.slice(start, end)), text.slice(end));
  field.ariaInvalid = String(message !== "");
}

export function completeWith(columns) {
  known = [
    ...columns.map(({ name, type }) => ({ text: nameInCut(name), note: type })),
    ...FUNCTIONS.map((name) => ({ text: `${name}(`, note: "function" })),
  ];
}

bind(field, "cut", { page: "" });
watch(["cut"], markError);
field.addEventListener("input", () => {
  markError();
  offer();
});
field.addEventListener("keydown", onKey);
for (const kind of ["blur", "mousedown"]) field.addEventListener(kind, () => show([]));
markError();
