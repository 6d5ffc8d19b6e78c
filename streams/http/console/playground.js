// Events are stamped with the engine's time: one with the wall clock's would end a replay of old data.

import { button, form, insist } from "./actions.js";
import { get, inPath, post, unlessMissing } from "./api.js";
import { card, h, link, sync } from "./dom.js";
import { field } from "./fields.js";
import { duration, quoted, subject } from "./format.js";
import { headlines, interests } from "./lists.js";
import { applied } from "./polling.js";
import { listOf, lookUp } from "./readers.js";
import { refreshSite, site } from "./site.js";
import { setWithdrawn } from "./story.js";

const READER = "tidings-playground-reader";
const MARK = "tidings:playground"; // an article with this attribute reaches no real reader
const HEADLINE_SECONDS = 600;
const OFFERED = 10;
const HINT =
  "Your clicks stay out of the results, though they add to a story's reads. Your headlines reach no real reader.";

const newId = () => `playground-${crypto.getRandomValues(new Uint32Array(2)).join("")}`;
const since = (started) => duration((performance.now() - started) / 1000);

export function playground() {
  let userId = sessionStorage.getItem(READER) ?? newId();
  const news = h("output", {}, "It starts with what is fresh and popular.");
  const tastes = interests("Click a headline, and they start to form.");
  const front = headlines({ empty: "There is nothing here that you have not read.", onChoose: read });
  const list = headlines({
    empty: "There is nothing to recommend.",
    ranked: true,
    onChoose: read,
    isMarked: (id) => written.has(id),
  });
  const [written, own] = [new Map(), h("ul.notes")];
  let [ranked, cursor, next] = [];

  async function refresh() {
    sessionStorage.setItem(READER, userId);
    const [reader, answer, page] = await Promise.all([
      lookUp(userId),
      listOf(userId),
      get("trending", { n: OFFERED, details: true, cursor }),
    ]);
    if (answer.version < ranked?.version) return;
    [ranked, next] = [answer, page.next];
    const alreadyRead = new Set(reader.recent.map(({ article_id }) => article_id));
    tastes.show(reader.interests);
    front.show(page.items.filter(({ article_id }) => !alreadyRead.has(article_id)));
    list.show(ranked.items);
    sync(
      own,
      [...written].map(([id, title]) => ({ id, title })),
      ownHeadline,
    );
    if (cursor && !page.items.length) await showOthers();
  }

  async function showOthers() {
    cursor = next; // after the last page comes the first
    await refresh();
  }

  async function read(articleId) {
    try {
      await refreshSite();
      const fromList = ranked.items.some(({ article_id }) => article_id === articleId);
      const started = performance.now();
      await post("interactions", {
        user_id: userId,
        article_id: articleId,
        at: site.now,
        request_id: fromList ? ranked.request_id : null,
      });
      await applied(async () => (await lookUp(userId)).recent.some(({ article_id }) => article_id === articleId));
      const took = since(started);
      await refresh();
      news.value = `Your click changed this list in ${took}.`;
    } catch (error) {
      news.value = error.message;
    }
  }

  let draftId = newId(); // kept until it is published, so that a second try is the same article
  async function publish() {
    const [id, title] = [draftId, headline.value.trim()];
    if (!title) throw new Error("A headline needs some words.");
    await refreshSite();
    const expires_at = site.notice ? null : site.now + HEADLINE_SECONDS; // a demo's time may run fast
    const started = performance.now();
    await insist("POST", "articles", {
      article_id: id,
      title,
      published_at: site.now,
      expires_at,
      attributes: { [MARK]: true },
    });
    const { cluster, keywords } = await applied(() => get(`articles/${inPath(id)}`).catch(unlessMissing));
    const took = since(started);
    [draftId, headline.value] = [newId(), ""];
    written.set(id, title);
    await refresh();
    const place = ranked.items.findIndex(({ article_id }) => article_id === id) + 1;
    const where = cluster >= 0 ? `among ${quoted(subject(keywords, 3))}` : "in no cluster";
    return `It landed ${where} in ${took}. ${place ? `It is number ${place} in your list.` : "It is not in your list; try a subject that you have read."}`;
  }

  function ownHeadline({ id, title }) {
    const withdraw = () => setWithdrawn(id, title, true).finally(() => written.delete(id));
    return h("li.spread", {}, link("stories", id, title), button("Withdraw", withdraw));
  }

  async function forget() {
    await insist("DELETE", `users/${userId}`);
    [userId, cursor, news.value] = [newId(), undefined, "It starts with what is fresh and popular."];
    return "You are a new reader again.";
  }

  const headline = h("textarea", { rows: 3, required: true, maxlength: 2000, dir: "auto" });
  const writing = form(publish, h("button.primary", {}, "Publish"), field("Headline", headline));
  const others = h(
    "button",
    { onclick: () => showOthers().catch((error) => (news.value = error.message)) },
    "Other headlines",
  );
  const columns = [
    card("Front page", "Click what you would read.", front.node, others),
    card("Your list", news, list.node),
    h(
      "div.stack",
      {},
      card("Your interests", "", tastes.node, button("Forget me", forget)),
      card("Write a headline", "See where it lands.", writing, own),
    ),
  ];
  return { refresh, nodes: [h("p.hint.lede", {}, HINT), h("div.columns.three", {}, columns)] };
}
