// Labelled controls.

import { fill, h } from "./dom.js";

let made = 0;

/** The label stands beside the control, so that its name takes in neither a hint nor a select's options. */
export function field(label, control, hint) {
  control.id ||= `field-${++made}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  const note = hint && h("small", { id: `${control.id}-hint` }, hint);
  return h("div.field", {}, h("label", { for: control.id }, label), control, note);
}

export const textInput = (attributes) => h("input", { autocomplete: "off", dir: "auto", ...attributes });

export const numberInput = (attributes) => h("input", { type: "number", inputmode: "decimal", ...attributes });

export const nameInput = (attributes) =>
  textInput({
    required: true,
    pattern: "[A-Za-z0-9][A-Za-z0-9_\\-]{0,63}",
    title: "Up to 64 letters, digits, - and _",
    autocapitalize: "none",
    ...attributes,
  });

/** A number input's value in `unit`s, or undefined if it is empty. */
export const numberIn = (input, unit = 1) => (input.value === "" ? undefined : rounded(input.value * unit));

/** The other way round. */
export const inUnits = (value, unit) => (value === null || value === undefined ? undefined : rounded(value / unit, 15));

const rounded = (value, digits = 12) => Number(value.toPrecision(digits));

/** `options` are pairs of a value and its text. */
export const select = (options, chosen, attributes) => setOptions(h("select", attributes), options, chosen);

/** Keeps the choice, and leaves an open menu alone unless the options have changed. */
export function setOptions(node, options, chosen = node.value) {
  if (node.optionsText === JSON.stringify(options)) return node;
  node.optionsText = JSON.stringify(options);
  return fill(
    node,
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
}

export const named = (names) => names.map((name) => [name, name]);

/** Radio buttons side by side. */
export function choice(label, options, chosen) {
  const name = `choice-${++made}`;
  const option = ([value, text]) =>
    h("label", {}, h("input", { type: "radio", name, value, checked: value === chosen }), text);
  const node = h("div.choice", { role: "radiogroup", "aria-label": label }, options.map(option));
  return { node, value: () => node.querySelector(":checked").value };
}

export function suggestions(values = []) {
  const node = h("datalist", { id: `suggestions-${++made}` });
  const show = (texts) =>
    fill(
      node,
      texts.map((value) => h("option", { value })),
    );
  show(values);
  return { node, id: node.id, show };
}

/** Rows that can be added and removed. `makeRow(item)` gives a row's `node` and its `value()`. */
export function repeated(items, makeRow, { noun, least = 0, most = Infinity }) {
  const [rows, list] = [new Set(), h("div.repeated")];
  const adder = h(
    "button.plain",
    { type: "button", onclick: () => changed(add().querySelector("input, select")) },
    `Add a ${noun}`,
  );
  function add(item) {
    const row = makeRow(item);
    function onclick() {
      rows.delete(row);
      line.remove();
      changed(adder);
    }
    const line = h(
      "div",
      {},
      row.node,
      h("button.remove", { type: "button", "aria-label": `Remove this ${noun}`, onclick }, "×"),
    );
    rows.add(row);
    return list.appendChild(line);
  }
  function showButtons() {
    adder.hidden = rows.size >= most;
    for (const line of list.children) line.lastChild.hidden = rows.size <= least;
  }
  function changed(toFocus) {
    showButtons();
    toFocus.focus();
    list.dispatchEvent(new Event("input", { bubbles: true }));
  }
  for (const item of items) add(item);
  showButtons();
  return { node: h("div", {}, list, adder), value: () => [...rows].map((row) => row.value()) };
}

export function parseObject(text, what) {
  try {
    const value = JSON.parse(text.trim() || "{}");
    if (value?.constructor === Object) return value;
  } catch {
    // The message below covers it.
  }
  throw new Error(`${what} must be a JSON object.`);
}
