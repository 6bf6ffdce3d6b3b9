// Requests to the server. docs/routes.md describes them.
import { errorOf, reach } from "./network.js";
import { askForToken, currentToken } from "./session.js";

/** A double may be this far from the integer of 64 bits that it stands for. */
const ROUNDING = 4096n;

/** Returns {headers, text, notices}, or throws the server's message. */
export async function request(path, options = {}) {
  for (;;) {
    const token = currentToken();
    const answer = await reach(path, { ...options, token });
    if (answer.status === 200) return { ...answer, notices: JSON.parse(`[${answer.headers.get("Skimdex-Notice") ?? ""}]`) };
    if (answer.status !== 401) throw errorOf(answer);
    if (token === currentToken()) await askForToken();
  }
}

export async function requestJson(path, options) {
  const { text, notices } = await request(path, options);
  return { ...JSON.parse(text), notices };
}

/** JSON Lines, with integers as their texts, since JavaScript would round an id of 64 bits. */
export function exactRows(text) {
  const quoted = text.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g, (word) => (/^-?\d+$/.test(word) ? `"${word}"` : word));
  return quoted.split("\n").filter(Boolean).map((line) => JSON.parse(line));
}

const meansGone = (error) => error.code === "replaced" || error.status === 404;
const within64Bits = (number) => (number < -(2n ** 63n) ? -(2n ** 63n) : number >= 2n ** 64n ? 2n ** 64n - 1n : number);

/** One version. Each request names its fingerprint too, since a dataset that is made again starts its numbers anew. */
export class Dataset {
  #remembered = new Map();
  /** Called when an answer suggests that this version is gone. */
  onDoubt = () => {};

  static async open(name, version, signal) {
    const path = `api/v1/datasets/${encodeURIComponent(name)}`;
    return Object.assign(new Dataset(), await requestJson(version ? `${path}?${new URLSearchParams({ version })}` : path, { signal }), { path });
  }

  /** The address that commands and Python take. */
  get url() {
    return new URL(`${encodeURIComponent(this.name)}@${this.version}`, location.href).href;
  }

  async post(route, values, signal) {
    const body = JSON.stringify({ ...values, version: this.version, fingerprint: this.fingerprint });
    try {
      return await request(`${this.path}/${route}`, { method: "POST", body, signal });
    } catch (error) {
      if (meansGone(error)) this.onDoubt();
      throw error;
    }
  }

  async ask(route, values, signal) {
    const { text, notices } = await this.post(route, values, signal);
    return { ...JSON.parse(text), notices };
  }

  /** Returns "latest", "old" or "gone". */
  async standing() {
    const isServed = (values) =>
      request(`${this.path}/count?${new URLSearchParams({ ...values, fingerprint: this.fingerprint })}`).then(
        () => true,
        (error) => (meansGone(error) ? false : Promise.reject(error)),
      );
    return (await isServed({})) ? "latest" : (await isServed({ version: this.version })) ? "old" : "gone";
  }

  /** Asks once, unless that fails. */
  #once(key, find) {
    if (!this.#remembered.has(key)) {
      this.#remembered.set(key, find());
      this.#remembered.get(key).catch(() => this.#remembered.delete(key));
    }
    return this.#remembered.get(key);
  }

  /** Its `least` is null if there is none. The ends of an integer are a BigInt where a double would round them. */
  rangeOf(expr, isInteger = false) {
    return this.#once(`range ${expr}`, async () => {
      const range = await this.ask("range", { expr });
      for (const [end, sign, test] of [["least", 1n, "<="], ["greatest", -1n, ">="]]) {
        if (!isInteger || range[end] === null || Number.isSafeInteger(range[end])) continue;
        // The server's integers are exact, and their small distance from the rounded end fits a double.
        const near = within64Bits(BigInt(range[end]));
        const distance = `${expr} ${test} ${within64Bits(near + sign * ROUNDING)} ? ${expr} - (${near}) : ${sign * ROUNDING}`;
        range[end] = near + BigInt((await this.ask("range", { expr: distance }))[end]);
      }
      return range;
    });
  }

  valuesOf(label) {
    return this.#once(`label ${label}`, async () => (await this.ask("count", { by: label })).groups.map(({ labels }) => labels[label]).filter(Boolean));
  }

  /** The server reads them from the files, so they are asked for only when a search needs them. */
  titles() {
    return this.#once("titles", async () => {
      const { titles } = await requestJson(`${this.path}/titles?${new URLSearchParams({ version: this.version, fingerprint: this.fingerprint })}`);
      return new Map(Object.entries(titles));
    });
  }
}
