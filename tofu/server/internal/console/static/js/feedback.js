// @ts-check
// What a page shows when it has nothing, waits, or fails.

/** @import {Content} from "./dom.js" */
/** @import {Group} from "./standing.js" */
import { Problem } from "./api.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { prose } from "./widgets.js";

/**
 * @param {string} title
 * @param {string} text
 * @param {Content} [action]
 */
export const empty = (title, text, action) => h("div", { class: "empty" }, h("h2", {}, title), h("p", {}, prose(text)), action);

/** @param {string} permission */
export const notAllowed = (permission) => empty("Not allowed", `You lack \`${permission}\`. An admin can give you a role or a token that has it.`);

export const loading = () => h("div", { class: "loading", role: "status" }, icon("running"), "Loading…");

/**
 * @param {Group} tone
 * @param {string} title
 * @param {Content} text
 * @param {Content} [action]
 */
export const notice = (tone, title, text, action) =>
  h("div", { class: "notice " + tone, role: tone === "failed" ? "alert" : "status" },
    icon(tone), h("div", {}, h("strong", {}, title), text && h("p", {}, text)), action);

/**
 * @param {string} title
 * @param {unknown} error
 * @param {Content} [action]
 */
export function failure(title, error, action) {
  const hint = error instanceof Problem && error.hint ? "\n" + error.hint : "";
  return notice("failed", title, prose((error instanceof Error ? error.message : String(error)) + hint), action);
}

/**
 * Shows a notice above the page, until it is dismissed or another comes.
 * @param {HTMLElement} content
 * @param {number} [lifetime] In milliseconds.
 */
export function toast(content, lifetime) {
  document.querySelector(".toast")?.remove();
  const element = h("div", { class: "toast" }, content);
  if (lifetime) setTimeout(() => element.remove(), lifetime);
  else content.append(h("button", { class: "button", click: () => element.remove() }, "Dismiss"));
  document.body.append(element);
}
