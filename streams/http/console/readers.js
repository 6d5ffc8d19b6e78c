import { button, confirmed, insist } from "./actions.js";
import { get, post, withQuery } from "./api.js";
import { address, card, h, save, setText, sync, view } from "./dom.js";
import { field, named, select, setOptions, textInput } from "./fields.js";
import { ago, count, quoted } from "./format.js";
import { headlines, interests } from "./lists.js";
import { refreshNow } from "./polling.js";
import { inWords } from "./selectors.js";

const FIRST_READS = 8;

export const lookUp = (userId) => get("reader", { user_id: userId });

export const listOf = (userId, placement) =>
  post("recommendations", { user_id: userId, placement, explain: true, details: true });

export function readers(userId) {
  const input = textInput({ value: userId, required: true, maxlength: 512, autocapitalize: "none" });
  const latest = h("ul.chips", { "data-empty": "Nobody has read anything in the last hour." });
  const summary = view(summaryOf);
  const tastes = interests("None yet.");
  const history = headlines({ empty: "Nothing yet." });
  const list = headlines({ empty: "There is nothing to recommend.", ranked: true });
  const placement = select([["", "Plain list"]], "", { onchange: refreshNow });
  let [reader, showsAll] = [undefined, false];

  function showReads() {
    const reads = showsAll ? reader.recent : reader.recent.slice(0, FIRST_READS);
    history.show(reads.map((each) => ({ ...each, when: `read ${ago(each.at)}` })));
    setText(
      more,
      showsAll
        ? "Show fewer"
        : `Show ${reader.reads > reader.recent.length ? "the latest" : "all"} ${reader.recent.length}`,
    );
    more.hidden = reader.recent.length <= FIRST_READS;
  }
  function toggleReads() {
    showsAll = !showsAll;
    showReads();
  }

  async function refresh() {
    if (!latest.children.length) {
      const chip = ({ id }) => h("li", {}, h("a", { href: address("readers", id), dir: "auto" }, id));
      sync(
        latest,
        (await get("status")).latest_readers.map((id) => ({ id })),
        chip,
      );
    }
    if (!userId) return;
    reader = await lookUp(userId);
    // An id may really end in a space, but one that was pasted more often has it by mistake.
    if (!reader.is_known && userId.trim() && userId.trim() !== userId)
      return location.replace(address("readers", userId.trim()));
    const { user_id: account, merged_ids, preferences } = reader.record;
    summary.show({
      userId,
      isKnown: reader.is_known,
      reads: reader.reads,
      account,
      otherIds: Object.keys(merged_ids),
      preferences,
    });
    for (const part of [...details, theirList]) part.hidden = !reader.is_known;
    if (!reader.is_known) return;
    tastes.show(reader.interests);
    showReads();
    setOptions(placement, [["", "Plain list"], ...named((await get("placements")).placements.map(({ name }) => name))]);
    list.show((await listOf(userId, placement.value || undefined)).items);
  }

  function onsubmit(event) {
    event.preventDefault();
    location.hash = address("readers", input.value);
  }
  const more = h("button", { hidden: true, onclick: toggleReads });
  const search = h("form.row.inline", { onsubmit }, field("Reader id", input), h("button", {}, "Show"));
  const details = [card("Interests", "", tastes.node), card("Latest reads", "", history.node, more)];
  const theirList = card(
    "Their list",
    "As it stands now, with the signals that added most to each score.",
    field("Placement", placement),
    list.node,
  );
  for (const part of [...details, theirList]) part.hidden = true;
  const finder = card("Find a reader", "", search, latest, summary.node);
  return { refresh, nodes: [h("div.columns.wide-last", {}, h("div.stack", {}, finder, details), theirList)] };
}

function summaryOf({ userId, isKnown, reads, account, otherIds, preferences }) {
  async function download() {
    const { record } = await lookUp(userId);
    save("tidings-reader.json", new Blob([JSON.stringify(record, null, 2)], { type: "application/json" }));
    return "Saved tidings-reader.json. It has what Redis holds; “tidings export” adds their events in Kafka.";
  }
  async function erase() {
    const consequence = "Their reads, interests and choices go, under all their ids. This cannot be undone.";
    if (!(await confirmed(`Erase ${quoted(userId)}?`, consequence, "Erase"))) return;
    await insist("DELETE", withQuery("reader", { user_id: userId }));
    return `Erased ${quoted(userId)}.`;
  }
  if (!isKnown)
    return h("p.verdict.bad", {}, `No reader has the id ${quoted(userId)}. Ids must match exactly, in case too.`);
  const facts = [
    ["Account", account !== userId && account],
    ["Merged ids", otherIds.join(", ")],
    ["Follows", preferences.follow.map(inWords).join("; ")],
    ["Mutes", preferences.mute.map(inWords).join("; ")],
  ].filter(([, value]) => value);
  return [
    h(
      "p.verdict",
      {},
      reads ? `${userId} has read ${count(reads, "article")}.` : `${userId} is known, but has read nothing yet.`,
    ),
    h(
      "dl.pairs",
      {},
      facts.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
    ),
    h("div.buttons", {}, button("Export", download), button("Erase…", erase, "wary")),
  ];
}
