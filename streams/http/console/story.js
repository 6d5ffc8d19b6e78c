// One story: how it is doing, why it is or is not shown, and what an editor can do about it.

import { button, confirmed, insist } from "./actions.js";
import { get, unlessMissing } from "./api.js";
import { figures } from "./charts.js";
import { card, h, link, setText, tag, view } from "./dom.js";
import { ago, capital, date, number, percent, quoted, subject, sum } from "./format.js";
import { applied } from "./polling.js";
import { ruleForm } from "./rule-form.js";
import { ruleTable } from "./rule-table.js";
import { figure, table } from "./tables.js";

export function story(articleId) {
  const heading = h("h2.headline", { dir: "auto", tabindex: -1, "data-focus": true });
  const [about, counts, removal] = [view(aboutOf), view(countsOf), view(removalOf)];
  const places = table(["Placement", "Standing", figure("Shown"), figure("Clicks")], "", placeCells);
  const [rules, adding] = [
    ruleTable("No rule applies to it."),
    ruleForm({ story: () => ({ id: articleId, title: heading.textContent }) }),
  ];
  const rest = [
    card("Where it stands", "For a new visitor, with today's counts. Each reader's own list differs.", places.node),
    card("Steer it", "", adding.node),
    card("Its rules", "", rules.node),
  ];
  const node = h("div.stack", {}, h("section.card", {}, heading, about.node, counts.node, removal.node), rest);

  async function refresh() {
    const standing = await standingOf(articleId);
    for (const part of [about.node, counts.node, removal.node, ...rest]) part.hidden = !standing;
    if (!standing) return setText(heading, `No story has the id ${quoted(articleId)}`);
    const { article, obstacle, keywords, placements, reads } = standing;
    const title = article.title ?? articleId;
    setText(heading, title);
    about.show({ article, obstacle, keywords, age: article.published_at && ago(article.published_at) });
    counts.show({
      reads,
      shown: sum(placements.map((each) => each.impressions)),
      clicks: sum(placements.map((each) => each.clicks)),
    });
    removal.show({ id: articleId, title, isWithdrawn: Boolean(article.withdrawn) });
    places.show(placements);
    rules.show(standing.rules.map((rule) => ({ ...rule, title: rule.article_id && title })));
    adding.offer(placements.map((each) => each.placement).filter(Boolean));
  }
  return { node, refresh };
}

const standingOf = (id) => get("standing", { article_id: id }).catch(unlessMissing);

function aboutOf({ article, obstacle, keywords, age }) {
  const source =
    /^https?:\/\//i.test(article.url ?? "") &&
    h("a.link", { href: article.url, target: "_blank", rel: "noopener noreferrer" }, "Open on the site");
  const times = { Published: article.published_at, Refreshed: article.refreshed_at, Expires: article.expires_at };
  const fields = [
    ["Id", article.article_id],
    ...Object.entries(times).map(([name, time]) => [name, time && date(time)]),
    ["Tags", article.tags?.join(", ")],
    ["Priority", article.priority],
    ["Evergreen", article.evergreen && "yes"],
    ["Cluster", subject(keywords)],
    ...Object.entries(article.attributes ?? {}).map(([name, value]) => [
      `attributes.${name}`,
      [value].flat().join(", "),
    ]),
  ].filter(([, value]) => value);
  return [
    h(
      "div.facts",
      {},
      h("span", {}, [article.section, age, `id ${article.article_id}`].filter(Boolean).join(" · ")),
      source,
    ),
    h(
      obstacle ? "p.verdict.bad" : "p.verdict.good",
      {},
      obstacle ? `Not shown, because ${obstacle}.` : "It can be recommended.",
    ),
    h(
      "details",
      {},
      h("summary", {}, "All its fields"),
      h(
        "dl.pairs",
        {},
        fields.map(([name, value]) => [h("dt", {}, name), h("dd", { dir: "auto" }, value)]),
      ),
    ),
  ];
}

const countsOf = ({ reads, shown, clicks }) =>
  figures([
    ["Reads in all", number(reads)],
    ["Shown today", number(shown)],
    ["Clicks today", number(clicks)],
    ["Click rate today", percent(clicks / shown)],
  ]);

function placeCells({ placement, obstacle, position, experiment, impressions, clicks }) {
  const standing = obstacle
    ? [tag("Not shown", "bad"), ` ${capital(obstacle)}.`]
    : position
      ? tag(`Number ${position}`, "good")
      : [tag("Eligible"), " Other stories come first."];
  const caveat = experiment && h("p.quiet", {}, "An experiment runs here, and its variants may differ.");
  return [
    placement ? link("placements", placement) : "Plain list",
    [standing, caveat],
    number(impressions),
    number(clicks),
  ];
}

function removalOf({ id, title, isWithdrawn }) {
  async function withdraw() {
    const consequence = "It leaves every list until someone restores it, even if the site sends it again.";
    if (!(await confirmed(`Withdraw ${quoted(title)}?`, consequence, "Withdraw"))) return;
    return { text: await setWithdrawn(id, title, true), undo: () => setWithdrawn(id, title, false) };
  }
  return h(
    "div.buttons",
    {},
    isWithdrawn ? button("Restore", () => setWithdrawn(id, title, false)) : button("Withdraw…", withdraw, "wary"),
  );
}

export async function setWithdrawn(id, title, withdrawn) {
  await insist("POST", "articles", { article_id: id, withdrawn });
  await applied(async () => Boolean((await standingOf(id))?.article.withdrawn) === withdrawn);
  return `${withdrawn ? "Withdrew" : "Restored"} ${quoted(title)}.`;
}
