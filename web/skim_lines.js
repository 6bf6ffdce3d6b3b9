// The lines that write the page's skim in a shell and in Python.
import { state } from "./address.js";
import { byId } from "./dom.js";
import { choiceOf } from "./events.js";
import { currentToken } from "./session.js";

const quoted = JSON.stringify;
const shellWord = (word) => (/^[\w./,:@=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** Splits at the commas outside brackets, since Parquet takes expressions too. */
function branchList() {
  const items = [""];
  let depth = 0;
  for (const character of state.branches) {
    depth += "([".includes(character) - ")]".includes(character);
    if (character === "," && depth <= 0) items.push("");
    else items[items.length - 1] += character;
  }
  return items.map((item) => item.trim()).filter(Boolean);
}

function shellLines(url, { cut, define }, ids, branches) {
  const names = define.flatMap((each) => ["--define", each]);
  // A cut that starts with a minus would be taken for an option.
  const cutWords = cut?.trim() ? [cut.startsWith("-") ? ` ${cut}` : cut] : [];
  const parquet = ["-o", "skim.parquet", `--columns=${branches.length ? branches : "*"}`, ...names];
  const root = ["-o", "skim.root", ...(branches.length ? [`--branches=${branches}`] : []), ...names];
  const pick = ["pick", url, ...(ids?.length ? ids : ["--list", "ids.txt"])];
  const count = ["count", url, ...cutWords, ...names];
  const commands = {
    root: ids ? [[...pick, ...root]] : [count, ["skim", url, ...cutWords, ...root]],
    parquet: ids ? [[...pick, "-o", "picked.root"], ["select", "picked.root", ...parquet]] : [count, ["select", url, ...cutWords, ...parquet]],
  };
  return commands[state.format === "parquet" ? "parquet" : "root"].map((words) => ["skimdex", ...words].map(shellWord).join(" "));
}

function pythonLines(url, { cut, define }, ids, branches) {
  const names = define.length ? `, define=${quoted(Object.fromEntries(define.map((each) => each.split(/=(.*)/s))))}` : "";
  const isParquet = state.format === "parquet";
  return [
    "import skimdex",
    `dataset = skimdex.open(${quoted(url)}${names})`,
    `events = dataset.${ids ? `pick(${quoted(ids.length ? ids : "@ids.txt")})` : `select(${quoted(cut)})`}`,
    isParquet ? `events.save("skim.parquet", ${quoted(branches.length ? branches : ["*"])})` : `events.skim("skim.root"${branches.length ? `, branches=${quoted(branches)}` : ""})`,
  ];
}

export function showLines(dataset) {
  const choice = choiceOf(state);
  const listed = choice.list?.trim().split("\n").map((line) => line.trim());
  // No ids stand for a list that is too long or too odd to write out.
  const ids = listed && (listed.length <= 5 && listed.every((id) => /^\d+(:\d+)*$/.test(id)) ? listed : []);
  const comments = [currentToken() && "# Set SKIMDEX_TOKEN to your token.", ids?.length === 0 && "# Save the ids as ids.txt."].filter(Boolean);
  for (const [id, linesOf] of [["shell", shellLines], ["python", pythonLines]]) {
    byId(id).textContent = dataset ? [...comments, ...linesOf(dataset.url, choice, ids, branchList())].join("\n") : "";
  }
}
