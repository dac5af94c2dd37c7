// @ts-check
// The workers of a cluster.

/** @import {View} from "./routes.js" */
/** @import {Page, Worker} from "./schema.js" */
import { get } from "./api.js";
import { h, redraw } from "./dom.js";
import { empty, notAllowed } from "./feedback.js";
import { setTitle } from "./routes.js";
import { may } from "./session.js";
import { ago } from "./time.js";
import { watch } from "./watch.js";
import { badge, table } from "./widgets.js";

/** @type {View} */
export function workersPage(_, signal) {
  setTitle("Workers");
  const heading = h("div", { class: "heading" }, h("h1", {}, "Workers"), h("p", { class: "faint" }, "The processes that run Workspaces in a cluster"));
  if (!may("metrics:read")) return [heading, h("div", { class: "card" }, notAllowed("metrics:read"))];
  const frame = h("div", { class: "card", hidden: true });
  const { element } = watch(signal, 5000, async () => {
    /** @type {Worker[]} */
    const workers = [];
    let after = "";
    do {
      const page = /** @type {Page<Worker>} */ (await get("workers" + (after && "?after=" + encodeURIComponent(after)), signal));
      workers.push(...page.items);
      after = page.next ?? "";
    } while (after);
    frame.hidden = false;
    redraw(frame, workers, () => workers.length
      ? table("workers", ["Host", "ID", "Pools", "Status", "Running", "Version", "Last seen"], workers.map(row))
      : empty("No workers", "A server runs Workspaces itself, unless it is started with --temporal. Then nigari worker runs them."));
  });
  return [heading, element, frame];
}

/** @param {Worker} worker */
const row = ({ host, id, pools, status, running, parallelism, version, lastSeen }) => [
  host,
  h("span", { class: "faint" }, id),
  pools?.join(", ") ?? h("span", { class: "faint" }, "none"),
  badge({ group: status === "Ready" ? "ready" : status === "Draining" ? "waiting" : "failed", label: status }),
  `${running} of ${parallelism}`,
  version,
  ago(lastSeen),
];
