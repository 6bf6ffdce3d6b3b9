// Requests that outlast a cut in the network.
import { byId } from "./dom.js";

const LONGEST_WAIT_MILLISECONDS = 4000;
const MOST_TRIES_WHEN_BUSY = 5;
const cutOff = new Set();

/** Ends early when the browser is online again, or the request is aborted. */
function pause(milliseconds, signal) {
  const ended = AbortSignal.any([AbortSignal.timeout(milliseconds), ...(signal ? [signal] : [])]);
  return new Promise((resolve) => {
    ended.onabort = resolve;
    addEventListener("online", resolve, { signal: ended });
  });
}

function noteCutOff(request, isCutOff) {
  cutOff[isCutOff ? "add" : "delete"](request);
  byId("offline").hidden = cutOff.size === 0;
}

/** Returns {status, headers, text} once a whole answer has come. Every request of the page may be sent twice. */
export async function reach(path, { signal, token, ...options } = {}) {
  const request = { ...options, signal, cache: "no-store", headers: token ? { Authorization: `Bearer ${token}` } : {} };
  try {
    for (let failures = 0, refusals = 0; ; ) {
      const answer = await fetch(path, request)
        .then(async (response) => ({ status: response.status, headers: response.headers, text: await response.text() }))
        .catch(() => null);
      signal?.throwIfAborted();
      noteCutOff(request, !answer);
      if (answer && !(answer.headers.has("Retry-After") && ++refusals < MOST_TRIES_WHEN_BUSY)) return answer;
      await pause(answer ? 1000 : Math.min(250 * 2 ** failures++, LONGEST_WAIT_MILLISECONDS), signal);
    }
  } finally {
    noteCutOff(request, false);
  }
}

/** Returns the server's message as an Error, with its `status` and `code`. */
export function errorOf({ status, text }) {
  try {
    const { message, code } = JSON.parse(text);
    return Object.assign(new Error(message), { status, code });
  } catch {
    return Object.assign(new Error(`The server says ${status}.`), { status });
  }
}
