// @ts-check
// One Workspace: its heading, and the tab that the address names.

/** @import {Content} from "./dom.js" */
/** @import {View} from "./routes.js" */
/** @import {Key, Workspace} from "./schema.js" */
import { actions } from "./actions.js";
import { get, pathOf, Problem } from "./api.js";
import { fill, h, redraw } from "./dom.js";
import { notice } from "./feedback.js";
import { tagsOf } from "./members.js";
import { outputsTab } from "./outputs.js";
import { overviewTab } from "./overview.js";
import { planTab } from "./plan.js";
import { resourcesTab } from "./resources.js";
import { href, nameOf, setTitle, workspaceHref } from "./routes.js";
import { runsTab } from "./runs.js";
import { me } from "./session.js";
import { openPlan, standings } from "./standing.js";
import { follow } from "./watch.js";
import { badges } from "./widgets.js";

/**
 * @typedef {{key: Key, signal: AbortSignal, reload: () => void, started: (runID: string) => void, runID?: string}} Scope
 *   Its started hears of each run that the reader starts.
 * @typedef {(scope: Scope, first: Workspace) => {content: Content, update: (ws: Workspace) => void}} Tab
 *   Its update hears of each later change of the Workspace.
 */

/** @type {[path: string, label: string, tab: Tab][]} */
const tabs = [
  ["", "Overview", overviewTab], ["plan", "Plan", planTab], ["resources", "Resources", resourcesTab],
  ["outputs", "Outputs", outputsTab], ["runs", "Runs", runsTab],
];

/** @type {Workspace | undefined} The one last shown, whose heading thus stays put from tab to tab. */
let recent;
/** @type {typeof me} Who was shown it. */
let reader;

/** @type {View} */
export function workspacePage({ path: [, namespace = "", name = "", tabPath, runID] }, signal) {
  const key = { namespace, name };
  const [active, label, tab] = tabs.find(([path]) => path === tabPath) ?? tabs[0];
  setTitle(`${nameOf(key)} · ${label}`);
  const summary = h("div", { class: "summary" }), buttons = h("div", { class: "actions" }), body = h("div", { class: "stack" });
  const waits = h("span", { class: "dot", role: "img", "aria-label": "waits for a decision", hidden: true });
  /** @type {ReturnType<Tab> | undefined} */
  let open;
  let seen = "", deleted = false;
  const closing = new AbortController(), gone = h("div", { class: "stack" });
  const nav = h("nav", { class: "tabs", "aria-label": "Workspace" }, tabs.map(([path, text]) =>
    h("a", { href: path ? workspaceHref(key, path) : workspaceHref(key), "aria-current": path === active && "page" }, text, path === "plan" && waits)));

  const { element, again } = follow(signal, 2000, async () => {
    if (deleted) return;
    const ws = await read(key, signal);
    if (!ws) return drawDeleted();
    const before = seen;
    if ((seen = JSON.stringify(ws)) === before) return;
    ws.status ??= {};
    [recent, reader] = [ws, me];
    drawHeading(ws);
    if (open) return open.update(ws);
    const { content } = (open = tab(scope, ws));
    redraw(body, null, () => content);
  });
  const scope = { key, signal: AbortSignal.any([signal, closing.signal]), runID, reload: again, started };

  /** @param {string} id */
  function started(id) {
    if (!signal.aborted) location.hash = workspaceHref(key, "runs", id);
  }

  /** Only its runs outlast a Workspace. */
  function drawDeleted() {
    [deleted, recent] = [true, undefined];
    nav.hidden = true;
    fill(summary, badges([{ group: "waiting", label: "Deleted" }]));
    fill(buttons);
    fill(gone, notice("waiting", "This Workspace was deleted", "Its runs are kept.", h("a", { class: "button", href: "#/" }, "See the Workspaces")));
    if (open && active === "runs") return;
    closing.abort();
    fill(body, runsTab({ ...scope, signal }).content);
  }

  /** @param {Workspace} ws */
  function drawHeading(ws) {
    const all = standings(ws.status, ws.spec.suspend);
    redraw(summary, [all, ws.metadata.labels], () =>
      [...badges(all), ...tagsOf(ws.metadata.labels).map((tag) => h("a", { class: "tag", href: href("", { label: tag }) }, tag))]);
    redraw(buttons, ws, () => actions(scope, ws));
    waits.hidden = !openPlan(ws.status);
  }
  if (recent && nameOf(recent.metadata) === nameOf(key) && reader === me) drawHeading(recent);

  return [
    h("nav", { class: "crumbs", "aria-label": "Breadcrumbs" }, h("a", { href: "#/" }, "Workspaces"), " / ", h("a", { href: href("", { namespace }) }, namespace)),
    h("div", { class: "heading" }, h("h1", {}, name), summary, buttons),
    nav, gone, element, body,
  ];
}

/**
 * Resolves to undefined for a Workspace that is deleted. For one that has left no runs, it fails.
 * @param {Key} key
 * @param {AbortSignal} signal
 * @returns {Promise<Workspace | undefined>}
 */
async function read(key, signal) {
  try {
    return await get(pathOf(key), signal);
  } catch (error) {
    if (!(error instanceof Problem && error.status === 404)) throw error;
    await get(pathOf(key) + "/runs?limit=1", signal);
    return undefined;
  }
}
