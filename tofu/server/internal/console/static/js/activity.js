// @ts-check
// What changed in the fleet, why, and who approved it.

/** @import {View} from "./routes.js" */
/** @import {FleetRun, Page} from "./schema.js" */
import { get, withQuery } from "./api.js";
import { commitLinks } from "./commits.js";
import { h, redraw } from "./dom.js";
import { empty } from "./feedback.js";
import { href, setTitle, workspaceHref } from "./routes.js";
import { outcome, words } from "./standing.js";
import { namespacePicker } from "./tenants.js";
import { exactly } from "./time.js";
import { follow } from "./watch.js";
import { badge, changes, headline, select, table, workspaceLink } from "./widgets.js";

const periods = [["1", "Last hour"], ["24", "Last 24 hours"], ["168", "Last 7 days"], ["720", "Last 30 days"]];
const limit = 500;

/** @type {View} */
export function activityPage({ query }, signal) {
  setTitle("Activity");
  const hours = periods.find(([value]) => value === query.get("hours"))?.[0] ?? "24";
  const namespace = query.get("namespace") ?? "", all = query.get("all") ? "true" : "";
  /** @param {Record<string, string>} change */
  const show = (change) => (location.hash = href("activity", { hours, namespace, all, ...change }));
  const frame = h("div", { class: "card", hidden: true });
  const { element } = follow(signal, 5000, async () => {
    const since = new Date(Date.now() - Number(hours) * 3_600_000).toISOString();
    const { items } = /** @type {Page<FleetRun>} */ (await get(withQuery("runs", { since, namespace, all, limit: String(limit) }), signal));
    frame.hidden = false;
    redraw(frame, items, () => !items.length ? empty(all ? "No runs" : "No changes", "Nothing of the kind has ended in this period.") : [
      table("activity", ["Time", "Workspace", "Outcome", "Changes", "Why", "Approved by"], items.map(row)),
      items.length === limit && h("footer", { class: "faint" }, `These are the newest ${limit}. Choose a namespace to see older ones.`),
    ]);
  });
  return [
    h("div", { class: "heading" }, h("h1", {}, "Activity"), h("p", { class: "faint" }, "What changed, why, and who approved it")),
    h("div", { class: "toolbar" },
      select("Period", periods, hours, (value) => show({ hours: value })),
      select("Runs", [["", "Applies and rejections"], ["true", "All runs"]], all, (value) => show({ all: value })),
      namespacePicker(namespace, signal, (value) => show({ namespace: value }))),
    element, frame,
  ];
}

/** @param {FleetRun} run */
function row(run) {
  const standing = outcome(run), message = standing.group === "failed" && headline(standing.message);
  return [
    exactly(run.start),
    workspaceLink(run.workspace),
    h("a", { href: workspaceHref(run.workspace, "runs", run.id), title: "Read the log" }, badge(standing)),
    run.plan && changes(run.plan),
    [words(run.trigger), run.by && h("span", { class: "faint" }, ` by ${run.by}`),
      run.commit && h("p", { class: "faint" }, commitLinks(run.commit)), message && h("p", { class: "faint" }, message)],
    run.approval && h("span", { class: "approver", title: "Plan " + run.approval.plan }, run.approval.by),
  ];
}
