// @ts-check
/** @import {Icon} from "./icons.js" */
/** @import {Whoami} from "./schema.js" */
import { h } from "./dom.js";
import { failure, toast } from "./feedback.js";
import { icon } from "./icons.js";
import { href } from "./routes.js";
import { embedderSignsIn, hasSSO, may, signOut } from "./session.js";
import { switchTheme } from "./theme.js";
import { button, iconButton } from "./widgets.js";

/**
 * @param {string} path
 * @param {Icon} symbol
 * @param {string} label
 */
const link = (path, symbol, label) => h("a", { href: href(path) }, icon(symbol), label);

/**
 * @param {Whoami} me
 * @param {HTMLElement} main
 * @param {() => void} signedOut
 */
export const header = (me, main, signedOut) =>
  h("header", { class: "top" },
    button("Skip to content", null, { class: "button skip", click: () => main.focus() }),
    h("a", { class: "brand", href: "#/" }, h("img", { src: "icon.svg", alt: "", width: 26, height: 26 }), "nigari"),
    h("nav", { "aria-label": "Sections" },
      link("", "list", "Workspaces"), link("plans", "plans", "Plans"), link("graph", "graph", "Graph"),
      link("activity", "activity", "Activity"), link("search", "search", "Search"), link("repositories", "branch", "Repositories"),
      may("metrics:read") && link("workers", "workers", "Workers"), may("audit:read") && link("audit", "audit", "Audit log")),
    h(hasSSO ? "a" : "span", { class: "who", href: hasSSO && href("sessions"), title: "Namespaces: " + me.namespaces.join(", ") },
      me.sessionId ? me.identity.name : me.name),
    iconButton("Switch between light and dark", "theme", switchTheme),
    !embedderSignsIn && iconButton("Sign out", "leave", () => signOut().then(signedOut, (error) => toast(failure("You are still signed in", error)))));

/** @param {string} section The first part of the address. */
export function markSection(section) {
  const address = href(section === "workspaces" ? "" : section);
  for (const a of document.querySelectorAll(".top nav a")) a.setAttribute("aria-current", a.getAttribute("href") === address ? "page" : "false");
}
