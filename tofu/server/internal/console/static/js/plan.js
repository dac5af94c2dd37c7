// @ts-check
// A Workspace's last plan, with what a reviewer should know of it.
//
// A newer plan never takes the place of one that could be decided on, until the reader asks
// for it. So the ID that is sent is that of the diff that they have read.

/** @import {Review, Status} from "./schema.js" */
/** @import {Scope, Tab} from "./workspace.js" */
import { get, pathOf } from "./api.js";
import { decision } from "./decision.js";
import { diff } from "./diff.js";
import { h, redraw } from "./dom.js";
import { empty, notice } from "./feedback.js";
import { workspaceHref } from "./routes.js";
import { failedApply, holds, openPlan } from "./standing.js";
import { ago } from "./time.js";
import { watch } from "./watch.js";
import { button, count, prose } from "./widgets.js";

/** @type {Tab} */
export function planTab(scope, ws) {
  const bar = h("div", { class: "decision stack" }), cautions = h("div", { class: "cautions stack" }), body = h("div", { class: "changeset stack" });
  /** @type {Review | undefined} */
  let shown;
  let pinned = false, decided = false;

  function showNewer() {
    pinned = decided = false;
    again();
  }

  const { element, again } = watch(scope.signal, Infinity, async () => {
    if (!ws.status.lastPlan) return redraw(body, null, () => h("div", { class: "card" }, empty("No plan yet", "The first run makes one.")));
    // Once the reader has decided, only a plan that asks for another decision is kept from them.
    if (decided && ws.status.lastPlan.id !== shown?.plan.id && !openPlan(ws.status)) pinned = decided = false;
    if (!pinned) shown = /** @type {Review} */ (await get(pathOf(scope.key) + "/plan", scope.signal));
    if (!shown) return;
    const review = shown, { plan } = review;
    const stale = pinned && ws.status.lastPlan?.id !== plan.id;
    pinned ||= openPlan(ws.status)?.id === plan.id;
    redraw(bar, [plan, ws.status, stale], () => stale
      ? notice("drifted", `Plan ${plan.id} is out of date`, "A newer plan was made while this page was open.", button("Show the newer plan", null, { click: showNewer }))
      : plan.id && decision(scope, ws, review, () => (decided = true)));
    redraw(cautions, [review.warnings, ws.status], () => cautionsOf(scope, ws.status, review));
    redraw(body, review.diff, () => plan.id ? diff(review) : h("div", { class: "card" }, empty("No changes", "At the last plan, the resources matched the manifest.")));
  });

  return {
    content: [element, bar, cautions, body],
    update(next) {
      ws = next;
      again();
    },
  };
}

/**
 * @param {Scope} scope
 * @param {Status} status
 * @param {Review} review
 */
function cautionsOf({ key }, status, { warnings }) {
  const uncertain = holds(status, "StateUncertain"), failed = failedApply(status);
  return [
    uncertain && notice("failed", "The state may be incomplete", prose(uncertain.message)),
    failed && notice("failed", failed.label, [ago(failed.time), ". What it changed is in the state."],
      h("a", { class: "button", href: workspaceHref(key, "runs", "failed-apply") }, "Read the log")),
    warnings?.length ? notice("drifted", count(warnings.length, "warning"), warnings.join("\n")) : null,
  ];
}
