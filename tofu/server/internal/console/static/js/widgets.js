// @ts-check
// The small pieces that pages share.

/** @import {Attributes, Content} from "./dom.js" */
/** @import {Icon} from "./icons.js" */
/** @import {Key, Plan} from "./schema.js" */
/** @import {Group} from "./standing.js" */
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { nameOf, workspaceHref } from "./routes.js";

/** @param {{group: Group, label: string}} standing */
export const badge = ({ group, label }) => h("span", { class: "badge " + group }, icon(group), label);

/** @param {{group: Group, label: string, message?: string}[]} standings */
export const badges = (standings) => standings.map((standing) => h("span", { title: standing.message || undefined }, badge(standing)));

/**
 * @param {Key} key
 * @param {string[]} rest As for workspaceHref.
 */
export const workspaceLink = (key, ...rest) =>
  h("a", { class: "name", href: workspaceHref(key, ...rest), title: nameOf(key) }, h("span", { class: "faint" }, key.namespace + " / "), key.name);

/**
 * @param {string} label
 * @param {Icon | null} symbol
 * @param {Attributes} attributes
 */
export const button = (label, symbol, attributes) => h("button", { type: "button", class: "button", ...attributes }, symbol && icon(symbol), label);

/**
 * @param {string} label
 * @param {Icon} symbol
 * @param {() => unknown} click
 */
export const iconButton = (label, symbol, click) => button("", symbol, { class: "button square", "aria-label": label, title: label, "data-id": label, click });

/**
 * @param {string} label
 * @param {string[][]} options Pairs of a value and its text.
 * @param {string} chosen
 * @param {(value: string) => void} choose
 */
export const select = (label, options, chosen, choose) =>
  h("select", { "aria-label": label, "data-id": label, change: (event) => choose(event.target.value) },
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));

/**
 * @param {string} title
 * @param {Content[]} content
 */
export const card = (title, ...content) => h("section", { class: "card" }, h("h2", {}, title), ...content);

/**
 * @param {string} kind
 * @param {string[]} headings
 * @param {Content[][]} rows
 */
export const table = (kind, headings, rows) =>
  h("table", { class: kind },
    h("thead", {}, h("tr", {}, headings.map((text) => h("th", { scope: "col" }, text)))),
    h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map((cell) => h("td", {}, cell))))));

/**
 * @param {number} n
 * @param {string} noun
 */
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

const kinds = /** @type {const} */ ([
  ["add", "+", "to add"], ["change", "~", "to change"], ["destroy", "−", "to destroy"],
  ["import", "←", "to import"], ["move", "→", "to move"], ["forget", "∅", "to forget"],
]);

/**
 * Counts a plan's changes, in symbols or in words.
 * @param {Plan} plan
 */
export function changes(plan, spelt = false) {
  const parts = kinds.filter(([kind]) => plan[kind]).map(([kind, symbol, text]) =>
    h("span", { class: kind, title: `${plan[kind]} ${text}` }, spelt ? `${plan[kind]} ${text}` : symbol + plan[kind]));
  if (plan.outputs && (spelt || !parts.length)) parts.push(h("span", {}, count(plan.outputs, "output")));
  return h("span", { class: spelt ? "changes spelt" : "changes" }, parts);
}

/**
 * Sets the `commands` of a message as code.
 * @param {string} message
 */
export const prose = (message) => message.split(/`([^`\n]+)`/).map((part, i) => (i % 2 ? h("code", {}, part) : part));

/**
 * Returns the line that says the most of a message: OpenTofu's first error, if it has one.
 * @param {string} message
 */
export const headline = (message) => /^Error: (.*)/m.exec(message)?.[1] ?? message.trim().split("\n", 1)[0];
