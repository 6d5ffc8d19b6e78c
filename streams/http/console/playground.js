// Events are stamped with the engine's time: one with the wall clock's would end a replay of old data.

import { call, get, inPath, post } from "./api.js";
import { card, field, form, h } from "./dom.js";
import { duration, subject } from "./format.js";
import { headlines, interests } from "./lists.js";
import { readerState } from "./readers.js";

const READER = "tidings-playground-reader";
const HEADLINE_SECONDS = 600;
const LIVE = `This is live: a click counts as a read, and a headline can reach real readers for ${duration(HEADLINE_SECONDS)}.`;
const PATIENCE_MILLISECONDS = 10_000;
const OFFERED = 10;

const newId = () => `playground-${crypto.getRandomValues(new Uint32Array(1))[0].toString(36)}`;

export function playground() {
  const userId = sessionStorage.getItem(READER) ?? newId();
  sessionStorage.setItem(READER, userId);
  const news = h("output");
  const warning = h("p.warning", { hidden: true }, LIVE);
  const tastes = interests("Click a headline, and they start to form.");
  const front = headlines({ empty: "There are no articles yet.", onRead: read });
  const list = headlines({ empty: "There is nothing to recommend.", ranked: true, onRead: read, isMarked: (id) => id === written });
  const alreadyRead = new Set();
  let [offered, ranked, written, turn] = [[], undefined, undefined, 0];

  async function refresh(status) {
    warning.hidden = Boolean(status.notice);
    if (!offered.length) offered = await frontPage(turn);
    const [reader, answer] = await readerState(userId);
    if (answer.version < ranked?.version) return;
    ranked = answer;
    for (const article of reader.recent) alreadyRead.add(article.article_id);
    tastes.show(reader.interests);
    front.show(offered.filter(({ article_id }) => !alreadyRead.has(article_id)).slice(0, OFFERED), status.now);
    list.show(ranked.items, status.now);
  }

  async function read(articleId) {
    try {
      const status = await get("status");
      const fromList = ranked.items.some(({ article_id }) => article_id === articleId);
      const click = { user_id: userId, article_id: articleId, at: status.now, request_id: fromList ? ranked.request_id : null };
      const [, took] = await sendAndSee("interactions", click, async () =>
        (await get(`users/${userId}/interests`)).recent.some(({ article_id }) => article_id === articleId),
      );
      await refresh(status);
      news.value = `Your click changed this list in ${took}.`;
    } catch (error) {
      news.value = error.message;
    }
  }

  async function publish({ title }) {
    const status = await get("status");
    const expires_at = status.notice ? null : status.now + HEADLINE_SECONDS; // a demo's time may run fast
    const article = { article_id: newId(), title, published_at: status.now, expires_at };
    const [state, took] = await sendAndSee("articles", article, () =>
      get(`articles/${inPath(article.article_id)}`).catch((error) => error.status !== 404 && Promise.reject(error)),
    );
    written = article.article_id;
    await refresh(status);
    const place = ranked.items.findIndex(({ article_id }) => article_id === written) + 1;
    const where = state.cluster >= 0 ? `among “${subject(state.keywords, 3)}”` : "in no cluster";
    const outcome = place ? `It is number ${place} in your list.` : "It is not in your list; try a subject that you have read.";
    return `It landed ${where} in ${took}. ${outcome}`;
  }

  async function startAgain() {
    await call("DELETE", `users/${userId}`).catch((error) => (news.value = error.message));
    sessionStorage.removeItem(READER);
    dispatchEvent(new HashChangeEvent("hashchange"));
  }

  async function showOthers() {
    offered = await frontPage(++turn);
    await refresh(await get("status"));
  }

  const title = h("textarea", { name: "title", rows: 3, required: true, maxlength: 2000, dir: "auto" });
  const writing = form(publish, field("Headline", title), h("button.primary", {}, "Publish"));
  const columns = [
    card("Front page", "Click what you would read.", front.node, h("button", { onclick: showOthers }, "Other headlines")),
    card("Your list", "", h("p.hint", {}, Object.assign(news, { value: "It starts with what is fresh and popular." })), list.node),
    h(
      "div.stack",
      {},
      card("Your interests", "", tastes.node, h("button", { onclick: startAgain }, "Forget me")),
      card("Write a headline", "See where it lands.", writing),
    ),
  ];
  return { refresh, nodes: [warning, h("div.columns.three", {}, columns)] };
}

/** One headline from each cluster in turn, the most read first. Each `turn` starts further on. */
async function frontPage(turn) {
  const clusters = (await get("clusters")).clusters.toSorted((a, b) => b.reads - a.reads);
  const depth = Math.max(0, ...clusters.map(({ headlines }) => headlines.length));
  const all = Array.from({ length: depth }, (_, place) => clusters.flatMap(({ headlines }) => headlines[place] ?? [])).flat();
  const start = (turn * OFFERED) % all.length;
  return [...all.slice(start), ...all.slice(0, start)];
}

/** Posts an event, and waits until `look` finds its effect. Returns what it found, and how long that took. */
async function sendAndSee(path, event, look) {
  const started = performance.now();
  await post(path, event);
  while (performance.now() - started < PATIENCE_MILLISECONDS) {
    const found = await look();
    if (found) return [found, duration((performance.now() - started) / 1000)];
    await new Promise((resume) => setTimeout(resume, 20));
  }
  throw new Error("Kafka has it, but no worker has read it yet. Is tidings worker running?");
}
