// The download of a skim. The server writes the file and gives a ticket, with which the browser streams it to disk.
import { bindChoice, bindText, state, watch } from "./address.js";
import { byId, counted, enable, latestOnly, saveAs, setVisible } from "./dom.js";
import { choiceOf, notFoundText, otherNotices } from "./events.js";
import { showLines } from "./skim_lines.js";

const run = latestOnly("download-error");
let dataset = null;
let isBusy = false;

function sizeText(bytes) {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 4);
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["bytes", "kB", "MB", "GB", "TB"][power]}`;
}

function showStatus(status = "", busy = false) {
  isBusy = busy;
  byId("download-status").textContent = status;
  byId("download-notices").textContent = "";
  byId("progress").hidden = !isBusy;
  setVisible(byId("cancel"), isBusy, byId("download"));
  enable(byId("download"), dataset !== null && !isBusy);
}

const cancel = () => run(async () => showStatus());

function download() {
  return run(async (signal) => {
    const choice = choiceOf(state);
    const parquet = state.format === "parquet";
    const name = `${dataset.name}-skim.${parquet ? "parquet" : "root"}`;
    const subject = choice.list ? " with the pasted ids" : choice.cut.trim() ? ` with ${choice.cut.trim()}` : "";
    showStatus("The server writes it…", true);
    try {
      const { ticket, events, bytes, not_found, notices } = await dataset.ask("download", { ...choice, parquet, branches: [state.branches.trim()] }, signal);
      saveAs(`api/v1/downloads/${ticket}`, name);
      // Only the browser knows when the file is whole.
      showStatus(`${counted(events, "event")}${subject}, ${sizeText(bytes)}. See ${name} in your browser's downloads.`);
      byId("download-notices").textContent = [notFoundText(not_found), ...otherNotices(notices)].join("\n").trim();
    } catch (error) {
      if (!signal.aborted) showStatus();
      throw error;
    }
  });
}

/** A download that is under way goes on, and its message names its own cut. */
function showChoice() {
  const isPicking = Boolean(state.ids.trim());
  byId("download").textContent = isPicking ? "Download the picked events" : "Download";
  byId("picking").textContent = isPicking ? "The pasted ids choose the events of this list and of the skim. The cut does not count there." : "";
  showLines(dataset);
  if (!isBusy) cancel();
}

export function offerSkimOf(opened) {
  dataset = opened;
  cancel();
  showChoice();
}

bindText(byId("branches"), "branches");
bindChoice(byId("format"), "format");
watch(["cut", "define", "ids", "branches", "format"], showChoice);
byId("download").onclick = download;
byId("cancel").onclick = cancel;
