// Finding a story by its headline.

import { get } from "./api.js";
import { h, setText } from "./dom.js";
import { field, textInput } from "./fields.js";
import { capital, count } from "./format.js";
import { headlines } from "./lists.js";
import { latest } from "./polling.js";

const LULL_MILLISECONDS = 150;

/** A search box over its results. `list` has the options of `headlines`. */
export function storySearch({ label, words = "", most, list, onType = () => {} }) {
  const found = headlines({ empty: "No story has these words in its headline.", ...list });
  const note = h("p.hint", { "aria-live": "polite" });
  function show({ items, total }) {
    const part = total > items.length ? `, of which the first ${items.length} are here` : "";
    found.node.dataset.empty = input.value.trim()
      ? "No story has these words in its headline."
      : "There are no stories yet.";
    setText(note, input.value.trim() ? `${count(total, "story", "stories")}${part}.` : "The newest stories.");
    found.show(
      items.map((item) => ({
        ...item,
        note: count(item.reads, "read"),
        flag: item.obstacle && capital(item.obstacle),
      })),
    );
  }
  const search = latest(
    () => get("articles", { q: input.value, n: most }),
    show,
    (error) => setText(note, error.message),
  );
  function oninput() {
    onType(input.value);
    search(LULL_MILLISECONDS);
  }
  function onkeydown(event) {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    found.node.querySelector("a, button")?.focus();
  }
  const input = textInput({
    type: "search",
    value: words,
    maxlength: 2000,
    placeholder: "A headline",
    oninput,
    onkeydown,
  });
  return { box: field(label, input), results: h("div.results", {}, note, found.node), input, refresh: search };
}

/** A field whose `value()` is the chosen story's `{id, title}`, if there is one. */
export function storyPicker(label) {
  let chosen;
  function onChoose(id, title) {
    [chosen, input.value, results.hidden] = [{ id, title }, title, true];
    input.focus();
    input.dispatchEvent(new Event("picked", { bubbles: true }));
  }
  function onType(words) {
    [chosen, results.hidden] = [undefined, !words.trim()];
    if (results.hidden) input.dispatchEvent(new Event("picked", { bubbles: true }));
  }
  const { box, results, input } = storySearch({ label, most: 6, list: { onChoose }, onType });
  results.hidden = true;
  // Once a story is chosen, Enter is the form's again.
  box.addEventListener("keydown", (event) => chosen && event.stopPropagation(), { capture: true });
  return { node: h("div.picker", {}, box, results), value: () => chosen };
}
