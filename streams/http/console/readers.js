import { get, inPath, post } from "./api.js";
import { card, field, form, h, sync } from "./dom.js";
import { count } from "./format.js";
import { headlines, interests } from "./lists.js";

/** A reader's interests and their list with its reasons. */
export const readerState = (userId) =>
  Promise.all([
    get(`users/${inPath(userId)}/interests`),
    post("recommendations", { user_id: userId, explain: true, details: true }),
  ]);

export function readers(userId) {
  const input = h("input", { name: "id", value: userId, required: true, maxlength: 512, autocomplete: "off" });
  const open = ({ id }) => void (location.hash = `readers/${inPath(id)}`);
  const latest = h("ul.chips", { "data-empty": "Nobody has read anything in the last hour." });
  const reads = h("p.hint");
  const tastes = interests("None yet.");
  const history = headlines({ empty: "Nothing yet." });
  const list = headlines({ empty: "There is nothing to recommend.", ranked: true });

  async function refresh(status) {
    if (!latest.children.length) {
      const chip = ({ id }) => h("li", {}, h("a", { href: `#readers/${inPath(id)}`, dir: "auto" }, id));
      sync(latest, status.latest_readers.slice(0, 8).map((id) => ({ id })), chip);
    }
    if (!userId && status.latest_readers.length) input.value ||= userId = await mostRead(status.latest_readers);
    if (!userId) return;
    const [reader, ranked] = await readerState(userId);
    reads.textContent = `${userId} has read ${count(reader.reads, "article")}.`;
    tastes.show(reader.interests);
    history.show(reader.recent.slice(0, 5).map((article) => ({ article })), status.now);
    list.show(ranked.items, status.now);
  }

  const search = form(open, h("div.row", {}, field("Reader id", input), h("button", {}, "Show")));
  const left = [
    card("Find a reader", "", search, latest),
    card("Interests", "", reads, tastes.node),
    card("Latest reads", "", history.node),
  ];
  const right = card("Their list", "As it stands now, with the signals that added most to each score.", list.node);
  return { refresh, nodes: [h("div.columns.wide-last", {}, h("div.stack", {}, left), right)] };
}

async function mostRead(userIds) {
  const known = await Promise.all(userIds.map((id) => get(`users/${inPath(id)}/interests`)));
  return known.toSorted((a, b) => b.reads - a.reads)[0].user_id;
}
