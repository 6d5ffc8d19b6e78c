import { get } from "./api.js";
import { card, h } from "./dom.js";
import { count, percent } from "./format.js";
import { ignoredFields } from "./ignored-fields.js";
import { headlines } from "./lists.js";
import { site } from "./site.js";
import { storySearch } from "./story-search.js";
import { story } from "./story.js";

const TODAY_MILLISECONDS = 15_000;

let words = ""; // kept from one story's page to the next

export function stories(articleId) {
  const list = { isMarked: (id) => id === articleId };
  const search = storySearch({
    label: "Search by headline",
    words,
    most: 20,
    list,
    onType: (typed) => (words = typed),
  });
  const finder = h("section.card.finder", {}, search.box, search.results);
  if (articleId) {
    const chosen = story(articleId);
    const back = h("a.link.back", { href: "#stories" }, "← All stories");
    const refresh = () => Promise.all([chosen.refresh(), search.refresh()]);
    return { refresh, nodes: [back, h("div.columns.wide-last.has-chosen", {}, finder, chosen.node)] };
  }
  const [today, ignored] = [mostShownToday(), ignoredFields()];
  const lede = h("p.hint.lede", {}, "Choose a story to see how it is doing, and to pin, boost, block or withdraw it.");
  const refresh = () => Promise.all([search.refresh(), today.refresh(), ignored.refresh()]);
  return {
    refresh,
    nodes: [lede, h("div.columns.wide-first", {}, finder, h("div.stack", {}, ignored.node, today.node))],
  };
}

function mostShownToday() {
  const list = headlines({ empty: "No impression has been counted today." });
  let readAt = -Infinity;
  async function refresh() {
    if (performance.now() - readAt < TODAY_MILLISECONDS) return;
    const [today] = (await get("report", { since: site.today, until: site.today })).days;
    readAt = performance.now();
    const item = ({ article_id, title, impressions, clicks }) => ({
      article_id,
      article: { title },
      note: `shown ${count(impressions, "time")} · ${percent(clicks / impressions)} clicked`,
    });
    list.show(today?.stories.map(item) ?? []);
  }
  return { node: card("Shown most today", "", list.node), refresh };
}
