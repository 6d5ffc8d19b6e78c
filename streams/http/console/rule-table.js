// Rules in words, each with a button that ends it.

import { button, insist } from "./actions.js";
import { inPath } from "./api.js";
import { h, link, tag } from "./dom.js";
import { capital, count, date, quoted } from "./format.js";
import { inWords } from "./selectors.js";
import { wall } from "./site.js";
import { table } from "./tables.js";

const SETTABLE = [
  "action",
  "until",
  "starts_at",
  "article_id",
  "section",
  "tag",
  "where",
  "placement",
  "factor",
  "position",
];

export const putRule = (rule) =>
  insist("PUT", `rules/${inPath(rule.rule_id)}`, Object.fromEntries(SETTABLE.map((name) => [name, rule[name]])));

export const deleteRule = (rule) => insist("DELETE", `rules/${inPath(rule.rule_id)}`);

export function targetOf({ article_id, title, section, tag, where }) {
  if (article_id) return quoted(title ?? article_id);
  return where ? `stories where ${inWords(where)}` : `the ${section ? "section" : "tag"} ${quoted(section ?? tag)}`;
}

export function ruleTable(empty) {
  const { node, show } = table(["Applies to", "Rule", "Where", "When", ""], empty, cells);
  return { node, show: (rules) => show(rules.map((rule) => ({ ...rule, isWaiting: rule.starts_at > wall() }))) };
}

function cells(rule) {
  const { action, article_id, title, factor = 2, position, placement, matches, warning, isWaiting } = rule;
  async function end() {
    await deleteRule(rule);
    return {
      text: `Ended the ${action} of ${targetOf(rule)}.`,
      undo: () => putRule(rule).then(() => `The ${action} is back.`),
    };
  }
  const reach = warning
    ? h("p.failed", {}, `${capital(warning)}`)
    : !article_id && matches >= 0 && h("p.quiet", {}, count(matches, "story", "stories"));
  const effect = { pin: position ? `Pin at ${position}` : "Pin", boost: `Boost × ${factor}`, block: "Block" }[action];
  return [
    [article_id ? link("stories", article_id, title ?? article_id) : capital(targetOf(rule)), reach],
    tag(effect, action === "block" ? "bad" : "strong"),
    placement ? link("placements", placement) : "Everywhere",
    `${isWaiting ? `From ${date(rule.starts_at)} until` : "Until"} ${date(rule.until)}`,
    button("End now", end),
  ];
}
