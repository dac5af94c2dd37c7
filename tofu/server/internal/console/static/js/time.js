// @ts-check
import { h } from "./dom.js";

/** @type {[string, number][]} */
const units = [["d", 86400], ["h", 3600], ["min", 60]];

/** @param {string} time */
function relative(time) {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  const unit = units.find(([, length]) => Math.abs(seconds) >= length);
  if (!unit) return "just now";
  const amount = Math.floor(Math.abs(seconds) / unit[1]) + " " + unit[0];
  return seconds > 0 ? amount + " ago" : "in " + amount;
}

const format = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** @param {string} time */
export const exactly = (time) => h("time", { datetime: time, title: time }, format.format(new Date(time)));

/** @param {string} time */
export const ago = (time) => h("time", { class: "ago", datetime: time, title: format.format(new Date(time)) }, relative(time));

/** Brings up to date the elements that ago has made. */
export function tick() {
  for (const element of document.querySelectorAll("time.ago")) element.textContent = relative(element.getAttribute("datetime") ?? "");
}

/**
 * @param {string} start
 * @param {string} end
 */
export function duration(start, end) {
  const seconds = (Date.parse(end) - Date.parse(start)) / 1000;
  return seconds < 60 ? seconds.toFixed(1) + " s" : `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
}
