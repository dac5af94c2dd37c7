// @ts-check
/** @import {Content} from "./dom.js" */
import { fill, h } from "./dom.js";
import { failure } from "./feedback.js";
import { button } from "./widgets.js";

/**
 * Asks before it acts. If the action fails, the dialog stays and says why.
 * @param {{title: string, text: Content, verb: string, danger?: boolean, act: () => Promise<unknown>}} question
 */
export function confirm({ title, text, verb, danger, act }) {
  const problem = h("div");
  const yes = button(verb, null, {
    class: "button " + (danger ? "danger" : "primary"),
    async click() {
      yes.disabled = true;
      try {
        await act();
        dialog.close();
      } catch (error) {
        fill(problem, failure("That did not work", error));
        yes.disabled = false;
      }
    },
  });
  /** @param {KeyboardEvent} event */
  function keydown(event) {
    if (event.key !== "Enter" || event.isComposing || !(event.target instanceof HTMLInputElement)) return;
    event.preventDefault();
    yes.click();
  }
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { "aria-labelledby": "question", close: () => dialog.remove(), keydown },
    h("h2", { id: "question" }, title), text, problem,
    h("div", { class: "actions" }, button("Back", null, { autofocus: true, click: () => dialog.close() }), yes));
  document.body.append(dialog);
  dialog.showModal();
}
