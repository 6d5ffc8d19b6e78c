// A page is a function that returns its `nodes`, and a `refresh(status)` that is called every second.

import { get, hasKey, keepKey } from "./api.js";
import { deadLetters } from "./dead-letters.js";
import { count, date } from "./format.js";
import { models } from "./models.js";
import { overview } from "./overview.js";
import { playground } from "./playground.js";
import { readers } from "./readers.js";
import { rules } from "./rules.js";

const PAGES = new Map(Object.entries({ overview, readers, playground, rules, models, "dead-letters": deadLetters }));
const REPLAY_SECONDS = 3600; // an engine this far behind the wall clock is replaying old data

const find = (selector) => document.querySelector(selector);
const [trouble, dialog] = [find("#trouble"), find("dialog")];
let page, timer;

function open() {
  const [, wanted, argument] = location.hash.match(/^#?([^/]*)\/?(.*)/);
  const name = PAGES.has(wanted) ? wanted : "overview";
  page = PAGES.get(name)(new URLSearchParams(`id=${argument}`).get("id"));
  find("main").replaceChildren(...page.nodes);
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  document.title = `${find("nav [aria-current]").textContent} · Tidings`;
  refresh();
}

async function refresh() {
  try {
    const status = await get("status");
    showState(status);
    await page.refresh(status);
    trouble.hidden = true;
  } catch (error) {
    if (error.status === 401 || error.status === 403) return askForKey();
    if (trouble.textContent !== error.message) trouble.textContent = error.message;
    trouble.hidden = false;
  }
  clearTimeout(timer);
  if (!document.hidden) timer = setTimeout(refresh, 1000);
}

function showState({ now, model, articles, readers, notice }) {
  const replay = Date.now() / 1000 - now > REPLAY_SECONDS && `replaying ${date(now)}`;
  const facts = [count(articles, "article"), count(readers, "reader"), model === "none" ? "no model yet" : `model ${model}`];
  find("#state").textContent = [...facts, replay].filter(Boolean).join(" · ");
  if (notice && !find("#notice").textContent) find("#notice").textContent = `Demo. ${notice}`;
}

function askForKey() {
  find("#key-hint").textContent = hasKey()
    ? "That was not the admin key. It is TIDINGS_ADMIN_KEY on the server."
    : "It is TIDINGS_ADMIN_KEY on the server, and is kept in this tab only.";
  dialog.showModal();
}

dialog.addEventListener("submit", (event) => {
  event.preventDefault();
  keepKey(event.target.elements.key.value.trim());
  event.target.reset();
  dialog.close();
});
dialog.addEventListener("close", refresh);
addEventListener("hashchange", open);
document.addEventListener("visibilitychange", refresh);
open();
