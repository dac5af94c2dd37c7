// @ts-check
// Streams a run's log, and takes it up again where a connection broke.

import { request } from "./api.js";
import { h } from "./dom.js";
import { watch } from "./watch.js";

/** The page keeps the end of a log, of about this many characters. */
const maxLength = 1_000_000;

/**
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {() => void} [ended] Given for a run that is in progress.
 */
export function log(path, signal, ended) {
  const text = h("pre", { class: ended ? "log live" : "log", tabindex: 0, role: "log", "aria-label": "Log" });
  const cut = h("p", { class: "cut faint", hidden: true }, "This is the end of a long log. The download has all of it.");
  const decoder = new TextDecoder();
  let offset = 0, length = 0, pending = "";

  /** @param {string} chunk What comes in a burst is drawn together, since drawing is the slow part. */
  function append(chunk) {
    if (!pending) setTimeout(flush, 100);
    pending += chunk;
  }

  function flush() {
    if (!pending) return;
    const chunk = pending.slice(-maxLength);
    cut.hidden &&= chunk === pending;
    pending = "";
    const atEnd = text.scrollTop + text.clientHeight >= text.scrollHeight - 24;
    const span = h("span", {}, chunk.split(/^((?:Error|Warning): .*|(?:Apply|Destroy) complete!.*)$/m).map((part, i) =>
      i % 2 ? h("b", { class: part.startsWith("Error") ? "failed" : part.startsWith("Warning") ? "drifted" : "ready" }, part) : part));
    text.append(span);
    length += span.textContent?.length ?? 0;
    for (let first; length > maxLength && (first = text.firstChild) && first !== span; first.remove()) {
      length -= first.textContent?.length ?? 0;
      cut.hidden = false;
    }
    if (atEnd) text.scrollTop = text.scrollHeight;
  }

  const { element } = watch(signal, Infinity, async (connected) => {
    const reader = (await request("GET", `${path}?follow=true&offset=${offset}`, { signal })).body?.getReader();
    connected();
    for (let bytes; (bytes = (await reader?.read())?.value); offset += bytes.length) append(decoder.decode(bytes, { stream: true }));
    append(decoder.decode() + (offset ? "" : "This run wrote no log."));
    flush();
    text.classList.remove("live");
    ended?.();
  });
  return [element, cut, text];
}
