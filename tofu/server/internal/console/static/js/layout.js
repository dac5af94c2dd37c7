// @ts-check
// Lays out a directed graph in layers, parents on the left.

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {Point & {id?: string, layer: number, before: Slot[], after: Slot[]}} Slot
 *   A node's place or, with no ID, the place where an edge passes through a layer. y is its middle.
 * @typedef {{from: string, to: string, points: Point[]}} Edge
 * @typedef {{slots: Slot[], edges: Edge[], width: number, height: number}} Layout
 */

export const nodeWidth = 196, nodeHeight = 56;
const columnGap = 64, rowGap = 20, partGap = 36;

/** Past this many places for edges, an edge takes the direct way. */
const maxSlots = 5000;

/**
 * @param {Map<string, string[]>} parents Each parent must be a key too. Cycles are allowed.
 * @param {number} aspect The width to height that unconnected parts are packed towards.
 * @param {Set<string>} [leading] The parts that hold one of these come first, at the top.
 * @returns {Layout}
 */
export function layout(parents, aspect, leading = new Set()) {
  const leads = (/** @type {Layout} */ part) => Number(part.slots.some((slot) => slot.id && leading.has(slot.id)));
  const parts = components(parents).map((ids) => layOutPart(ids, parents)).sort((a, b) => leads(b) - leads(a) || b.width - a.width || b.height - a.height);
  const pitch = nodeWidth + columnGap, columnsOf = (/** @type {Layout} */ part) => (part.width + columnGap) / pitch;
  const area = parts.reduce((sum, part) => sum + (part.width + columnGap) * (part.height + partGap), 0);
  // Each part goes where it lies highest, so that small ones fill the room beside a tall one.
  const tops = Array(Math.max(Math.round(Math.sqrt(area * aspect) / pitch), ...parts.map(columnsOf))).fill(0);
  let width = 0, height = 0;
  for (const part of parts) {
    const span = columnsOf(part), places = tops.slice(span - 1).map((_, i) => Math.max(...tops.slice(i, i + span)));
    const y = Math.min(...places), column = places.indexOf(y), x = column * pitch;
    tops.fill(y + part.height + partGap, column, column + span);
    for (const slot of part.slots) [slot.x, slot.y] = [slot.x + x, slot.y + y];
    [width, height] = [Math.max(width, x + part.width), Math.max(height, y + part.height)];
  }
  return { slots: parts.flatMap((part) => part.slots), edges: parts.flatMap((part) => part.edges), width, height };
}

/** @param {Map<string, string[]>} parents */
function components(parents) {
  const neighbours = new Map([...parents].map(([id, ids]) => [id, [...ids]]));
  for (const [id, ids] of parents) for (const parent of ids) neighbours.get(parent)?.push(id);
  const found = [];
  for (const id of neighbours.keys()) {
    const part = new Set([id]);
    for (const one of part) {
      for (const other of neighbours.get(one) ?? []) part.add(other);
      neighbours.delete(one);
    }
    found.push([...part]);
  }
  return found;
}

/**
 * @param {string[]} ids
 * @param {Map<string, string[]>} parents
 * @returns {Layout}
 */
function layOutPart(ids, parents) {
  /** @type {Slot[][]} */
  const layers = [];
  /** @type {Map<string, Slot>} */
  const nodes = new Map();
  /** @type {Edge[]} */
  const edges = [];
  let room = maxSlots;

  /** @type {(layer: number, slot: Slot) => Slot} */
  function place(layer, slot) {
    room--;
    (layers[layer] ??= []).push(Object.assign(slot, { layer, x: layer * (nodeWidth + columnGap) }));
    return slot;
  }
  /** @type {(id?: string) => Slot} */
  const blank = (id) => ({ id, layer: -1, x: 0, y: 0, before: [], after: [] });

  /** @type {(id: string) => Slot} A node that is still being visited has layer -1, which breaks a cycle. */
  function visit(id) {
    const known = nodes.get(id);
    if (known) return known;
    const slot = blank(id);
    nodes.set(id, slot);
    return place(1 + Math.max(-1, ...(parents.get(id) ?? []).map((parent) => visit(parent).layer)), slot);
  }

  for (const to of ids) {
    const end = visit(to);
    for (const from of parents.get(to) ?? []) {
      const points = [visit(from)];
      for (let layer = points[0].layer + 1; layer < end.layer && room > 0; layer++) points.push(place(layer, blank()));
      points.push(end);
      for (let i = 1; i < points.length; i++) {
        points[i].before.push(points[i - 1]);
        points[i - 1].after.push(points[i]);
      }
      edges.push({ from, to, points });
    }
  }

  for (const layer of layers) spread(layer);
  for (let pass = 0; pass < 9; pass++) {
    const forward = pass % 2 === 0;
    for (const layer of forward ? layers : layers.toReversed()) {
      for (const slot of layer) slot.y = mean(forward ? slot.before : slot.after) ?? slot.y;
      spread(layer.sort((a, b) => a.y - b.y));
    }
  }
  const slots = layers.flat();
  const top = Math.min(...slots.map((slot) => slot.y - heightOf(slot) / 2));
  for (const slot of slots) slot.y -= top;
  return { slots, edges, width: layers.length * (nodeWidth + columnGap) - columnGap, height: Math.max(...slots.map((slot) => slot.y + heightOf(slot) / 2)) };
}

/** @param {Slot} slot */
const heightOf = (slot) => (slot.id ? nodeHeight : 0);

/** @param {Slot[]} slots */
const mean = (slots) => (slots.length ? slots.reduce((sum, slot) => sum + slot.y, 0) / slots.length : undefined);

/**
 * Moves a layer's slots as little as possible so that none overlap: those that would are pooled,
 * and each pool is centred on where its slots want to be.
 * @param {Slot[]} layer
 */
function spread(layer) {
  let offset = 0;
  const offsets = layer.map((slot, i) => (offset += i && (heightOf(layer[i - 1]) + heightOf(slot)) / 2 + rowGap));
  /** @type {{sum: number, size: number}[]} */
  const pools = [];
  layer.forEach((slot, i) => {
    const pool = { sum: slot.y - offsets[i], size: 1 };
    for (let last; (last = pools.at(-1)) && last.sum / last.size > pool.sum / pool.size; pools.pop()) {
      pool.sum += last.sum;
      pool.size += last.size;
    }
    pools.push(pool);
  });
  pools.flatMap((pool) => Array(pool.size).fill(pool.sum / pool.size)).forEach((y, i) => (layer[i].y = y + offsets[i]));
}
