// @ts-check
// A Workspace's last plan, and the decision on it.
//
// A newer plan never takes the place of one that could be decided on, until the reader asks
// for it. So the ID that is sent is that of the diff that they have read.

/** @import {Plan, Review, Workspace} from "./schema.js" */
/** @import {Scope, Tab} from "./workspace.js" */
import { startAndFollow } from "./actions.js";
import { get, pathOf, request } from "./api.js";
import { confirm } from "./confirm.js";
import { diff } from "./diff.js";
import { h, redraw } from "./dom.js";
import { empty, notice } from "./feedback.js";
import { nameOf } from "./routes.js";
import { may } from "./session.js";
import { holds, isRunning, openPlan } from "./standing.js";
import { ago } from "./time.js";
import { watch } from "./watch.js";
import { button, changes, count, prose } from "./widgets.js";

/** @type {Tab} */
export function planTab(scope, ws) {
  const bar = h("div", { class: "decision stack" }), body = h("div", { class: "stack" });
  /** @type {Review | undefined} */
  let shown;
  let pinned = false;

  function showNewer() {
    pinned = false;
    again();
  }

  const { element, again } = watch(scope.signal, Infinity, async () => {
    if (!ws.status.lastPlan) return redraw(body, null, () => h("div", { class: "card" }, empty("No plan yet", "The first run makes one.")));
    if (!pinned) shown = /** @type {Review} */ (await get(pathOf(scope.key) + "/plan", scope.signal));
    if (!shown) return;
    const { plan, diff: text } = shown;
    const open = openPlan(ws.status)?.id === plan.id;
    const stale = pinned && ws.status.lastPlan.id !== plan.id;
    pinned ||= open;
    const uncertain = holds(ws.status, "StateUncertain");
    redraw(bar, [plan, ws.status, stale], () => stale
      ? notice("drifted", `Plan ${plan.id} is out of date`, "A newer plan was made while this page was open.", button("Show the newer plan", null, { click: showNewer }))
      : plan.id && [uncertain && notice("failed", "The state may be incomplete", prose(uncertain.message)), decision(scope, ws, plan, open)].filter((part) => part !== undefined));
    redraw(body, text, () => plan.id ? diff(text) : h("div", { class: "card" }, empty("No changes", "At the last plan, the resources matched the manifest.")));
  });

  return {
    content: [element, bar, body],
    update(next) {
      ws = next;
      again();
    },
  };
}

/**
 * @param {Scope} scope
 * @param {Workspace} ws
 * @param {Plan} plan
 * @param {boolean} open
 */
function decision(scope, { spec, status }, plan, open) {
  const path = pathOf(scope.key), body = { planId: plan.id }, name = nameOf(scope.key);
  const approve = () => confirm({
    title: `Apply plan ${plan.id} to ${name}?`,
    text: [
      h("p", {}, changes(plan, true)),
      plan.destroy > 0 && notice("failed", `This destroys ${count(plan.destroy, "resource")}`, null),
      h("p", {}, "Only this change is applied. If it has become another, the run stops and asks again. Dependents run afterwards."),
    ],
    verb: "Approve and apply", danger: plan.destroy > 0,
    act: () => startAndFollow(scope, path + "/approve", body),
  });
  const reject = () => confirm({
    title: `Reject plan ${plan.id} of ${name}?`,
    text: h("p", {}, "Nothing is applied. A change of input, or a refresh, offers a plan again."),
    verb: "Reject plan",
    act: () => request("POST", path + "/reject", { body }).then(scope.reload),
  });

  const waiting = holds(status, "AwaitingApproval");
  const result = status.lastApply && Date.parse(status.lastApply.time) >= Date.parse(plan.time) ? status.lastApply.result : "";
  const state = !open ? (fates[result] ?? "It does not wait for a decision.")
    : waiting ? "It needs approval: " + waiting.message.replace(/^plan .*? waits: /, "")
    : holds(status, "Drifted") ? "The resources have drifted. This plan brings them back in line." : "It is not applied yet.";
  const obstacle = !may("runs:approve") ? "Deciding needs `runs:approve`."
    : status.suspended || spec.suspend ? "It is suspended." : isRunning(status) && "A run is in progress.";
  return h("section", { class: "card" },
    h("div", {},
      h("h2", {}, "Plan ", h("code", {}, plan.id), changes(plan, true)),
      h("p", { class: "faint" }, ago(plan.time), " · ", prose(state))),
    open && h("div", { class: "actions" }, obstacle
      ? h("p", { class: "faint" }, prose(obstacle))
      : [button("Reject", null, { click: reject }), button("Approve", "check", { class: "button primary", click: approve })]));
}

/** @type {Record<string, string | undefined>} */
const fates = { Succeeded: "It was applied.", Failed: "Its apply failed.", Rejected: "It was rejected.", Interrupted: "Its apply was interrupted." };
