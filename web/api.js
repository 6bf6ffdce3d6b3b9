// Requests to the server. docs/routes.md describes them.
import { byId } from "./dom.js";

const TOKEN_KEY = "skimdex-token";
let login = null;

/** All requests that are refused meanwhile wait for the same answer. */
function askForToken(cause) {
  login ??= new Promise((resolve) => {
    const dialog = byId("login");
    byId("login-cause").textContent = cause;
    byId("token").value = "";
    dialog.onclose = () => {
      // A header holds no other characters.
      sessionStorage.setItem(TOKEN_KEY, byId("token").value.trim().replace(/[^!-~]/g, "?"));
      login = null;
      resolve();
    };
    dialog.showModal();
  });
  return login;
}

export const hasToken = () => Boolean(sessionStorage.getItem(TOKEN_KEY));

/** Throws the server's message, with the `status`. */
export async function request(path, options = {}) {
  for (let tries = 1; ; ++tries) {
    const token = sessionStorage.getItem(TOKEN_KEY);
    const headers = token ? { Authorization: `Bearer ${token}` } : {};
    const response = await fetch(path, { ...options, headers }).catch(() => {
      throw new Error("The server cannot be reached.");
    });
    if (response.ok) return response;
    const { message } = await response.json().catch(() => ({ message: `The server says ${response.status}.` }));
    if (response.status === 401) {
      if (token === sessionStorage.getItem(TOKEN_KEY)) {
        await askForToken(token ? "That token is not known." : "This server needs a token. Its operator can give you one.");
      }
    } else if (response.headers.has("Retry-After") && tries < 5) {
      await new Promise((resolve) => setTimeout(resolve, 1000));
    } else {
      throw Object.assign(new Error(message), { status: response.status });
    }
  }
}

export const noticesOf = (response) => JSON.parse(`[${response.headers.get("Skimdex-Notice") ?? ""}]`).join("\n");

/** JSON Lines, with integers as their texts, since JavaScript would round an id of 64 bits. */
export function exactRows(text) {
  const quoted = text.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g, (word) => (/^-?\d+$/.test(word) ? `"${word}"` : word));
  return quoted.split("\n").filter(Boolean).map((line) => JSON.parse(line));
}

/** One version, so that all answers on the page agree. */
export class Dataset {
  #ranges = new Map();

  static async open(name, version, signal) {
    const path = `api/v1/datasets/${encodeURIComponent(name)}`;
    const response = await request(version ? `${path}?${new URLSearchParams({ version })}` : path, { signal });
    return Object.assign(new Dataset(), await response.json(), { path });
  }

  post(route, values, signal) {
    const body = JSON.stringify({ ...values, version: this.version });
    return request(`${this.path}/${route}`, { method: "POST", body, signal });
  }

  async ask(route, values, signal) {
    const response = await this.post(route, values, signal);
    return { ...(await response.json()), notices: noticesOf(response) };
  }

  /** It costs a scan, so it is asked for once. Its `least` is null if there is none. */
  rangeOf(expr) {
    if (!this.#ranges.has(expr)) this.#ranges.set(expr, this.ask("range", { expr }).catch(() => ({ least: null })));
    return this.#ranges.get(expr);
  }
}
