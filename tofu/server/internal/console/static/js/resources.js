// @ts-check
// The resources of a Workspace's state.

/** @import {Tab} from "./workspace.js" */
import { h } from "./dom.js";
import { empty } from "./feedback.js";
import { answer } from "./found.js";

/** @type {Tab} */
export function resourcesTab({ key, signal }) {
  const text = h("input", { type: "search", placeholder: "Search IDs, ARNs, names and addresses", "aria-label": "Search", input: () => again() });
  const { content, again } = answer(signal, () => ({ namespace: key.namespace, workspace: key.name, text: text.value }),
    () => text.value ? empty("No resource matches", "Sensitive values are not searched.") : empty("No resources", "They appear when an apply has made them."));
  return { content: [h("div", { class: "toolbar", role: "search" }, text), ...content], update: again };
}
