// A draft placement's list, for an invented reader.

import { post } from "./api.js";
import { card, h, setText } from "./dom.js";
import { field, select } from "./fields.js";
import { capital, count } from "./format.js";
import { headlines } from "./lists.js";
import { latest } from "./polling.js";
import { storyPicker } from "./story-search.js";

const LULL_MILLISECONDS = 200;

/** `draft()` gives the placement. The rules of the one called `name` apply. */
export function preview(draft, name, vocabulary) {
  const reader = select([
    ["", "A new visitor"],
    ...vocabulary.sections.map((section) => [section, `A reader of ${section}`]),
  ]);
  const [read, page] = [storyPicker("Who has also read"), storyPicker("On the page of")];
  const list = headlines({ empty: "This list would be empty.", ranked: true });
  const [note, trouble] = [h("p.hint", { "aria-live": "polite" }), h("p.failed", { role: "alert" })];

  function show({ items, length, matches, warning }) {
    const gap = items.length && items.length < length && `It fills only ${items.length} of its ${length} places.`;
    setText(note, [`${count(matches, "story", "stories")} to choose from.`, gap].filter(Boolean).join(" "));
    setText(trouble, capital(warning ?? ""));
    list.node.classList.remove("stale");
    list.show(items);
  }
  function fail(error) {
    setText(trouble, error.message);
    list.node.classList.add("stale");
  }
  const invented = () => ({ interest: reader.value || undefined, read: read.value() && [read.value().id] });
  const ask = () => post("preview", { placement: draft(), name, article_id: page.value()?.id, ...invented() });
  const refresh = latest(ask, show, fail);

  const hint = "It follows your changes before you save them, and counts in no result.";
  const node = card(
    "Preview",
    hint,
    h("div.row", {}, field("For", reader), read.node, page.node),
    note,
    trouble,
    list.node,
  );
  reader.addEventListener("change", () => refresh());
  node.addEventListener("picked", () => refresh());
  return { node, refresh, soon: () => refresh(LULL_MILLISECONDS) };
}
