// @ts-check
// The audit log, newest first.

/** @import {View} from "./routes.js" */
/** @import {AuditEntry, Page} from "./schema.js" */
import { get } from "./api.js";
import { h, redraw } from "./dom.js";
import { empty, notAllowed } from "./feedback.js";
import { href, setTitle, workspaceHref } from "./routes.js";
import { may, me } from "./session.js";
import { words } from "./standing.js";
import { exactly } from "./time.js";
import { watch } from "./watch.js";
import { badge, button, select, table } from "./widgets.js";

/** @type {View} */
export function auditPage({ query }, signal) {
  setTitle("Audit log");
  const heading = h("div", { class: "heading" }, h("h1", {}, "Audit log"), h("p", { class: "faint" }, "Changes, approvals, refusals and sensitive reads"));
  if (!me || !may("audit:read")) return [heading, h("div", { class: "card" }, notAllowed("audit:read"))];
  const patterns = me.namespaces, whole = patterns.includes("*");
  const picker = h("span"), frame = h("div", { class: "card", hidden: true });
  const search = h("input", { type: "search", placeholder: "Search the loaded entries", "aria-label": "Search", input: draw });
  /** @type {AuditEntry[]} */
  const entries = [];
  let namespace = query.get("namespace") ?? "", after = "";

  function draw() {
    const needles = search.value.toLowerCase().split(/\s+/);
    const found = entries.filter((e) => {
      const text = [e.who, actionWords(e.action), e.namespace, e.object, e.outcome, e.detail].join("\n").toLowerCase();
      return needles.every((needle) => text.includes(needle));
    });
    frame.hidden = false;
    redraw(frame, [needles, entries.length, after], () => [
      found.length ? table("audit", ["Time", "Who", "Action", "Object", "Outcome", "Detail"], found.map(row))
        : empty("No entries", entries.length ? "None of the loaded entries matches." : "Nothing has been recorded here yet."),
      after && h("footer", {}, h("span"), button("Load older entries", null, { click: () => after && again() })),
    ]);
  }

  const { element, again } = watch(signal, Infinity, async () => {
    if (entries.length && !after) return;
    if (!picker.firstChild) {
      const tenants = may("workspaces:read") ? /** @type {Page<string>} */ (await get("tenants", signal)).items : [];
      const names = [...new Set([...tenants, ...patterns.filter((pattern) => !/[*?]/.test(pattern)), namespace])].filter(Boolean).sort();
      if (!whole) namespace ||= names[0] ?? "";
      picker.append(select("Namespace", [...(whole ? [["", "All namespaces"]] : []), ...names.map((name) => [name, name])], namespace,
        (value) => (location.hash = href("audit", { namespace: value }))));
    }
    if (!whole && !namespace) return draw();
    const path = namespace ? `namespaces/${encodeURIComponent(namespace)}/audit` : "audit";
    const page = /** @type {Page<AuditEntry>} */ (await get(path + (after && "?after=" + encodeURIComponent(after)), signal));
    entries.push(...page.items);
    after = page.next ?? "";
    draw();
  });
  return [heading, h("div", { class: "toolbar", role: "search" }, search, picker), element, frame];
}

/** @param {AuditEntry} entry */
function row({ time, who, issuers, action, namespace, object = "", outcome, detail }) {
  const [, name] = /^workspaces\/([a-z0-9._-]+)$/.exec(object) ?? [];
  const place = [namespace && h("span", { class: "faint" }, namespace + " / "), name ?? object];
  return [
    exactly(time),
    h("span", { title: issuers?.length ? "Issued by " + issuers.join(", ") : undefined }, who),
    actionWords(action),
    name && namespace ? h("a", { class: "name", href: workspaceHref({ namespace, name }) }, place) : place,
    badge({ group: outcome === "succeeded" ? "ready" : outcome === "denied" ? "drifted" : "failed", label: words(outcome) }),
    detail,
  ];
}

/**
 * Spells an action, which is a request's "putSecret" or a transition's "apply.started".
 * @param {string} action
 */
function actionWords(action) {
  return words(action.replace(".", " "));
}
