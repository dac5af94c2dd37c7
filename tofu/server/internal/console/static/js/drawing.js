// @ts-check
// Draws Workspaces and their dependencies in SVG.

/** @import {Layout, Point} from "./layout.js" */
/** @import {Member} from "./members.js" */
/** @import {Group} from "./standing.js" */
import { svg } from "./dom.js";
import { icon } from "./icons.js";
import { nodeHeight, nodeWidth } from "./layout.js";
import { lineage } from "./members.js";
import { workspaceHref } from "./routes.js";
import { groups } from "./standing.js";

/**
 * @param {Member[]} members
 * @param {Layout} layout
 */
export function drawing(members, { slots, edges }) {
  const byID = new Map(members.map((m) => [m.id, m]));
  const lines = edges.map((edge) => ({ ...edge, element: svg("path", { class: "edge", d: curve(edge.points), "data-from": edge.from, "data-to": edge.to }) }));
  const boxes = slots.flatMap((slot) => {
    const member = byID.get(slot.id ?? "");
    return member ? [{ id: member.id, element: node(member, slot) }] : [];
  });

  /** @param {string} [id] The Workspace whose relatives are to stand out. */
  function highlight(id) {
    const kin = id ? lineage(members, id) : undefined;
    for (const box of boxes) box.element.classList.toggle("dim", kin?.has(box.id) === false);
    for (const line of lines) line.element.classList.toggle("dim", kin !== undefined && !(kin.has(line.from) && kin.has(line.to)));
  }
  for (const { id, element } of boxes) {
    for (const type of ["pointerenter", "focus"]) element.addEventListener(type, () => highlight(id));
    for (const type of ["pointerleave", "blur"]) element.addEventListener(type, () => highlight());
  }
  return [...lines, ...boxes].map(({ element }) => element);
}

/**
 * @param {Member} member
 * @param {Point} at
 */
function node({ id, key, standings, rank }, at) {
  const group = /** @type {Group} */ (Object.keys(groups)[rank]), label = standings.map((standing) => standing.label).join(", ");
  const pressing = standings.find((standing) => standing.group === group)?.label + (standings.length > 1 ? ` +${standings.length - 1}` : "");
  return svg("a", { class: "node " + group, href: workspaceHref(key), "data-id": id, transform: `translate(${at.x} ${at.y - nodeHeight / 2})` },
    svg("title", {}, `${id}: ${label}`),
    svg("rect", { width: nodeWidth, height: nodeHeight, rx: 9 }),
    svg("g", { transform: "translate(12 30)" }, icon(group)),
    svg("text", { x: 13, y: 22 },
      key.name.length < 20 && svg("tspan", { class: "namespace" }, clip(key.namespace, 21 - key.name.length) + " / "), clip(key.name, 23)),
    svg("text", { class: "state", x: 33, y: 42 }, clip(pressing, 25)));
}

/** @type {(text: string, length: number) => string} It cuts the middle, since names often differ at the end. */
const clip = (text, length) => (text.length > length ? text.slice(0, length >> 1) + "…" + text.slice(text.length - ((length - 1) >> 1)) : text);

/**
 * Runs from the right of the first slot, through the others, to an arrowhead at the left of the last.
 * @param {Point[]} points
 */
function curve(points) {
  let d = `M${points[0].x + nodeWidth} ${points[0].y}`;
  for (let i = 1; i < points.length; i++) {
    const from = points[i - 1], { x, y } = points[i];
    d += `C${from.x + nodeWidth + 32} ${from.y} ${x - 36} ${y} ${x - 8} ${y}`;
    d += i < points.length - 1 ? `H${x + nodeWidth}` : "h6m-4 -4l4 4l-4 4";
  }
  return d;
}
