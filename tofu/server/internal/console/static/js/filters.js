// @ts-check
// The counts and filters above the list and the graph. The address holds their state.

/** @import {Member} from "./members.js" */
/** @import {Route} from "./routes.js" */
/** @import {Group} from "./standing.js" */
import { h, redraw } from "./dom.js";
import { empty } from "./feedback.js";
import { icon } from "./icons.js";
import { href, note } from "./routes.js";
import { selector } from "./selector.js";
import { groups } from "./standing.js";
import { button, select } from "./widgets.js";

const unfiltered = { q: "", namespace: "", label: "", status: "", around: "", page: "" };

/** @typedef {typeof unfiltered} Filter */

/** @type {(member: Member, group: string) => boolean} */
const isIn = (member, group) => member.standings.some((standing) => standing.group === group);

export class Filters {
  values = { ...unfiltered };
  #tiles = h("div", { class: "tiles", role: "group", "aria-label": "Filter by status" });
  #namespaces = h("span");
  #suggestions = h("datalist", { id: "labels" });
  #search = h("input", { type: "search", placeholder: "Search names, labels and messages", "aria-label": "Search", input: (event) => this.set({ q: event.target.value }) });
  #label = h("input", { type: "search", list: "labels", placeholder: "Label=value", "aria-label": "Labels", input: (event) => this.set({ label: event.target.value }) });
  #clear = button("Clear", null, { click: () => this.set(unfiltered) });
  element = h("div", { class: "filters", hidden: true },
    this.#tiles, h("div", { class: "toolbar", role: "search" }, this.#search, this.#namespaces, this.#label, this.#suggestions, this.#clear));
  #path;
  #changed;

  /**
   * @param {Route} route
   * @param {() => void} changed
   */
  constructor(route, changed) {
    this.#path = route.path[0];
    this.#changed = changed;
    for (const name of /** @type {(keyof Filter)[]} */ (Object.keys(unfiltered))) this.values[name] = route.query.get(name) ?? "";
  }

  /** @param {Partial<Filter>} values Any but a page goes back to the first page. */
  set(values) {
    Object.assign(this.values, { page: "" }, values);
    this.#changed();
    note(href(this.#path, this.values));
  }

  /**
   * Returns the members that pass, and counts those that would with each status.
   * @param {Member[]} members
   */
  apply(members) {
    const { q, namespace, label, status } = this.values;
    const needles = q.toLowerCase().split(/\s+/), picks = selector(label, members.map((m) => m.labels ?? {}));
    const found = members.filter((m) =>
      (!namespace || m.key.namespace === namespace) && needles.every((needle) => m.text.includes(needle)) && picks(m.labels ?? {}));
    this.#drawTiles(found);
    this.#drawControls(members);
    return status ? found.filter((m) => isIn(m, status)) : found;
  }

  /**
   * Says why there is nothing to show.
   * @param {Member[]} members
   */
  nothing(members) {
    return members.length
      ? empty("No Workspace matches", "Try fewer filters.", button("Clear the filters", null, { click: () => this.set(unfiltered) }))
      : empty("No Workspaces yet", `Store the first with \`nigari apply -f DIR --server ${location.origin}\`. It appears here as it runs.`);
  }

  /** @param {Member[]} members */
  #drawTiles(members) {
    const { status } = this.values;
    const counts = /** @type {Group[]} */ (Object.keys(groups)).map((group) => ({ group, n: members.filter((m) => isIn(m, group)).length }));
    redraw(this.#tiles, [counts, status], () => counts.map(({ group, n }) =>
      h("button", { class: `tile ${group}${n ? "" : " none"}`, "data-id": group, "aria-pressed": String(status === group), click: () => this.set({ status: status === group ? "" : group }) },
        h("span", {}, icon(group), groups[group]), h("strong", {}, n.toLocaleString("en")))));
  }

  /** @param {Member[]} members */
  #drawControls(members) {
    const { q, namespace, label } = this.values;
    const names = [...new Set([...members.map((m) => m.key.namespace), namespace])].filter(Boolean).sort();
    redraw(this.#namespaces, [names, namespace], () =>
      select("Namespace", [["", "All namespaces"], ...names.map((name) => [name, name])], namespace, (value) => this.set({ namespace: value })));
    const tags = [...new Set(members.flatMap((m) => m.tags))].slice(0, 200).sort();
    redraw(this.#suggestions, tags, () => tags.map((value) => h("option", { value })));
    if (this.#search.value !== q) this.#search.value = q;
    if (this.#label.value !== label) this.#label.value = label;
    this.#clear.hidden = !Object.values({ ...this.values, page: "" }).some(Boolean);
    this.element.hidden = !members.length;
  }
}
