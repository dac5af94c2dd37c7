// @ts-check
// The list of Workspaces, with those that need a person first.

/** @import {Member} from "./members.js" */
/** @import {View} from "./routes.js" */
import { h, redraw } from "./dom.js";
import { Filters } from "./filters.js";
import { loadMembers } from "./members.js";
import { setTitle, workspaceHref } from "./routes.js";
import { groups, openPlan } from "./standing.js";
import { ago } from "./time.js";
import { watch } from "./watch.js";
import { badge, button, changes, count, headline, table } from "./widgets.js";

const pageSize = 50;

/** @type {View} */
export function fleetPage(route, signal) {
  setTitle("Workspaces");
  /** @type {Member[]} */
  let members = [];
  let first = 0;
  const total = h("p", { class: "faint" }), list = h("div", { class: "card", hidden: true });
  const filters = new Filters(route, () => turnTo(0));

  /** @param {number} index */
  function turnTo(index) {
    const found = filters.apply(members);
    first = index < found.length ? index : 0;
    const shown = found.slice(first, first + pageSize);
    list.hidden = false;
    redraw(list, [shown, first, found.length, members.length], () => !found.length ? filters.nothing(members) : [
      table("fleet", ["Workspace", "Status", "Details", "Labels", "Last plan"], shown.map((m) => row(m, filters))),
      found.length > pageSize && h("footer", {},
        h("span", { class: "faint" }, `${first + 1}–${first + shown.length} of ${count(found.length, "Workspace")}`),
        button("Previous", null, { disabled: first === 0, click: () => turnTo(first - pageSize) }),
        button("Next", null, { disabled: first + pageSize >= found.length, click: () => turnTo(first + pageSize) })),
    ]);
  }

  const rank = Object.keys(groups);
  const { element } = watch(signal, 3000, async () => {
    members = (await loadMembers(signal)).sort((a, b) => rank.indexOf(a.standing.group) - rank.indexOf(b.standing.group));
    total.textContent = members.length ? `${members.length.toLocaleString("en")} in ${count(new Set(members.map((m) => m.key.namespace)).size, "namespace")}` : "";
    turnTo(first);
  });
  return [h("div", { class: "heading" }, h("h1", {}, "Workspaces"), total), element, filters.element, list];
}

/**
 * @param {Member} member
 * @param {Filters} filters
 */
function row({ id, key, standing, status, tags }, filters) {
  const plan = openPlan(status), message = headline(status.queued ?? standing.message).slice(0, 400);
  return [
    h("a", { class: "name", href: workspaceHref(key), title: id }, h("span", { class: "faint" }, key.namespace + " / "), key.name),
    badge(standing),
    plan && standing.group !== "running"
      ? h("a", { class: "review", href: workspaceHref(key, "plan") }, changes(plan), "Review plan")
      : message && h("span", { class: "clipped", title: message }, message),
    tags.map((tag) => h("button", { class: "tag", title: "Filter by " + tag, "data-id": id + tag, click: () => filters.set({ label: tag }) }, tag)),
    status.lastPlan ? ago(status.lastPlan.time) : "never",
  ];
}
