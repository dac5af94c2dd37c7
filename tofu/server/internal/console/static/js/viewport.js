// @ts-check
// Pans and zooms a drawing, by pointer, touch and keyboard.

/** @import {Point} from "./layout.js" */
import { h, svg } from "./dom.js";
import { iconButton } from "./widgets.js";

const margin = 32, step = 1.25, minScale = 0.02;

/** @type {Record<string, [number, number] | undefined>} */
const arrows = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };

export class Viewport {
  scene = svg("g", { class: "scene" });
  #canvas = svg("svg", {
    class: "canvas", tabindex: 0, role: "group", "aria-label": "Dependency graph. Arrow keys pan, plus and minus zoom, 0 fits.",
    wheel: (event) => this.#wheel(event), keydown: (event) => this.#key(event),
    pointerdown: (event) => this.#press(event), pointermove: (event) => this.#drag(event),
    pointerup: (event) => this.#pointers.delete(event.pointerId), pointercancel: (event) => this.#pointers.delete(event.pointerId),
    dragstart: (event) => event.preventDefault(),
  }, this.scene);
  element = h("div", { class: "viewport" }, this.#canvas, h("div", { class: "zoom" },
    iconButton("Zoom in", "plus", () => this.#zoom(step)), iconButton("Zoom out", "minus", () => this.#zoom(1 / step)), iconButton("Fit", "fit", () => this.fit())));
  size = { width: 1, height: 1 };
  #x = 0;
  #y = 0;
  #scale = 1;
  /** @type {Map<number, Point>} */
  #pointers = new Map();

  constructor() {
    this.element.addEventListener("focusin", (event) => this.#reveal(event.target));
  }

  /**
   * Shows all of the drawing or, if that would be too small, fills the window with a part of it.
   * @param {number} least The smallest scale.
   * @param {Point} focus The point of the drawing that the part is to be centred on.
   */
  fit(least = minScale, focus = { x: 0, y: 0 }) {
    const box = this.#canvas.getBoundingClientRect(), { width, height } = this.size;
    const scale = Math.max(least, Math.min(1.25, (box.width - 2 * margin) / width, (box.height - 2 * margin) / height));
    /** @type {(room: number, length: number, at: number) => number} */
    const offset = (room, length, at) => length * scale + margin <= room
      ? (room - length * scale) / 2
      : Math.min(margin / 2, Math.max(room - margin / 2 - length * scale, room / 2 - at * scale));
    this.#scale = scale;
    this.#pan(offset(box.width, width, focus.x) - this.#x, offset(box.height, height, focus.y) - this.#y);
  }

  /** @type {(dx: number, dy: number) => void} */
  #pan(dx, dy) {
    this.#x += dx;
    this.#y += dy;
    this.scene.setAttribute("transform", `translate(${this.#x} ${this.#y}) scale(${this.#scale})`);
  }

  /**
   * @param {number} factor
   * @param {Point} [fixed] The point of the window that stays. The default is the middle.
   */
  #zoom(factor, fixed) {
    const box = this.#canvas.getBoundingClientRect();
    const x = fixed ? fixed.x - box.x : box.width / 2, y = fixed ? fixed.y - box.y : box.height / 2;
    const growth = Math.min(3, Math.max(minScale, this.#scale * factor)) / this.#scale;
    this.#scale *= growth;
    this.#pan((x - this.#x) * (1 - growth), (y - this.#y) * (1 - growth));
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    event.preventDefault();
    this.#zoom(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), event);
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const arrow = arrows[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (arrow) this.#pan(...arrow);
    else if (event.key === "+" || event.key === "=") this.#zoom(step);
    else if (event.key === "-") this.#zoom(1 / step);
    else if (event.key === "0") this.fit();
    else return;
    event.preventDefault();
  }

  /** @param {PointerEvent} event */
  #press(event) {
    if (event.button === 0) this.#pointers.set(event.pointerId, event);
  }

  /** @param {PointerEvent} event */
  #drag(event) {
    const last = this.#pointers.get(event.pointerId);
    if (!last || !event.buttons) return;
    // Until it has moved a little, it may be a click on a node. Capturing it rules that out.
    if (!this.#canvas.hasPointerCapture(event.pointerId) && distance(last, event) < 4) return;
    this.#canvas.setPointerCapture(event.pointerId);
    const other = [...this.#pointers.values()].find((point) => point !== last);
    if (other) this.#zoom(distance(event, other) / Math.max(1, distance(last, other)), other);
    else this.#pan(event.x - last.x, event.y - last.y);
    this.#pointers.set(event.pointerId, event);
  }

  /** @param {EventTarget | null} target */
  #reveal(target) {
    if (!(target instanceof SVGAElement) || !target.matches(":focus-visible")) return;
    const box = this.#canvas.getBoundingClientRect(), node = target.getBoundingClientRect();
    this.#pan(
      Math.max(0, box.left + margin - node.left) + Math.min(0, box.right - margin - node.right),
      Math.max(0, box.top + margin - node.top) + Math.min(0, box.bottom - margin - node.bottom));
  }
}

/** @type {(a: Point, b: Point) => number} */
const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
