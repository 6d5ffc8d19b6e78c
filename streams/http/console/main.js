// The frame: it finds out whose key this is, opens the page that the address names, and keeps both fresh.

import { confirmed } from "./actions.js";
import { dropKey, hasKey } from "./api.js";
import { refreshBanner } from "./banner.js";
import { card, fill, find, h, setText, sync } from "./dom.js";
import { count, date } from "./format.js";
import { PAGES } from "./pages.js";
import { poll } from "./polling.js";
import { signIn } from "./sign-in.js";
import { refreshSite, site } from "./site.js";

const FRAME_SECONDS = 2;
const REPLAY_SECONDS = 3600; // an engine this far behind the server's clock is replaying old data

const errors = { frame: undefined, page: undefined };
let current; // the open page, with its `hash`, its `polling`, and the `role` that it was opened for

const mayOpen = ({ role }) => role === "anyone" || role === site.role || site.role === "admin";

function wanted() {
  const [, name, escaped] = location.hash.match(/^#?([^/]*)\/?(.*)/);
  const home = site.role === "admin" ? "overview" : "stories";
  const entry = PAGES.find((each) => each.name === name) ?? PAGES.find((each) => each.name === home);
  try {
    return [entry, decodeURIComponent(escaped)];
  } catch {
    return [entry, escaped]; // typed by hand, with a bare %
  }
}

function open() {
  const [entry, id] = wanted();
  current?.polling.stop();
  const page = mayOpen(entry) ? entry.make(id) : closedPage();
  fill(find("main"), h("h1", {}, entry.title), page.nodes);
  document.title = `${entry.title} · Tidings`;
  sync(
    find("nav"),
    PAGES.filter(mayOpen).map(({ name, title, role }) => ({ name, title, role })),
    navigationLink,
  );
  for (const link of find("nav").children) link.ariaCurrent = link.hash === `#${entry.name}` ? "page" : null;
  async function refresh() {
    const error = await page.refresh().then(
      () => undefined,
      (error) => error,
    );
    if (current.page === page) showTrouble({ page: error });
  }
  showTrouble({ page: undefined });
  current = { page, hash: location.hash, role: site.role, polling: poll(refresh, entry.seconds) };
}

const navigationLink = ({ name, title, role }) => h("a", { href: `#${name}`, "data-role": role }, title);

const closedPage = () => ({
  nodes: site.role
    ? [card("This page needs the admin key", "The editor's key opens no reader's data and no machinery.")]
    : [],
  refresh: async () => {},
});

async function navigate() {
  const next = location.hash;
  if (current?.page.hasUnsaved?.()) {
    history.replaceState(null, "", current.hash);
    if (!(await confirmed("Leave without saving?", "Your changes on this page will be lost.", "Leave"))) return;
    history.replaceState(null, "", next || "#");
  }
  open();
  scrollTo(0, 0);
  (find("main [data-focus]") ?? find("main")).focus({ preventScroll: true });
  if (!site.role) frame.now();
}

async function refreshFrame() {
  try {
    await refreshSite();
    showState();
    if (current?.role !== site.role) open();
    await refreshBanner();
    showTrouble({ frame: undefined });
  } catch (error) {
    if (error.status !== 401 && !(error.status === 403 && hasKey())) return showTrouble({ frame: error });
    if (wanted()[0].role === "anyone") return current ?? open();
    await signIn();
    frame.now();
  }
}

function showState() {
  const replay = site.wall - site.now > REPLAY_SECONDS && `replaying ${date(site.now)}`;
  const model = site.model === "none" ? "no model yet" : `model ${site.model}`;
  setText(find("#state"), [count(site.articles, "article"), model, replay].filter(Boolean).join(" · "));
  setText(
    find("#notice"),
    [`Times are in ${site.time_zone}.`, site.notice && `Demo. ${site.notice}`].filter(Boolean).join(" "),
  );
  setText(find("#sign-out"), `Sign out (${site.role})`);
  find("#sign-out").hidden = !hasKey();
}

function showTrouble(latest) {
  const error = Object.assign(errors, latest).frame ?? errors.page;
  setText(find("#trouble"), error ? `This page could not be brought up to date. ${error.message}` : "");
  find("#trouble").hidden = !error;
}

function refreshAll() {
  frame.now();
  current?.polling.now();
}

const frame = poll(refreshFrame, FRAME_SECONDS);
addEventListener("hashchange", navigate);
addEventListener("outdated", refreshAll);
addEventListener("beforeunload", (event) => current?.page.hasUnsaved?.() && event.preventDefault());
document.addEventListener("visibilitychange", refreshAll);
find("#skip").addEventListener("click", () => find("main").focus());
find("#sign-out").addEventListener("click", () => {
  dropKey();
  location.reload();
});
