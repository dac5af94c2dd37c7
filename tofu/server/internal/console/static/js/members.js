// @ts-check
// The caller's Workspaces, as the list and the graph need them.

/** @import {GraphNode} from "./schema.js" */
/** @import {Standing} from "./standing.js" */
import { get } from "./api.js";
import { nameOf } from "./routes.js";
import { standing } from "./standing.js";

/** @typedef {GraphNode & {id: string, standing: Standing, tags: string[], text: string}} Member */

/** @param {Record<string, string> | undefined} labels */
export const tagsOf = (labels) => Object.entries(labels ?? {}).map(([name, value]) => name + "=" + value);

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Member[]>}
 */
export async function loadMembers(signal) {
  const { nodes } = /** @type {{nodes: GraphNode[]}} */ (await get("graph", signal));
  return nodes.map((node) => {
    const id = nameOf(node.key), tags = tagsOf(node.labels), summary = standing(node.status);
    return { ...node, id, tags, standing: summary, text: [id, ...tags, summary.label, summary.message].join("\n").toLowerCase() };
  });
}

/**
 * Returns the IDs of a Workspace, all that it depends on, and all that depend on it.
 * @param {Member[]} members
 * @param {string} id
 */
export function lineage(members, id) {
  const parents = new Map(members.map((m) => [m.id, m.parents.map(nameOf)]));
  const children = new Map(members.map((m) => [m.id, /** @type {string[]} */ ([])]));
  for (const [child, ids] of parents) for (const parent of ids) children.get(parent)?.push(child);
  return new Set([parents, children].flatMap((next) => {
    const found = new Set([id]);
    for (const one of found) for (const other of next.get(one) ?? []) found.add(other);
    return [...found];
  }));
}
