// @ts-check
// The Repositories that the server follows, and each one's page.

/** @import {View} from "./routes.js" */
/** @import {Key, Page, PullRequest, Repository} from "./schema.js" */
import { get, request, withQuery } from "./api.js";
import { commitLinks, forgeLink, repositoryHref } from "./commits.js";
import { h, redraw } from "./dom.js";
import { empty, failure, notice, toast } from "./feedback.js";
import { pullPage } from "./pull.js";
import { href, nameOf, setTitle } from "./routes.js";
import { may } from "./session.js";
import { words } from "./standing.js";
import { watch } from "./watch.js";
import { badge, button, card, table } from "./widgets.js";

/** @type {View} */
export function repositoriesPage({ path: [, namespace, name, part, number] }, signal) {
  if (!name) return listPage(signal);
  const key = { namespace, name }, path = `namespaces/${encodeURIComponent(namespace)}/repositories/${encodeURIComponent(name)}`;
  return part === "pulls" && number ? pullPage(key, path, number, signal) : repositoryPage(key, path, signal);
}

/** @param {AbortSignal} signal */
function listPage(signal) {
  setTitle("Repositories");
  const heading = h("div", { class: "heading" }, h("h1", {}, "Repositories"), h("p", { class: "faint" }, "The branches that are kept applied"));
  const frame = h("div", { class: "card", hidden: true });
  const { element } = watch(signal, 5000, async () => {
    /** @type {Repository[]} */
    const all = [];
    let after = "";
    do {
      const page = /** @type {Page<Repository>} */ (await get(withQuery("repositories", { after }), signal));
      all.push(...page.items);
      after = page.next ?? "";
    } while (after);
    frame.hidden = false;
    redraw(frame, all, () => all.length
      ? table("repositories", ["Repository", "Status", "Branch", "Commit", "Open pull requests"], all.map(row))
      : empty("No Repositories", "Apply a `Repository` manifest, and the server keeps a branch applied and plans its pull requests."));
  });
  return [heading, element, frame];
}

/** @param {Repository} repository */
const row = ({ metadata, spec, status = {} }) => [
  h("a", { class: "name", href: repositoryHref(metadata) }, h("span", { class: "faint" }, metadata.namespace + " / "), metadata.name),
  standing(status),
  spec.branch ?? "main",
  status.commit && commitLinks(status.commit),
  spec.forge && String(status.pullRequests?.length ?? 0),
];

/** @param {NonNullable<Repository["status"]>} status */
function standing({ commit, problem, requests = 0, served = 0 }) {
  if (requests > served || !commit && !problem) return badge({ group: "running", label: "Syncing" });
  return badge(problem ? { group: "failed", label: "Problem" } : { group: "ready", label: "Synced" });
}

/**
 * @param {Key} key
 * @param {string} path
 * @param {AbortSignal} signal
 */
function repositoryPage(key, path, signal) {
  setTitle(nameOf(key));
  const summary = h("div", { class: "summary" }), body = h("div", { class: "stack" });
  const { element, again } = watch(signal, 2000, async () => {
    const { spec, status = {} } = /** @type {Repository} */ (await get(path, signal));
    redraw(summary, status, () => standing(status));
    redraw(body, [spec, status.commit, status.problem, status.pullRequests], () => [
      status.problem && notice("failed", "It has a problem", status.problem),
      h("div", { class: "overview" }, card("Open pull requests", pulls(key, spec, status.pullRequests)), card("Details", details(key, spec, status))),
    ]);
  });
  const sync = () => request("POST", path + "/sync").then(again, (error) => toast(failure("It was not synced", error)));
  return [
    h("nav", { class: "crumbs", "aria-label": "Breadcrumbs" }, h("a", { href: href("repositories") }, "Repositories"), " / ", key.namespace),
    h("div", { class: "heading" }, h("h1", {}, key.name), summary,
      h("div", { class: "actions" }, may("runs:plan", key.namespace) && button("Sync", "refresh", { title: "Look at the branch and its pull requests now", click: sync }))),
    element, body,
  ];
}

/** @type {Record<string, import("./standing.js").Group>} */
const tones = { success: "ready", failure: "failed" };

/**
 * @param {Key} key
 * @param {Repository["spec"]} spec
 * @param {PullRequest[]} open
 */
function pulls(key, spec, open = []) {
  if (!open.length) return empty("None", spec.forge ? "Each one is planned when it is opened." : "With no `spec.forge`, only the branch is followed.");
  return table("pulls", ["Number", "Author", "Plan"], open.map(({ number, url, author, state, summary }) => [
    forgeLink(url, "#" + number),
    author,
    h("a", { href: repositoryHref(key, "pulls", String(number)), title: "Read the plan" }, badge({ group: tones[state] ?? "waiting", label: words(summary) })),
  ]));
}

/**
 * @param {Key} key
 * @param {Repository["spec"]} spec
 * @param {NonNullable<Repository["status"]>} status
 */
function details(key, spec, { commit }) {
  const label = `nigari.dev/repository=${key.name},nigari.dev/repository-namespace=${key.namespace}`;
  return h("dl", {}, Object.entries({
    URL: forgeLink(spec.url, spec.url),
    Branch: spec.branch ?? "main",
    Path: spec.path && h("code", {}, spec.path),
    Commit: commit && commitLinks(commit),
    Prune: spec.prune ? "Yes" : "No",
    Review: spec.forge && (spec.pullRequests?.requireReview ? "Required" : "Not required"),
    Owns: h("a", { class: "link", href: href("", { label }) }, "Its Workspaces"),
  }).flatMap(([term, value]) => (value ? [h("dt", {}, term), h("dd", {}, value)] : [])));
}
