// The little that the page must know of the cut language. The server does all the parsing.

export const WORDS = new Set(["and", "or", "not", "in", "true", "false", "inf", "nan", "file"]);

/** As a cut must spell it. */
export const nameInCut = (name) => (/^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$/.test(name) && !WORDS.has(name) ? name : `\`${name}\``);

/** The words and operators that stand outside all brackets and quotes. */
function* outerTokens(cut) {
  let depth = 0;
  for (const match of cut.matchAll(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`|[\w$.]+|&&|\|\||\S/g)) {
    if (match[0] === "(" || match[0] === "[") ++depth;
    else if (match[0] === ")" || match[0] === "]") --depth;
    else if (depth === 0) yield match;
  }
}

const isLooserThanAnd = (cut) => [...outerTokens(cut)].some(([token]) => ["||", "or", "?"].includes(token));

/**
 * Each operand of the outermost &&, and the cut as far as its end. The operands cannot stand alone: on arrays,
 * `a > 1 && b > 1` needs one element with both.
 */
export function stepsOf(cut) {
  const joints = isLooserThanAnd(cut) ? [] : [...outerTokens(cut)].filter(([token]) => token === "&&" || token === "and");
  const starts = [0, ...joints.map((joint) => joint.index + joint[0].length)];
  const ends = [...joints.map((joint) => joint.index), cut.length];
  return ends.map((end, i) => ({ term: cut.slice(starts[i], end).trim(), soFar: cut.slice(0, end) })).filter((step) => step.term);
}

/** The range takes the place of the last one on the same expression. */
export function withRange(cut, expr, low, high, isArray) {
  const operand = [...outerTokens(expr)].length > 1 || /^[([]/.test(expr) ? `(${expr})` : expr;
  const termOf = (from, to) => (isArray ? `Any(${from} <= ${operand} < ${to})` : `${from} <= ${operand} < ${to}`);
  const isRange = (term) => term === termOf(...(term.match(/([-+.\de]+) <= .* < ([-+.\de]+)/) ?? []).slice(1));
  const terms = stepsOf(cut).map(({ term }) => (isLooserThanAnd(term) ? `(${term})` : term));
  const replaced = terms.findLastIndex(isRange);
  return [...terms.filter((_, i) => i !== replaced), termOf(low, high)].join(" && ");
}

/** The characters that an error's carets point to, as [start, end]. */
export function placeOfError(cut, message) {
  const [, excerpt, indent, marks] = message.match(/\n {2}(.*)\n {2}( *)(\^~*)$/) ?? [];
  const dots = excerpt?.startsWith("...") ? 3 : 0;
  const start = marks ? cut.replace(/\s/g, " ").indexOf(excerpt.slice(dots).replace(/\.\.\.$/, "")) : -1;
  return start < 0 ? null : [start - dots + indent.length, start - dots + indent.length + marks.length];
}
