// What the doctor's checks found, above every page, with what it means for an editor.

import { get } from "./api.js";
import { find, h, sync } from "./dom.js";
import { capital } from "./format.js";

const DISMISSED = "tidings-dismissed";
const MEANINGS = {
  "FAIL kafka": ["Kafka is out of reach.", "Readers still get lists, but no change, story or click can be saved."],
  "FAIL redis": ["Redis is not ready.", "Readers get no lists, and what this page shows may be out of date."],
  "FAIL workers": ["No worker is running.", "New stories and clicks wait, and results stand still."],
  "FAIL lag": ["The workers are far behind.", "New stories and clicks wait, and results are out of date."],
  "warn lag": ["The workers are behind.", "New stories and clicks are late."],
  "warn trainer": ["No trainer is running.", "Lists go on, but no new model is learned."],
  "warn training": ["The last training went wrong.", "Lists go on."],
};

let troubles = [];

export async function refreshBanner() {
  troubles = (await get("health")).checks.filter(({ status }) => status !== "ok");
  show();
}

function show() {
  const rows = troubles.filter(
    ({ status, subject }) => status === "FAIL" || !sessionStorage.getItem(`${DISMISSED}-${subject}`),
  );
  // The text has figures that change, and an alert that changes is read out again.
  const lines = rows.map(({ status, subject }) => ({ status, subject }));
  sync(find("#banner"), lines, line);
  rows.forEach(
    ({ subject, text }, place) =>
      (find("#banner").children[place].querySelector("p").textContent = `${subject}: ${text}`),
  );
}

function line({ status, subject }) {
  const [what, meaning] = MEANINGS[`${status} ${subject}`] ?? [`${capital(subject)}: this check did not pass.`];
  function onclick() {
    sessionStorage.setItem(`${DISMISSED}-${subject}`, "yes");
    show();
  }
  const text = h("details", {}, h("summary", {}, h("strong", {}, what), " ", meaning), h("p", { "aria-live": "off" }));
  const closer = status !== "FAIL" && h("button.remove", { "aria-label": "Hide this warning", onclick }, "×");
  return h(status === "FAIL" ? "li.failed" : "li", {}, text, closer);
}
