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
  const LONGEST_URL = 1000;

  let hasConsent = false;
  let userToken = options.userToken;
  let identity = Promise.resolve(); // the token in use, once there is one
  let token;
  let page; // the article that is open: its address, and how long it has been on screen
  let unsent = [];
  let onAnswer; // called when the site says whether there is consent
  const answered = new Promise((resolve) => (onAnswer = resolve));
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
    throw Object.assign(new Error(problem.detail), problem);
  }

  const warn = (error) => console.warn(`Tidings: ${error.message}`);

  function report(event) {
    if (!hasConsent) return;
    if (unsent.push(event) === 1) setTimeout(() => identity.then(send), SEND_AFTER);
  }

  function send() {
    if (token && !cookie(userToken ? LOGGED_IN : COOKIE)) unsent = []; // another tab has logged out, or withdrawn consent
    while (token && unsent.length) {
      const body = { token, events: unsent.splice(0, EVENTS_AT_ONCE) };
      const again = () => hasConsent && call("events", body).catch(warn);
      call("events", body).catch((error) => ([429, 503].includes(error.status) ? setTimeout(again, PATIENCE) : warn(error)));
    }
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
    onAnswer();
  }

  function logout() {
    pauseReading();
    [userToken, token, unsent] = [undefined, undefined, []];
    if (page) page.milliseconds = 0;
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
    const hasIds = box.querySelector("[data-article-id]");
    for (const link of box.querySelectorAll("a[href]")) {
      const article_id = link.closest("[data-article-id]")?.dataset.articleId;
      if (hasIds ? !article_id : link.href.length > LONGEST_URL) continue;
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
  const originals = new WeakMap(); // by box: the nodes that it came with, and its template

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
    const template = box.querySelector("template")?.content.firstElementChild;
    if (!originals.has(box)) originals.set(box, { nodes: [...box.childNodes], template: template ?? plainTemplate() });
    const original = originals.get(box);
    if (items.length) {
      box.replaceChildren(...items.map((item) => teaserOf(original.template, item)));
      items.forEach(({ article_id }, place) => track(box.children[place], { article_id, request_id: list.request_id, position: place + 1 }));
    } else {
      if (box.dataset.tidingsState === "drawn") box.replaceChildren(...original.nodes);
      trackLinks(box, list.request_id);
    }
    box.dataset.tidingsState = items.length ? "drawn" : "own";
    box.dispatchEvent(new CustomEvent("tidings", { detail: list, bubbles: true }));
  }

  async function listsFor(boxes) {
    const asked = boxes.map(({ dataset }) => ({ placement: dataset.tidings || undefined, n: Number(dataset.n) || undefined }));
    // A cookie shows that they have consented before, so the consent tool's answer is worth waiting for.
    if (cookie(COOKIE) || cookie(LOGGED_IN)) await Promise.race([answered, new Promise((resume) => setTimeout(resume, PATIENCE))]);
    const ask = () => identity.then(() => call("lists", { token, boxes: asked, ...address() }));
    return (await ask().catch((error) => (error.field === "token" ? ask() : Promise.reject(error)))).lists;
  }

  let drawings = 0;
  async function draw() {
    const boxes = [...document.querySelectorAll("[data-tidings]")];
    const mine = ++drawings;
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
