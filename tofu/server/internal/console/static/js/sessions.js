// @ts-check
// The sessions of people who have signed in: one's own, and those that an admin manages.

/** @import {View} from "./routes.js" */
/** @import {Page, Session} from "./schema.js" */
import { get, request, withQuery } from "./api.js";
import { confirm } from "./confirm.js";
import { h, redraw } from "./dom.js";
import { empty } from "./feedback.js";
import { setTitle } from "./routes.js";
import { may, me } from "./session.js";
import { ago, exactly } from "./time.js";
import { watch } from "./watch.js";
import { button, table } from "./widgets.js";

/** @type {View} */
export function sessionsPage(_, signal) {
  setTitle("Sessions");
  const heading = h("div", { class: "heading" }, h("h1", {}, "Sessions"), h("p", { class: "faint" }, "Where people are signed in"));
  const frame = h("div", { class: "card", hidden: true });
  const { element, again } = watch(signal, 5000, async () => {
    /** @type {Session[]} */
    const sessions = [];
    let after = "";
    do {
      const page = /** @type {Page<Session>} */ (await get(withQuery("sessions", { after }), signal));
      sessions.push(...page.items);
      after = page.next ?? "";
    } while (after);
    sessions.sort((a, b) => Date.parse(b.created) - Date.parse(a.created));
    frame.hidden = false;
    redraw(frame, sessions, () => sessions.length
      ? table("sessions", ["Who", "Client", "Signed in", "Ends", "Action"], sessions.map((session) => row(session, again)))
      : empty("No sessions", "Nobody whom you manage is signed in."));
  });
  return [heading, element, frame];
}

/**
 * @param {Session} session
 * @param {() => void} revoked
 */
function row({ id, who, client, created, expires }, revoked) {
  const revoke = () => confirm({
    title: `Revoke a session of ${who}?`,
    text: h("p", {}, `Their ${client} is signed out at once. They can sign in again, and the tokens that they issued stay.`),
    verb: "Revoke session", danger: true,
    act: () => request("DELETE", "sessions/" + encodeURIComponent(id)).then(revoked),
  });
  const action = id === me?.sessionId ? h("span", { class: "faint" }, "This session")
    : (who === me?.name || may("tokens:write")) && button("Revoke", null, { "data-id": id, click: revoke });
  return [who, client, ago(created), exactly(expires), action];
}
