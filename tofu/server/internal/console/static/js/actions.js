// @ts-check
// The buttons beside a Workspace's name.

/** @import {Workspace} from "./schema.js" */
/** @import {Scope} from "./workspace.js" */
import { pathOf, request, submit } from "./api.js";
import { confirm } from "./confirm.js";
import { h } from "./dom.js";
import { failure, toast } from "./feedback.js";
import { nameOf, workspaceHref } from "./routes.js";
import { may } from "./session.js";
import { isRunning, standing } from "./standing.js";
import { button } from "./widgets.js";

/**
 * Queues work, and goes to its run.
 * @param {Scope} scope
 * @param {string} path
 * @param {object} body
 */
export async function startAndFollow({ key, signal }, path, body) {
  const id = await submit(path, body);
  if (!signal.aborted) location.hash = workspaceHref(key, "runs", id);
}

/**
 * @param {Scope} scope
 * @param {Workspace} ws
 */
export function actions(scope, { spec, status }) {
  const { key, reload } = scope, path = pathOf(key), name = nameOf(key);
  const running = isRunning(status), idle = !running && !status.suspended && !spec.suspend;
  const corrects = spec.refresh?.mode === "apply";

  /** @type {(verb: string, text: string, act: () => Promise<unknown>, danger?: boolean) => () => void} */
  const asking = (verb, text, act, danger) => () =>
    confirm({ title: `${verb}: ${name}`, text: h("p", {}, text), verb, danger, act: () => act().then(reload) });
  const refresh = () => startAndFollow(scope, "refresh", { keys: [key] });

  return [
    running && may("runs:cancel") && button("Cancel run", "stop", {
      click: asking("Cancel run", "OpenTofu finishes what it has begun and saves its state. That can take a while.", () => request("POST", path + "/cancel"), true),
    }),
    idle && may("runs:apply") && standing(status).group === "failed" && button("Run again", "play", {
      click: asking("Run again", "This plans the stored manifest, and applies the plan unless it needs approval.", () => startAndFollow(scope, path + "/runs", { replan: true })),
    }),
    idle && may("runs:plan") && (!corrects || may("runs:apply")) && button("Refresh", "refresh", {
      title: "Check for drift now",
      click: corrects
        ? asking("Refresh", "Its refresh.mode is apply, so drift is corrected at once unless that needs approval.", refresh)
        : () => refresh().catch((error) => toast(failure("It was not refreshed", error))),
    }),
    may("workspaces:suspend") && (status.suspended
      ? button("Resume", "play", { click: asking("Resume", "Any run that is due starts now.", () => request("DELETE", path + "/suspension")) })
      : !spec.suspend && button("Suspend", "waiting", {
        click: asking("Suspend", "No new run starts until someone resumes it.", () => request("PUT", path + "/suspension", { body: {} })),
      })),
  ];
}
