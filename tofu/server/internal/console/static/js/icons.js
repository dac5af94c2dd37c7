// @ts-check
import { svg } from "./dom.js";

const ring = "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5z";

const paths = {
  ready: ring + "M5.3 8.2l1.9 1.9 3.5-3.9",
  failed: ring + "M5.9 5.9l4.2 4.2M10.1 5.9l-4.2 4.2",
  approval: ring + "M8 4.8V8l2.2 1.4",
  waiting: ring + "M6.5 6v4M9.5 6v4",
  drifted: "M8 2.2l6.3 11.1H1.7zM8 6.6v2.8M8 11.3v.1",
  running: "M14.25 8A6.25 6.25 0 1 1 8 1.75",
  list: "M2.5 4h11M2.5 8h11M2.5 12h11",
  graph: "M1.5 6h4v4h-4zM10.5 2h4v4h-4zM10.5 10h4v4h-4zM5.5 8H8M10.5 4H8v8h2.5",
  plans: "M3.5 1.8h6l3 3v9.4h-9zM6 6.5h4M8 4.5v4M6 11.3h4",
  activity: "M1.5 8h3l2-5 3 10 2-5h3",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.3 10.3l3.5 3.5",
  branch: "M4.5 2v8.5a1.75 1.75 0 1 0 .01 0M11.5 5.5a1.75 1.75 0 1 0-.01 0c0 3-7 1.5-7 5",
  workers: "M2 2.5h12v4.5H2zM2 9h12v4.5H2zM4.5 4.75h.1M4.5 11.25h.1",
  audit: "M8 1.7l5.3 1.9v4c0 3.2-2.2 5.5-5.3 6.7-3.1-1.2-5.3-3.5-5.3-6.7v-4zM5.8 8l1.6 1.6 2.9-3.2",
  refresh: "M13.5 8a5.5 5.5 0 1 1-1.8-4.1l1.8 1.6M13.5 2.2v3.3h-3.3",
  play: "M4.5 2.8l8.5 5.2-8.5 5.2z",
  stop: "M3.5 3.5h9v9h-9z",
  check: "M3 8.5l3.3 3.3L13 4.5",
  theme: ring + "M8 1.75v12.5M8 4.5h5M8 8h6M8 11.5h5",
  leave: "M6.5 2.5h-4v11h4M10.5 5l3 3-3 3M13.5 8H6",
  copy: "M5.5 5.5h8v8h-8zM10.5 3.5v-1h-8v8h1",
  eye: "M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8zM8 6.2a1.8 1.8 0 1 0 0 3.6 1.8 1.8 0 0 0 0-3.6z",
  download: "M8 2.5v8M4.8 7.5L8 10.7l3.2-3.2M2.5 13.5h11",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
};

/** @typedef {keyof typeof paths} Icon */

/** @param {Icon} name */
export const icon = (name) =>
  svg("svg", { class: "icon " + name + "-icon", width: 16, height: 16, viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: paths[name] }));
