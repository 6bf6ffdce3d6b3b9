// The user's rules on this server, and their last firings.
import { request } from "./api.js";
import { byId, fillTable, latestOnly } from "./dom.js";

const PATH = "api/v1/rules";
const FIRINGS_SHOWN = 30;
const field = byId("rules");
const run = latestOnly("rules-error");
let isLoaded = false;

/** No rules are no mistake. */
const orNone = (error) => (error.status === 404 ? null : Promise.reject(error));

export async function updateRules(signal) {
  field.disabled = byId("save-rules").disabled = !isLoaded;
  const { firings, undelivered, trouble } = await (await request(`${PATH}/firings`, { signal })).json();
  const rows = firings.slice(-FIRINGS_SHOWN).reverse().map(({ time, rule, message }) => [time, rule, message]);
  fillTable(byId("firings"), ["time", "rule", "message"], rows);
  byId("backlog").textContent = undelivered > 0 ? `Actions that wait: ${undelivered}. ${trouble ?? ""}` : rows.length ? "" : "None yet.";
  if (isLoaded) return;
  field.value = (await (await request(PATH, { signal }).catch(orNone))?.text()) ?? "";
  isLoaded = true;
  field.disabled = byId("save-rules").disabled = false;
}

field.oninput = () => {
  byId("rules-status").textContent = "Not saved";
};

byId("save-rules").onclick = () =>
  run(async (signal) => {
    const saving = field.value.trim()
      ? request(PATH, { method: "PUT", body: field.value, signal })
      : request(PATH, { method: "DELETE", signal }).catch(orNone);
    const { rules } = (await (await saving)?.json()) ?? { rules: 0 };
    byId("rules-status").textContent = `Saved ${rules} ${rules === 1 ? "rule" : "rules"}`;
  });
