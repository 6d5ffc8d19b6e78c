// Buttons and forms that change something. Each does it once, however it is pressed, and says what it did.
//
// An action returns a sentence, or `{text, undo}`, or nothing if there is nothing to say.

import { call } from "./api.js";
import { fill, find, h } from "./dom.js";
import { pause, refreshNow } from "./polling.js";

const REPEAT_MILLISECONDS = 500; // a second press within this time is part of the first
const TOAST_MILLISECONDS = 12_000;
const INSIST_MILLISECONDS = 20_000;
const UNCERTAIN = new Set([0, 502, 503, 504]);

const busy = new Set();
let toastTimer;

export function button(label, action, kind) {
  const onclick = (event) => event.detail > 1 || once(label, action, (error) => toast(error.message, { failed: true }));
  return showBusy(h("button", { type: "button", class: kind, onclick }, label));
}

/** `buttons` is the one that submits, or a row that starts with it. An error stays beside the fields. */
export function form(action, buttons, ...children) {
  const submit = showBusy(buttons.querySelector("button") ?? buttons);
  const output = h("output.failed", { role: "alert" });
  function onsubmit(event) {
    event.preventDefault();
    if (!busy.has(submit.textContent)) output.value = "";
    once(submit.textContent, action, (error) => (output.value = error.message));
  }
  return h("form", { onsubmit }, children, output, buttons);
}

/** Every button with this label waits: the next row's may slide under a second click. */
async function once(label, action, onError) {
  if (busy.has(label)) return;
  const repeats = pause(REPEAT_MILLISECONDS);
  setBusy(label, true);
  try {
    const done = await action();
    if (done) toast(done.text ?? done, { undo: done.undo });
    refreshNow();
    await repeats;
  } catch (error) {
    fill(find("#toast"));
    onError(error);
    refreshNow();
  }
  setBusy(label, false);
}

function setBusy(label, isBusy) {
  if (isBusy) busy.add(label);
  else busy.delete(label);
  for (const each of document.querySelectorAll("[data-acts]")) showBusy(each);
}

function showBusy(node) {
  node.toggleAttribute("data-acts", true);
  node.ariaDisabled = busy.has(node.textContent) ? "true" : null;
  return node;
}

export function toast(text, { undo, failed, stays = failed } = {}) {
  const node = find("#toast");
  const close = () => fill(node);
  const closer = h("button.remove", { "aria-label": "Close this message", onclick: close }, "×");
  fill(node, h(failed ? "div.failed" : "div", {}, h("span", {}, text), undo && button("Undo", undo), closer));
  clearTimeout(toastTimer);
  if (!stays) toastTimer = setTimeout(() => node.matches(":hover, :focus-within") || close(), TOAST_MILLISECONDS);
}

/** Resolves to whether they agreed. */
export function confirmed(question, consequence, verb, kind = "danger") {
  const opened = performance.now();
  const answer = (value) => (event) => {
    const isStray = event.detail > 1 && performance.now() - opened < REPEAT_MILLISECONDS;
    if (!isStray) dialog.close(value);
  };
  const dialog = h(
    "dialog",
    { "aria-labelledby": "question" },
    h("h2", { id: "question" }, question),
    h("p", {}, consequence),
    h(
      "div.buttons",
      {},
      h("button", { onclick: answer("") }, "Cancel"),
      h("button", { class: kind, onclick: answer("yes") }, verb),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }),
  );
}

/**
 * A call that is safe to repeat. A slow Kafka may take a change and not confirm it, so no answer does not mean no
 * change: it is sent again until there is one.
 */
export async function insist(method, path, body) {
  const started = performance.now();
  while (true) {
    try {
      return await call(method, path, body);
    } catch (error) {
      if (method === "DELETE" && error.status === 404) return null;
      if (!UNCERTAIN.has(error.status)) throw error;
      if (performance.now() - started > INSIST_MILLISECONDS) {
        throw new Error(
          `Not confirmed, and it may yet take effect. It is safe to do it again. The cause: ${error.message}`,
        );
      }
      toast("Not confirmed yet. Still trying…", { stays: true });
      await pause(1000);
    }
  }
}
