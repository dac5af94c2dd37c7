// @ts-check
// Keeps a page current.

import { Problem } from "./api.js";
import { onChange, pushed } from "./changes.js";
import { h, redraw } from "./dom.js";
import { failure, loading } from "./feedback.js";
import { button } from "./widgets.js";

/**
 * Calls update now and then every so often, until the signal. It rests while the tab is hidden,
 * and for ten times as long as the server took, so that a large fleet is asked for less often.
 *
 * The element that it returns says that the first answer is awaited, or that the last one failed.
 * @param {AbortSignal} signal
 * @param {number} every In milliseconds. With Infinity, only a failure or again repeats it.
 * @param {(connected: () => void) => Promise<unknown>} update One that streams calls connected when it begins to.
 */
export const watch = (signal, every, update) => repeat(signal, every, update, false);

/**
 * Is watch for what depends on Workspaces alone. It calls update when the server tells of a change,
 * and every so often only while the server cannot.
 * @type {typeof watch}
 */
export const follow = (signal, every, update) => repeat(signal, every, update, true);

/**
 * @param {AbortSignal} signal
 * @param {number} every
 * @param {(connected: () => void) => Promise<unknown>} update
 * @param {boolean} follows
 */
function repeat(signal, every, update, follows) {
  const element = h("div", { class: "watch" }, loading());
  let timer = 0, busy = false, wanted = false, succeeded = false;
  /** Whether what is shown may be out of date, and the time before which it is not asked for even so. */
  let stale = false, rested = 0;

  function due() {
    if (follows && pushed()) timer = setTimeout(due, every);
    else again();
  }

  function changed() {
    stale = true;
    if (busy || rested === Infinity) return;
    clearTimeout(timer);
    timer = setTimeout(again, rested - performance.now());
  }

  function connected() {
    succeeded = true;
    redraw(element, null, () => null);
  }

  async function again() {
    clearTimeout(timer);
    wanted = busy || (document.hidden && succeeded);
    if (wanted || signal.aborted) return;
    [busy, stale] = [true, false];
    const start = performance.now();
    let pause = 0;
    try {
      await update(connected);
      connected();
    } catch (error) {
      if (signal.aborted) return;
      const lasting = error instanceof Problem && [400, 403, 404].includes(error.status);
      const title = succeeded && !lasting ? "This page is out of date" : "This cannot be shown";
      redraw(element, String(error), () => failure(title, error, button("Try again", null, { click: again })));
      stale = true;
      pause = lasting ? Infinity : 5000; // each refusal would be audited
    } finally {
      busy = false;
    }
    pause = Math.max(pause, Math.min(10 * (performance.now() - start), 30_000));
    rested = performance.now() + pause;
    if (wanted) again();
    else if (stale) changed();
    else if (every < Infinity) timer = setTimeout(due, Math.max(every, pause));
  }

  if (follows) onChange(signal, changed);
  document.addEventListener("visibilitychange", () => wanted && again(), { signal });
  queueMicrotask(again);
  return { element, again };
}
