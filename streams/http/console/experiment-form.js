// The form that starts an experiment.

import { confirmed, form, insist } from "./actions.js";
import { h } from "./dom.js";
import {
  field,
  named,
  nameInput,
  numberIn,
  numberInput,
  parseObject,
  repeated,
  select,
  setOptions,
  textInput,
} from "./fields.js";
import { number } from "./format.js";
import { RANKERS } from "./placement-form.js";

const ORDERS = { ...RANKERS, external: "The site's own box" };
const FIRST_VARIANTS = [
  { name: "most-read", ranker: "trending" },
  { name: "personal", ranker: "default" },
];

export function variantInWords({ name, share, ranker, explore_share, ...others }) {
  const exploration = Number.isFinite(explore_share) && `${number(100 * explore_share)}% exploration`;
  const rest = Object.entries(others).map(([key, value]) => `${key} ${JSON.stringify(value)}`);
  return [ORDERS[ranker], exploration, ...rest].filter(Boolean).join(", ") || "The placement as it is";
}

export function experimentForm() {
  const [name, placement] = [nameInput(), select([], undefined, { required: true })];
  const variants = repeated(FIRST_VARIANTS, variantRow, { noun: "variant", least: 2, most: 10 });
  let taken = [];
  async function start() {
    const [chosen, plan] = [name.value, { placement: placement.value, variants: variants.value() }];
    const loss = "An experiment has this name already. If it is stopped, its figures will be lost.";
    if (taken.includes(chosen) && !(await confirmed(`Replace ${chosen}?`, loss, "Replace"))) return;
    await insist("PUT", `experiments/${chosen}`, plan);
    name.value = "";
    scrollTo(0, 0);
    return `Started ${chosen} on ${plan.placement}.`;
  }
  const fields = form(
    start,
    h("button.primary", {}, "Start"),
    h("div.row", {}, field("Name", name), field("Placement", placement)),
    variants.node,
  );
  const none = h(
    "p.empty",
    {},
    "It needs a placement on which no other runs. ",
    h("a.link", { href: "#placements" }, "See the placements"),
  );
  fields.hidden = none.hidden = true;
  function offer(free, names) {
    [fields.hidden, none.hidden, taken] = [!free.length, free.length > 0, names];
    setOptions(placement, named(free));
  }
  return { node: h("div", {}, fields, none), offer };
}

function variantRow(variant = {}) {
  const name = textInput({ value: variant.name, required: true, maxlength: 64 });
  const share = numberInput({ value: 1, min: 0.001, step: "any", required: true });
  const ranker = select([["", "The placement's"], ...Object.entries(ORDERS)], variant.ranker);
  const explore = numberInput({ min: 0, max: 100, step: "any", placeholder: "Unchanged" });
  const others = textInput({ class: "code", placeholder: '{"n": 4}', spellcheck: "false" });
  const fields = [
    field("Variant", name),
    field("Parts of the readers", share),
    field("Order", ranker),
    field("Exploration, in %", explore),
    field("Other fields, as JSON", others),
  ];
  const value = () => ({
    name: name.value.trim(),
    share: numberIn(share),
    ranker: ranker.value || undefined,
    explore_share: numberIn(explore, 0.01),
    ...parseObject(others.value, "A variant's other fields"),
  });
  return { node: h("div.group.row", {}, fields), value };
}
