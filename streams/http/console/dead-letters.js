import { get } from "./api.js";
import { card, h, setText, sync } from "./dom.js";
import { count, date, number } from "./format.js";
import { ignoredFields } from "./ignored-fields.js";
import { refreshNow } from "./polling.js";

const [PAGE, GLIMPSE] = [50, 240];

export function deadLetters() {
  const [total, list] = [h("p.hint"), h("ul.notes.letters", { "data-empty": "No record has been refused." })];
  const ignored = ignoredFields();
  const cursors = []; // of the pages up to this one
  let next;
  const turner = (label, move) => {
    function onclick() {
      move();
      newer.disabled = older.disabled = true;
      scrollTo(0, 0);
      refreshNow();
    }
    return h("button", { onclick, disabled: true }, label);
  };
  const [newer, older] = [turner("Newer", () => cursors.pop()), turner("Older", () => cursors.push(next))];

  async function refresh() {
    const depth = cursors.length;
    const answer = await get("dead-letters", { n: PAGE, cursor: cursors.at(-1) });
    if (depth !== cursors.length) return;
    [next, newer.disabled, older.disabled, pager.hidden] = [answer.next, !depth, !answer.next, !depth && !answer.next];
    const page = pager.hidden ? "" : ` This is page ${depth + 1}.`;
    setText(
      total,
      `Records that workers could not use, newest first. The topic holds ${count(answer.total, "record")}.${page}`,
    );
    sync(list, answer.latest, letter);
    await ignored.refresh();
  }
  const pager = h("div.buttons", { hidden: true }, newer, older);
  return { refresh, nodes: [card("Refused records", "", total, list, pager), ignored.node] };
}

function letter({ at, cause, source, key, value, size, is_cut }) {
  const facts = [date(at), source, key === null ? "no key" : `key ${key}`, `${number(size)} bytes`].join(" · ");
  const cut = is_cut && h("p.quiet", {}, "Cut here. The dead-letter topic has the rest.");
  const record =
    value.length > GLIMPSE
      ? [
          h("code", {}, `${value.slice(0, GLIMPSE)}…`),
          h("details", {}, h("summary", {}, "Show more"), h("pre", {}, value), cut),
        ]
      : h("code", {}, value);
  return h("li", {}, h("strong", {}, cause), h("p.quiet", {}, facts), record);
}
