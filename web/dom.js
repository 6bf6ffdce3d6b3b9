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

export const whole = (number) => number.toLocaleString("en-US");
export const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
export const rounded = (number) => String(Number.isInteger(number) ? number : Number(number.toPrecision(4)));
export const percent = (part, all) => (all > 0 ? `${rounded((100 * part) / all)}%` : "");

/** Runs one piece of work at a time: a new one aborts the last. What it throws is shown in the element `errorId`. */
export function latestOnly(errorId) {
  let controller = new AbortController();
  return async (work) => {
    controller.abort();
    const { signal } = (controller = new AbortController());
    try {
      await work(signal);
      if (!signal.aborted) byId(errorId).textContent = "";
    } catch (error) {
      if (!signal.aborted) byId(errorId).textContent = error.message;
    }
  };
}
