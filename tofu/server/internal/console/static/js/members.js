// @ts-check
// The caller's Workspaces, as the list and the graph need them.

/** @import {GraphNode} from "./schema.js" */
/** @import {Standing} from "./standing.js" */
import { get } from "./api.js";
import { nameOf } from "./routes.js";
import { groups, standings } from "./standing.js";

/**
 * @typedef {GraphNode & {id: string, standings: Standing[], rank: number, tags: string[], text: string}} Member
 *   Its rank is the place, among the groups, of its most pressing standing.
 */

/** @param {Record<string, string> | undefined} labels */
export const tagsOf = (labels) => Object.entries(labels ?? {}).map(([name, value]) => name + "=" + value);

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Member[]>}
 */
export async function loadMembers(signal) {
  const { nodes } = /** @type {{nodes: GraphNode[]}} */ (await get("graph", signal));
  return nodes.map((node) => {
    const id = nameOf(node.key), tags = tagsOf(node.labels), all = standings(node.status, node.suspend);
    const rank = Math.min(...all.map(({ group }) => Object.keys(groups).indexOf(group)));
    const text = [id, ...tags, ...all.flatMap(({ label, message }) => [label, message])].join("\n").toLowerCase();
    return { ...node, id, tags, standings: all, rank, text };
  });
}

/** @param {Member} member */
export const needsPerson = (member) => member.rank < Object.keys(groups).indexOf("running");

/**
 * Returns an ID, and all that can be reached from it.
 * @param {Map<string, string[]>} next
 * @param {string} id
 */
function reach(next, id) {
  const found = new Set([id]);
  for (const one of found) for (const other of next.get(one) ?? []) found.add(other);
  return found;
}

/**
 * Returns what gives the IDs of a Workspace and all that it depends on.
 * @param {Member[]} members
 */
export function ancestry(members) {
  const parents = new Map(members.map((m) => [m.id, m.parents.map(nameOf)]));
  return (/** @type {string} */ id) => reach(parents, id);
}

/**
 * Returns the IDs of a Workspace, all that it depends on, and all that depend on it.
 * @param {Member[]} members
 * @param {string} id
 */
export function lineage(members, id) {
  const children = new Map(members.map((m) => [m.id, /** @type {string[]} */ ([])]));
  for (const child of members) for (const parent of child.parents) children.get(nameOf(parent))?.push(child.id);
  return new Set([...ancestry(members)(id), ...reach(children, id)]);
}
