// The download of a skim, and the lines that do the same in a shell and in Python.
import { bind, state, watch } from "./address.js";
import { hasToken, noticesOf } from "./api.js";
import { byId, latestOnly } from "./dom.js";
import { choice } from "./events.js";

const run = latestOnly("download-error");

const shellWord = (word) => (/^[\w./,:@=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;
const branchList = () => state.branches.split(",").map((glob) => glob.trim()).filter(Boolean);

export function showLines(dataset) {
  const url = new URL(`${encodeURIComponent(dataset.name)}@${dataset.version}`, location.href).href;
  const { cut, list } = choice();
  const branches = branchList();
  byId("download").textContent = list ? "Download the picked events" : "Download";
  byId("picking").textContent = list ? "The pasted ids choose the events of this list and of the skim. The cut does not count there." : "";
  const ids = list?.trim().split("\n").map((line) => line.trim());
  const isShort = ids?.length <= 5 && ids.every((id) => /^\d+(:\d+)*$/.test(id));
  const comments = [hasToken() && "# Set SKIMDEX_TOKEN to your token.", list && !isShort && "# Save the ids as ids.txt."];
  // A cut that starts with a minus would be taken for an option.
  const cutWords = cut?.trim() ? [cut.startsWith("-") ? ` ${cut}` : cut] : [];
  const output = ["-o", "skim.root", ...(branches.length ? [`--branches=${branches}`] : [])];
  const commands = list
    ? [["pick", url, ...(isShort ? ids : ["--list", "ids.txt"]), ...output]]
    : [["count", url, ...cutWords], ["skim", url, ...cutWords, ...output]];
  const quoted = JSON.stringify;
  const python = [
    "import skimdex",
    `dataset = skimdex.open(${quoted(url)})`,
    `events = dataset.${list ? `pick(${quoted(isShort ? ids : "@ids.txt")})` : `select(${quoted(cut)})`}`,
    `events.skim("skim.root"${branches.length ? `, branches=${quoted(branches)}` : ""})`,
  ];
  const lines = (own) => [...comments.filter(Boolean), ...own].join("\n");
  byId("shell").textContent = lines(commands.map((words) => ["skimdex", ...words].map(shellWord).join(" ")));
  byId("python").textContent = lines(python);
}

function showProgress(status, { isBusy = false, share = null } = {}) {
  byId("download-status").textContent = status;
  byId("download").hidden = isBusy;
  byId("cancel").hidden = byId("progress").hidden = !isBusy;
  if (share === null) byId("progress").removeAttribute("value");
  else byId("progress").value = share;
}

async function fetchSkim(dataset, signal) {
  showProgress("The server writes it…", { isBusy: true });
  const response = await dataset.post("skim.root", { ...choice(), branches: branchList() }, signal);
  byId("download-notices").textContent = noticesOf(response);
  const size = Number(response.headers.get("Content-Length"));
  let received = 0;
  const counter = new TransformStream({
    transform(chunk, controller) {
      received += chunk.length;
      showProgress(`${megabytes(received)} of ${megabytes(size)}`, { isBusy: true, share: size ? received / size : null });
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(counter, { signal })).blob();
}

function clearMessages() {
  for (const id of ["download-error", "download-notices", "download-status"]) byId(id).textContent = "";
}

export function download(dataset) {
  clearMessages();
  return run(async (signal) => {
    const subject = choice().list ? "the picked events" : state.cut.trim() || "all events";
    let status = "";
    try {
      const blob = await fetchSkim(dataset, signal);
      const href = URL.createObjectURL(blob);
      Object.assign(document.createElement("a"), { href, download: `${dataset.name}-skim.root` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      status = `Saved ${megabytes(blob.size)} of ${subject}.`;
    } finally {
      showProgress(status);
    }
  });
}

bind(byId("branches"), "branches");
watch(["dataset", "version", "cut", "ids", "branches"], clearMessages);
byId("cancel").onclick = () => run(async () => {});
