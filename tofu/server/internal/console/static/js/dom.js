// @ts-check
// Builds elements. A string only ever becomes a text node or an attribute's value.

/**
 * @typedef {Node | string | false | null | undefined} Child
 * @typedef {Child | Child[]} Content
 * @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes
 */

/**
 * Spells out the characters that would be invisible, or would reorder the text around them.
 * @param {string} text
 */
export function inert(text) {
  return text.replaceAll("\r\n", "\n").replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, (character) => {
    const hex = character.charCodeAt(0).toString(16);
    return character < "\x80" ? "\\x" + hex.padStart(2, "0") : "\\u" + hex.padStart(4, "0");
  });
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes A function listens for the event of that name.
 * @param {Content[]} content
 */
function build(element, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== undefined) element.setAttribute(name, inert(String(value)));
  }
  for (const child of content.flat()) {
    if (child) element.append(typeof child === "string" ? inert(child) : child);
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export function h(tag, attributes = {}, ...content) {
  return build(document.createElement(tag), attributes, content);
}

/**
 * @template {keyof SVGElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export function svg(tag, attributes = {}, ...content) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);
}

/** @param {Element} control */
const identity = (control) => control.getAttribute("data-id") ?? control.getAttribute("href") ?? control.textContent;

/**
 * Replaces an element's content. The keyboard's focus moves to the control that takes its holder's place.
 * @param {Element} element
 * @param {Content[]} content
 */
export function fill(element, ...content) {
  const focused = document.activeElement;
  const held = focused && focused !== element && element.contains(focused) ? identity(focused) : null;
  element.replaceChildren();
  build(element, {}, content);
  if (held === null) return;
  const controls = /** @type {NodeListOf<HTMLElement>} */ (element.querySelectorAll("a, button, select, summary"));
  [...controls].find((control) => identity(control) === held)?.focus({ preventScroll: true });
}

/** @type {WeakMap<Element, string>} */
const drawn = new WeakMap();

/**
 * Fills an element anew if its data has changed. Otherwise a selection or a click in progress survives.
 * @param {Element} element
 * @param {unknown} data
 * @param {() => Content} draw
 */
export function redraw(element, data, draw) {
  const signature = JSON.stringify(data);
  if (drawn.get(element) === signature) return;
  drawn.set(element, signature);
  fill(element, draw());
}
