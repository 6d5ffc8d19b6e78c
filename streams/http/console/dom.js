// Elements are built from nodes and never from markup, so that a user's text stays text.

const SVG_TAGS = new Set(["svg", "g", "path", "circle", "text", "title", "line"]);

/** h("a.quiet", {href}, "text"). `on…` attributes are listeners, and `--…` ones are CSS variables. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === null || value === false) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

export const card = (title, hint, ...children) =>
  h("section.card", {}, h("h2", {}, title), hint && h("p.hint", {}, hint), ...children);

export const field = (label, control) => h("label", {}, label, control);

/** A form whose `submit` gets the fields' values, and whose `output` shows what it returns or throws. */
export function form(submit, ...children) {
  const output = h("output");
  async function onsubmit(event) {
    event.preventDefault();
    output.className = "";
    try {
      output.value = (await submit(Object.fromEntries(new FormData(event.target)), output)) ?? "";
    } catch (error) {
      [output.value, output.className] = [error.message, "failed"];
    }
  }
  return h("form", { onsubmit }, ...children, output);
}

/**
 * Makes `parent` show `rows`. An unchanged row keeps its node, and so any focus, selection or click in progress.
 * Rows with an `id` slide to their new places. `data-empty` on the parent is shown when there are none.
 */
export function sync(parent, rows, render) {
  const before = [...parent.children];
  const tops = new Map(before.map((node) => [node.rowId, node.offsetTop]));
  const unchanged = new Map(before.map((node) => [node.rowText, node]));
  const focused = before.findIndex((node) => node.contains(document.activeElement));
  const nodes = rows.map((row) => {
    const rowText = JSON.stringify(row);
    const kept = unchanged.get(rowText);
    unchanged.delete(rowText);
    return kept ?? Object.assign(render(row), { rowText, rowId: row.id });
  });
  for (const node of before) if (!nodes.includes(node)) node.remove();
  nodes.forEach((node, place) => parent.children[place] === node || parent.insertBefore(node, parent.children[place]));
  if (focused >= 0 && !parent.contains(document.activeElement)) {
    const heir = nodes.find(({ rowId }) => rowId && rowId === before[focused].rowId) ?? nodes[focused] ?? nodes.at(-1);
    heir?.querySelector("a, button")?.focus({ preventScroll: true });
  }
  if (before.length && !matchMedia("(prefers-reduced-motion: reduce)").matches) {
    for (const node of nodes) if (node.rowId) slide(node, tops.get(node.rowId));
  }
}

function slide(node, from) {
  const start = from === undefined ? { opacity: 0 } : { translate: `0 ${from - node.offsetTop}px` };
  if (from !== node.offsetTop) node.animate([start, { opacity: 1, translate: "0" }], { duration: 350, easing: "ease" });
}

/** A table, and `show(rows)` to fill it. `cells(row)` gives one row's contents. */
export function table(headings, empty, cells) {
  const body = h("tbody");
  const note = h("p.empty", { hidden: true }, empty);
  const head = h("thead", {}, h("tr", {}, headings.map((text) => h("th", { scope: "col" }, text))));
  const grid = h("table", { hidden: true }, head, body);
  function show(rows) {
    [grid.hidden, note.hidden] = [!rows.length, rows.length > 0];
    sync(body, rows, (row) => h("tr", {}, cells(row).map((cell) => h("td", {}, cell))));
  }
  return { node: h("div.scroll", {}, grid, note), show };
}
