// @ts-check
// The audit log, newest first.

/** @import {View} from "./routes.js" */
/** @import {AuditEntry, Page} from "./schema.js" */
import { get, withQuery } from "./api.js";
import { h, redraw } from "./dom.js";
import { empty, notAllowed } from "./feedback.js";
import { href, setTitle } from "./routes.js";
import { may, where } from "./session.js";
import { words } from "./standing.js";
import { exactly } from "./time.js";
import { watch } from "./watch.js";
import { badge, button, select, table, workspaceLink } from "./widgets.js";

/** @type {View} */
export function auditPage({ query }, signal) {
  setTitle("Audit log");
  const heading = h("div", { class: "heading" }, h("h1", {}, "Audit log"), h("p", { class: "faint" }, "Changes, approvals, refusals and sensitive reads"));
  if (!may("audit:read")) return [heading, h("div", { class: "card" }, notAllowed("audit:read"))];
  const patterns = where("audit:read"), whole = patterns.includes("*");
  const picker = h("span"), frame = h("div", { class: "card", hidden: true });
  const search = h("input", { type: "search", placeholder: "Search the loaded entries", "aria-label": "Search", input: draw });
  /** @type {AuditEntry[]} */
  let entries = [];
  let namespace = query.get("namespace") ?? "", after = "", older = false;

  function loadOlder() {
    older = true;
    again();
  }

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
      after && h("footer", {}, h("span"), button("Load older entries", null, { click: loadOlder })),
    ]);
  }

  const { element, again } = watch(signal, 5000, async () => {
    if (!picker.firstChild) {
      const tenants = may("workspaces:read") ? /** @type {Page<string>} */ (await get("tenants", signal)).items : [];
      const names = [...new Set([...tenants.filter((name) => may("audit:read", name)), ...patterns.filter((pattern) => !/[*?]/.test(pattern)), namespace])].filter(Boolean).sort();
      if (!whole) namespace ||= names[0] ?? "";
      picker.append(select("Namespace", [...(whole ? [["", "All namespaces"]] : []), ...names.map((name) => [name, name])], namespace,
        (value) => (location.hash = href("audit", { namespace: value }))));
    }
    if (!whole && !namespace) return draw();
    const path = namespace ? `namespaces/${encodeURIComponent(namespace)}/audit` : "audit";
    /** @type {(from: string) => Promise<Page<AuditEntry>>} */
    const read = (from) => get(withQuery(path, { after: from }), signal);
    if (entries.length) entries = await withNewer(entries, read);
    if (!entries.length || older && after) {
      const page = await read(after);
      entries.push(...page.items);
      [after, older] = [page.next ?? "", false];
    }
    draw();
  });
  return [heading, h("div", { class: "toolbar", role: "search" }, search, picker), element, frame];
}

/**
 * Reads from the newest entry on, until it meets one that it has.
 * @param {AuditEntry[]} entries
 * @param {(after: string) => Promise<Page<AuditEntry>>} read
 */
async function withNewer(entries, read) {
  const known = new Set(entries.map((entry) => JSON.stringify(entry)));
  /** @type {AuditEntry[]} */
  const newer = [];
  let after = "";
  do {
    const { items, next = "" } = await read(after);
    const unknown = items.filter((entry) => !known.has(JSON.stringify(entry)));
    newer.push(...unknown);
    after = unknown.length < items.length ? "" : next;
  } while (after);
  // An entry may be written after a later one.
  return [...newer, ...entries].sort((a, b) => Date.parse(b.time) - Date.parse(a.time));
}

/** @param {AuditEntry} entry */
function row({ time, who, issuers, action, namespace, object = "", outcome, detail }) {
  const [, name] = /^workspaces\/([a-z0-9._-]+)$/.exec(object) ?? [];
  return [
    exactly(time),
    h("span", { title: issuers?.length ? "Issued by " + issuers.join(", ") : undefined }, who),
    actionWords(action),
    name && namespace ? workspaceLink({ namespace, name }) : [namespace && h("span", { class: "faint" }, namespace + " / "), object],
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
