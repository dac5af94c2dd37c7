// @ts-check
// The whole plan of a pull request, a Workspace at a time.

/** @import {Key, PullRequestPlan, Result} from "./schema.js" */
import { get } from "./api.js";
import { forgeLink, repositoryHref } from "./commits.js";
import { diff } from "./diff.js";
import { h, redraw } from "./dom.js";
import { empty, notice } from "./feedback.js";
import { href, nameOf, setTitle } from "./routes.js";
import { outcome } from "./standing.js";
import { ago } from "./time.js";
import { watch } from "./watch.js";
import { badge, changes, count, prose, workspaceLink } from "./widgets.js";

/**
 * @param {Key} key
 * @param {string} path The Repository's, in the API.
 * @param {string} number
 * @param {AbortSignal} signal
 */
export function pullPage(key, path, number, signal) {
  setTitle(`${nameOf(key)} #${number}`);
  const caption = h("p", { class: "faint" }), list = h("div", { class: "plans stack" });
  const { element } = watch(signal, 5000, async () => {
    const { url, commit, time, report } = /** @type {PullRequestPlan} */ (await get(`${path}/pulls/${encodeURIComponent(number)}`, signal));
    const results = report.filter((result) => result.outcome !== "Unchanged" || result.guards || result.warnings);
    redraw(caption, time, () => [forgeLink(url, "#" + number), " was planned at ", h("code", { title: commit }, commit.slice(0, 12)), " ", ago(time)]);
    redraw(list, time, () => results.length ? results.map(section) : h("div", { class: "card" }, empty("No changes", "It changes no Workspace that you may see.")));
  });
  return [
    h("nav", { class: "crumbs", "aria-label": "Breadcrumbs" }, h("a", { href: href("repositories") }, "Repositories"), " / ", h("a", { href: repositoryHref(key) }, nameOf(key))),
    h("div", { class: "heading" }, h("h1", {}, "Pull request " + number), caption),
    element, list,
  ];
}

/** @param {Result} result */
function section(result) {
  const { key, plan, guards, warnings } = result, standing = outcome(result), message = standing.message.trim();
  return h("section", { class: "stack", "aria-label": nameOf(key) },
    h("div", { class: "summary" }, h("h2", {}, key.name ? workspaceLink(key) : key.namespace), badge(standing),
      result.pruned && badge({ group: "failed", label: "Pruned" }), plan?.id && [changes(plan, true), h("code", { class: "faint" }, plan.id)]),
    message && (standing.group === "failed" ? notice("failed", "It has no plan", message) : (result.pruned || !result.diff) && h("p", { class: "faint" }, prose(message))),
    result.provisional && notice("waiting", "This plan is provisional", "It rests on outputs that a parent has yet to produce. After the merge, the real one waits for approval."),
    guards && notice("drifted", "It changes what guards a Workspace", guards.map((g) => `${g.kind} ${g.key.name}: ${g.field} changes from ${g.before} to ${g.after}`).join("\n")),
    warnings && notice("drifted", count(warnings.length, "warning"), warnings.join("\n")),
    plan && result.diff && h("div", { class: "changeset stack" }, diff({ ...result, plan, diff: result.diff })));
}
