// @ts-check
// One Workspace: its heading, and the tab that the address names.

/** @import {Content} from "./dom.js" */
/** @import {View} from "./routes.js" */
/** @import {Key, Workspace} from "./schema.js" */
import { actions } from "./actions.js";
import { get, pathOf } from "./api.js";
import { h, redraw } from "./dom.js";
import { tagsOf } from "./members.js";
import { outputsTab } from "./outputs.js";
import { overviewTab } from "./overview.js";
import { planTab } from "./plan.js";
import { href, nameOf, setTitle, workspaceHref } from "./routes.js";
import { runsTab } from "./runs.js";
import { me } from "./session.js";
import { openPlan, standing } from "./standing.js";
import { watch } from "./watch.js";
import { badge } from "./widgets.js";

/**
 * @typedef {{key: Key, signal: AbortSignal, reload: () => void, runID?: string}} Scope
 * @typedef {(scope: Scope, first: Workspace) => {content: Content, update: (ws: Workspace) => void}} Tab
 *   Its update hears of each later change of the Workspace.
 */

/** @type {[path: string, label: string, tab: Tab][]} */
const tabs = [["", "Overview", overviewTab], ["plan", "Plan", planTab], ["outputs", "Outputs", outputsTab], ["runs", "Runs", runsTab]];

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
  let seen = "";

  const { element, again } = watch(signal, 2000, async () => {
    const ws = /** @type {Workspace} */ (await get(pathOf(key), signal));
    const before = seen;
    if ((seen = JSON.stringify(ws)) === before) return;
    ws.status ??= {};
    [recent, reader] = [ws, me];
    drawHeading(ws);
    if (open) return open.update(ws);
    const { content } = (open = tab(scope, ws));
    redraw(body, null, () => content);
  });
  const scope = { key, signal, runID, reload: again };

  /** @param {Workspace} ws */
  function drawHeading(ws) {
    redraw(summary, [standing(ws.status).label, ws.metadata.labels], () =>
      [badge(standing(ws.status)), ...tagsOf(ws.metadata.labels).map((tag) => h("a", { class: "tag", href: href("", { label: tag }) }, tag))]);
    redraw(buttons, ws, () => actions(scope, ws));
    waits.hidden = !openPlan(ws.status);
  }
  if (recent && nameOf(recent.metadata) === nameOf(key) && reader === me) drawHeading(recent);

  return [
    h("nav", { class: "crumbs", "aria-label": "Breadcrumbs" }, h("a", { href: "#/" }, "Workspaces"), " / ", h("a", { href: href("", { namespace }) }, namespace)),
    h("div", { class: "heading" }, h("h1", {}, name), summary, buttons),
    h("nav", { class: "tabs", "aria-label": "Workspace" }, tabs.map(([path, text]) =>
      h("a", { href: path ? workspaceHref(key, path) : workspaceHref(key), "aria-current": path === active && "page" }, text, path === "plan" && waits))),
    element, body,
  ];
}
