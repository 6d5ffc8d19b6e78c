// The clusters as circles: area is articles, depth of colour is recent reads, and alike clusters lie together.

import { h } from "./dom.js";
import { count, subject, tint } from "./format.js";

const [WIDTH, HEIGHT, GAP, FILLED] = [860, 540, 5, 0.56];

export function clusterMap(onChoose) {
  const node = h("svg.map", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "group", "aria-label": "Clusters" });
  let drawnFor;
  function show(model, clusters, chosen) {
    // Drawn again only when sizes have really changed, so that the map holds still.
    const shape = [
      model,
      ...clusters.map(({ cluster, articles }) => [cluster, Math.round(Math.log2(articles))]),
    ].join();
    if (shape !== drawnFor) node.replaceChildren(...packed(clusters).map((circle) => bubble(circle, onChoose)));
    drawnFor = shape;
    const mostRead = Math.max(1e-9, ...clusters.map(({ reads }) => reads));
    clusters.forEach(({ cluster, keywords, articles, reads }, place) => {
      const group = node.children[place];
      group.style.setProperty("--popularity", Math.sqrt(reads / mostRead));
      group.setAttribute("aria-pressed", cluster === chosen);
      group.firstChild.textContent = `${subject(keywords)}: ${count(articles, "article")}`;
    });
  }
  return { node, show };
}

function bubble({ cluster, keywords, x, y, r }, onChoose) {
  const onclick = () => onChoose(cluster);
  function onkeydown(event) {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    onclick();
  }
  const words = (keywords.length ? keywords : ["no cluster"]).slice(0, r > 48 ? 3 : r > 30 ? 2 : r > 16 ? 1 : 0);
  const size = Math.min(22, 7 + r / 7);
  const lines = words.map((word, line) => {
    const ems = [...word].reduce((sum, letter) => sum + (letter.codePointAt(0) > 0x2e80 ? 1 : 0.58), 0);
    const place = { y: (line - (words.length - 1) / 2) * size * 1.1 };
    return h("text", { ...place, "font-size": Math.min(line ? size * 0.78 : size, (1.65 * r) / ems) }, word);
  });
  const attributes = { ...tint(cluster), transform: `translate(${x} ${y})`, role: "button", tabindex: 0 };
  return h("g", { ...attributes, onclick, onkeydown }, h("title"), h("circle", { r }), lines);
}

/** Starts each circle by its rank along each axis, and pushes them apart until none overlap. */
function packed(clusters) {
  const least = clusters.reduce((sum, { articles }) => sum + articles, 0) / clusters.length / 5;
  const total = clusters.reduce((sum, { articles }) => sum + articles + least, 0);
  const along = (axis) => clusters.toSorted((a, b) => a.place[axis] - b.place[axis]);
  const [across, down] = [along(0), along(1)];
  const circles = clusters.map((each) => ({
    ...each,
    r: Math.min(HEIGHT / 3, Math.sqrt((FILLED * WIDTH * HEIGHT * (each.articles + least)) / total / Math.PI)),
    x: WIDTH * (0.1 + (0.8 * (across.indexOf(each) + 0.5)) / clusters.length),
    y: HEIGHT * (0.1 + (0.8 * (down.indexOf(each) + 0.5)) / clusters.length),
  }));
  const rounds = Math.min(400, 2e7 / circles.length ** 2);
  for (let round = 0; round < rounds; round++) {
    const pull = 0.02 * Math.max(0, 1 - (1.5 * round) / rounds);
    for (const a of circles) {
      for (const b of circles) {
        const [dx, dy] = [a.x - b.x, a.y - b.y];
        const apart = Math.hypot(dx, dy);
        if (!apart || apart >= a.r + b.r + GAP) continue;
        const push = (a.r + b.r + GAP - apart) / apart / 2;
        [a.x, a.y, b.x, b.y] = [a.x + dx * push, a.y + dy * push, b.x - dx * push, b.y - dy * push];
      }
      a.x = Math.min(WIDTH - a.r - GAP, Math.max(a.r + GAP, a.x + (WIDTH / 2 - a.x) * pull * 0.4));
      a.y = Math.min(HEIGHT - a.r - GAP, Math.max(a.r + GAP, a.y + (HEIGHT / 2 - a.y) * pull));
    }
  }
  return circles;
}
