// @ts-check
// The list of Workspaces, with those that need a person first.

/** @import {Member} from "./members.js" */
/** @import {View} from "./routes.js" */
import { h, redraw } from "./dom.js";
import { Filters } from "./filters.js";
import { loadMembers } from "./members.js";
import { setTitle, workspaceHref } from "./routes.js";
import { openPlan } from "./standing.js";
import { ago } from "./time.js";
import { follow } from "./watch.js";
import { badges, button, changes, count, headline, table, workspaceLink } from "./widgets.js";

const pageSize = 50;

/** @type {View} */
export function fleetPage(route, signal) {
  setTitle("Workspaces");
  /** @type {Member[]} */
  let members = [];
  const total = h("p", { class: "faint" }), list = h("div", { class: "card", hidden: true });
  const filters = new Filters(route, draw);

  /** @param {number} page */
  const turnTo = (page) => filters.set({ page: page > 1 ? String(page) : "" });

  function draw() {
    const found = filters.apply(members);
    const page = Math.max(1, Math.min(parseInt(filters.values.page) || 1, Math.ceil(found.length / pageSize)));
    const first = (page - 1) * pageSize;
    const shown = found.slice(first, first + pageSize);
    list.hidden = false;
    redraw(list, [shown, first, found.length, members.length], () => !found.length ? filters.nothing(members) : [
      table("fleet", ["Workspace", "Status", "Details", "Labels", "Last plan"], shown.map((m) => row(m, filters))),
      found.length > pageSize && h("footer", {},
        h("span", { class: "faint" }, `${first + 1}–${first + shown.length} of ${count(found.length, "Workspace")}`),
        button("Previous", null, { disabled: first === 0, click: () => turnTo(page - 1) }),
        button("Next", null, { disabled: first + pageSize >= found.length, click: () => turnTo(page + 1) })),
    ]);
  }

  const { element } = follow(signal, 3000, async () => {
    members = (await loadMembers(signal)).sort((a, b) => a.rank - b.rank);
    total.textContent = members.length ? `${members.length.toLocaleString("en")} in ${count(new Set(members.map((m) => m.key.namespace)).size, "namespace")}` : "";
    draw();
  });
  return [h("div", { class: "heading" }, h("h1", {}, "Workspaces"), total), element, filters.element, list];
}

/**
 * @param {Member} member
 * @param {Filters} filters
 */
function row({ id, key, standings, status, tags }, filters) {
  const plan = openPlan(status), message = headline(status.queued ?? standings.find((standing) => standing.message)?.message ?? "").slice(0, 400);
  return [
    workspaceLink(key),
    h("div", { class: "badges" }, badges(standings)),
    plan && standings[0].group !== "running"
      ? h("a", { class: "review", href: workspaceHref(key, "plan") }, changes(plan), "Review plan")
      : message && h("span", { class: "clipped", title: message }, message),
    tags.map((tag) => h("button", { class: "tag", title: "Filter by " + tag, "data-id": id + tag, click: () => filters.set({ label: tag }) }, tag)),
    status.lastPlan ? ago(status.lastPlan.time) : "never",
  ];
}
