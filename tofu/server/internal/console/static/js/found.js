// @ts-check
// Asks the index of states a question, and shows the answer.

/** @import {Content} from "./dom.js" */
/** @import {Found, Resource, Use} from "./schema.js" */
import { get, Problem, withQuery } from "./api.js";
import { h, redraw } from "./dom.js";
import { failure, notice } from "./feedback.js";
import { href, nameOf } from "./routes.js";
import { watch } from "./watch.js";
import { count, table, workspaceLink } from "./widgets.js";

const limit = "500";

/**
 * Asks now, and whenever again is called. With a Workspace in the question, no row repeats its name.
 * @param {AbortSignal} signal
 * @param {() => Record<string, string> | undefined} question The parameters of GET /find, if there is anything to ask.
 * @param {() => Content} nothing What stands for an empty answer.
 */
export function answer(signal, question, nothing) {
  const frame = h("div", { class: "stack" });
  const { element, again } = watch(signal, Infinity, async () => {
    const asked = question();
    try {
      const found = asked ? /** @type {Found} */ (await get(withQuery("find", { ...asked, limit }), signal)) : { resources: [], uses: [] };
      redraw(frame, [asked, found], () => draw(found, !asked?.workspace, nothing));
    } catch (error) {
      if (!(error instanceof Problem && error.code === "refused")) throw error;
      redraw(frame, error.message, () => failure("That cannot be searched for", error));
    }
  });
  return { content: [element, frame], again };
}

/**
 * @param {Found} found
 * @param {boolean} owners
 * @param {() => Content} nothing
 */
function draw({ resources, uses, more = 0, unindexed = [] }, owners, nothing) {
  const shown = resources.length + uses.length, first = owners ? 0 : 1;
  return [
    unindexed.length > 0 && notice("drifted", `${count(unindexed.length, "state")} could not be read, so this may be incomplete`, unindexed.map(nameOf).join(", ")),
    h("div", { class: "card" },
      !shown && nothing(),
      resources.length > 0 && table("found", ["Workspace", "Address", "Type", "ID", "Name"].slice(first), resources.map((r) => resourceRow(r).slice(first))),
      uses.length > 0 && table("found", ["Workspace", "Source", "Version", "Through"], uses.map(useRow)),
      shown > 0 && h("footer", { class: "faint" },
        more ? `The first ${shown} of ${count(shown + more, "result")}. Search for more exact words to see the others.` : count(shown, "result"))),
  ];
}

/** @param {Resource} resource */
const resourceRow = ({ workspace, address, type, id, arn, name }) => [
  workspaceLink(workspace, "resources"),
  h("code", {}, address),
  h("a", { class: "tag", href: href("search", { by: "type", q: type }), title: "Find where this type is used" }, type),
  [id && h("code", {}, id), arn && arn !== id && h("code", { class: "faint" }, arn)],
  name,
];

/** @param {Use} use */
const useRow = ({ workspace, source, version, through }) => [workspaceLink(workspace), h("code", {}, source), version, through && h("code", { class: "faint" }, through)];
