// @ts-check
// The console's addresses. They are fragments, so that any view can be bookmarked or sent.

/** @import {Key} from "./schema.js" */
import { withQuery } from "./api.js";

/**
 * @typedef {{path: string[], query: URLSearchParams}} Route
 * @typedef {(route: Route, signal: AbortSignal) => import("./dom.js").Content} View
 *   Returns a page, and keeps it current until the signal.
 */

/** @returns {Route} */
export function current() {
  const [path, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return { path: path.split("/"), query: new URLSearchParams(query.join("?")) };
}

/**
 * @param {string} path
 * @param {Record<string, string>} query Empty values are left out.
 */
export const href = (path, query = {}) => "#/" + withQuery(path, query);

/** @param {Key} key */
export const nameOf = (key) => key.namespace + "/" + key.name;

/**
 * @param {Key} key
 * @param {string[]} rest A tab, and for runs an ID.
 */
export const workspaceHref = (key, ...rest) => href(["workspaces", nameOf(key), ...rest].join("/"));

/**
 * Changes the address, but not the page.
 * @param {string} address
 */
export const note = (address) => history.replaceState(null, "", address);

/** @param {string} text */
export function setTitle(text) {
  document.title = text + " · nigari";
}
