// @ts-check
// Links to Repositories, and to what a forge has.

/** @import {Commit, Key} from "./schema.js" */
import { h } from "./dom.js";
import { href, nameOf } from "./routes.js";

/**
 * @param {Key} key
 * @param {string[]} rest For a pull request, "pulls" and its number.
 */
export const repositoryHref = (key, ...rest) => href(["repositories", nameOf(key), ...rest].join("/"));

/**
 * Links to the Repository that an object's labels name, if they name one.
 * @param {Record<string, string>} labels
 */
export function ownerLink(labels = {}) {
  const key = { namespace: labels["nigari.dev/repository-namespace"], name: labels["nigari.dev/repository"] };
  return key.namespace && key.name && h("a", { class: "link", href: repositoryHref(key) }, nameOf(key));
}

/**
 * A forge gives these addresses, so only one of the web becomes a link.
 * @param {string | undefined} url
 * @param {Node | string} content
 */
export const forgeLink = (url, content) => (url && /^https?:\/\//i.test(url) ? h("a", { class: "link", href: url, rel: "noreferrer" }, content) : content);

/**
 * Returns words such as "3f9a1c07be42 (#12) by ada".
 * @param {Commit} commit
 */
export const commitLinks = ({ id, url, author, pullRequest, pullRequestUrl }) =>
  h("span", { class: "commit" }, forgeLink(url, h("code", { title: id }, id.slice(0, 12))),
    pullRequest ? [" (", forgeLink(pullRequestUrl, "#" + pullRequest), ")"] : null, author && " by " + author);
