// What the editor offers: names, the members of collections, and the values of labels.
import { state } from "./address.js";
import { definitionsOf, nameInCut, textInCut, WORDS } from "./cut_text.js";

const FUNCTIONS = (
  "Sum$ Length$ Min$ Max$ MinIf$ MaxIf$ Alt$ Any All Sum Min Max Mean DeltaR DeltaPhi InvariantMass abs sqrt exp log log10 sin cos tan " +
  "cosh sinh atan2 hypot any all sum prod len min max sorted combinations permutations product zip enumerate replace vector passes"
).split(" ");
const FOUR_VECTOR = "pt eta phi mass px py pz p energy rapidity mt et theta deltaR( deltaphi( deltaeta( deltaangle(".split(" ");
const LABEL_TEST = /([A-Za-z_]\w*)\s*(?:[=!]=|\s(?:not\s+)?in\s*\[(?:\s*(?:"[^"]*"|'[^']*'|[\w.+-]+)\s*,)*)\s*("[^"]*|'[^']*|[\w.+-]*)$/;
const QUOTED = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`/g;
const MOST_OFFERS = 50;

let dataset = null;
/** For each collection, its members as offers. */
let collections = new Map();

export function completeFrom(opened) {
  dataset = opened;
  collections = new Map();
  for (const { name, type, tag } of opened?.columns ?? []) {
    if (tag === "label" || nameInCut(name) !== name) continue;
    for (const { index } of name.matchAll(name.includes(".") ? /\./g : /(?<=^[^_]+)_(?=[A-Za-z])/g)) {
      const owner = name.slice(0, index);
      if (!collections.has(owner)) collections.set(owner, []);
      collections.get(owner).push({ label: name.slice(index + 1), detail: type });
    }
  }
}

function names() {
  const own = [
    ...definitionsOf(state.define).filter(({ name }) => name).map(({ name }) => ({ label: name, detail: "definition" })),
    ...dataset.columns.map(({ name, type, tag }) => ({ label: nameInCut(name), detail: tag === "label" ? "label" : type })),
  ];
  const taken = new Set(own.map(({ label }) => label));
  return [
    ...[...collections].filter(([label, members]) => members.length > 1 && !taken.has(label)).map(([label]) => ({ label, detail: "collection" })),
    ...own,
    ...["sum_of_weights", "entry", "file"].filter((label) => !taken.has(label)).map((label) => ({ label, detail: "built in" })),
    ...FUNCTIONS.map((name) => ({ label: `${name}(`, detail: "function" })),
  ];
}

/** Follows loop variables and definitions to the stored collection that `name` most likely comes from. */
function collectionBehind(name, text, seen = new Set()) {
  if (collections.has(name)) return name;
  if (seen.has(name) || !/^\w+$/.test(name)) return null;
  seen.add(name);
  const stored = dataset.columns.find((column) => column.name === name && column.note.startsWith("= "));
  const source =
    text.match(`\\bfor\\s[\\w\\s,()]*?\\b${name}\\b[\\w\\s,()]*?\\sin\\b(.*)`)?.[1] ??
    text.match(`\\b(?:min|max|sorted)\\((?!.*\\b(?:min|max|sorted)\\(.*lambda\\s+${name}\\s*:)(.*)lambda\\s+${name}\\s*:`)?.[1] ??
    definitionsOf(state.define).find((each) => each.name === name)?.expr ??
    stored?.note;
  for (const word of source?.match(/[A-Za-z_][\w.]*/g) ?? []) {
    const found = collectionBehind(word, `${source}\n${text}`, seen);
    if (found) return found;
  }
  return null;
}

function membersOf(owner, text) {
  const stored = collections.get(collectionBehind(owner, text)) ?? [];
  const isVector = !owner || stored.some(({ label }) => /^p[tx]$/i.test(label));
  const derived = FOUR_VECTOR.filter((label) => isVector && !stored.some((member) => member.label === label));
  return [...stored, ...derived.map((label) => ({ label, detail: "four-vector" }))];
}

/** The length of what follows the caret up to a closing quote, or else to the end of the word. */
function lengthToClose(quote, after) {
  return after.split(quote).length % 2 === 0 ? after.indexOf(quote) + 1 : after.match(/^[\w$]*/)[0].length;
}

/** Returns the part of a word before the caret, the length of its rest, and what could stand there. */
async function candidatesAt(before, after) {
  const [, labelName, value] = before.match(LABEL_TEST) ?? [];
  const label = dataset.columns.find(({ name, tag }) => tag === "label" && name === labelName);
  if (label) {
    const values = await dataset.valuesOf(label.name).catch(() => []);
    const offers = values.map((each) => ({ label: label.type === "text" ? textInCut(each) : each }));
    return [value, /^["']/.test(value) ? lengthToClose(value[0], after) : after.match(/^(?:"[^"]*"|'[^']*'|[\w.]*)/)[0].length, offers];
  }
  const plain = before.replace(QUOTED, " ");
  const unclosed = plain.match(/["'`].*$/s)?.[0];
  if (unclosed) return [unclosed, lengthToClose("`", after), unclosed[0] === "`" ? names() : []];
  const rest = after.match(/^[\w$]*/)[0].length;
  const [, owner = "", member] = plain.match(/(?:(?<![\w.])([A-Za-z_][\w.]*)(?:\[[^[\]]*\])?|[)\]])\.(\w*)$/) ?? [];
  if (member !== undefined) return [member, rest, membersOf(owner, before + after)];
  const word = plain.match(/(?<![\w$.]|::)[A-Za-z_][\w$]*$/)?.[0];
  if (!word || WORDS.has(word)) return ["", 0, []];
  const dotted = after.match(/^[\w$.]*/)[0];
  return [word, dataset.columns.some(({ name }) => name.includes(".") && name.endsWith(dotted)) ? dotted.length : rest, names()];
}

/** Returns the offers at `position`, the best first, each with the part of the text that it replaces. */
export async function offersAt(text, position) {
  if (!dataset) return [];
  const [word, rest, candidates] = await candidatesAt(text.slice(0, position), text.slice(position));
  const bare = (own) => own.replace(/^["'`]|["'`(]$/g, "");
  const [typed, lower] = [bare(word), bare(word).toLowerCase()];
  const rank = ({ label }) => (bare(label) === typed ? 0 : bare(label).startsWith(typed) ? 1 : bare(label).toLowerCase().startsWith(lower) ? 2 : 3);
  const fitting = candidates.filter(({ label }) => label.toLowerCase().includes(lower)).sort((a, b) => rank(a) - rank(b) || a.label.length - b.label.length);
  const [from, end] = [position - word.length, position + rest];
  if (fitting.length === 1 && fitting[0].label === text.slice(from, end)) return [];
  return fitting.slice(0, MOST_OFFERS).map((offer) => ({ ...offer, from, to: offer.label.endsWith("(") && text[end] === "(" ? end + 1 : end }));
}
