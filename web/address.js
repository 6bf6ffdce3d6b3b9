// All the state of a view, kept after the # of its address. The token is no part of it.

const TEXTS = ["dataset", "version", "view", "cut", "define", "weight", "by", "style", "log", "alone", "search", "columns", "page", "ids", "branches", "format", "overlap"];
const LISTS = ["hist", "bins"];
const TYPING_DELAY_MILLISECONDS = 150;
/** Typing that goes on after this long a pause is a new step for the Back button. */
const STEP_PAUSE_MILLISECONDS = 1500;

const listeners = [];
/** The Typing whose text has not reached the state yet, and the one that made the last step and may still add to it. */
let pending = null;
let lastTyping = null;

export function stateOf(hash) {
  const values = new URLSearchParams(hash.slice(1));
  return Object.fromEntries([...TEXTS.map((key) => [key, values.get(key) ?? ""]), ...LISTS.map((key) => [key, [...new Set(values.getAll(key))]])]);
}

export const state = stateOf(location.hash);

function apply(changes, isStep) {
  const keys = Object.keys(changes).filter((key) => JSON.stringify(changes[key]) !== JSON.stringify(state[key]));
  if (keys.length === 0) return;
  Object.assign(state, changes);
  const values = Object.entries(state).flatMap(([key, value]) => [value].flat().filter(Boolean).map((each) => [key, each]));
  history[isStep ? "pushState" : "replaceState"](null, "", `#${new URLSearchParams(values)}`);
  for (const [watched, listener] of listeners) {
    if (watched.some((key) => keys.includes(key))) listener();
  }
}

/** Makes one step, which the Back button undoes. */
export function change(changes) {
  pending?.take();
  lastTyping = null;
  apply(changes, true);
}

/** Changes the current step, for what the user did not ask for. */
export const amend = (changes) => apply(changes, false);

export function watch(keys, listener) {
  listeners.push([keys, listener]);
}

/** Takes what is typed for one key into the state, along with `others`. One spell of typing is one step. */
export class Typing {
  #timer;
  #lastTime = 0;
  #text = "";

  constructor(key, others = {}) {
    Object.assign(this, { key, others });
  }

  /** A text that `wasComplete` before this edit ends its step, if the user has paused on it. */
  add(text, wasComplete = true) {
    if (pending !== this) pending?.take();
    if (wasComplete && performance.now() - this.#lastTime > STEP_PAUSE_MILLISECONDS) this.finish();
    [pending, this.#text, this.#lastTime] = [this, text, performance.now()];
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.take(), TYPING_DELAY_MILLISECONDS);
  }

  take() {
    if (pending !== this) return;
    pending = null;
    if (this.#text === state[this.key]) return;
    const isStep = lastTyping !== this;
    lastTyping = this;
    apply({ [this.key]: this.#text, ...this.others }, isStep);
  }

  finish() {
    this.take();
    if (lastTyping === this) lastTyping = null;
  }
}

/** Calls `show` now, when the key changes, and after Back, which also drops text that had not reached the state. */
export function mirror(key, show) {
  watch([key], show);
  addEventListener("hashchange", show);
  show();
}

/** Ties a text field to a key. */
export function bindText(field, key, others = {}) {
  const typing = new Typing(key, others);
  field.addEventListener("input", () => typing.add(field.value));
  for (const kind of ["blur", "change"]) field.addEventListener(kind, () => typing.finish());
  mirror(key, () => field.value !== state[key] && (field.value = state[key]));
}

export function bindChoice(select, key) {
  select.onchange = () => change({ [key]: select.value });
  mirror(key, () => (select.value = state[key]));
}

addEventListener("hashchange", () => {
  pending = lastTyping = null;
  // A search is no step, so Back leaves it.
  const next = stateOf(location.hash);
  amend({ ...next, search: state.search || next.search });
});
