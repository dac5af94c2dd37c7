// @ts-check
// Colours a plan's text, a resource at a time.
//
// In that text a line's symbol is right-aligned in a gutter, which is four columns wider at each
// depth. Blocks are parted by an empty line, and the last one is the summary.

import { fill, h } from "./dom.js";

/** @type {Record<string, string | undefined>} */
const tones = {
  "+": "add", "-": "destroy", "~": "change", "#": "remark", "-/+": "replace", "+/-": "replace",
  "./+": "replace", ".": "change", "!": "change", "?": "change",
};

/** Past this many lines in all, blocks start closed and are drawn when they are opened. */
const maxOpenLines = 5000;

/** @param {string} text */
export function diff(text) {
  let lines = 0;
  return text.trimEnd().split("\n\n").filter((block) => !block.startsWith("Plan: ")).map((block) => {
    const [title, ...rest] = block.split("\n");
    const rows = classify(rest);
    const tone = title.startsWith("  # ") ? rows.find((row) => row.tone !== "remark")?.tone : undefined;
    const body = h("pre", { tabindex: 0 });
    const draw = () => body.firstChild || fill(body, h("code", {}, rows.map(line)));
    const open = (lines += rows.length) <= maxOpenLines;
    if (open) draw();
    return h("details", { class: "card diff " + (tone ?? ""), open, toggle: draw }, h("summary", {}, heading(title)), body);
  });
}

/** @param {string} title */
function heading(title) {
  const [, address, fate] = /^ {2}# (.*) ((?:will|must|has) [^"]*)$/.exec(title) ?? [];
  return address ? [h("code", {}, address), " ", h("span", { class: "fate" }, fate)] : title.replace(/^ {2}# |:$/g, "");
}

/**
 * Finds each line's symbol. In a multi-line string it has one place, so that text such as a
 * YAML list is not taken for a removal.
 * @param {string[]} lines
 */
function classify(lines) {
  let stringGutter = 0;
  return lines.map((text) => {
    const indent = text.search(/\S|$/);
    if (stringGutter && indent === stringGutter - 4 && text.startsWith("EOT", indent)) stringGutter = 0;
    if (stringGutter) return { text, tone: tones[text.slice(0, stringGutter).trim()] };
    const symbol = text.slice(indent, text.indexOf(" ", indent));
    const tone = indent % 4 === 0 && symbol !== "#" && symbol.length !== 3 ? undefined : tones[symbol];
    if (/<<-EOT( # forces replacement)?$/.test(text)) stringGutter = (tone ? indent + symbol.length + 1 : indent) + 4;
    return { text, tone };
  });
}

const quoted = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;
const update = new RegExp(String.raw`^( *~ (?:${quoted}|[^\s"]+) *= )(${quoted}|[^"]*?) -> (.*)$`);

/** @param {{text: string, tone?: string}} row */
function line({ text, tone }) {
  const code = text.replace(/ # forces replacement$/, "");
  const [, name, before, after] = (tone === "change" && update.exec(code)) || [];
  return h("span", { class: "line " + (tone ?? "") },
    name ? [name, h("del", {}, before), " -> ", h("ins", {}, after)] : code,
    code !== text && h("b", {}, text.slice(code.length)), "\n");
}
