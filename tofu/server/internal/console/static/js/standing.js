// @ts-check
// Sums up a status, or a run, in a word.

/** @import {Condition, Run, Status} from "./schema.js" */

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
  const unchecked = status.conditions?.some((c) => c.type === "Drifted" && c.status === "Unknown");
  return { group: "ready", label: "Ready", message: unchecked ? "the last check for drift failed" : (holds(status, "UpdateAvailable")?.message ?? "") };
}

/**
 * Returns the standing, and after it all that it would otherwise hide.
 * @param {Status} status
 * @param {boolean} [suspend] The manifest's.
 * @returns {Standing[]}
 */
export function standings(status, suspend) {
  const all = [standing(status)], failed = failedApply(status), checks = holds(status, "ChecksFailed");
  if (failed) all.push({ group: "failed", label: failed.label, message: "" });
  if (checks) all.push({ group: "failed", label: "Checks failed", message: checks.message });
  if (status.deleting && all[0].label !== "Deleting") all.push({ group: "waiting", label: "Deleting", message: "" });
  if (!status.suspended && !suspend) return all;
  /** @type {Standing} */
  const suspended = { group: "waiting", label: "Suspended", message: status.suspended?.reason ?? "" };
  if (all[0].label === "Suspended") return [{ ...suspended, message: suspended.message || all[0].message }, ...all.slice(1)];
  return all[0].group === "ready" ? [suspended, ...all.slice(1)] : [...all, suspended];
}

/**
 * Returns an apply that went wrong and is not made good, if the conditions have moved on from it.
 * @param {Status} status
 */
export function failedApply(status) {
  const { lastApply } = status, ready = readiness(status);
  if (!lastApply || ready.status === "True" || ["Applying", "ApplyFailed", "Interrupted"].includes(ready.reason)) return undefined;
  const label = { Failed: "Last apply failed", Interrupted: "Last apply interrupted" }[lastApply.result];
  return label ? { label, time: lastApply.time } : undefined;
}

/**
 * Returns what the server suggests of one kind, such as "approve".
 * @param {Condition} condition
 * @param {string} action
 */
export const hint = (condition, action) => condition.details?.hints?.find((one) => one.action === action);

/**
 * Returns the last plan if a person can still approve or reject it.
 * @param {Status} status
 */
export function openPlan({ lastPlan: plan, conditions }) {
  return plan?.id && conditions?.some((c) => hint(c, "approve")?.argument === plan.id) ? plan : undefined;
}

/** @param {Run} run */
export const isActive = (run) => run.outcome === "Running" || run.outcome === "Queued";

/** @type {Record<string, Group>} */
const outcomes = {
  Applied: "ready", NoChanges: "ready", Unchanged: "ready", Deleted: "ready", Drifted: "drifted",
  Failed: "failed", Interrupted: "failed", Queued: "running", Running: "running",
};

/**
 * @param {Pick<Run, "outcome" | "reason" | "message">} run
 * @returns {Standing}
 */
export function outcome(run) {
  const message = run.message ?? "";
  if (run.outcome === "Waiting" && run.reason) return { group: groupOf(run.reason), label: words(run.reason), message };
  return { group: outcomes[run.outcome] ?? "waiting", label: words(run.outcome), message };
}
