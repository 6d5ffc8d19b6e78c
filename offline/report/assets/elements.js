// Everything is built here from text nodes, so a headline can never become markup.
"use strict";

const report = JSON.parse(document.getElementById("figures").textContent);
const wording = JSON.parse(document.getElementById("wording").textContent);

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

function element(tagAndClasses, ...children) {
  const [tag, ...classes] = tagAndClasses.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...present(children));
  return node;
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  node.append(...present(children));
  return node;
}

const fixed = (value, digits = 3) =>
  value == null ? "–" : (value < 0 && Number(value.toFixed(digits)) ? "−" : "") + Math.abs(value).toFixed(digits);
const signed = (value) => fixed(value).replace(/^\d/, "+$&");
const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

function dot(fill) {
  const node = element("span.dot");
  node.style.background = fill;
  return node;
}

const button = (content, onclick) => Object.assign(element("button", content), { onclick });

function section(id, title, introduction, ...children) {
  return Object.assign(element("section", element("h2", title), element("p", introduction), children), { id });
}

// Buttons of which one is pressed. `choose` gets its index.
function choice(names, choose, first = 0) {
  const press = (chosen) => buttons.forEach((each, index) => each.setAttribute("aria-pressed", index === chosen));
  const buttons = names.map((name, index) =>
    button(name, () => {
      press(index);
      choose(index);
    }),
  );
  press(first);
  return names.length > 1 && element("div.choice", buttons);
}

const firstModel =
  report.featured.map((name) => report.models.find((model) => model.name === name)).find(Boolean) ?? report.models[0];

function modelChoice(choose) {
  const { models } = report;
  return choice(
    models.map((model) => model.name),
    (index) => choose(models[index]),
    models.indexOf(firstModel),
  );
}

// A model is trained anew for each split of the log, so its name alone does not say which one is shown.
function provenance(models) {
  const [{ protocol }] = models,
    names = models.map(({ name }) => name).join(", ");
  return protocol
    ? `From ${names}, as tested under “${wording.protocols[protocol].title}”.`
    : `From ${names}, not tested on reads.`;
}
