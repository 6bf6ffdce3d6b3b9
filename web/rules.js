// The user's rules on this server, and their last firings.
import { request } from "./api.js";
import { byId, fillTable, latestOnly } from "./dom.js";

const PATH = "api/v1/rules";
const FIRINGS_SHOWN = 30;
const UNSAVED = "Not saved";
const field = byId("rules");
const run = latestOnly("rules-error");
/** What the server held when the field was last filled or saved. */
let base = null;

/** No rules are no mistake. */
const orNone = (error) => (error.status === 404 ? null : Promise.reject(error));

const storedRules = async (signal) => (await (await request(PATH, { signal }).catch(orNone))?.text()) ?? "";

export async function updateRules(signal) {
  field.disabled = byId("save-rules").disabled = base === null;
  const { firings, undelivered, trouble } = await (await request(`${PATH}/firings`, { signal })).json();
  const rows = firings.slice(-FIRINGS_SHOWN).reverse().map(({ time, rule, message }) => [time, rule, message]);
  fillTable(byId("firings"), ["time", "rule", "message"], rows);
  byId("backlog").textContent = undelivered > 0 ? `Actions that wait: ${undelivered}. ${trouble ?? ""}` : rows.length ? "" : "None yet.";
  const known = base;
  const stored = await storedRules(signal);
  // Another token or another program may have changed them. What has been typed stays.
  if (base === known && stored !== base && byId("rules-status").textContent !== UNSAVED) {
    field.value = base = stored;
    byId("rules-status").textContent = "";
  }
  field.disabled = byId("save-rules").disabled = false;
}

field.oninput = () => {
  byId("rules-status").textContent = UNSAVED;
};

byId("save-rules").onclick = () =>
  run(async (signal) => {
    const text = field.value.trim() ? field.value : "";
    const stored = await storedRules(signal);
    if (stored !== base) {
      base = stored;
      byId("rules-status").textContent = UNSAVED;
      throw new Error(`The stored rules have changed, and saving again replaces them. They are:\n${stored || "none"}`);
    }
    const saving = text
      ? request(PATH, { method: "PUT", body: text, signal })
      : request(PATH, { method: "DELETE", signal }).catch(orNone);
    const { rules } = (await (await saving)?.json()) ?? { rules: 0 };
    base = text;
    byId("rules-status").textContent = `Saved ${rules} ${rules === 1 ? "rule" : "rules"}`;
  });
