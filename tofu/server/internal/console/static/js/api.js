// @ts-check
// Calls the API. The session is a cookie that no script can read.

/** @import {Key} from "./schema.js" */

/** A refusal or a failure. Status is 0 if the server gave no answer. */
export class Problem extends Error {
  /**
   * @param {number} status
   * @param {{code?: string, title?: string, detail?: string, hint?: string}} body
   */
  constructor(status, body) {
    super(body.detail || body.title || `the server answered ${status}`);
    this.status = status;
    this.code = body.code;
    this.hint = body.hint;
  }
}

/** Emits "refused" when the server no longer accepts the session. */
export const credentials = new EventTarget();

let csrfToken = "";

/** @param {string} token */
export function setCSRFToken(token) {
  csrfToken = token;
}

export const prefix = "api/v1/";

/** @param {Key} key */
export const pathOf = (key) => `namespaces/${encodeURIComponent(key.namespace)}/workspaces/${encodeURIComponent(key.name)}`;

/**
 * @param {string} path
 * @param {Record<string, string>} query Empty values are left out.
 */
export function withQuery(path, query) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return path + (search && "?" + search);
}

/**
 * Resolves to a successful answer, and otherwise throws a Problem.
 * @param {string} method
 * @param {string} path
 * @param {{body?: object, signal?: AbortSignal, token?: string}} options
 */
export async function request(method, path, { body, signal, token } = {}) {
  const headers = new Headers({ "Nigari-API-Version": "1" });
  if (method === "GET") headers.set("Cache-Control", "max-stale"); // lets the server answer from its view
  if (method !== "GET") headers.set("Nigari-CSRF-Token", csrfToken);
  if (body) headers.set("Content-Type", "application/json");
  if (token) headers.set("Authorization", "Bearer " + token);
  const response = await fetch(prefix + path, { method, headers, signal, body: JSON.stringify(body), redirect: "error" }).catch(() => {
    signal?.throwIfAborted();
    throw new Problem(0, { detail: "the server cannot be reached" });
  });
  if (response.ok) return response;
  const problem = new Problem(response.status, await response.json().catch(() => ({})));
  if (response.status === 401 && !token) credentials.dispatchEvent(new Event("refused"));
  throw problem;
}

/**
 * @template T
 * @param {string} path
 * @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
export const get = async (path, signal) => (await request("GET", path, { signal })).json();

/**
 * Queues work, and resolves to the ID of its run.
 * @param {string} path
 * @param {object} body
 * @returns {Promise<string>}
 */
export const submit = async (path, body) => (await (await request("POST", path, { body })).json()).id;
