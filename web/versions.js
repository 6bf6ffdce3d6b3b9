// Which version the page shows. It keeps to one, so that its answers agree, and calls it the latest only while it is.
import { change, state } from "./address.js";
import { byId, fillChoices, setVisible } from "./dom.js";

let dataset = null;
let reopen = null;
let isChecking = false;

function show(isLatest) {
  const numbers = (dataset?.versions ?? []).filter(({ expired }) => !expired).map(({ version }) => version);
  const own = String(dataset?.version ?? state.version);
  const choices = [...new Set([...numbers.map(String), own])].filter(Boolean).sort((a, b) => b - a).map((version) => [version, `version ${version}`]);
  const follows = isLatest && !state.version;
  fillChoices(byId("version"), [["", follows && dataset ? `latest (${own})` : "latest"], ...choices], follows ? "" : own);
  setVisible(byId("newer"), dataset !== null && !isLatest && !state.version, byId("dataset"));
}

/** `onReopen` opens the dataset of the address anew. */
export function showVersions(opened, onReopen) {
  [dataset, reopen] = [opened, onReopen];
  if (opened) opened.onDoubt = checkVersion;
  show(true);
}

/** Asks whether the version is still the latest, and still there. */
export async function checkVersion() {
  const shown = dataset;
  if (!shown || isChecking) return;
  isChecking = true;
  // A server that fails says nothing of the version, and the next check asks again.
  const standing = await shown.standing().catch(() => null);
  isChecking = false;
  if (shown !== dataset || standing === null) return;
  if (standing !== "gone") return show(standing === "latest");
  byId("reopened").textContent = `Version ${shown.version} of ${shown.name}, which this page showed, was deleted or made again. The page has dropped its answers.`;
  reopen();
}

byId("version").onchange = ({ target }) => (target.value === state.version ? reopen() : change({ version: target.value, page: "" }));
byId("newer").onclick = () => reopen();
