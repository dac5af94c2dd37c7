// @ts-check
// Who is signed in, and what they may do. The server decides; this only hides what it would refuse.

/** @import {Whoami} from "./schema.js" */
import { get, Problem, request, setCSRFToken } from "./api.js";
import { keep, recall } from "./preferences.js";

/** @type {Whoami | undefined} */
export let me;

/** Whether the site that embeds the console signs people in and out, so that it has no session of its own. */
export const embedderSignsIn = document.documentElement.dataset.signIn === "embedder";

/** Finds out whether the browser still has a session. */
export async function resume() {
  me = undefined;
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

/** @param {string} permission */
export const may = (permission) => me?.permissions.includes(permission) ?? false;
