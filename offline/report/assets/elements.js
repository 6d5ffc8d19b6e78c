// Everything on the page is built here from text nodes, so a headline can never become markup.
"use strict";

const report = JSON.parse(document.getElementById("figures").textContent);

function element(tagAndClasses, ...children) {
  const [tag, ...classes] = tagAndClasses.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  node.append(...children.flat().filter((child) => child != null && child !== false));
  return node;
}

const fixed = (value, digits = 3) => (value == null ? "–" : value.toFixed(digits).replace("-", "−"));
const signed = (value) => (value > 0 ? "+" : "") + fixed(value);
const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
const count = (number) => number.toLocaleString("en");

const GREY = "#b4bac4";
const PALETTE = ["#1f5fbf", "#e07b1a", "#16946a", "#c2407e", "#7a55c7", "#1aa3c4", "#b59a0c", "#cf3f32"];

// Past the palette, hues step by the golden angle, which keeps neighbours apart.
const colour = (index) => PALETTE[index] ?? `hsl(${Math.round(index * 137.5) % 360}, 62%, ${36 + 11 * (index % 3)}%)`;
const modelColour = (name) => colour(Math.max(report.models.findIndex((model) => model.name === name), 0));

function dot(fill) {
  const node = element("span.dot");
  node.style.background = fill;
  return node;
}

function section(id, title, introduction, ...children) {
  return Object.assign(element("section", element("h2", title), element("p", introduction), ...children), { id });
}

function table(headings, rows) {
  const head = element("thead", element("tr", headings.map((heading) => element("th", heading))));
  return element("div.scroll", element("table", head, element("tbody", rows)));
}

// Buttons of which one is pressed. `choose` gets its index.
function choice(names, choose) {
  const buttons = names.map((name) => element("button", name));
  const press = (chosen) => buttons.forEach((button, index) => button.setAttribute("aria-pressed", index === chosen));
  buttons.forEach((button, index) => button.addEventListener("click", () => (press(index), choose(index))));
  press(0);
  return element("div.choice", buttons);
}
