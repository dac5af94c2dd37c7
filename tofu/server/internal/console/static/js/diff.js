// @ts-check
// Shows a plan's text a resource at a time. It folds, and filters by action.

/** @import {Block, Line} from "./blocks.js" */
/** @import {Review} from "./schema.js" */
import { actionOfMark, actions, blocksOf } from "./blocks.js";
import { fill, h } from "./dom.js";
import { button } from "./widgets.js";

/** A plan with more lines than the first starts folded, but for up to the second of what it does to existing resources. */
const maxShortLines = 150, maxOpenLines = 400;

/** @param {Review} review */
export function diff(review) {
  const blocks = blocksOf(review), open = openAtFirst(blocks);
  const parts = blocks.map((block) => ({ block, element: block.action ? resource(block, open.has(block)) : h("p", { class: "aside" }, block.title) }));
  const filters = [
    { label: "All", tone: "", passes: (/** @type {Block} */ _) => true },
    ...Object.entries(actions).map(([action, label]) => ({ label, tone: action, passes: (/** @type {Block} */ block) => block.action === action })),
    { label: "Undoes drift", tone: "drifted", passes: (/** @type {Block} */ block) => Boolean(block.undoesDrift) },
  ];
  const chips = filters.flatMap(({ label, tone, passes }) => {
    const n = blocks.filter((block) => block.action && passes(block)).length;
    const chip = h("button", { class: "chip " + tone, "aria-pressed": String(!tone), click }, label, " ", h("b", {}, n.toLocaleString("en")));
    function click() {
      for (const other of chips) other.setAttribute("aria-pressed", String(other === chip));
      for (const { block, element } of parts) element.hidden = !passes(block);
    }
    return n ? [chip] : [];
  });

  /** @param {boolean} unfolded */
  function setAll(unfolded) {
    for (const { element } of parts) if (element instanceof HTMLDetailsElement && !element.hidden) element.open = unfolded;
  }

  const several = blocks.filter((block) => block.address).length > 1;
  return [
    several && h("div", { class: "chips", role: "group", "aria-label": "Filter by action" }, chips, h("div", { class: "actions" },
      button("Unfold all", null, { click: () => setAll(true) }), button("Fold all", null, { click: () => setAll(false) }))),
    h("div", { class: "blocks" }, parts.map((part) => part.element)),
  ];
}

/** @param {Block[]} blocks */
function openAtFirst(blocks) {
  if (blocks.reduce((sum, block) => sum + block.lines.length, 0) <= maxShortLines) return new Set(blocks);
  /** @type {Set<Block>} */
  const open = new Set();
  let room = maxOpenLines;
  for (const block of ["destroy", "replace", "change"].flatMap((action) => blocks.filter((one) => one.action === action))) {
    if (block.lines.length > room) continue;
    room -= block.lines.length;
    open.add(block);
  }
  return open;
}

/**
 * Its lines are drawn when it is first opened.
 * @param {Block} block
 * @param {boolean} open
 */
function resource({ action, address, title, lines, undoesDrift }, open) {
  const body = h("pre", { tabindex: 0 });
  const draw = () => body.firstChild || fill(body, h("code", {}, lines.map(line)));
  if (open) draw();
  return h("details", { class: "card diff " + action, open, toggle: draw },
    h("summary", {}, address ? [h("code", {}, address), " ", h("span", { class: "fate" }, title)] : h("span", {}, title), undoesDrift && h("span", { class: "tag" }, "undoes drift")),
    body);
}

const quoted = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;
const update = new RegExp(String.raw`^( *~ (?:${quoted}|[^\s"]+) *= )(${quoted}|[^"]*?) -> (.*)$`);

const aligned = new RegExp(String.raw`^( *(?:[-+~] )?(?:${quoted}|[^\s"]+))( +)( = .*)$`);

/**
 * Sets apart the spaces that align an attribute's "=", for which a phone has no room.
 * @param {string} text
 */
function padded(text) {
  const [, name, padding, rest] = aligned.exec(text) ?? [];
  return name ? [name, h("span", { class: "padding" }, padding), rest] : text;
}

/** @param {Line} line */
function line({ text, mark }) {
  const tone = actionOfMark[mark];
  const code = tone ? text.replace(/ # forces replacement$/, "") : text;
  const [, name, before, after] = (mark === "~" && update.exec(code)) || [];
  return h("span", { class: "line " + (tone ?? (/^ *# \(.*\)$/.test(text) ? "remark" : "")) },
    padded(name ?? code), name && [h("del", {}, before), " -> ", h("ins", {}, after)],
    code !== text && h("b", {}, text.slice(code.length)), "\n");
}
