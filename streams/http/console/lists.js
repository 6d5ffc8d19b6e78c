// Headlines and interests, as several pages show them.

import { address, h, sync, tag } from "./dom.js";
import { ago, subject, tint } from "./format.js";
import { site } from "./site.js";

const TONES = { interest: "tinted", pinned: "strong", boosted: "strong" };

/**
 * A list of headlines, and `show(items)` to fill it. Each leads to its story's page, or is a button for `onChoose`.
 * An item's `when` stands in place of the article's age, and its `flag` says what is wrong with it.
 */
export function headlines({ empty, ranked = false, onChoose, isMarked = () => false }) {
  const node = h(ranked ? "ol.headlines.ranked" : "ul.headlines", { "data-empty": empty });
  const rowOf = ({ article_id, article, cluster, reasons = [], when, note, flag }) => ({
    id: article_id,
    title: article?.title ?? article_id,
    cluster,
    facts: [article?.section, when ?? (article?.published_at && ago(article.published_at)), note]
      .filter(Boolean)
      .join(" · "),
    reasons: reasons.map(({ signal, text }) => ({ signal, text })),
    flag,
    marked: isMarked(article_id),
  });
  return { node, show: (items) => sync(node, items.map(rowOf), (row) => headline(row, onChoose)) };
}

function headline({ id, title, cluster, facts, reasons, flag, marked }, onChoose) {
  const attributes = { dir: "auto", title: `Article ${id}` };
  const onclick = (event) => event.detail > 1 || onChoose(id, title);
  const text = onChoose
    ? h("button.title", { ...attributes, type: "button", onclick }, title)
    : h("a.title", { ...attributes, href: address("stories", id) }, title);
  const tags = [flag && tag(flag, "bad"), reasons.map(({ signal, text }) => tag(text, TONES[signal]))];
  return h(
    marked ? "li.marked" : "li",
    tint(cluster),
    h("div", {}, text, h("div.facts", {}, h("span", {}, facts), tags)),
  );
}

export function interests(empty) {
  const node = h("ul.interests", { "data-empty": empty });
  function show(all) {
    node.dataset.empty = site.model === "none" ? "Interests come with the first model." : empty;
    const rows = all.map((each) => ({ ...each, share: each.membership / all[0].membership }));
    sync(node, rows, ({ cluster, keywords, membership, share }) =>
      h(
        "li",
        { ...tint(cluster), "--share": share },
        h("span", { dir: "auto" }, subject(keywords, 5)),
        h("span.quiet", { title: "Membership: ln(1 + articles read)" }, membership.toFixed(2)),
        h("span.bar"),
      ),
    );
  }
  return { node, show };
}
