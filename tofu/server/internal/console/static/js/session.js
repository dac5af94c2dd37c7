// @ts-check
// Who is signed in, and what they may do. The server decides; this only hides what it would refuse.

/** @import {Whoami} from "./schema.js" */
import { get, prefix, Problem, request, setCSRFToken, withQuery } from "./api.js";
import { keep, recall } from "./preferences.js";

/** @type {Whoami | undefined} */
export let me;

/** Whether the site that embeds the console signs people in and out, so that it has no session of its own. */
export const embedderSignsIn = document.documentElement.dataset.signIn === "embedder";

/** Whether people can sign in through the server's provider. */
export const hasSSO = document.documentElement.dataset.signIn === "sso";

/** Leaves for the provider, which sends the browser back to this page. */
export function signInWithSSO() {
  location.assign(prefix + withQuery("login", { page: location.hash.startsWith("#/") ? location.hash : "" }));
}

/** Finds out whether the browser still has a session. */
export async function resume() {
  me = undefined;
  if (location.search === "?signed-in") {
    history.replaceState(null, "", location.pathname + location.hash);
    keep("nigari.session", String(Date.now()));
  }
  if (!embedderSignsIn && recall("nigari.session") === null) return; // the server counts refusals
  me = /** @type {Whoami} */ (await get("whoami"));
  setCSRFToken(me.csrfToken ?? "");
}

/** @param {string} token */
export async function signIn(token) {
  if (!/^[!-~]{1,4096}$/.test(token)) throw new Problem(0, { detail: "that is not a token: a token is one word of ASCII characters" });
  await request("POST", "session", { token });
  keep("nigari.session", String(Date.now())); // a new value, which other tabs notice
  await resume();
}

export async function signOut() {
  await request("DELETE", "session");
  forget();
}

export function forget() {
  me = undefined;
  keep("nigari.session", null);
}

/**
 * @param {string} permission
 * @param {string} [namespace] Without one, any will do.
 */
export const may = (permission, namespace) => where(permission).some((pattern) => namespace === undefined || fits(pattern, namespace));

/**
 * Returns the namespaces in which a permission is held, as names in which * stands for any text.
 * @param {string} permission
 */
export const where = (permission) =>
  me?.namespaces.filter((pattern) => me?.permissions.includes(permission) || me?.scoped?.[pattern]?.includes(permission)) ?? [];

/** @type {(pattern: string, name: string) => boolean} */
const fits = (pattern, name) => new RegExp(`^${pattern.replace(/[^\w*?]/g, "\\$&").replaceAll("?", ".").replace(/\*+/g, ".*")}$`).test(name);
