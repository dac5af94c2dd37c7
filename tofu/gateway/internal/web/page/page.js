// @ts-check

/**
 * @typedef {{$ref?: string, type?: string, description?: string, properties?: Record<string, Schema>,
 *   required?: string[], items?: Schema, additionalProperties?: Schema | boolean, anyOf?: Schema[],
 *   enum?: unknown[], pattern?: string, minLength?: number, maxLength?: number, readOnly?: boolean,
 *   writeOnly?: boolean, deprecated?: boolean, "x-sensitive"?: boolean, "x-default"?: string}} Schema
 * @typedef {Record<string, {schema: Schema}>} Content
 * @typedef {{$ref?: string, name: string, in: string, required?: boolean, description?: string,
 *   schema?: Schema, content?: Content}} Parameter
 * @typedef {{operationId: string, tags: string[], summary: string, description?: string, parameters: Parameter[],
 *   requestBody?: {content: Content}, responses: Record<string, {content?: Content}>}} Operation
 * @typedef {{paths: Record<string, Record<string, Operation>>,
 *   components: {schemas: Record<string, Schema>, parameters: Record<string, Parameter>}}} Contract
 * @typedef {Operation & {method: string, path: string, verb: string}} Route
 */

const verbs = ["create", "list", "get", "update", "patch", "delete", "untaint", "plan_create", "plan_update", "plan_patch", "plan_delete", "operation", "read"];
const provider = /** @type {HTMLSelectElement} */ (document.getElementById("provider"));
const token = /** @type {HTMLInputElement} */ (document.getElementById("token"));
const filter = /** @type {HTMLInputElement} */ (document.getElementById("filter"));
const types = /** @type {HTMLElement} */ (document.getElementById("types"));
const main = /** @type {HTMLElement} */ (document.getElementById("main"));

// Session storage outlives a reload and ends with the tab. Gateways may share an origin, so the key has the path.
const tokenKey = `token ${location.pathname}`;

/** @type {Contract} */
let contract;
let loaded = ""; // the address of that contract
/** @type {Map<string, Route[]>} by type */
let routes = new Map();
/** @type {Map<string, string>} the last namespace, and the last ID of each type */
const remembered = new Map([["namespace", "default"]]);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * Shows a provider's Markdown as text, with its code set apart and its links reduced to their words.
 * @param {string} markdown
 */
function prose(markdown) {
  const parts = markdown.replace(/\[([^[\]]+)\]\([^()]*\)/g, "$1").split("`");
  return element("p", { className: "quiet" }, ...parts.map((part, i) => (i % 2 ? element("code", {}, part) : part)));
}

/** @param {string} reference */
const nameIn = (reference) => reference.slice(reference.lastIndexOf("/") + 1);

/** @param {Schema} schema @returns {Schema} */
function resolve(schema) {
  if (schema.anyOf) return resolve(schema.anyOf[0]);
  return schema.$ref ? contract.components.schemas[nameIn(schema.$ref)] : schema;
}

/** @param {Schema} schema @returns {Schema | undefined} what a list or a map holds */
function elementOf(schema) {
  const inner = schema.items ?? schema.additionalProperties;
  return typeof inner === "object" ? resolve(inner) : undefined;
}

/** @param {Schema} schema @returns {string} */
function typeName(schema) {
  const inner = elementOf(schema);
  return inner ? `${schema.items ? "array" : "map"} of ${typeName(inner)}` : (schema.type ?? "any");
}

/** @param {Schema} schema @returns {unknown} the least that has the right shape */
function sample(schema) {
  if (schema.enum) return schema.enum[0];
  if (schema.items) return resolve(schema.items).properties ? [sample(resolve(schema.items))] : [];
  if (schema.type !== "object") return schema.type === "number" ? 1 : schema.type === "boolean" ? false : "";
  return Object.fromEntries((schema.required ?? []).map((name) => [name, sample(resolve(schema.properties?.[name] ?? {}))]));
}

/** @param {Schema} object @param {boolean} isBody @returns {HTMLElement[]} */
function describe(object, isBody) {
  const required = object.required ?? [];
  const entries = Object.entries(object.properties ?? {}).filter(([, property]) => !(isBody && property.readOnly));
  entries.sort(([a], [b]) => Number(required.includes(b)) - Number(required.includes(a)));
  return entries.map(([name, property]) => {
    const schema = resolve(property);
    const rules = elementOf(schema) ?? schema;
    const tags = [
      typeName(schema), required.includes(name) && !schema.readOnly && "required", schema.readOnly && "computed",
      schema["x-sensitive"] && "sensitive", schema.writeOnly && "write-only", schema.deprecated && "deprecated",
      rules.pattern && `matches ${rules.pattern}`, rules.enum && `one of ${rules.enum.filter((v) => v !== null).join(", ")}`,
      rules.minLength && `length ≥ ${rules.minLength}`, rules.maxLength && `length ≤ ${rules.maxLength}`,
      schema["x-default"] && `default ${schema["x-default"]}`,
    ].filter(Boolean);
    const row = element("div", { className: "field" }, element("code", {}, name),
      ...tags.map((tag) => element("span", { className: tag === "required" ? "tag required" : "tag" }, String(tag))),
      prose(schema.description ?? ""));
    if (rules.properties) {
      const nested = element("details", {}, element("summary", {}, "attributes"));
      nested.addEventListener("toggle", () => nested.append(...describe(rules, isBody)), { once: true });
      row.append(nested);
    }
    return row;
  });
}

/**
 * Indents JSON as text, because parsing it would round large numbers.
 * @param {string} json
 */
function indent(json) {
  let depth = 0;
  const line = () => "\n" + "  ".repeat(Math.max(depth, 0));
  return json.replace(/"(?:[^"\\]|\\.)*"|\{\}|\[\]|[{}[\],:]/g, (part) => {
    if (part === "{" || part === "[") return depth++, part + line();
    if (part === "}" || part === "]") return depth--, line() + part;
    return part === "," ? part + line() : part === ":" ? ": " : part;
  });
}

/** @param {Route} route @param {Parameter} parameter */
const memoryKey = (route, parameter) => (parameter.name === "namespace" ? "namespace" : `${route.tags[0]} ${parameter.name}`);

/**
 * @param {Route} route
 * @param {[Parameter, HTMLInputElement | HTMLSelectElement][]} inputs
 * @param {string | undefined} body
 * @returns {Promise<HTMLElement[]>}
 */
async function send(route, inputs, body) {
  let path = route.path;
  const query = new URLSearchParams();
  const headers = new Headers(token.value ? { Authorization: `Bearer ${token.value.trim()}` } : {});
  for (const [parameter, { value }] of inputs.filter(([, input]) => input.value !== "")) {
    if (parameter.in === "path") {
      remembered.set(memoryKey(route, parameter), value);
      path = path.replace(`{${parameter.name}}`, encodeURIComponent(value));
    } else if (parameter.in === "header") {
      headers.set(parameter.name, value);
    } else {
      for (const item of parameter.schema?.items ? value.split(/\s*,\s*/) : [value]) query.append(parameter.name, item);
    }
  }
  if (route.requestBody) headers.set("Content-Type", Object.keys(route.requestBody.content)[0]);
  const address = window.location.pathname.slice(0, -"/-/docs".length) + path; // the gateway may be mounted below the root
  const response = await fetch(query.size ? `${address}?${query}` : address, { method: route.method, headers, body });
  const location = response.headers.get("Location");
  if (location) remembered.set(`${route.tags[0]} ${response.status === 202 ? "operation" : "id"}`, decodeURIComponent(nameIn(location)));
  const shown = ["Location", "ETag"].filter((name) => response.headers.has(name));
  const text = await response.text();
  return [
    element("h2", { className: response.ok ? "succeeded" : "failed" }, `${response.status} ${response.statusText}`),
    ...shown.map((name) => element("p", { className: "route quiet" }, `${name}: ${response.headers.get(name)}`)),
    ...(text ? [element("pre", {}, indent(text))] : []),
  ];
}

/** @param {Route} route @param {Parameter} parameter */
function inputFor(route, parameter) {
  const { name, required, description } = parameter;
  if (parameter.schema?.type === "boolean") {
    return element("select", { name, title: description ?? "" }, ...["", "true", "false"].map((v) => element("option", {}, v)));
  }
  const placeholder = parameter.content ? "JSON" : parameter.schema?.items ? "a, b" : "";
  return element("input", { name, required: !!required, placeholder, title: description ?? "", value: remembered.get(memoryKey(route, parameter)) ?? "" });
}

/** @param {Route} route @param {Schema | undefined} spec */
function formFor(route, spec) {
  const parameters = route.parameters.map((p) => (p.$ref ? contract.components.parameters[nameIn(p.$ref)] : p));
  /** @type {[Parameter, HTMLInputElement | HTMLSelectElement][]} */
  const inputs = parameters.map((parameter) => [parameter, inputFor(route, parameter)]);
  /** @param {boolean} inHeader */
  const labels = (inHeader) => inputs.filter(([p]) => (p.in === "header") === inHeader).map(([p, input]) => element("label", {}, p.name, input));
  const body = spec && element("textarea", { rows: 5, spellcheck: false, ariaLabel: "Body", value: JSON.stringify(sample(spec), null, 2) });
  const button = element("button", {}, "Send");
  const answer = element("div", { id: "answer", ariaLive: "polite" });
  const form = element("form", {}, element("h2", {}, "Try it"), ...labels(false),
    labels(true).length ? element("details", {}, element("summary", {}, "Headers"), ...labels(true)) : "", body ?? "", button, answer);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    button.disabled = true;
    answer.replaceChildren(...await send(route, inputs, body?.value).catch((error) => [failure(error)]));
    button.disabled = false;
  });
  return form;
}

/** @param {unknown} error */
const failure = (error) => element("p", { className: "failed" }, String(error));

/** @param {string} target @param {string} text @param {boolean} current */
const link = (target, text, current) => element("a", { href: `#${providerName()}:${target}`, ariaCurrent: current ? "page" : null }, text);

const providerName = () => provider.selectedOptions[0].text;

/** Reads a link of the form #PROVIDER:TYPE/VERB, in which each part may be left out. */
function linked() {
  const [, name = "", type = "", verb = ""] = /^#(?:([^:/]*):)?([^/]*)\/?(.*)$/.exec(location.hash.toLowerCase()) ?? [];
  return { name, type, verb };
}

/** @returns {Route | undefined} the one that the URL names, by its route or the type's full name; the first if it names none */
function chosen() {
  const { type, verb } = linked();
  const all = type ? (routes.get(type) ?? routes.get(type.replace(`${providerName()}_`, ""))) : routes.values().next().value;
  return all?.find((route) => route.verb === verb) ?? all?.[0];
}

function showTypes() {
  const current = chosen()?.tags[0];
  const names = [...routes.keys()].filter((name) => `${providerName()}_${name}`.toLowerCase().includes(filter.value.trim().toLowerCase()));
  types.replaceChildren(...names.map((name) => element("li", {}, link(name, name, name === current))));
}

function show() {
  showTypes();
  const route = chosen();
  if (!route) return main.replaceChildren(routes.size ? `There is no type "${linked().type}" in ${providerName()}.` : "This provider has no types.");
  /** @param {Content | undefined} content */
  const schemaOf = (content) => content && resolve(Object.values(content)[0].schema);
  const [type] = route.tags;
  const spec = schemaOf(route.requestBody?.content);
  const result = route.verb === "delete" ? undefined : schemaOf((route.responses[201] ?? route.responses[200]).content);
  const reference = element("section");
  if (route.description) reference.append(element("h2", {}, "About"), prose(route.description));
  if (spec) reference.append(element("h2", {}, "Body"), ...describe(spec, true));
  if (result) reference.append(element("h2", {}, "Answer"), ...describe({ ...result, required: [] }, false));
  main.replaceChildren(
    element("h1", {}, type),
    element("div", { className: "operations" }, ...(routes.get(type) ?? []).map((other) => link(`${type}/${other.verb}`, other.verb, other === route))),
    element("p", { className: "route" }, element("b", {}, route.method), ` ${route.path}`),
    prose(route.summary),
    element("div", { className: "columns" }, formFor(route, spec), reference));
}

async function load() {
  /** @type {HTMLAnchorElement} */ (document.getElementById("contract")).href = provider.value;
  const address = provider.value;
  const fetched = await (await fetch(address)).json();
  if (address !== provider.value) return; // another was chosen in the meantime
  [contract, loaded] = [fetched, address];
  const all = Object.entries(contract.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, op]) => ({ ...op, path, method: method.toUpperCase(), verb: op.operationId.slice(0, -op.tags[0].length - 1) })));
  all.sort((a, b) => a.tags[0].localeCompare(b.tags[0]) || verbs.indexOf(a.verb) - verbs.indexOf(b.verb));
  routes = new Map();
  for (const route of all) routes.set(route.tags[0], [...(routes.get(route.tags[0]) ?? []), route]);
}

/** Shows what the URL names. For a link that names no provider, it looks for one that has the type. */
async function follow() {
  const { name } = linked();
  const options = [...provider.options];
  const candidates = name ? options.filter((option) => option.text === name) : [provider.selectedOptions[0], ...options];
  if (!candidates.length) return main.replaceChildren(`There is no provider "${name}".`);
  for (const option of candidates) {
    option.selected = true;
    if (loaded !== option.value) await load();
    if (chosen()) break;
  }
  show();
}

/** @param {unknown} error */
const report = (error) => main.replaceChildren(failure(error));

token.value = sessionStorage.getItem(tokenKey) ?? "";
token.addEventListener("input", () => sessionStorage.setItem(tokenKey, token.value));
provider.addEventListener("change", () => { location.hash = `${providerName()}:`; });
filter.addEventListener("input", showTypes);
addEventListener("hashchange", () => follow().catch(report));
fetch("openapi").then((response) => response.json()).then((/** @type {Record<string, string>} */ contracts) => {
  provider.append(...Object.entries(contracts).map(([name, value]) => element("option", { value }, name)));
  return follow();
}).catch(report);
