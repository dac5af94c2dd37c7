// @ts-check
// Who owns a resource, and who uses a module, a provider or OpenTofu. The address holds the question.

/** @import {View} from "./routes.js" */
import { h } from "./dom.js";
import { empty } from "./feedback.js";
import { answer } from "./found.js";
import { href, note, setTitle } from "./routes.js";
import { namespacePicker } from "./tenants.js";
import { button, select } from "./widgets.js";

/**
 * Each is named for its parameter of GET /find. One with no placeholder takes no text.
 * @type {{by: string, label: string, placeholder?: string, versioned?: boolean}[]}
 */
const questions = [
  { by: "text", label: "Resources", placeholder: "An ID, ARN, name or address, such as sg-123" },
  { by: "type", label: "Resources of a type", placeholder: "A type, such as aws_iam_*" },
  { by: "contested", label: "Objects claimed twice" },
  { by: "module", label: "Users of a module", placeholder: "A part of its source", versioned: true },
  { by: "provider", label: "Users of a provider", placeholder: "A part of its source, such as hashicorp/aws", versioned: true },
  { by: "opentofu", label: "Versions of OpenTofu", versioned: true },
];

/** @type {View} */
export function searchPage({ query }, signal) {
  setTitle("Search");
  const { by, placeholder, versioned } = questions.find((question) => question.by === query.get("by")) ?? questions[0];
  const namespace = query.get("namespace") ?? "";
  const text = h("input", { type: "search", placeholder, "aria-label": "Search", value: query.get("q") ?? "" });
  const version = h("input", { type: "search", placeholder: "Version, such as < 5", "aria-label": "Version", value: query.get("version") ?? "" });
  const address = (change = {}) => href("search", { by, q: text.value, version: version.value, namespace, ...change });

  function question() {
    const value = placeholder ? text.value.trim() : "true";
    return value ? { [by]: value, version: versioned ? version.value.trim() : "", namespace } : undefined;
  }
  const { content, again } = answer(signal, question, () => question()
    ? empty("Nothing found", "Sensitive values are not searched, nor are other tenants' namespaces.")
    : empty("Search all the states", "Type what to look for, and press Enter."));

  /** @param {SubmitEvent} event */
  function submit(event) {
    event.preventDefault();
    note(address());
    again();
  }

  return [
    h("div", { class: "heading" }, h("h1", {}, "Search"), h("p", { class: "faint" }, "Who owns what, and who uses what")),
    h("form", { class: "toolbar search", role: "search", submit },
      select("Question", questions.map((q) => [q.by, q.label]), by, (value) => (location.hash = address({ by: value }))),
      placeholder && text, versioned && version,
      namespacePicker(namespace, signal, (value) => (location.hash = address({ namespace: value }))),
      button("Search", "search", { type: "submit", class: "button primary" })),
    ...content,
  ];
}
