// @ts-check
// The choice among the caller's namespaces.

/** @import {Page} from "./schema.js" */
import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { select } from "./widgets.js";

/**
 * @param {string} chosen It is empty for all of them.
 * @param {AbortSignal} signal
 * @param {(namespace: string) => void} choose
 */
export function namespacePicker(chosen, signal, choose) {
  const element = h("span");
  /** @param {string[]} tenants */
  function draw(tenants) {
    const names = [...new Set([...tenants, chosen])].filter(Boolean).sort();
    fill(element, select("Namespace", [["", "All namespaces"], ...names.map((name) => [name, name])], chosen, choose));
  }
  draw([]);
  // If this fails then so does the page's own request, which says why.
  get("tenants", signal).then((page) => draw(/** @type {Page<string>} */ (page).items), () => {});
  return element;
}
