// The little that the page must know of the cut language. The server does all the parsing.

const OPERATOR_WORDS = new Set(["and", "or", "not", "in", "if", "else", "for", "is", "lambda"]);
export const WORDS = new Set([...OPERATOR_WORDS, "true", "false", "inf", "nan", "file"]);
const TOKEN = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`|[\w$.]+|&&|\|\||::|\S/g;

/** As a cut must spell it. */
export const nameInCut = (name) => (/^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$/.test(name) && !WORDS.has(name) ? name : `\`${name}\``);
export const textInCut = (text) => `"${text.replace(/["\\]/g, "\\$&")}"`;

/** The words and operators that stand outside all brackets and quotes. */
function outerTokens(cut) {
  let depth = 0;
  return [...cut.matchAll(TOKEN)].filter(([token]) => {
    if (token === "(" || token === "[") ++depth;
    else if (token === ")" || token === "]") --depth;
    else return depth === 0;
    return false;
  });
}

const isLooserThanAnd = (cut) => outerTokens(cut).some(([token]) => ["||", "or", "?", "if"].includes(token));
const asTerm = (cut) => (isLooserThanAnd(cut) ? `(${cut})` : cut);

/**
 * Each operand of the outermost &&, and the cut as far as its end. The operands cannot stand alone: on arrays,
 * `a > 1 && b > 1` needs one element with both.
 */
export function stepsOf(cut) {
  const joints = isLooserThanAnd(cut) ? [] : outerTokens(cut).filter(([token]) => token === "&&" || token === "and");
  const starts = [0, ...joints.map((joint) => joint.index + joint[0].length)];
  const ends = [...joints.map((joint) => joint.index), cut.length];
  return ends.map((end, i) => ({ term: cut.slice(starts[i], end).trim(), soFar: cut.slice(0, end).trim() })).filter((step) => step.term);
}

/** Returns the axes of `y:x`, with x first. */
export function axesOf(expr) {
  const axes = [];
  let [start, conditionals] = [0, 0];
  for (const { 0: token, index } of outerTokens(expr)) {
    if (token === "?") ++conditionals;
    if (token !== ":" || conditionals-- > 0) continue;
    axes.unshift(expr.slice(start, index).trim());
    [start, conditionals] = [index + 1, 0];
  }
  return [expr.slice(start).trim(), ...axes];
}

/** Adds ranges, each {expr, low, high, isArray}, in the place of the last ones on the same expressions. */
export function withRanges(cut, ranges) {
  const operandOf = (expr) => (outerTokens(expr).length > 1 || /^[([]/.test(expr) ? `(${expr})` : expr);
  const testOf = ({ expr, low, high }) => `${low} <= ${operandOf(expr)} < ${high}`;
  const arrays = ranges.filter(({ isArray }) => isArray);
  const added = [...ranges.filter(({ isArray }) => !isArray).map(testOf), ...(arrays.length ? [`Any(${arrays.map(testOf).join(" && ")})`] : [])];
  const shapeOf = (term) => term.replace(/(?<=^|^Any\(|&& )-?\d[-+.\de]*(?= <= )|(?<= < )-?\d[-+.\de]*(?=\)?$| &&)/g, "#");
  const terms = stepsOf(cut).map(({ term }) => asTerm(term));
  const replaced = added.map((own) => terms.findLastIndex((term) => shapeOf(term) === shapeOf(own)));
  return [...terms.filter((_, i) => !replaced.includes(i)), ...added].join(" && ");
}

const isOperand = (token, pattern) => token !== undefined && pattern.test(token) && !OPERATOR_WORDS.has(token);
const endsOperand = (text) => isOperand(text.match(TOKEN)?.at(-1), /[\w$.)\]"'`]$/);
const startsOperand = (text) => isOperand(text.match(TOKEN)?.[0], /^[\w("'`!]/);

/** Returns the change that puts `name` where a value is awaited: at the selection, or else in a new last term. */
export function insertionOf(name, cut, { from, to }) {
  const spaced = (before) => (/[^\s([!]$/.test(before) ? ` ${name}` : name);
  const [before, after] = [cut.slice(0, from), cut.slice(to)];
  const isInToken = [...cut.matchAll(TOKEN)].some(({ 0: token, index }) => index < from && from < index + token.length);
  if (!isInToken && !endsOperand(before) && !startsOperand(after)) return { from, to, insert: spaced(before) + (/^\w/.test(after) ? " " : "") };
  if (!endsOperand(cut)) return { from: cut.length, to: cut.length, insert: spaced(cut) };
  return { from: 0, to: cut.length, insert: `${asTerm(cut.trim())} && ${name}` };
}

/** Parses lines of NAME = EXPRESSION. An indented line goes on with the one above. A wrong line has no `name`. */
export function definitionsOf(text) {
  const definitions = [];
  for (const { 0: line, index } of text.matchAll(/^.*\S.*$/gm)) {
    if (line.trimStart().startsWith("#")) continue;
    const [, name, expr = line] = line.match(/^\s*([A-Za-z_]\w*)\s*=(?!=)(.*)/) ?? [];
    if (!name && /^\s/.test(line) && definitions.length) definitions.at(-1).expr += ` ${line.trim()}`;
    else definitions.push({ name, expr: expr.trim(), start: index });
  }
  return definitions;
}

/** As the parameter `define` takes them. A wrong line is left for the server to refuse. */
export const definitionItems = (text) => definitionsOf(text).map(({ name, expr }) => (name ? `${name}=${expr}` : expr));

/** Finds the characters of `text`, from `first` on, that an error's carets point to. It then needs no excerpt. */
export function locateError(message, text, first = 0) {
  const [all, excerpt, indent, marks] = message.match(/\n {2}(.*)\n {2}( *)(\^~*)$/) ?? [];
  const dots = excerpt?.startsWith("...") ? 3 : 0;
  const start = marks ? text.replace(/\s/g, " ").indexOf(excerpt.slice(dots).replace(/\.\.\.$/, "").trimEnd(), first) : -1;
  if (start < 0) return { message };
  // A mark past the end, where something is missing, goes under the last character.
  const from = Math.max(Math.min(start - dots + indent.length, text.trimEnd().length - 1), 0);
  return { message: message.slice(0, -all.length), from, to: Math.min(from + marks.length, text.length) };
}
