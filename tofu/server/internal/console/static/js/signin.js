// @ts-check
import { fill, h } from "./dom.js";
import { failure, notice } from "./feedback.js";
import { setTitle } from "./routes.js";
import { hasSSO, signIn, signInWithSSO } from "./session.js";
import { button, prose } from "./widgets.js";

/**
 * @param {boolean} expired Whether a session has just ended by itself.
 * @param {() => void} done
 */
export function signInPage(expired, done) {
  setTitle("Sign in");
  const problem = h("div", {}, expired && notice("waiting", "Your session has ended", "Sign in to go on where you were."));
  const token = h("input", { id: "token", type: "password", required: true, autocomplete: "off", spellcheck: "false" });
  const send = button("Sign in", null, { type: "submit", class: hasSSO ? "button" : "button primary" });
  const sso = hasSSO && button("Sign in with SSO", null, { class: "button primary", click: signInWithSSO });

  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    send.disabled = true;
    try {
      await signIn(token.value.trim().replace(/^NIGARI_TOKEN=/, ""));
      done();
    } catch (error) {
      fill(problem, failure("You are not signed in", error));
      send.disabled = false;
      token.select();
    }
  }

  queueMicrotask(() => (sso || token).focus());
  return h("main", { class: "signin" },
    h("img", { src: "icon.svg", alt: "", width: 48, height: 48 }),
    h("h1", {}, "Sign in to nigari"),
    h("form", { class: "card", submit }, problem, sso, h("label", { for: "token" }, sso ? "Or with a token" : "Token"), token, send),
    !sso && h("p", { class: "faint" }, prose("The server prints the first token when it first starts. `nigari token create` issues others.")));
}
