// @ts-check
// The page of the dependency graph.

/** @import {Member} from "./members.js" */
/** @import {View} from "./routes.js" */
import { h, redraw } from "./dom.js";
import { drawing } from "./drawing.js";
import { empty } from "./feedback.js";
import { Filters } from "./filters.js";
import { layout } from "./layout.js";
import { lineage, loadMembers } from "./members.js";
import { nameOf, setTitle } from "./routes.js";
import { Viewport } from "./viewport.js";
import { watch } from "./watch.js";
import { count } from "./widgets.js";

const maxNodes = 500, readableScale = 0.6;

/** @type {View} */
export function graphPage(route, signal) {
  setTitle("Graph");
  /** @type {Member[]} */
  let members = [];
  let shape = "";
  const caption = h("p", { class: "faint" }), frame = h("div", { class: "card", hidden: true });
  const filters = new Filters(route, draw), viewport = new Viewport();

  function draw() {
    const { around } = filters.values;
    const kin = around ? lineage(members, around) : undefined;
    const found = filters.apply(members).filter((m) => !kin || kin.has(m.id));
    caption.textContent = around ? `What ${around} depends on, and what depends on it` : "Outputs flow from left to right";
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
    redraw(viewport.scene, [shape, found.map((m) => m.standing.label)], () => {
      const placed = layout(parents, frame.clientWidth / frame.clientHeight);
      viewport.size = placed;
      return drawing(found, placed);
    });
    if (shape !== before) viewport.fit(readableScale);
  }

  const { element } = watch(signal, 3000, async () => {
    members = await loadMembers(signal);
    draw();
  });
  return [h("div", { class: "heading" }, h("h1", {}, "Graph"), caption), element, filters.element, frame];
}
