// All the state of a view, kept after the # of its address. The token is no part of it.

const TEXTS = ["dataset", "version", "view", "cut", "search", "log", "columns", "page", "ids", "branches", "overlap"];
const listeners = [];

function read() {
  const values = new URLSearchParams(location.hash.slice(1));
  return { ...Object.fromEntries(TEXTS.map((key) => [key, values.get(key) ?? ""])), hist: values.getAll("hist") };
}

export const state = read();

/** The Back button undoes a change that `isStep`. */
export function change(changes, isStep = false) {
  const keys = Object.keys(changes).filter((key) => JSON.stringify(changes[key]) !== JSON.stringify(state[key]));
  Object.assign(state, changes);
  const values = Object.entries(state).flatMap(([key, value]) => [value].flat().filter(Boolean).map((each) => [key, each]));
  history[isStep ? "pushState" : "replaceState"](null, "", `#${new URLSearchParams(values)}`);
  for (const [watched, listener] of listeners) {
    if (watched.some((key) => keys.includes(key))) listener();
  }
}

export function watch(keys, listener) {
  listeners.push([keys, listener]);
}

/** Ties a field to a key. A pause in the typing, or leaving the field, changes the state, along with `others`. */
export function bind(field, key, others = {}) {
  let timer;
  const take = () => {
    clearTimeout(timer);
    if (field.value !== state[key]) change({ [key]: field.value, ...others });
  };
  const show = () => {
    if (field.value !== state[key]) field.value = state[key];
  };
  field.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(take, 150);
  });
  field.addEventListener("blur", take);
  watch([key], show);
  show();
}

addEventListener("hashchange", () => change(read()));
