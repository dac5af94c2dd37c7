// @ts-check
// Light or dark: the system's choice, until the user makes one.

import { keep, recall } from "./preferences.js";

const root = document.documentElement;

export function restoreTheme() {
  root.dataset.theme = recall("nigari.theme") ?? "";
}

/** Switching back to the system's theme follows the system again. */
export function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = next === system ? "" : next;
  keep("nigari.theme", root.dataset.theme || null);
}
