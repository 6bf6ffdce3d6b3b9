// Elements are made only here, and strings become text nodes, so nothing from a file is ever read as HTML.

export const byId = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** A cell is text, or an element. */
export function fillTable(table, head, rows) {
  const rowOf = (tag, cells) => make("tr", {}, ...cells.map((cell) => make(tag, {}, cell)));
  table.replaceChildren(...(rows.length ? [rowOf("th", head), ...rows.map((row) => rowOf("td", row))] : []));
}

/** Each choice is [value, text]. Equal choices are left alone, so that an open list stays open. */
export function fillChoices(select, choices, value) {
  const old = [...select.options].map((option) => [option.value, option.textContent]);
  if (JSON.stringify(old) !== JSON.stringify(choices)) select.replaceChildren(...choices.map(([own, text]) => make("option", { value: own }, text)));
  select.value = value;
}

/** A button that is really disabled would lose the keyboard's focus. This one only ignores clicks. */
export function enable(button, isEnabled) {
  button.ariaDisabled = String(!isEnabled);
}

addEventListener("click", (event) => event.target.closest?.("[aria-disabled=true]") && event.stopPropagation(), true);

/** If an element that is hidden has the keyboard's focus, `heir` gets that. */
export function setVisible(element, isVisible, heir) {
  if (!isVisible && element.contains(document.activeElement)) heir.focus({ preventScroll: true });
  element.hidden = !isVisible;
}

export const saveAs = (href, name) => make("a", { href, download: name }).click();

export const whole = (number) => number.toLocaleString("en-US");
export const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
export const rounded = (number) => String(Number.isInteger(number) ? number : Number(number.toPrecision(4)));

/** Only all is 100%. */
export function percent(part, all) {
  if (!(all > 0)) return "";
  const share = rounded((100 * part) / all);
  return share === "100" && part < all ? ">99.99%" : `${share}%`;
}

/** Runs one piece of work at a time: a new one aborts the last. What it throws is shown in the element `errorId`. */
export function latestOnly(errorId, { keepsError = false } = {}) {
  let controller = new AbortController();
  return async (work) => {
    controller.abort();
    const { signal } = (controller = new AbortController());
    if (!keepsError) byId(errorId).textContent = "";
    try {
      await work(signal);
      if (!signal.aborted) byId(errorId).textContent = "";
    } catch (error) {
      if (!signal.aborted && byId(errorId).textContent !== error.message) byId(errorId).textContent = error.message;
    }
  };
}
