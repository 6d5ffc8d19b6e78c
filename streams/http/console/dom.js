// Elements are built from nodes and never from markup, so that a user's text stays text.

const SVG_TAGS = new Set(["svg", "g", "path", "circle", "text", "title", "line"]);

export const find = (selector) => document.querySelector(selector);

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
  return fill(node, children);
}

/** Replaces a node's children. Arrays are flattened, and null, false and "" are left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

/** Leaves a text that has not changed alone, or a screen reader would say it again and a selection would be lost. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export const card = (title, hint, ...children) =>
  h("section.card", {}, h("h2", { dir: "auto" }, title), hint && h("p.hint", {}, hint), children);

export const tag = (text, tone) => h(tone ? `span.tag.${tone}` : "span.tag", {}, text);

/** The server's texts mark code with backticks. */
export const prose = (text = "") => text.split("`").map((part, place) => (place % 2 ? h("code", {}, part) : part));

export const address = (page, id) => `#${page}/${encodeURIComponent(id)}`;

export const link = (page, id, text = id) => h("a.link", { href: address(page, id), dir: "auto" }, text);

/** Has the browser save a file. */
export function save(name, blob) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * Makes `parent` show `rows`. An unchanged row keeps its node, and so any focus, selection or click in progress.
 * Rows with an `id` slide to their new places. The parent's `data-empty` is shown once it is known that there are none.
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
  parent.classList.add("loaded");
  if (focused >= 0 && !parent.contains(document.activeElement)) {
    const heir = nodes.find(({ rowId }) => rowId && rowId === before[focused].rowId) ?? nodes[focused] ?? nodes.at(-1);
    (heir?.querySelector("a, button") ?? find("main")).focus({ preventScroll: true });
  }
  if (before.length && !matchMedia("(prefers-reduced-motion: reduce)").matches) {
    for (const node of nodes) if (node.rowId) slide(node, tops.get(node.rowId));
  }
}

function slide(node, from) {
  const start = from === undefined ? { opacity: 0 } : { translate: `0 ${from - node.offsetTop}px` };
  if (from !== node.offsetTop) node.animate([start, { opacity: 1, translate: "0" }], { duration: 350, easing: "ease" });
}

/** A part of a page that is drawn again whenever `show` is given something new. */
export function view(render) {
  const node = h("div.view");
  return { node, show: (value) => sync(node, [{ value }], () => h("div", {}, render(value))) };
}
