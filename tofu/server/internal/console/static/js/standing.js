// @ts-check
// Sums up a status, or a run, in a word.

/** @import {Run, Status} from "./schema.js" */

/** The groups that the fleet is counted in, the most pressing first. */
export const groups = {
  failed: "Failed",
  approval: "Awaiting approval",
  drifted: "Drifted",
  running: "Running",
  waiting: "Waiting",
  ready: "Ready",
};

/**
 * @typedef {keyof typeof groups} Group
 * @typedef {{group: Group, label: string, message: string}} Standing
 */

/**
 * Turns "PlanFailed" into "Plan failed".
 * @param {string} name
 */
export const words = (name) => name.replace(/(?<=[a-z])[A-Z](?=[a-z])/g, (letter) => " " + letter.toLowerCase()).replace(/^./, (first) => first.toUpperCase());

/**
 * Returns a condition if it is true.
 * @param {Status} status
 * @param {string} type
 */
export const holds = (status, type) => status.conditions?.find((c) => c.type === type && c.status === "True");

/** @param {Status} status */
export const readiness = (status) =>
  status.conditions?.find((c) => c.type === "Ready") ?? { type: "Ready", status: "False", reason: "Pending", message: "" };

/** @param {Status} status */
export const isRunning = (status) => Boolean(status.lock) && !holds(status, "StateLocked");

const patient = ["Pending", "Suspended", "Targeted", "Rejected", "DependencyNotReady", "WaitingForDependents", "StateLocked"];

/**
 * Says what it means not to be Ready for a reason.
 * @param {string} reason
 * @returns {Group}
 */
export function groupOf(reason) {
  if (reason === "Applying") return "running";
  if (reason === "AwaitingApproval" || reason === "PlanChangedSinceApproval") return "approval";
  return patient.includes(reason) ? "waiting" : "failed";
}

/** @type {[string, Group][]} */
const overriding = [["StateLocked", "waiting"], ["StateUncertain", "failed"], ["AwaitingApproval", "approval"]];

/**
 * @param {Status} status
 * @returns {Standing}
 */
export function standing(status) {
  const ready = readiness(status);
  if (isRunning(status)) return { group: "running", label: ready.reason === "Applying" ? "Applying" : "Running", message: "" };
  for (const [type, group] of overriding) {
    const condition = holds(status, type);
    if (condition) return { group, label: words(type), message: condition.message };
  }
  if (ready.status !== "True") return { group: groupOf(ready.reason), label: words(ready.reason), message: ready.message };
  if (status.deleting) return { group: "waiting", label: "Deleting", message: "" };
  const drift = holds(status, "Drifted");
  if (drift) return { group: "drifted", label: "Drifted", message: drift.message };
  if (status.suspended) return { group: "waiting", label: "Suspended", message: status.suspended.reason ?? "" };
  const unchecked = status.conditions?.some((c) => c.type === "Drifted" && c.status === "Unknown");
  return { group: "ready", label: "Ready", message: unchecked ? "the last check for drift failed" : (holds(status, "UpdateAvailable")?.message ?? "") };
}

/**
 * Returns the last plan if a person can still approve or reject it.
 * @param {Status} status
 */
export function openPlan(status) {
  const { lastPlan: plan, lastApply } = status;
  if (!plan?.id || holds(status, "AwaitingApproval")) return plan?.id ? plan : undefined;
  const { reason } = readiness(status);
  const decided = lastApply && lastApply.result !== "StateLocked" && Date.parse(lastApply.time) >= Date.parse(plan.time);
  const offered = holds(status, "Drifted") || reason === "Pending";
  return offered && !decided && reason !== "Applying" && reason !== "PolicyDenied" ? plan : undefined;
}

/** @param {Run} run */
export const isActive = (run) => run.outcome === "Running" || run.outcome === "Queued";

/** @type {Record<string, Group>} */
const outcomes = {
  Applied: "ready", NoChanges: "ready", Unchanged: "ready", Deleted: "ready", Drifted: "drifted",
  Failed: "failed", Interrupted: "failed", Queued: "running", Running: "running",
};

/**
 * @param {Run} run
 * @returns {Standing}
 */
export function outcome(run) {
  const message = run.message ?? "";
  if (run.outcome === "Waiting" && run.reason) return { group: groupOf(run.reason), label: words(run.reason), message };
  return { group: outcomes[run.outcome] ?? "waiting", label: words(run.outcome), message };
}
