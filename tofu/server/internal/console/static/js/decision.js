// @ts-check
// The bar above a plan: what it does, whether it waits, and the buttons that decide on it.

/** @import {Review, Workspace} from "./schema.js" */
/** @import {Scope} from "./workspace.js" */
import { pathOf, request, submit } from "./api.js";
import { confirm } from "./confirm.js";
import { h } from "./dom.js";
import { notice } from "./feedback.js";
import { nameOf } from "./routes.js";
import { may } from "./session.js";
import { holds, isRunning, openPlan, readiness } from "./standing.js";
import { ago } from "./time.js";
import { button, changes, count, prose } from "./widgets.js";

/**
 * @param {Scope} scope
 * @param {Workspace} ws
 * @param {Review} review
 * @param {() => void} decided
 */
export function decision(scope, ws, review, decided) {
  const { plan, deletes } = review, { spec, status } = ws;
  const path = pathOf(scope.key), body = { planId: plan.id }, name = nameOf(scope.key);
  const approve = () => confirm({
    title: deletes ? `Destroy and delete ${name}, by plan ${plan.id}?` : `Apply plan ${plan.id} to ${name}?`,
    text: [
      h("p", {}, changes(plan, true)),
      (deletes || plan.destroy > 0) && notice("failed", `This destroys ${count(plan.destroy, "resource")}`, deletes && "Then the Workspace is deleted."),
      h("p", {}, "Only this change is applied. If it has become another, the run stops and asks again.", !deletes && " Dependents run afterwards."),
    ],
    verb: deletes ? "Approve and delete" : "Approve and apply", danger: deletes || plan.destroy > 0,
    act: () => submit(path + "/approve", body).then(scope.started).then(decided),
  });
  const reject = () => confirm({
    title: `Reject plan ${plan.id} of ${name}?`,
    text: h("p", {}, deletes
      ? "The deletion is called off. The Workspace and its resources stay."
      : "Nothing is applied. A change of input, or a refresh, offers a plan again."),
    verb: "Reject plan",
    act: () => request("POST", path + "/reject", { body }).then(scope.reload).then(decided),
  });

  const open = openPlan(status)?.id === plan.id;
  const obstacle = !may("runs:approve", scope.key.namespace) ? "Deciding needs `runs:approve`."
    : status.suspended || spec.suspend ? "It is suspended." : isRunning(status) && "A run is in progress.";
  return h("section", { class: "card" },
    h("div", {},
      h("h2", {}, "Plan ", h("code", {}, plan.id), changes(plan, true)),
      h("p", { class: "faint" }, ago(plan.time), " · ", prose(open ? whyItWaits(ws, review) : fate(ws, review)))),
    open && h("div", { class: "actions" }, obstacle
      ? h("p", { class: "faint" }, prose(obstacle))
      : [button("Reject", null, { click: reject }), button("Approve", "check", { class: "button primary", click: approve })]));
}

/** @type {(ws: Workspace, review: Review) => string} */
function whyItWaits({ status }, { deletes }) {
  if (deletes) return `${status.deleting?.by ?? "Someone"} asked to delete the Workspace. It goes once this plan is applied.`;
  const waiting = holds(status, "AwaitingApproval");
  if (waiting) return "It needs approval: " + waiting.message.replace(/^plan .*? waits: /, "");
  return holds(status, "Drifted") ? "The resources have drifted. This plan brings them back in line." : "It is not applied yet.";
}

/** @type {Record<string, string | undefined>} */
const fates = { Succeeded: "It was applied.", Failed: "Its apply failed.", Rejected: "It was rejected.", Interrupted: "Its apply was interrupted." };

/** @type {(ws: Workspace, review: Review) => string} */
function fate({ status }, { plan }) {
  if (readiness(status).reason === "Applying") return "It is being applied.";
  const result = status.lastApply && Date.parse(status.lastApply.time) >= Date.parse(plan.time) ? status.lastApply.result : "";
  return fates[result] ?? "It does not wait for a decision.";
}
