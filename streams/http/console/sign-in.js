import { form } from "./actions.js";
import { dropKey, keepKey } from "./api.js";
import { h } from "./dom.js";
import { field } from "./fields.js";
import { refreshSite } from "./site.js";

const REFUSALS = {
  401: "The server does not know that key.",
  403: "That key is for reading lists or sending events. The console needs the editor's key or the admin key.",
};

/** Asks for a key, and resolves once it has one that works, or if they leave for the API's page, which needs none. */
export function signIn() {
  const key = h("input", { type: "password", autocomplete: "off", pattern: "\\s*[!-~]+\\s*", required: true });
  async function tryKey() {
    keepKey(key.value.trim());
    try {
      await refreshSite();
    } catch (error) {
      dropKey();
      key.select();
      throw new Error(REFUSALS[error.status] ?? error.message);
    }
    dialog.close();
  }
  const wayOut = h("a.link", { href: "#api", onclick: () => dialog.close() }, "Read about the API");
  const buttons = h("div.buttons", {}, h("button.primary", {}, "Open the console"), wayOut);
  const dialog = h(
    "dialog",
    { "aria-labelledby": "key-heading", oncancel: (event) => event.preventDefault() },
    h("h2", { id: "key-heading" }, "This server needs a key"),
    h(
      "p",
      {},
      "Give the editor's key or the admin key: TIDINGS_EDITOR_KEY or TIDINGS_ADMIN_KEY on the server. It is kept in this tab only.",
    ),
    form(tryKey, buttons, field("Key", key)),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.remove())));
}
