// @ts-check
// A Workspace's history, beside the log of one run.

/** @import {Key, Page, Run} from "./schema.js" */
/** @import {Scope} from "./workspace.js" */
import { get, pathOf, prefix } from "./api.js";
import { commitLinks } from "./commits.js";
import { fill, h, redraw } from "./dom.js";
import { empty, notAllowed } from "./feedback.js";
import { icon } from "./icons.js";
import { log } from "./log.js";
import { note, workspaceHref } from "./routes.js";
import { may } from "./session.js";
import { isActive, outcome, words } from "./standing.js";
import { ago, duration, exactly } from "./time.js";
import { follow } from "./watch.js";
import { badge, button, changes, headline, prose } from "./widgets.js";

const pageSize = 20, maxRuns = 1000;

/** @param {Run} run */
const failed = (run) => run.outcome === "Failed" || run.outcome === "Interrupted";

/**
 * What an address may have in place of a run's ID. Each means the newest run of a kind.
 * @type {Map<string, (run: Run) => boolean>}
 */
const aliases = new Map([
  ["", () => true],
  ["failed", failed],
  ["failed-apply", (run) => failed(run) && (run.reason === "ApplyFailed" || Boolean(run.plan))],
]);

/**
 * The run whose log is open stays open, whichever runs follow.
 * @param {Scope} scope
 */
export function runsTab({ key, signal, runID = "", reload }) {
  const list = h("nav", { class: "card history", "aria-label": "Runs" }), head = h("header"), output = h("div");
  const frame = h("div", { class: "runs", hidden: true }, list, h("section", { class: "card run" }, head, output));
  const none = h("div", { class: "card", hidden: true }, empty("No runs yet", "The scheduler starts the first when its inputs are ready."));
  let limit = pageSize, logged = "";
  let following = new AbortController();

  /** @type {(event: MouseEvent, id: string) => void} */
  function choose(event, id) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    runID = id;
    note(workspaceHref(key, "runs", id));
    again();
  }

  function showOlder() {
    limit = Math.min(2 * limit, maxRuns);
    again();
  }

  function ended() {
    reload();
    again();
  }

  /** @type {(n: number) => Promise<Page<Run>>} */
  const newest = (n) => get(`${pathOf(key)}/runs?limit=${n}`, signal);

  const { element, again } = follow(signal, 5000, async () => {
    const { items, next } = await newest(limit);
    const wanted = aliases.get(runID);
    if (wanted && items.length) {
      const found = items.find(wanted) ?? (next ? (await newest(maxRuns)).items.find(wanted) : undefined) ?? items[0];
      signal.throwIfAborted();
      runID = found.id;
      note(workspaceHref(key, "runs", runID));
    }
    const id = aliases.has(runID) ? "" : runID;
    frame.hidden = !id;
    none.hidden = Boolean(id);
    if (!id) return;
    const path = `${pathOf(key)}/runs/${encodeURIComponent(id)}`;
    let run = items.find((item) => item.id === id);
    if (!run) { // queued, or older than the list
      run = /** @type {Run} */ (await get(path, signal));
      items.push(run);
      items.sort((a, b) => (a.id < b.id ? 1 : -1));
    }
    const chosen = run;
    redraw(list, [items, id], () => [
      ...items.map((item) => entry(key, item, item === chosen, choose)),
      next && limit < maxRuns && button("Show older runs", null, { click: showOlder }),
    ]);
    redraw(head, chosen, () => summary(chosen, path, may("logs:read", key.namespace)));
    if (logged === id) return;
    logged = id;
    following.abort();
    following = new AbortController();
    fill(output, may("logs:read", key.namespace) ? log(path + "/logs", AbortSignal.any([signal, following.signal]), isActive(chosen) ? ended : undefined) : notAllowed("logs:read"));
  });
  return { content: [element, none, frame], update: again };
}

/**
 * @param {Key} key
 * @param {Run} run
 * @param {boolean} chosen
 * @param {(event: MouseEvent, id: string) => void} choose
 */
function entry(key, run, chosen, choose) {
  const { group, label } = outcome(run);
  return h("a", { class: group, href: workspaceHref(key, "runs", run.id), "aria-current": chosen && "true", click: (event) => choose(event, run.id) },
    icon(group), h("strong", {}, label), run.plan ? changes(run.plan) : h("span"),
    h("span", { class: "faint clipped" }, words(run.trigger), series(run)), ago(run.start));
}

/**
 * @param {Run} run
 * @param {string} path
 * @param {boolean} mayReadLog
 */
function summary(run, path, mayReadLog) {
  const message = headline(run.message ?? "");
  return [
    h("div", { class: "summary" }, badge(outcome(run)), h("h2", {}, h("code", {}, run.id)),
      mayReadLog && h("a", {
        class: "button square", href: prefix + path + "/logs", download: run.id + ".log", title: "Download the log", "aria-label": "Download the log",
      }, icon("download"))),
    h("p", { class: "faint" }, words(run.trigger), series(run), run.by && ` by ${run.by}`, " · ", exactly(run.start), run.end && (run.replayed > 1 || run.repeats ? " · over " : " · took ") + duration(run.start, run.end),
      run.approval && ` · plan ${run.approval.plan} approved by ${run.approval.by}`, run.commit && [" · commit ", commitLinks(run.commit)]),
    message && h("p", { class: "message" }, prose(message)),
  ];
}

// series tells of the drift checks that an entry stands for.
function series(run) {
  if (run.repeats) return `, ${run.repeats + 1} whole checks`;
  return run.replayed > 1 ? `, ${run.replayed} checks replayed` : run.replayed === 1 && ", replayed";
}
