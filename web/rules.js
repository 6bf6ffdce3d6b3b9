// The user's rules on this server, and their last firings.
import { request, requestJson } from "./api.js";
import { byId, counted, enable, fillTable, latestOnly } from "./dom.js";

const PATH = "api/v1/rules";
const DRAFT_KEY = "skimdex-rules-draft";
const FIRINGS_SHOWN = 30;
const field = byId("rules");
const run = latestOnly("rules-error");
/** What the server held when the field was last filled or saved, or null before it is known. */
let base = null;
/** What to say while the field holds what was saved. */
let savedStatus = "";
let isSaving = false;
/** Counts the saves, so that a poll that overlaps one is not believed. */
let saves = 0;

/** No rules are no mistake. */
const orNone = (error) => (error.status === 404 ? null : Promise.reject(error));
/** A text field has only line feeds, and blank rules are none. */
const asInField = (text) => (text.trim() ? text.replace(/\r\n?/g, "\n") : "");
const storedRules = async (signal) => asInField((await request(PATH, { signal }).catch(orNone))?.text ?? "");
const isDraft = () => base !== null && asInField(field.value) !== base;

/** The status follows from the texts, so it cannot be left over from an earlier one. */
function showStatus() {
  byId("rules-status").textContent = isSaving ? "Saving…" : isDraft() ? "Not saved" : savedStatus;
  field.readOnly = base === null;
  enable(byId("save-rules"), base !== null && !isSaving);
  if (isDraft()) sessionStorage.setItem(DRAFT_KEY, JSON.stringify({ text: field.value, base }));
  else sessionStorage.removeItem(DRAFT_KEY);
}

export async function updateRules(signal) {
  const { firings, undelivered, trouble } = await requestJson(`${PATH}/firings`, { signal });
  const rows = firings.slice(-FIRINGS_SHOWN).reverse().map(({ time, rule, message }) => [time, rule, message]);
  fillTable(byId("firings"), ["time", "rule", "message"], rows);
  byId("backlog").textContent = undelivered > 0 ? `Actions that wait: ${undelivered}. ${trouble ?? ""}` : rows.length ? "" : "None yet.";
  const savesBefore = isSaving ? -1 : saves;
  const stored = await storedRules(signal);
  if (saves !== savesBefore || stored === base) return;
  // Another token or another program has changed them. What has been typed stays.
  if (!isDraft()) field.value = stored;
  if (asInField(field.value) === stored) base = stored;
  savedStatus = "";
  showStatus();
}

async function save(signal) {
  const text = asInField(field.value);
  const stored = await storedRules(signal);
  if (stored !== base && stored !== text) {
    [base, savedStatus] = [stored, ""];
    throw new Error(`The stored rules have changed, and saving again replaces them. They are:\n${stored || "none"}`);
  }
  const saved = await (text ? requestJson(PATH, { method: "PUT", body: text, signal }) : request(PATH, { method: "DELETE", signal }).catch(orNone));
  [base, savedStatus] = [text, `Saved ${counted(saved?.rules ?? 0, "rule")}`];
}

const draft = JSON.parse(sessionStorage.getItem(DRAFT_KEY));
if (draft) [field.value, base] = [draft.text, draft.base];
showStatus();
field.oninput = showStatus;
byId("save-rules").onclick = async ({ detail: clicks }) => {
  // The second half of a double click must not pass for the consent to replace changed rules.
  if (clicks > 1) return;
  [isSaving, saves] = [true, saves + 1];
  showStatus();
  await run(save);
  isSaving = false;
  showStatus();
};
