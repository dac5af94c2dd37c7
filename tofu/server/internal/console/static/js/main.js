// @ts-check
// Starts the console, and shows the page that the address names.

/** @import {View} from "./routes.js" */
import { activityPage } from "./activity.js";
import { credentials, Problem } from "./api.js";
import { auditPage } from "./audit.js";
import { fill, h } from "./dom.js";
import { empty, failure, loading } from "./feedback.js";
import { fleetPage } from "./fleet.js";
import { graphPage } from "./graph.js";
import { header, markSection } from "./header.js";
import { plansPage } from "./plans.js";
import { repositoriesPage } from "./repositories.js";
import { current } from "./routes.js";
import { searchPage } from "./search.js";
import { embedderSignsIn, forget, me, resume } from "./session.js";
import { sessionsPage } from "./sessions.js";
import { signInPage } from "./signin.js";
import { restoreTheme } from "./theme.js";
import { tick } from "./time.js";
import { button } from "./widgets.js";
import { workersPage } from "./workers.js";
import { workspacePage } from "./workspace.js";

/** @type {Map<string, View>} */
const views = new Map([
  ["sessions", sessionsPage],
  ["", fleetPage], ["workspaces", workspacePage], ["plans", plansPage], ["graph", graphPage],
  ["activity", activityPage], ["search", searchPage], ["workers", workersPage], ["audit", auditPage],
  ["repositories", repositoriesPage],
]);

/** @type {View} */
const missing = () => empty("No such page", "The address names nothing in the console.", h("a", { class: "button", href: "#/" }, "See the Workspaces"));

const main = h("main", { tabindex: -1 });
let page = new AbortController();

function navigate() {
  page.abort();
  if (!me) return;
  page = new AbortController();
  document.querySelector("dialog")?.close();
  const route = current();
  markSection(route.path[0]);
  fill(main, (views.get(route.path[0]) ?? missing)(route, page.signal));
  if (document.activeElement === document.body) main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

function show(expired = false) {
  fill(main);
  fill(document.body, me ? [header(me, main, show), main] : signInPage(expired, show));
  navigate();
}

async function start() {
  page.abort();
  fill(document.body, loading());
  try {
    await resume();
    show();
  } catch (error) {
    if (error instanceof Problem && error.status === 401 && !embedderSignsIn) {
      forget();
      show(true);
    } else {
      fill(document.body, h("main", {}, failure("The console cannot start", error, button("Try again", null, { click: start }))));
    }
  }
}

credentials.addEventListener("refused", () => {
  if (!me) return;
  forget();
  if (embedderSignsIn) start(); // which shows the refusal
  else show(true);
});
addEventListener("hashchange", navigate);
addEventListener("storage", (event) => (event.key === "nigari.theme" ? restoreTheme() : start()));
addEventListener("keydown", (event) => {
  const search = main.querySelector("input");
  if (event.key !== "/" || !search || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  search.focus();
});
setInterval(tick, 15_000);
restoreTheme();
start();
