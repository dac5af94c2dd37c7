// @ts-check
// A Workspace's conditions, settings and relatives.

/** @import {Content} from "./dom.js" */
/** @import {Member} from "./members.js" */
/** @import {Condition, Key, Status, Workspace} from "./schema.js" */
/** @import {Group} from "./standing.js" */
/** @import {Tab} from "./workspace.js" */
import { advice } from "./advice.js";
import { ownerLink } from "./commits.js";
import { h, redraw } from "./dom.js";
import { notice } from "./feedback.js";
import { icon } from "./icons.js";
import { loadMembers } from "./members.js";
import { href, nameOf, workspaceHref } from "./routes.js";
import { failedApply, groupOf, hint, holds, openPlan, words } from "./standing.js";
import { ago } from "./time.js";
import { follow } from "./watch.js";
import { badges, card, changes, count, prose, workspaceLink } from "./widgets.js";

/** @type {Tab} */
export function overviewTab({ key, signal }, first) {
  const conditions = h("ul", { class: "conditions" }), facts = h("dl"), relatives = h("div", { class: "relatives" });
  const warnings = h("div", { class: "stack" });
  const { element } = follow(signal, 10_000, async () => {
    const members = await loadMembers(signal), id = nameOf(key);
    const wanted = new Set(members.find((m) => m.id === id)?.parents.map(nameOf));
    const parents = members.filter((m) => wanted.has(m.id)), children = members.filter((m) => m.parents.some((parent) => nameOf(parent) === id));
    redraw(relatives, [parents, children], () => [
      kin("Depends on", parents), kin("Needed by", children),
      parents.length + children.length > 0 && h("a", { class: "button", href: href("graph", { around: id }) }, icon("graph"), "Show in graph"),
    ]);
  });

  /** @param {Workspace} ws */
  function update(ws) {
    const all = ws.status.conditions ?? [];
    // Ready repeats the condition that keeps it from holding.
    const speaking = all.filter((c) => (c.type === "Ready" ? !all.some((other) => other !== c && other.reason === c.reason && other.message === c.message) : c.status !== "False"));
    speaking.sort((a, b) => Number(tone(a) === "ready") - Number(tone(b) === "ready"));
    const failed = failedApply(ws.status);
    redraw(conditions, [speaking, failed, openPlan(ws.status)], () => [
      failed && item("failed", [failed.label, ago(failed.time)],
        suggestion(key, "What it changed is in the state. Unless its cause is fixed, the next apply may end the same way.", "runs/failed-apply")),
      ...speaking.map((c) => condition(key, ws.status, c)),
    ]);
    // The failed checks are among the warnings, and have their condition.
    const checks = holds(ws.status, "ChecksFailed")?.message.split("\n") ?? [];
    const others = ws.status.warnings?.filter((warning) => !checks.includes(warning)) ?? [];
    redraw(warnings, others, () => others.length > 0 && notice("drifted", `${count(others.length, "warning")} in the last run`, others.join("\n")));
    redraw(facts, ws, () => factsOf(ws).flatMap(([term, value]) => (value ? [h("dt", {}, term), h("dd", {}, value)] : [])));
  }
  update(first);
  return {
    update,
    content: h("div", { class: "overview" },
      h("div", { class: "stack" }, card("Conditions", conditions), warnings, card("Dependencies", element, relatives)), card("Details", facts)),
  };
}

/**
 * @param {Condition} c
 * @returns {Group}
 */
function tone(c) {
  if (c.type === "Ready" && c.status === "True") return "ready";
  if (c.type === "UpdateAvailable") return "waiting";
  return c.type === "Drifted" && c.status === "True" ? "drifted" : groupOf(c.reason);
}

/**
 * @param {Key} key
 * @param {Status} status
 * @param {Condition} c
 */
function condition(key, status, c) {
  const [text, see] = c.reason === "DriftDetected" && !openPlan(status) ? ["Its plan no longer waits. Refresh for a new one."] : advice[c.reason] ?? [];
  const message = c.message.trim(), run = hint(c, "readLog")?.argument, related = c.details?.related ?? [];
  const title = c.status === "True" ? words(c.type) : c.type === "Ready" ? "Not ready" : "Drift unknown";
  return item(tone(c), [title, c.reason !== c.type && c.type !== "ChecksFailed" && h("span", { class: "faint" }, words(c.reason)), c.lastTransitionTime && ago(c.lastTransitionTime)],
    message && (message.includes("\n") ? h("pre", {}, message) : h("p", {}, prose(message))),
    related.length > 0 && h("p", { class: "related" }, h("span", { class: "faint" }, "See"), related.slice(0, 20).map((other) => workspaceLink(other))),
    text && suggestion(key, text, run ? "runs/" + run : see));
}

/**
 * @param {Group} group
 * @param {Content} title
 * @param {Content[]} content
 */
const item = (group, title, ...content) => h("li", { class: group }, icon(group), h("div", {}, h("h3", {}, title), ...content));

/**
 * @param {Key} key
 * @param {string} text
 * @param {string} [see] The plan's address or a run's, below the Workspace's.
 */
const suggestion = (key, text, see) =>
  h("div", { class: "advice" }, h("p", {}, prose(text)),
    see && h("a", { class: "button", href: workspaceHref(key, see) }, see === "plan" ? "Review the plan" : "Read the log"));

/**
 * @param {Workspace} ws
 * @returns {[string, Content][]}
 */
function factsOf({ metadata, spec, status }) {
  const { module, lastPlan, lastApply, lastApproval, nextRunAt, queued, lock, suspended, deleting, consecutiveFailures } = status;
  // The same change has the same ID when it is planned again.
  const approved = lastApproval && lastApproval.plan === lastPlan?.id && Date.parse(lastApproval.time) >= Date.parse(lastPlan?.time ?? "");
  return [
    ["Repository", ownerLink(metadata.labels)],
    ["Module", h("code", {}, spec.module.source)],
    ["Revision", module?.revision],
    ["Digest", module?.digest && h("code", { title: module.digest }, module.digest.slice(0, 19))],
    ["Last plan", lastPlan && [lastPlan.id ? changes(lastPlan) : "No changes", " · ", ago(lastPlan.time)]],
    ["Approved by", approved && [lastApproval.by, " · ", ago(lastApproval.time)]],
    ["Last apply", lastApply && [words(lastApply.result), " · ", ago(lastApply.time)]],
    ["Failures", consecutiveFailures ? `${consecutiveFailures} in a row` : null],
    ["Next run", nextRunAt && (Date.parse(nextRunAt) > Date.now() + 60_000 ? ago(nextRunAt) : "Within a minute")],
    ["Waiting", queued],
    ["Lock", lock && [lock.who, " · ", ago(lock.since)]],
    ["Suspended", suspended ? [`by ${suspended.by} · `, ago(suspended.time), " ", suspended.reason] : spec.suspend && "by its manifest"],
    ["Deleting", deleting && [`asked by ${deleting.by} · `, ago(deleting.time)]],
    ["Approval", words(spec.approval ?? "auto")],
    ["Refresh", spec.refresh?.interval ? `Every ${spec.refresh.interval}, to ${spec.refresh.mode === "apply" ? "correct" : "report"} drift` : "On request"],
    ["On deletion", spec.deletionPolicy === "Destroy" ? "Destroy the resources" : "Keep the resources"],
    ["Pool", spec.pool],
  ];
}

/**
 * @param {string} title
 * @param {Member[]} members
 */
const kin = (title, members) =>
  h("div", {}, h("h3", {}, title), !members.length && h("p", { class: "faint" }, "Nothing"),
    members.slice(0, 20).map((m) => h("a", { href: workspaceHref(m.key) }, h("span", { class: "clipped" }, m.id), h("span", { class: "badges" }, badges(m.standings)))),
    members.length > 20 && h("p", { class: "faint" }, `and ${members.length - 20} more`));
