// A placement's fields, and saving and deleting it.

import { button, confirmed, form, insist } from "./actions.js";
import { get, unlessMissing } from "./api.js";
import { address, h } from "./dom.js";
import {
  field,
  inUnits,
  nameInput,
  numberIn,
  numberInput,
  repeated,
  select,
  suggestions,
  textInput,
} from "./fields.js";
import { selectorEditor } from "./selectors.js";

export const RANKERS = { default: "Personal", trending: "Most read", latest: "Newest", paper: "The paper's recipe" };

const [HOUR, PERCENT, MOST_QUOTAS] = [3600, 0.01, 8];

const fieldsOf = ({ name, matches, warning, ...fields }) => fields;

/** `saved` is empty for a new one. `reload()` asks for a fresh form, when the placement is no longer what this shows. */
export function placementForm(saved, vocabulary, reload) {
  const name = nameInput({ value: saved.name });
  const length = numberInput({ value: saved.n, min: 1, max: 1000, placeholder: "Default" });
  const ranker = select(Object.entries(RANKERS), saved.ranker);
  const age = numberInput({ value: inUnits(saved.max_age, HOUR), min: 0, step: "any", placeholder: "Any age" });
  const [explore, related] = [saved.explore_share, saved.related].map((share) =>
    numberInput({ value: inUnits(share, PERCENT), min: 0, max: 100, step: "any", placeholder: "Default" }),
  );
  const stream = h("input", { type: "checkbox", checked: saved.stream });
  const where = selectorEditor(saved.where, vocabulary);
  const limits = repeated(saved.limits ?? [], (limit) => quotaRow(limit, vocabulary), {
    noun: "quota",
    most: MOST_QUOTAS,
  });

  const draft = () => ({
    n: numberIn(length),
    ranker: ranker.value,
    max_age: numberIn(age, HOUR),
    explore_share: numberIn(explore, PERCENT),
    related: numberIn(related, PERCENT),
    stream: stream.checked,
    where: where.value(),
    limits: limits.value(),
  });
  let savedDraft = JSON.stringify(draft());
  function hasUnsaved() {
    try {
      return savedDraft !== undefined && JSON.stringify(draft()) !== savedDraft;
    } catch {
      return true;
    }
  }

  const put = (fields) => insist("PUT", `placements/${name.value}`, fields);
  async function restore(fields) {
    await put(fields);
    reload();
    return `${name.value} is as it was.`;
  }

  async function save() {
    const [fields, before] = [draft(), await get(`placements/${name.value}`).catch(unlessMissing)];
    if (before && JSON.stringify(fieldsOf(before)) !== JSON.stringify(fieldsOf(saved))) {
      const cause = saved.name ? "Someone has changed it since you opened it." : "A placement has this name already.";
      if (!(await confirmed(`Replace ${name.value}?`, cause, "Replace"))) return;
    }
    const isNew = !saved.name;
    saved = await put(fields);
    savedDraft = JSON.stringify(fields);
    state.hidden = !hasUnsaved();
    if (isNew) location.replace(address("placements", saved.name));
    const text = `Saved ${saved.name}. ${saved.warning ? `But ${saved.warning}` : "Readers get it from now on."}`;
    return { text, undo: before && (() => restore(fieldsOf(before))) };
  }

  async function remove() {
    if (
      !(await confirmed(`Delete ${saved.name}?`, "A page of your site that asks for it will get an error.", "Delete"))
    )
      return;
    await insist("DELETE", `placements/${saved.name}`);
    savedDraft = undefined;
    location.hash = "placements";
    return { text: `Deleted ${saved.name}.`, undo: () => restore(fieldsOf(saved)) };
  }

  const state = h("span.quiet", { hidden: true }, "Not saved yet");
  const buttons = h(
    "div.buttons",
    {},
    h("button.primary", {}, "Save"),
    saved.name && button("Delete…", remove, "wary"),
    state,
  );
  const node = form(
    save,
    buttons,
    !saved.name && field("Name", name, "Your site asks for the list by this name."),
    h("div.row", {}, field("Length", length), field("Order", ranker), field("Oldest, in hours", age)),
    h("fieldset", {}, h("legend", {}, "Only stories where"), where.node),
    h("fieldset", {}, h("legend", {}, "Quotas"), limits.node),
    h(
      "div.row",
      {},
      field("Exploration, in %", explore, "Kept for fresh stories with few readers."),
      field("Closeness, in %", related, "To the story on whose page it stands."),
    ),
    h("label.check", {}, stream, "Also send its lists to a Kafka topic"),
  );
  node.addEventListener("input", () => (state.hidden = !hasUnsaved()));
  return { node, draft, hasUnsaved };
}

function quotaRow(limit = { by: "section", max: 2 }, vocabulary) {
  const fields = suggestions(vocabulary.fields);
  const [least, most] = [limit.min, limit.max].map((value) => numberInput({ value, min: 0, max: 1000 }));
  const by = textInput({ value: limit.by, list: fields.id, placeholder: "In all" });
  const where = selectorEditor(limit.where, vocabulary);
  const bounds = h(
    "div.row.tight",
    {},
    field("At least", least),
    field("At most", most),
    field("For each", by),
    fields.node,
  );
  return {
    node: h("div.group", {}, bounds, where.node),
    value: () => ({
      by: by.value.trim() || undefined,
      where: where.value(),
      min: numberIn(least),
      max: numberIn(most),
    }),
  };
}
