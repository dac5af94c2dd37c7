// @ts-check
// All the plans that wait, one below the other, in the order in which to decide on them.

/** @import {Member} from "./members.js" */
/** @import {View} from "./routes.js" */
/** @import {Workspace} from "./schema.js" */
/** @import {Tab} from "./workspace.js" */
import { get, pathOf } from "./api.js";
import { fill, h, redraw } from "./dom.js";
import { empty, notice } from "./feedback.js";
import { ancestry, loadMembers } from "./members.js";
import { planTab } from "./plan.js";
import { href, setTitle, workspaceHref } from "./routes.js";
import { openPlan } from "./standing.js";
import { namespacePicker } from "./tenants.js";
import { follow, watch } from "./watch.js";
import { badges, button, count, workspaceLink } from "./widgets.js";

const pageSize = 20;

/** @type {View} */
export function plansPage({ query }, signal) {
  setTitle("Plans");
  const namespace = query.get("namespace") ?? "";
  const caption = h("p", { class: "faint" }), list = h("div", { class: "plans stack" }), more = h("div", { class: "stack" });
  /** @type {Map<string, ReturnType<typeof section>>} One that was decided on stays, to show how that went. */
  const sections = new Map();
  let limit = pageSize;

  function showMore() {
    limit += pageSize;
    again();
  }

  const { element, again } = follow(signal, 3000, async () => {
    const members = await loadMembers(signal), byID = new Map(members.map((m) => [m.id, m]));
    const waiting = inOrder(members, members.filter((m) => openPlan(m.status) && (!namespace || m.key.namespace === namespace)));
    waiting.slice(0, limit).forEach(({ member }, i) => {
      if (sections.has(member.id)) return;
      const added = section(member, signal, again);
      const next = waiting.slice(i + 1).map((later) => sections.get(later.member.id)).find(Boolean);
      list.insertBefore(added.element, next?.element ?? null);
      sections.set(member.id, added);
    });
    for (const [id, { update }] of sections) update(byID.get(id), waiting.find(({ member }) => member.id === id)?.after ?? []);

    const unseen = waiting.filter(({ member }) => !sections.has(member.id)).length;
    caption.textContent = waiting.length ? `${count(waiting.length, "plan")} to decide on, each after those that it depends on` : "";
    redraw(more, [unseen, waiting.length], () => !waiting.length
      ? h("div", { class: "card" }, empty("No plan waits", "A plan that needs approval, or would correct drift, appears here. One that depends on it follows once it is applied."))
      : unseen > 0 && button(`Show more (${unseen} left)`, null, { click: showMore }));
  });
  const picker = namespacePicker(namespace, signal, (value) => (location.hash = href("plans", { namespace: value })));
  return [h("div", { class: "heading" }, h("h1", {}, "Plans"), caption, h("div", { class: "actions" }, picker)), element, list, more];
}

/**
 * Puts parents before their children, and then the deletions, children first. Each has the IDs
 * of those that it depends on, and whose apply may thus change its plan.
 * @param {Member[]} members
 * @param {Member[]} waiting
 */
function inOrder(members, waiting) {
  const ancestorsOf = ancestry(members), ids = new Set(waiting.map((m) => m.id));
  return waiting.map((member) => {
    const after = [...ancestorsOf(member.id)].filter((id) => id !== member.id && ids.has(id));
    // A child has its parent's ancestors and at least one more.
    return member.status.deleting ? { member, after: [], rank: 2 * ids.size - after.length } : { member, after, rank: after.length };
  }).sort((a, b) => a.rank - b.rank);
}

/**
 * @param {Member} first
 * @param {AbortSignal} pageSignal
 * @param {() => void} reload
 */
function section(first, pageSignal, reload) {
  const { key } = first, deleted = new AbortController(), signal = AbortSignal.any([pageSignal, deleted.signal]);
  const heading = h("div", { class: "summary" }), order = h("div", { class: "stack" }), body = h("div", { class: "stack" });
  /** @type {ReturnType<Tab> | undefined} */
  let tab;
  let seen = JSON.stringify([first.status, first.suspend]), runID = "";

  /** @param {string} id */
  function started(id) {
    runID = id;
    reload();
  }

  const workspace = watch(signal, Infinity, async () => {
    const ws = /** @type {Workspace} */ (await get(pathOf(key), signal));
    if (tab) return tab.update(ws);
    tab = planTab({ key, signal, reload, started }, ws);
    fill(body, tab.content);
  });
  const element = h("section", { class: "stack", "aria-label": first.id }, heading, order, workspace.element, body);

  /**
   * @param {Member | undefined} member It is undefined once the Workspace is deleted.
   * @param {string[]} after
   */
  function update(member, after) {
    element.classList.toggle("settled", !member || !openPlan(member.status));
    redraw(heading, [member?.standings, runID], () => [
      h("h2", {}, workspaceLink(key)), ...badges(member?.standings ?? [{ group: "waiting", label: "Deleted" }]),
      runID && h("a", { class: "review", href: workspaceHref(key, "runs", runID) }, "Read the log"),
    ]);
    redraw(order, after, () => after.length > 0 && notice("waiting", `Decide on ${after.join(", ")} first`, "This plan may change with what it depends on."));
    if (!member) {
      deleted.abort();
      workspace.element.remove();
      return body.remove();
    }
    const before = seen;
    seen = JSON.stringify([member.status, member.suspend]);
    if (seen !== before) workspace.again();
  }
  return { element, update };
}
