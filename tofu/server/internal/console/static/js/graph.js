// @ts-check
// The page of the dependency graph.

/** @import {Member} from "./members.js" */
/** @import {View} from "./routes.js" */
import { h, redraw } from "./dom.js";
import { drawing } from "./drawing.js";
import { empty } from "./feedback.js";
import { Filters } from "./filters.js";
import { layout, nodeWidth } from "./layout.js";
import { lineage, loadMembers, needsPerson } from "./members.js";
import { nameOf, setTitle } from "./routes.js";
import { Viewport } from "./viewport.js";
import { follow } from "./watch.js";
import { button, count } from "./widgets.js";

const maxNodes = 500;

/** At this scale the smallest text has 11 pixels. */
const readableScale = 0.92;

/** @type {View} */
export function graphPage(route, signal) {
  setTitle("Graph");
  /** @type {Member[]} */
  let members = [];
  let shape = "", placed = layout(new Map(), 1), turn = 0;
  /** @type {string[]} Those that need a person, the most pressing first. */
  let pressing = [];
  const caption = h("p", { class: "faint" }), frame = h("div", { class: "card", hidden: true });
  const filters = new Filters(route, draw), viewport = new Viewport();
  const next = button("Next that needs a person", "approval", { hidden: true, click: showNext });

  function showNext() {
    turn = (turn + 1) % pressing.length;
    show(pressing[turn]);
    const node = viewport.scene.querySelector(`[data-id="${CSS.escape(pressing[turn])}"]`);
    if (node instanceof SVGElement) node.focus({ preventScroll: true });
  }

  /** @param {string} [id] */
  function show(id) {
    const slot = placed.slots.find((one) => id && one.id === id);
    viewport.fit(readableScale, slot && { x: slot.x + nodeWidth / 2, y: slot.y });
  }

  function draw() {
    const { around } = filters.values;
    const kin = around ? lineage(members, around) : undefined;
    const found = filters.apply(members).filter((m) => !kin || kin.has(m.id));
    caption.textContent = around ? `What ${around} depends on, and what depends on it` : "Outputs flow from left to right";
    pressing = found.filter(needsPerson).sort((a, b) => a.rank - b.rank).map((m) => m.id);
    next.hidden = !pressing.length || found.length > maxNodes;
    frame.hidden = false;
    if (!found.length || found.length > maxNodes) {
      shape = "";
      return redraw(frame, [found.length, members.length], () => !found.length ? filters.nothing(members) :
        empty(`${count(found.length, "Workspace")} are too many to draw`, `Filter them down to ${maxNodes}, or open one and choose “Show in graph”.`));
    }
    redraw(frame, "viewport", () => viewport.element);
    const ids = new Set(found.map((m) => m.id));
    const parents = new Map(found.map((m) => [m.id, m.parents.map(nameOf).filter((id) => ids.has(id))]));
    const before = shape;
    shape = JSON.stringify([...parents]);
    // A change of status alone moves nothing.
    if (shape !== before) placed = viewport.size = layout(parents, frame.clientWidth / frame.clientHeight, new Set(pressing));
    redraw(viewport.scene, [placed.slots.map(({ id, x, y }) => [id, x, y]), shape, found.map((m) => m.standings)], () => drawing(found, placed));
    if (shape === before) return;
    turn = 0;
    show(around || pressing[0]);
  }

  const { element } = follow(signal, 3000, async () => {
    members = await loadMembers(signal);
    draw();
  });
  return [h("div", { class: "heading" }, h("h1", {}, "Graph"), caption, h("div", { class: "actions" }, next)), element, filters.element, frame];
}
