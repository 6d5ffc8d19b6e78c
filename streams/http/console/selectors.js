// Selectors in words, and a form for them. One that the form cannot express is edited as JSON.

import { fill, h } from "./dom.js";
import { field, parseObject, repeated, select, suggestions, textInput } from "./fields.js";

const TESTS = [
  ["is", "is"],
  ["not", "is not"],
  ["gte", "is at least"],
  ["lte", "is at most"],
];
const BOUNDS = { gte: "at least", gt: "over", lte: "at most", lt: "under" };
const TEXT_FIELDS = new Set(["article_id", "section", "tags", "url"]);

const isObject = (value) => value?.constructor === Object;

export function inWords(where) {
  const words = Object.entries(where ?? {}).map(([name, value]) => {
    if (name === "not") return `not (${inWords(value)})`;
    if (name === "any") return `(${value.map(inWords).join(" or ")})`;
    if (isObject(value))
      return `${name} is ${Object.entries(value)
        .map(([bound, at]) => `${BOUNDS[bound]} ${at}`)
        .join(" and ")}`;
    return `${name} is ${[value]
      .flat()
      .map((each) => each ?? "not set")
      .join(" or ")}`;
  });
  return words.join(" and ") || "every story";
}

/** `value()` gives the selector, or undefined for every story. It throws if the form makes no sense. */
export function selectorEditor(where, vocabulary) {
  const node = h("div.selector");
  let read;
  function asConditions(conditions) {
    const rows = repeated(conditions, (condition) => conditionRow(condition, vocabulary), { noun: "condition" });
    read = () => selectorOf(rows.value());
    rows.node.append(h("button.plain", { type: "button", onclick: toJson }, "Edit as JSON"));
    fill(node, rows.node);
  }
  function asJson(selector) {
    const text = h(
      "textarea.code",
      { rows: 4, spellcheck: "false" },
      JSON.stringify(selector, null, 1).replace(/\s*\n\s*/g, " "),
    );
    read = () => parseObject(text.value, "The filter");
    fill(node, field("Selector, as JSON", text));
    return text;
  }
  function toJson() {
    try {
      asJson(read()).focus();
    } catch {
      asJson(where ?? {}).focus();
    }
  }
  const conditions = conditionsOf(where ?? {});
  if (conditions) asConditions(conditions);
  else asJson(where);
  return { node, value: () => (Object.keys(read()).length ? read() : undefined) };
}

function conditionRow({ name = "section", test = "is", text = "" } = {}, vocabulary) {
  const [fields, values] = [suggestions(vocabulary.fields), suggestions()];
  const suggest = () =>
    values.show({ section: vocabulary.sections, tags: vocabulary.tags }[subject.value] ?? ["true", "false"]);
  const subject = textInput({ value: name, list: fields.id, "aria-label": "Field", required: true, oninput: suggest });
  const verb = select(TESTS, test, { "aria-label": "Test" });
  const object = textInput({
    value: text,
    list: values.id,
    "aria-label": "Values",
    placeholder: "one, or several with commas",
    required: true,
  });
  suggest();
  return {
    node: h("div.condition", {}, subject, verb, object, fields.node, values.node),
    value: () => ({ name: subject.value.trim(), test: verb.value, text: object.value }),
  };
}

function selectorOf(conditions) {
  const [where, excluded] = [{}, []];
  for (const { name, test, text } of conditions) {
    const values = text
      .split(",")
      .map((each) => each.trim())
      .filter(Boolean)
      .map((each) => typed(name, each));
    const value = values.length > 1 ? values : values[0];
    if (!values.length) continue;
    if (test === "not") excluded.push({ [name]: value });
    else if (Object.hasOwn(where, name) && (test === "is" || !isObject(where[name]))) {
      throw new Error(`Two conditions are about ${name}. Put their values in one, with commas.`);
    } else where[name] = test === "is" ? value : { ...where[name], [test]: value };
  }
  return excluded.length ? { ...where, not: excluded.length > 1 ? { any: excluded } : excluded[0] } : where;
}

function typed(name, text) {
  const isLiteral = /^(true|false|null|-?(0|[1-9]\d{0,14})(\.\d+)?)$/.test(text);
  return isLiteral && !TEXT_FIELDS.has(name) ? JSON.parse(text) : text;
}

/** Null unless the conditions give the very same selector back. */
function conditionsOf({ not, ...wanted }) {
  const conditions =
    (test) =>
    ([name, value]) =>
      isObject(value)
        ? Object.entries(value).map(([bound, at]) => ({ name, test: bound, text: String(at) }))
        : [{ name, test, text: [value].flat().map(String).join(", ") }];
  const excluded = not ? (not.any ?? [not]).flatMap(Object.entries) : [];
  const all = [...Object.entries(wanted).flatMap(conditions("is")), ...excluded.flatMap(conditions("not"))];
  const plain = (selector) =>
    JSON.stringify(selector, (key, value) => (key !== "any" && value?.length === 1 ? value[0] : value));
  try {
    const isKnown = all.every(({ test }) => TESTS.some(([known]) => known === test));
    return isKnown && plain(selectorOf(all)) === plain({ ...wanted, not }) ? all : null;
  } catch {
    return null;
  }
}
