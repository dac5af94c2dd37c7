// @ts-check
// The buttons beside a Workspace's name.

/** @import {Page, Run, Workspace} from "./schema.js" */
/** @import {Scope} from "./workspace.js" */
import { get, pathOf, Problem, request, submit } from "./api.js";
import { confirm } from "./confirm.js";
import { h } from "./dom.js";
import { failure, notice, toast } from "./feedback.js";
import { nameOf } from "./routes.js";
import { may } from "./session.js";
import { isRunning, standing } from "./standing.js";
import { ago } from "./time.js";
import { button } from "./widgets.js";

/**
 * @param {Scope} scope
 * @param {Workspace} ws
 */
export function actions(scope, { spec, status }) {
  const { key, reload } = scope, path = pathOf(key), name = nameOf(key);
  const running = isRunning(status), idle = !running && !status.suspended && !spec.suspend;
  const corrects = spec.refresh?.mode === "apply";

  /** @type {(verb: string, text: string, act: () => Promise<unknown>) => () => void} */
  const asking = (verb, text, act) => () => confirm({ title: `${verb}: ${name}`, text: h("p", {}, text), verb, act: () => act().then(reload) });
  const replan = () => submit(path + "/runs", { replan: true }).then(scope.started);
  const refresh = () => submit("refresh", { keys: [key] }).then(scope.started);

  /** @param {MouseEvent} event */
  async function refreshAtOnce(event) {
    if (event.detail > 1) return; // the second click of a double one
    try {
      await refresh();
    } catch (error) {
      const busy = error instanceof Problem && error.code === "workspace_busy";
      if (busy) toast(notice("waiting", "A run is under way already", null), 4000);
      else toast(failure("It was not refreshed", error));
    }
  }

  return [
    running && may("runs:cancel", key.namespace) && button("Cancel run", "stop", { click: () => cancel(scope).catch((error) => toast(failure("It was not cancelled", error))) }),
    idle && may("runs:apply", key.namespace) && standing(status).group === "failed" && button("Run again", "play", {
      click: asking("Run again", "This plans the stored manifest, and applies the plan unless it needs approval.", replan),
    }),
    idle && may("runs:apply", key.namespace) && standing(status).group === "drifted" && button("Correct drift", "play", {
      click: asking("Correct drift", "This plans the stored manifest again, and applies what differs by then, unless that needs approval.", replan),
    }),
    idle && may("runs:plan", key.namespace) && (!corrects || may("runs:apply", key.namespace)) && button("Refresh", "refresh", {
      title: "Check for drift now",
      click: corrects ? asking("Refresh", "Its refresh.mode is apply, so drift is corrected at once unless that needs approval.", refresh) : refreshAtOnce,
    }),
    may("workspaces:suspend", key.namespace) && (status.suspended
      ? button("Resume", "play", { click: asking("Resume", "Any run that is due starts now.", () => request("DELETE", path + "/suspension")) })
      : !spec.suspend && button("Suspend", "waiting", { click: () => suspend(scope) })),
  ];
}

/**
 * Asks about the run in progress, and cancels that one or none.
 * @param {Scope} scope
 */
async function cancel({ key, signal, reload }) {
  const { items } = /** @type {Page<Run>} */ (await get(pathOf(key) + "/runs?limit=1"));
  const run = items.find((item) => item.outcome === "Running");
  if (signal.aborted) return;
  if (!run) return toast(notice("waiting", "No run is in progress", null), 4000);
  confirm({
    title: `Cancel run ${run.id} of ${nameOf(key)}?`,
    text: [
      h("p", {}, "It started ", ago(run.start), ` (${run.trigger}${run.by ? " by " + run.by : ""}).`),
      h("p", {}, "OpenTofu finishes what it has begun and saves its state. That can take a while."),
    ],
    verb: "Cancel run", danger: true,
    act: () => request("POST", `${pathOf(key)}/cancel?run=${encodeURIComponent(run.id)}`).then(reload),
  });
}

/** @param {Scope} scope */
function suspend({ key, reload }) {
  const reason = h("input", { autofocus: true, "aria-label": "Reason", placeholder: "Why, for whoever finds it suspended" });
  confirm({
    title: `Suspend: ${nameOf(key)}`,
    text: [h("p", {}, "No new run starts until someone resumes it."), reason],
    verb: "Suspend",
    act: () => request("PUT", pathOf(key) + "/suspension", { body: { reason: reason.value.trim() } }).then(reload),
  });
}
