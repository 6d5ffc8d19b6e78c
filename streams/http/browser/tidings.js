// Draws Tidings' lists in a page, and reports what the reader saw and read. docs/browser.md is its manual.
// Whatever fails here, the page goes on with the markup that it came with.
(() => {
  "use strict";
  const script = document.currentScript;
  const options = script.dataset;
  const COOKIE = "tidings";
  const LOGGED_IN = "tidings-logged-in";
  const YEAR = 365 * 86400;
  const PATIENCE = Number(options.timeout) || 2000;
  const SEEN_SHARE = 0.5; // of a teaser on screen, for SEEN_AFTER milliseconds, is an impression
  const SEEN_AFTER = 1000;
  const SEND_AFTER = 1000;
  const EVENTS_AT_ONCE = 50;

  let hasConsent = false;
  let userToken = options.userToken;
  let identity = Promise.resolve(); // the token in use, once there is one
  let token;
  let page; // the article that is open: its address, and how long it has been on screen
  let unsent = [];
  const teasers = new Map(); // by element: the event that names it, and what has been sent of it

  // Talking to the server

  async function call(path, body) {
    const url = new URL(`v1/browser/${path}?key=${encodeURIComponent(options.key)}`, script.src);
    const answer = await fetch(url, {
      method: "POST",
      body: JSON.stringify(body),
      credentials: "omit",
      referrerPolicy: "strict-origin",
      ...(path === "events" ? { keepalive: true } : { signal: AbortSignal.timeout(PATIENCE) }),
    });
    if (answer.ok) return answer.status === 204 ? undefined : answer.json();
    const problem = await answer.json();
    if (problem.field === "token" && body.token === token) replaceRefusedToken();
    throw Object.assign(new Error(problem.detail), { field: problem.field });
  }

  const warn = (error) => console.warn(`Tidings: ${error.message}`);

  function report(event) {
    if (!hasConsent) return;
    if (unsent.push(event) === 1) setTimeout(() => identity.then(send), SEND_AFTER);
  }

  function send() {
    while (token && unsent.length) call("events", { token, events: unsent.splice(0, EVENTS_AT_ONCE) }).catch(warn);
  }

  // Who is reading

  const cookie = (name) => document.cookie.match(`(?:^|; )${name}=([^;]*)`)?.[1];

  function keep(name, value) {
    const secure = location.protocol === "https:" ? "; secure" : "";
    document.cookie = `${name}=${value ?? ""}; path=/; max-age=${value ? YEAR : 0}; samesite=lax${secure}`;
  }

  function identify() {
    if (cookie(LOGGED_IN) && !userToken) keep(COOKIE); // they have logged out, and the old id is their account's
    keep(LOGGED_IN, userToken && "1");
    token = userToken || cookie(COOKIE);
    const pending = token ? Promise.resolve() : call("visitor", {});
    const mine = pending.then((visitor) => {
      if (visitor && hasConsent && identity === mine) keep(COOKIE, (token = visitor.token));
    }, warn);
    identity = mine;
  }

  let hasReplacedToken = false;
  function replaceRefusedToken() {
    token = undefined;
    if (userToken || hasReplacedToken) return;
    hasReplacedToken = true;
    keep(COOKIE);
    identify();
  }

  function consent(isGiven = true) {
    if (!isGiven) {
      [hasConsent, token, unsent] = [false, undefined, []];
      [COOKIE, LOGGED_IN].forEach((name) => keep(name));
    } else if (!hasConsent) {
      hasConsent = true;
      identify();
      openPage();
      watchAgain();
    }
  }

  function logout() {
    send();
    [userToken, token, unsent] = [undefined, undefined, []];
    keep(COOKIE);
    if (hasConsent) identify();
    return draw();
  }

  // The article on the page

  function address() {
    const id = document.querySelector('meta[name="tidings:article"]')?.content;
    const canonical = document.querySelector('link[rel="canonical"]')?.href;
    return id ? { article_id: id } : { url: canonical || location.origin + location.pathname };
  }

  function openPage() {
    if (!hasConsent || document.readyState === "loading" || document.hidden) return;
    if (JSON.stringify(page?.address) !== JSON.stringify(address())) {
      pauseReading();
      page = { address: address(), milliseconds: 0 };
      report({ kind: "click", ...page.address });
    }
    page.since ??= performance.now();
  }

  function pauseReading() {
    if (page?.since !== undefined) {
      page.milliseconds += performance.now() - page.since;
      page.since = undefined;
      report({ kind: "click", ...page.address, dwell_seconds: Math.round(page.milliseconds / 100) / 10 });
    }
    send();
  }

  // Impressions and clicks

  const watcher = new IntersectionObserver(
    (entries) => {
      for (const { target, intersectionRatio } of entries) {
        const teaser = teasers.get(target);
        clearTimeout(teaser?.timer);
        if (teaser && intersectionRatio >= SEEN_SHARE) teaser.timer = setTimeout(() => isShowing(target) && see(teaser), SEEN_AFTER);
      }
    },
    { threshold: SEEN_SHARE },
  );

  const isShowing = (element) =>
    !document.hidden && element.checkVisibility?.({ opacityProperty: true, visibilityProperty: true }) !== false;

  function see(teaser) {
    if (!hasConsent || teaser.isSeen) return;
    teaser.isSeen = true;
    report({ kind: "impression", ...teaser.event });
  }

  function watchAgain() {
    watcher.disconnect();
    for (const element of teasers.keys()) element.isConnected ? watcher.observe(element) : teasers.delete(element);
  }

  function track(element, event) {
    clearTimeout(teasers.get(element)?.timer);
    teasers.set(element, { event });
  }

  /** The site's own teasers. A story's picture and headline are often two links, and have one position. */
  function trackLinks(box, request_id) {
    const places = new Map();
    for (const link of box.querySelectorAll("a[href]")) {
      const article_id = link.closest("[data-article-id]")?.dataset.articleId;
      if (!places.has(article_id ?? link.href)) places.set(article_id ?? link.href, places.size + 1);
      const position = places.get(article_id ?? link.href);
      track(link, { ...(article_id ? { article_id } : { url: link.href }), request_id, position });
    }
  }

  function onClick({ target, button }) {
    let element = button < 2 && target.closest?.("a[href]");
    while (element && !teasers.has(element)) element = element.parentElement;
    if (!element) return;
    see(teasers.get(element));
    report({ kind: "click", ...teasers.get(element).event });
    send();
  }

  // Drawing

  const isWebAddress = (text) => typeof text === "string" && /^(https?:\/\/|\/)/i.test(text);
  const templates = new WeakMap();

  function plainTemplate() {
    const [link, image, title] = ["a", "img", "span"].map((tag) => document.createElement(tag));
    link.className = "tidings-item";
    link.dataset.field = "url";
    link.style.display = "var(--tidings-display, block)";
    Object.assign(image, { className: "tidings-image", alt: "", loading: "lazy" }).dataset.field = "attributes.image";
    image.style.maxWidth = "100%";
    Object.assign(title, { className: "tidings-title" }).dataset.field = "title";
    link.append(image, title);
    return link;
  }

  function teaserOf(template, item) {
    const teaser = template.cloneNode(true);
    const valueOf = (field) => (field.startsWith("attributes.") ? item.attributes[field.slice(11)] : item[field]);
    for (const element of [teaser, ...teaser.querySelectorAll("[data-field], [data-if]")]) {
      const field = element.dataset.field ?? element.dataset.if;
      const value = field && valueOf(field);
      const attribute = { A: "href", IMG: "src" }[element.tagName];
      if (!field || (!element.dataset.field && value)) continue;
      if (!value && value !== 0) element.remove();
      else if (attribute) isWebAddress(value) ? element.setAttribute(attribute, value) : element.remove();
      else if (field === "published_at") element.textContent = new Date(value * 1000).toLocaleDateString();
      else element.textContent = [value].flat().join(", ");
    }
    return teaser;
  }

  function fill(box, list) {
    const items = list.items.filter(({ url }) => isWebAddress(url));
    if (!templates.has(box)) templates.set(box, box.querySelector("template")?.content.firstElementChild ?? plainTemplate());
    if (items.length || box.dataset.tidingsState === "drawn") {
      box.replaceChildren(...items.map((item) => teaserOf(templates.get(box), item)));
      items.forEach(({ article_id }, place) => track(box.children[place], { article_id, request_id: list.request_id, position: place + 1 }));
    } else {
      trackLinks(box, list.request_id);
    }
    box.dataset.tidingsState = items.length ? "drawn" : "own";
    box.dispatchEvent(new CustomEvent("tidings", { detail: list, bubbles: true }));
  }

  async function listsFor(boxes) {
    const asked = boxes.map(({ dataset }) => ({ placement: dataset.tidings || undefined, n: Number(dataset.n) || undefined }));
    const ask = () => identity.then(() => call("lists", { token, boxes: asked, ...address() }));
    return (await ask().catch((error) => (error.field === "token" ? ask() : Promise.reject(error)))).lists;
  }

  let drawings = 0;
  async function draw() {
    const [boxes, mine] = [[...document.querySelectorAll("[data-tidings]")], ++drawings];
    for (const box of document.querySelectorAll("[data-tidings-request]")) trackLinks(box, box.dataset.tidingsRequest || undefined);
    openPage();
    try {
      const lists = boxes.length ? await listsFor(boxes) : [];
      if (mine === drawings) lists.forEach((list, place) => fill(boxes[place], list));
    } catch (error) {
      for (const box of boxes) box.dataset.tidingsState ??= "failed";
      warn(error);
    }
    watchAgain();
  }

  // Starting

  for (const type of ["click", "auxclick"]) addEventListener(type, onClick, true);
  addEventListener("pagehide", pauseReading);
  document.addEventListener("visibilitychange", () => {
    if (document.hidden) return pauseReading();
    openPage();
    watchAgain();
  });

  const commands = { consent, logout, draw };
  const earlier = Array.isArray(window.tidings) ? window.tidings : [];
  window.tidings = { ...commands, push: ([name, ...values]) => commands[name](...values) };
  if (options.consent === "true") consent();
  earlier.forEach(window.tidings.push);
  document.readyState === "loading" ? document.addEventListener("DOMContentLoaded", draw) : draw();
})();
