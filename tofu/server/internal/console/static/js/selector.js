// @ts-check
// Picks Workspaces by their labels.

/** @typedef {Record<string, string>} Labels */

const setTerm = /^([^\s,=!]+)\s+(in|notin)\s*\(([^()]*)\)?/;
const plainTerm = /^(!?)\s*([^\s,=!]*)\s*(!=|==?|!$)?\s*/;

/**
 * Reads terms between commas or spaces: key=value, key!=value, key in (a,b), key notin (a,b), key or !key.
 * A value may hold commas and spaces too, so it is the longest that some Workspace has for its key.
 * @param {string} text
 * @param {Labels[]} known
 * @returns {(labels: Labels) => boolean}
 */
export function selector(text, known) {
  /** @type {{key: string, values?: string[], negated: boolean}[]} */
  const terms = [];
  let rest = text.replace(/^[\s,]+/, "");
  while (rest) {
    const set = setTerm.exec(rest);
    if (set) {
      terms.push({ key: set[1], values: set[3].split(",").map((value) => value.trim()), negated: set[2] === "notin" });
      rest = rest.slice(set[0].length);
    } else {
      const [start, not, key, operator] = plainTerm.exec(rest) ?? [rest, "", rest];
      const value = operator ? valueAtStart(rest.slice(start.length), known.map((labels) => labels[key])) : "";
      terms.push({ key, values: operator ? [value] : undefined, negated: Boolean(not) || Boolean(operator?.startsWith("!")) });
      rest = rest.slice(start.length + value.length);
    }
    rest = rest.replace(/^[\s,]+/, "");
  }
  return (labels) => terms.every(({ key, values, negated }) => (Object.hasOwn(labels, key) && (!values || values.includes(labels[key]))) !== negated);
}

/**
 * @param {string} text
 * @param {unknown[]} known
 */
function valueAtStart(text, known) {
  let [longest] = text.split(/[\s,]/, 1);
  for (const value of known) {
    if (typeof value === "string" && value.length > longest.length && text.startsWith(value) && /^([\s,]|$)/.test(text.slice(value.length))) longest = value;
  }
  return longest;
}
