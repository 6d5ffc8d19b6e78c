// On a phone each row becomes a block, in which every cell repeats its heading.

import { h, sync } from "./dom.js";

/** The heading of a column of numbers. */
export const figure = (text) => ({ text, kind: "figure" });

/** A table, and `show(rows)` to fill it. `cells(row)` gives one row's contents. */
export function table(headings, empty, cells) {
  const columns = headings.map((heading) => (heading.text ? heading : { text: heading }));
  const [body, note] = [h("tbody"), h("p.empty", { hidden: true }, empty)];
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      columns.map(({ text, kind }) => h("th", { scope: "col", class: kind }, text)),
    ),
  );
  const grid = h("table", { hidden: true }, head, body);
  const cell = (content, place) =>
    h("td", { class: columns[place].kind, "data-heading": columns[place].text }, content);
  function show(rows) {
    [grid.hidden, note.hidden] = [!rows.length, rows.length > 0];
    sync(body, rows, (row) => h("tr", {}, cells(row).map(cell)));
  }
  return { node: h("div.table", {}, grid, note), show };
}

export function fixedTable(headings, rows) {
  const { node, show } = table(headings, "", ({ place }) => rows[place]);
  show(rows.map((_, place) => ({ place })));
  return node;
}
