// @ts-check
// Keeps a page current.

import { Problem } from "./api.js";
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
export function watch(signal, every, update) {
  const element = h("div", { class: "watch" }, loading());
  let timer = 0, busy = false, wanted = false, succeeded = false;

  function connected() {
    succeeded = true;
    redraw(element, null, () => null);
  }

  async function again() {
    clearTimeout(timer);
    wanted = busy || (document.hidden && succeeded);
    if (wanted || signal.aborted) return;
    busy = true;
    const start = performance.now();
    let pause = every;
    try {
      await update(connected);
      connected();
    } catch (error) {
      if (signal.aborted) return;
      const lasting = error instanceof Problem && [400, 403, 404].includes(error.status);
      const title = succeeded && !lasting ? "This page is out of date" : "This cannot be shown";
      redraw(element, String(error), () => failure(title, error, button("Try again", null, { click: again })));
      pause = lasting ? Infinity : 5000; // each refusal would be audited
    } finally {
      busy = false;
    }
    if (wanted) again();
    else if (pause < Infinity) timer = setTimeout(again, Math.min(Math.max(pause, 10 * (performance.now() - start)), Math.max(pause, 30_000)));
  }

  document.addEventListener("visibilitychange", () => wanted && again(), { signal });
  queueMicrotask(again);
  return { element, again };
}
