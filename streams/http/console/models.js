import { get } from "./api.js";
import { card, h, table } from "./dom.js";
import { date, number } from "./format.js";

const clickRate = ({ reads, impressions }) =>
  impressions ? `${((100 * reads) / impressions).toFixed(1)}% of ${number(impressions)}` : "–";

export function models() {
  const published = table(
    ["Model", "Published", "Encoder", "Clusterer", "Articles", "Interactions", "Size", "Click rate"],
    "There is no model yet, so lists hold what is fresh and popular. tidings trainer fits the first.",
    ({ id, serving, published_at, size, info, feedback }) => [
      [h("code", {}, id), serving && h("span.reason.pinned", {}, "serving")],
      date(published_at),
      info.encoder,
      info.clusterer,
      number(info.articles ?? 0),
      number(info.interactions ?? 0),
      `${number(size / 1e6)} MB`,
      clickRate(feedback),
    ],
  );
  const decisions = table(["When", "Model", "Outcome", "nDCG@10", "Reason"], "None yet.", ({ at, model, outcome, scores, reason }) => [
    date(at),
    h("code", {}, model ?? "–"),
    h("span.reason", {}, outcome),
    scores ? `${scores.candidate.toFixed(3)} against ${scores.active.toFixed(3)}` : "–",
    reason,
  ]);
  async function refresh() {
    const answer = await get("models");
    published.show(answer.models);
    decisions.show(answer.decisions);
  }
  const hint = "Click rate is reads over impressions that named one of the model's lists, since about when this server started.";
  return { refresh, nodes: [card("Models", hint, published.node), card("Decisions", "", decisions.node)] };
}
