// The form for a pin, a boost or a block.

import { form } from "./actions.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { choice, field, named, numberIn, numberInput, select, setOptions, suggestions, textInput } from "./fields.js";
import { capital, date } from "./format.js";
import { deleteRule, putRule, targetOf } from "./rule-table.js";
import { selectorEditor } from "./selectors.js";
import { site, timeAt, wall } from "./site.js";
import { storyPicker } from "./story-search.js";

const ACTIONS = {
  pin: { done: "Pinned", hint: "A pin puts a story first, or at a position, for everyone who has not read it." },
  boost: { done: "Boosted", hint: "A boost multiplies its odds. A factor below 1 plays it down." },
  block: { done: "Blocked", hint: "A block keeps it out of lists for a time, even if it is pinned." },
};
const SPANS = [
  ["1", "1 hour"],
  ["2", "2 hours"],
  ["6", "6 hours"],
  ["24", "1 day"],
  ["168", "1 week"],
  ["", "Until a time…"],
];

/** With `story()`, it is about that one. Otherwise it asks, with suggestions from `vocabulary`. */
export function ruleForm({ story, vocabulary }) {
  const action = choice(
    "Action",
    Object.keys(ACTIONS).map((name) => [name, capital(name)]),
    "pin",
  );
  const target = story ? { value: () => ({ article_id: story().id, title: story().title }) } : targetFields(vocabulary);
  const placement = select([["", "Everywhere"]]);
  const position = numberInput({ min: 1, max: 1000, placeholder: "First" });
  const factor = numberInput({ value: 2, min: 0.001, max: 1000, step: "any", required: true });
  const start = select(
    [
      ["now", "Now"],
      ["", "At a time…"],
    ],
    "now",
  );
  const span = select(SPANS, "2");
  const [from, until] = [0, 1].map(() => h("input", { type: "datetime-local", required: true }));
  const [hint, submit] = [h("p.hint"), h("button.primary")];

  function adapt() {
    const needed = [
      [position, action.value() === "pin"],
      [factor, action.value() === "boost"],
      [from, !start.value],
      [until, !span.value],
    ];
    for (const [control, isNeeded] of needed) control.disabled = control.parentNode.hidden = !isNeeded;
    hint.textContent = ACTIONS[action.value()].hint;
    submit.textContent = story ? `${capital(action.value())} this story` : "Add rule";
  }

  async function add() {
    const starts_at = start.value ? undefined : timeAt(from.value);
    const scope = {
      action: action.value(),
      ...target.value(action.value()),
      placement: placement.value || undefined,
      starts_at,
    };
    const rule = {
      ...scope,
      rule_id: idOf({ ...scope, title: undefined }),
      until: span.value ? Math.max(starts_at ?? 0, wall()) + span.value * 3600 : timeAt(until.value),
      position: position.disabled ? undefined : numberIn(position),
      factor: factor.disabled ? undefined : numberIn(factor),
    };
    const replaced = (await get("rules")).rules.find(({ rule_id }) => rule_id === rule.rule_id);
    const { warning } = await putRule(rule);
    const where = `${rule.placement ? ` in ${rule.placement}` : ""}${starts_at ? ` from ${date(starts_at)}` : ""}`;
    const text = `${ACTIONS[rule.action].done} ${targetOf(rule)}${where} until ${date(rule.until)}.`;
    return {
      text: [text, replaced && `It replaces the earlier ${rule.action}.`, warning && `But ${warning}`]
        .filter(Boolean)
        .join(" "),
      undo: () => (replaced ? putRule(replaced) : deleteRule(rule)).then(() => `Took the ${rule.action} back.`),
    };
  }

  const times = [
    field("Starts", start),
    field(`From (${site.time_zone})`, from),
    field("Lasts", span),
    field(`Until (${site.time_zone})`, until),
  ];
  const row = h(
    "div.row",
    {},
    field("Where", placement),
    field("Position", position),
    field("Boost factor", factor),
    times,
  );
  const node = form(add, submit, h("div", {}, action.node, hint), target.node, row);
  node.addEventListener("change", adapt);
  adapt();
  return { node, offer: (names) => setOptions(placement, [["", "Everywhere"], ...named(names)]) };
}

function targetFields(vocabulary) {
  const kind = select([
    ["story", "A story"],
    ["section", "A section"],
    ["tag", "A tag"],
    ["where", "Stories that match…"],
  ]);
  const [picker, selector, names] = [storyPicker("Story"), selectorEditor(undefined, vocabulary), suggestions()];
  const name = textInput({ list: names.id, required: true });
  const parts = {
    story: picker.node,
    name: field("Name", name, "A pin takes its newest story."),
    where: h("fieldset.bare", {}, selector.node),
  };
  function adapt() {
    for (const [key, part] of Object.entries(parts)) part.hidden = key !== (kind.value in parts ? kind.value : "name");
    [name.disabled, parts.where.disabled] = [parts.name.hidden, parts.where.hidden];
    names.show(kind.value === "tag" ? vocabulary.tags : vocabulary.sections);
  }
  function value(action) {
    if (kind.value === "story") {
      if (!picker.value()) throw new Error("Search for the story, and choose it from the list.");
      return { article_id: picker.value().id, title: picker.value().title };
    }
    if (kind.value === "where") {
      if (!selector.value()) throw new Error("Add a condition, or the rule would be about every story.");
      return { where: selector.value() };
    }
    const text = name.value.trim();
    return action === "pin" ? { where: { [kind.value === "tag" ? "tags" : "section"]: text } } : { [kind.value]: text };
  }
  kind.addEventListener("change", adapt);
  adapt();
  return { node: h("div.target", {}, field("Applies to", kind), Object.values(parts), names.node), value };
}

/** The same action on the same stories has the same id (FNV-1a), so that it replaces itself and never adds up. */
function idOf(scope) {
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(JSON.stringify(scope)))
    hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return `${scope.action}-${hash.toString(36)}`;
}
