// @ts-check
// What a browser keeps between visits: the theme, and whether it signed in. Neither is a secret.

/** @typedef {"nigari.theme" | "nigari.session"} Name */

/**
 * Returns null if nothing is kept, and undefined if the browser keeps nothing.
 * @param {Name} name
 */
export function recall(name) {
  try {
    return localStorage.getItem(name);
  } catch {
    return undefined;
  }
}

/**
 * @param {Name} name
 * @param {string | null} value
 */
export function keep(name, value) {
  try {
    if (value === null) localStorage.removeItem(name);
    else localStorage.setItem(name, value);
  } catch {
    // Storage is switched off, so the choice lasts as long as the page.
  }
}
