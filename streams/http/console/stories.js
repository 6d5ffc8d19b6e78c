import { card, h } from "./dom.js";
import { ignoredFields } from "./ignored-fields.js";
import { storySearch } from "./story-search.js";
import { story } from "./story.js";

let words = ""; // kept from one story's page to the next

export function stories(articleId) {
  const list = { isMarked: (id) => id === articleId };
  const search = storySearch({ label: "Search by headline", words, most: 20, list, onType: (typed) => (words = typed) });
  const finder = h("section.card.finder", {}, search.box, search.results);
  if (articleId) {
    const chosen = story(articleId);
    const back = h("a.link.back", { href: "#stories" }, "← All stories");
    const refresh = () => Promise.all([chosen.refresh(), search.refresh()]);
    return { refresh, nodes: [back, h("div.columns.wide-last.has-chosen", {}, finder, chosen.node)] };
  }
  const ignored = ignoredFields();
  const guide = card("Choose a story", "See how it is doing and where it is shown, and pin, boost, block or withdraw it.");
  const refresh = () => Promise.all([search.refresh(), ignored.refresh()]);
  return { refresh, nodes: [h("div.columns.wide-first", {}, finder, h("div.stack", {}, guide, ignored.node))] };
}
