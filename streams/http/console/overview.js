import { get } from "./api.js";
import { card, h, setText } from "./dom.js";
import { count, duration, number, subject, sum } from "./format.js";
import { headlines } from "./lists.js";
import { clusterMap } from "./map.js";

const RECENT_SECONDS = 10;
const CHARTED_SECONDS = 60;
const MAP_MILLISECONDS = 4000;

export function overview() {
  const tiles = ["Throughput", "Delay", "Lag", "Dead letters"].map(tile);
  const size = h("p.hint.lede");
  const map = clusterMap((cluster) => {
    chosen = cluster;
    showClusters();
  });
  const [heading, facts] = [h("h2", { dir: "auto" }), h("p.hint")];
  const leaders = headlines({ empty: "Send some to POST /v1/articles, or run tidings replay." });
  let [answer, chosen, mappedAt] = [undefined, undefined, -Infinity];

  function showClusters() {
    const byReads = answer.clusters.toSorted((a, b) => b.reads - a.reads);
    const shown = byReads.find(({ cluster }) => cluster === chosen) ?? byReads[0];
    chosen = shown?.cluster;
    map.show(answer.model, answer.clusters, chosen);
    leaders.show(shown?.headlines.map((item) => ({ ...item, note: recentReads(item.score) })) ?? []);
    heading.textContent = shown ? subject(shown.keywords, 5) : "No articles yet";
    const untrained = answer.model === "none" ? ". Clusters come with the first model." : "";
    facts.textContent = shown ? `${count(shown.articles, "article")} · ${recentReads(shown.reads)}${untrained}` : "";
  }

  async function refresh() {
    const status = await get("status");
    showTraffic(tiles, status);
    setText(
      size,
      `${count(status.articles, "article")} can be recommended to ${count(status.readers, "known reader")}.`,
    );
    if (performance.now() - mappedAt < MAP_MILLISECONDS) return;
    [answer, mappedAt] = [await get("clusters"), performance.now()];
    showClusters();
  }

  const hint = "Alike clusters lie together. Size is articles, and depth of colour is recent reads.";
  return {
    refresh,
    nodes: [
      size,
      h(
        "div.tiles",
        {},
        tiles.map(({ node }) => node),
      ),
      h(
        "div.columns.wide-first",
        {},
        card("Clusters", hint, map.node),
        h("section.card", {}, heading, facts, leaders.node),
      ),
    ],
  };
}

const recentReads = (reads) => count(Math.round(reads), "recent read");

function showTraffic([throughput, delay, lag, dead], status) {
  const seconds = status.seconds.slice(-CHARTED_SECONDS);
  const events = seconds.map((each) => each.articles + each.interactions);
  const [delays, letters] = [seconds.map((each) => each.delay), seconds.map((each) => each.dead_letters)];
  const worst = Math.max(...delays.slice(-RECENT_SECONDS));
  throughput.show(number(sum(events.slice(-RECENT_SECONDS)) / RECENT_SECONDS), "events a second", events, number);
  delay.show(worst ? duration(worst) : "–", `the longest in ${RECENT_SECONDS} s`, delays, duration);
  lag.show(
    number(status.lag),
    "records to read",
    seconds.map((each) => each.lag),
    number,
  );
  dead.show(number(sum(letters)), "in the last minute", letters, number);
}

/** A figure, over a bar for each second. The scale ignores a lone spike, which is drawn cut off. */
function tile(title) {
  const [figure, unit, peak, bars] = [h("strong"), h("span"), h("span.peak"), h("path")];
  const chart = h(
    "svg",
    { viewBox: `0 0 ${CHARTED_SECONDS} 20`, preserveAspectRatio: "none", "aria-hidden": "true" },
    bars,
  );
  function show(value, caption, series, format) {
    const sorted = series.filter(Boolean).toSorted((a, b) => b - a);
    const top = Math.min(sorted[0], 4 * sorted[sorted.length >> 1]) || 1;
    [figure.textContent, unit.textContent] = [value, caption];
    peak.textContent = sorted.length ? `peak ${format(sorted[0])}` : "";
    bars.setAttribute("d", series.map((y, x) => `M${x} 20v${-0.5 - 19.5 * Math.min(1, y / top)}h.7V20z`).join(""));
  }
  return { node: h("section.card.tile", {}, h("h2", {}, title), peak, h("p", {}, figure, unit), chart), show };
}
