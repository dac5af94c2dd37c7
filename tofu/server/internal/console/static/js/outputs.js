// @ts-check
// A Workspace's outputs. Sensitive values stay on the server until they are asked for.

/** @import {Outputs} from "./schema.js" */
/** @import {Tab} from "./workspace.js" */
import { pathOf, Problem, request } from "./api.js";
import { h, redraw } from "./dom.js";
import { empty, failure, notAllowed, notice, toast } from "./feedback.js";
import { may } from "./session.js";
import { watch } from "./watch.js";
import { button, iconButton, prose, table } from "./widgets.js";

/** @type {Tab} */
export function outputsTab({ key, signal }) {
  if (!may("outputs:read", key.namespace)) return { content: h("div", { class: "card" }, notAllowed("outputs:read")), update() {} };
  const frame = h("div", { class: "card", hidden: true });
  let asked = false;

  /** @param {boolean} sensitive */
  function reveal(sensitive) {
    asked = sensitive;
    again();
  }

  const { element, again } = watch(signal, Infinity, async () => {
    // Each sensitive read is audited, so one request is good for one read.
    const sensitive = asked;
    asked = false;
    let text = "";
    try {
      text = await (await request("GET", `${pathOf(key)}/outputs/all?sensitive=${sensitive}`, { signal })).text();
    } catch (error) {
      if (!(error instanceof Problem && error.status === 404)) throw error;
    }
    const { outputs, withheld } = text ? parseExactly(text) : { outputs: {}, withheld: [] };
    const rows = [...Object.entries(outputs).map(([name, output]) => ({ name, output })), ...withheld.map((name) => ({ name, output: undefined }))];
    rows.sort((a, b) => a.name.localeCompare(b.name));
    frame.hidden = false;
    redraw(frame, [rows, sensitive], () => !rows.length ? empty("No outputs", text ? "Its module declares none." : "They are published when a run succeeds.") : [
      table("outputs", ["Name", "Type", "Value", ""], rows.map(({ name, output }) => row(name, output))),
      (sensitive || withheld.length > 0) && h("footer", {}, may("outputs:read-sensitive", key.namespace) ? [
        h("span", { class: "faint" }, "The audit log records who reads sensitive values."),
        button(sensitive ? "Hide sensitive values" : "Reveal sensitive values", "eye", { "data-id": "reveal", click: () => reveal(!sensitive) }),
      ] : h("span", { class: "faint" }, prose("Sensitive values need `outputs:read-sensitive`."))),
    ]);
  });
  return { content: [element, frame], update: again };
}

/**
 * Keeps each number as the digits that were sent, which JSON.stringify writes back.
 * @param {string} text
 * @returns {Outputs}
 */
function parseExactly(text) {
  const { rawJSON } = /** @type {{rawJSON?: (source: string) => object}} */ (JSON);
  if (!rawJSON) throw new Error("this browser would round large numbers; use a newer one, or `nigari output`");
  /** @type {(name: string, value: unknown, context?: {source: string}) => unknown} */
  const revive = (_, value, context) => (typeof value === "number" && context ? rawJSON(context.source) : value);
  return JSON.parse(text, revive);
}

/**
 * @param {string} name
 * @param {Outputs["outputs"][string] | undefined} output It is undefined if withheld.
 */
function row(name, output) {
  const title = [h("code", {}, name), (!output || output.sensitive) && h("span", { class: "tag" }, "sensitive")];
  if (!output) return [title, null, h("span", { class: "faint", role: "img", "aria-label": "hidden" }, "••••••••••••"), null];
  const text = typeof output.value === "string" ? output.value : JSON.stringify(output.value, null, 2);
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      toast(notice("ready", "Copied " + name, null), 2000);
    } catch (error) {
      toast(failure("It was not copied", error));
    }
  }
  return [title, String(Array.isArray(output.type) ? output.type[0] : output.type), h("pre", {}, text), iconButton("Copy " + name, "copy", copy)];
}
