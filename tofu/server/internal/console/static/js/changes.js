// @ts-check
// Hears from the server when something has changed, over one connection for all parts of a page.

import { request } from "./api.js";

/** @type {Set<() => void>} */
const listeners = new Set();
/** @type {AbortController | undefined} */
let connection;
let heard = -Infinity;

/** Whether changes are being pushed. They are not while the server is away, or if a proxy holds them back. */
export const pushed = () => performance.now() - heard < 40_000;

/**
 * Calls changed after each change, and whenever one may have been missed, until the signal.
 * @param {AbortSignal} signal
 * @param {() => void} changed
 */
export function onChange(signal, changed) {
  if (signal.aborted) return;
  listeners.add(changed);
  signal.addEventListener("abort", () => {
    listeners.delete(changed);
    queueMicrotask(connect); // the next page may want the connection
  });
  connect();
}

/** A browser has few connections to one server, so a hidden tab holds none. */
function connect() {
  if (document.hidden || !listeners.size) {
    connection?.abort();
    [connection, heard] = [undefined, -Infinity];
  } else if (!connection) {
    listen((connection = new AbortController()).signal);
  }
}

/** @param {AbortSignal} signal */
async function listen(signal) {
  const tell = () => listeners.forEach((changed) => changed());
  while (!signal.aborted) {
    try {
      const reader = (await request("GET", "changes", { signal })).body?.getReader();
      for (let bytes; (bytes = (await reader?.read())?.value); ) {
        heard = performance.now();
        if (/[a-z]/.test(new TextDecoder().decode(bytes))) tell(); // a line that only keeps the connection is {}
      }
    } catch (error) {
      if (Object(error).status === 403) return; // each refusal would be audited
    }
    if (signal.aborted) return;
    const lost = pushed();
    heard = -Infinity;
    if (lost) tell(); // the page's own request then shows what is wrong
    await new Promise((resolve) => setTimeout(resolve, 3000));
  }
}

document.addEventListener("visibilitychange", connect);
