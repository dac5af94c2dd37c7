// @ts-check
// Parts a plan's text into blocks. Which lines are changes is for the server's marks to say.

/** @import {Change, Review} from "./schema.js" */

/**
 * @typedef {{text: string, mark: string}} Line
 * @typedef {keyof typeof actions} Action
 * @typedef {{action?: Action, address?: string, title: string, lines: Line[], undoesDrift?: boolean}} Block
 *   A resource, the outputs or, with no action, a remark on the whole plan.
 */

/** What a block can do, the gravest first. */
export const actions = {
  destroy: "Destroy", replace: "Replace", change: "Update", add: "Create", import: "Import", move: "Move", forget: "Forget",
  read: "Read", other: "Other", outputs: "Outputs", outside: "Changed outside",
};

/** @type {Record<string, Action | undefined>} */
export const actionOfMark = { "+": "add", "-": "destroy", "~": "change", "!": "replace", "<": "read" };

/** @type {Record<string, Action | undefined>} */
const actionOfChange = { create: "add", delete: "destroy", update: "change", replace: "replace", "forget-and-create": "replace", forget: "forget" };

/** An address has no space outside its quoted keys. */
const heading = /^ {2}# ((?:[^\s"]|"(?:[^"\\]|\\.)*")+(?: \(deposed object \w+\))?) (.*)$/;

/**
 * @param {Review} review
 * @returns {Block[]}
 */
export function blocksOf({ diff, marks = "", changes = [] }) {
  /** @type {Map<string, Change>} A plain move is headed by the address that it leaves. */
  const byAddress = new Map(changes.map((c) =>
    [(c.action === "no-op" && c.previousAddress || c.address) + (c.deposed ? ` (deposed object ${c.deposed})` : ""), c]));
  // The server's remarks on these say what their blocks' tags do, and the page has the totals.
  const undoing = changes.filter((c) => c.undoesDrift).map((c) => `  # (${c.address} was changed outside`);
  const repeats = (/** @type {Line} */ { text }) => text.startsWith("Plan: ") || text.startsWith("  # (") && undoing.some((start) => text.startsWith(start));
  return paragraphs(diff, marks).filter(([first]) => !repeats(first)).map((lines) => block(lines, byAddress));
}

/**
 * An empty line ends a paragraph unless the resource goes on after it, further indented.
 * @param {string} diff
 * @param {string} marks
 */
function paragraphs(diff, marks) {
  /** @type {Line[][]} */
  const found = [];
  const texts = diff.split("\n");
  texts.forEach((text, i) => {
    if (!texts[i - 1] && /^(\S| {2}# )/.test(text) || !found.length && text) found.push([]);
    found.at(-1)?.push({ text, mark: marks[i] ?? " " });
  });
  return found.map((lines) => lines.slice(0, lines.findLastIndex((line) => line.text) + 1));
}

/**
 * @param {Line[]} paragraph
 * @param {Map<string, Change>} changes It is empty for a plan that was stored without them.
 * @returns {Block}
 */
function block(paragraph, changes) {
  const [first, ...lines] = paragraph;
  if (first.mark !== "#" || !lines.length) return { title: paragraph.map((line) => line.text.replace(/^ {2}# /, "")).join(" "), lines: [] };
  const [, address, title] = heading.exec(first.text) ?? [];
  if (!address) return { action: "outputs", title: "Changes to outputs", lines };
  if (title === "has changed" || title === "has been deleted") return { action: "outside", address, title: title + " outside OpenTofu", lines };
  const change = changes.get(address);
  const marked = actionOfMark[lines.find((line) => actionOfMark[line.mark])?.mark ?? ""];
  const untouched = change?.action === "no-op" && (change.importing ? "import" : "move");
  return { action: untouched || actionOfChange[change?.action ?? ""] || marked || "other", address, title, lines, undoesDrift: change?.undoesDrift };
}
