// Headlines and interests, as several pages show them.

import { h, sync } from "./dom.js";
import { ago, subject, tint } from "./format.js";

/** A list of headlines, and `show(items, now)` to fill it. With `onRead`, each is a button. */
export function headlines({ empty, ranked = false, onRead, isMarked = () => false }) {
  const node = h(ranked ? "ol.headlines.ranked" : "ul.headlines", { "data-empty": empty });
  const show = (items, now) =>
    sync(
      node,
      items.map(({ article, cluster, reasons = [], note }) => ({
        id: article.article_id,
        title: article.title ?? article.article_id,
        url: article.url,
        cluster,
        facts: [article.section, ago(article.published_at, now), note].filter(Boolean).join(" · "),
        reasons: reasons.map(({ signal, text }) => ({ signal, text })),
        marked: isMarked(article.article_id),
      })),
      (row) => headline(row, onRead),
    );
  return { node, show };
}

function headline({ id, title, url, cluster, facts, reasons, marked }, onRead) {
  const attributes = { dir: "auto", title: `Article ${id}` };
  const text = onRead
    ? h("button.title", { ...attributes, onclick: () => onRead(id) }, title)
    : /^https?:\/\//i.test(url ?? "")
      ? h("a.title", { ...attributes, href: url, target: "_blank", rel: "noopener noreferrer" }, title)
      : h("span.title", attributes, title);
  const why = reasons.map(({ signal, text }) => h(`span.reason.${signal}`, { title: text }, text));
  return h(marked ? "li.marked" : "li", tint(cluster), h("div", {}, text, h("div.facts", {}, h("span", {}, facts), why)));
}

export function interests(empty) {
  const node = h("ul.interests", { "data-empty": empty });
  function show(all) {
    const rows = all.slice(0, 6).map((each) => ({ ...each, share: each.membership / all[0].membership }));
    sync(node, rows, ({ cluster, keywords, membership, share }) =>
      h(
        "li",
        { ...tint(cluster), "--share": share },
        h("span", { dir: "auto" }, subject(keywords, 5)),
        h("span.figure", { title: "Membership: ln(1 + articles read)" }, membership.toFixed(2)),
        h("span.bar"),
      ),
    );
  }
  return { node, show };
}
