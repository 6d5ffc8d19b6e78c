// How well each model recommends.

const PROTOCOLS = { paper: "The paper's protocol", replay: "Replay in time order", sessions: "Next read in a visit", impressions: "Impressions" };
const MEANINGS = {
  paper: "RA is 0 for a random order, and rises as the reader's own articles move up. MAP without a depth covers the whole list.",
  replay: "The three middle columns are nDCG@10: cold articles had no reader yet, new readers had read nothing, returning ones at least five articles. " +
    "Coverage is the share of the articles read in the test period that were ever listed; " +
    "diversity is one minus the mean similarity of a list's headlines.",
  sessions: "MRR@10 is 1 if the next read comes first, a half if it comes second, and 0 below tenth place.",
  impressions: "AUC is 0.5 for a random order.",
};

const rowColour = (row) => (row.is_baseline ? GREY : modelColour(row.name));
const leadClass = (lead) => (lead.low > 0 ? "good" : lead.high < 0 ? "bad" : "");

function verdict(results) {
  const best = results.rows.find((row) => !row.is_baseline);
  const standing = { good: "Ahead of", bad: "Behind", "": "Not clearly apart from" }[leadClass(best.lead)];
  return element(
    "div.card.verdict",
    element("p", `${PROTOCOLS[results.protocol]}: the best model, by ${results.headline}`),
    element("b", fixed(best.metrics[results.headline].mean), " ", element("small", best.name)),
    element("p", `${standing} the best baseline, ${results.best_baseline} (`,
      element(`span.${leadClass(best.lead)}`, signed(best.lead.mean)), ")"),
  );
}

function comparison(results) {
  const { rows, headline } = results;
  const columns = [
    ...Object.keys(rows[0].metrics).map((name) => [name, (row) => row.metrics[name]]),
    ...Object.entries(results.slice_sizes).map(([name, size]) => [
      [name, element("small", `${count(size)} reads`)], (row) => row.slices[name],
    ]),
    ...(rows[0].coverage == null ? [] : ["coverage", "diversity"]).map((name) => [name, (row) => ({ mean: row[name] })]),
  ];
  const interval = (estimate) => estimate.low != null && element("small", `${fixed(estimate.low)} to ${fixed(estimate.high)}`);
  const line = (row) => {
    const bar = element("div");
    bar.style.background = rowColour(row);
    bar.style.width = percent(Math.max(row.metrics[headline].mean, 0) / (rows[0].metrics[headline].mean || 1));
    const cells = columns.map(([, of]) => {
      const isBest = rows.every((other) => of(other).mean <= of(row).mean);
      return element(isBest ? "td.best" : "td", fixed(of(row).mean), interval(of(row)));
    });
    const lead = row.name === results.best_baseline ? [] : [signed(row.lead.mean), interval(row.lead)];
    return element(
      row.is_baseline ? "tr.baseline" : "tr",
      element("th", row.name), element("td", element("div.bar", bar)), cells, element(`td.${leadClass(row.lead)}`, lead),
    );
  };
  const leadHeading = ["lead", element("small", "on best baseline")];
  return element(
    "div.card",
    table(["", "", ...columns.map(([heading]) => heading), leadHeading], rows.map(line)),
    element("p", `Baselines are grey. Small figures are 95% bootstrap intervals over readers. ${MEANINGS[results.protocol]}`),
  );
}

function hitPlaces(results) {
  const rows = results.rows.filter((row) => !row.is_baseline || [results.best_baseline, "random"].includes(row.name));
  const fill = (row) => (row.name === results.best_baseline ? "#4a5261" : rowColour(row));
  const traces = rows.map((row) => ({
    x: results.places, y: row.hit_shares, mode: "lines+markers", marker: { size: 5 },
    line: { color: fill(row), width: 2, dash: row.is_baseline ? "dot" : "solid" },
  }));
  const layout = {
    xaxis: axis("Place in the list, best first", { type: "category", showgrid: false, tickangle: 0, nticks: 12 }),
    yaxis: axis("Share of the articles that were read", { tickformat: ".1~%", rangemode: "tozero" }),
  };
  const describe = (row, place) => [rows[row].name, `${percent(rows[row].hit_shares[place], 1)} at ${results.places[place]}`];
  return element(
    "div.card",
    element("h3", "Where the hits fall"), legend(rows.map((row) => [fill(row), row.name])), chart(traces, layout, describe),
  );
}

function protocolSection(results) {
  const introduction = `${results.description} ${count(results.requests)} requests from ${count(results.readers)} readers.`;
  return section(results.protocol, PROTOCOLS[results.protocol], introduction, comparison(results), hitPlaces(results));
}

// Each point has `scores`, a `quality`, a `fill`, a `name` for the legend and `details` for its tooltip.
function scoresAgainstQuality(title, metric, all) {
  const points = all.filter((point) => point.scores?.silhouette != null);
  const names = new Map(points.map((point) => [point.name, point.fill]));
  const plot = (score, label, type) => chart(
    [{
      x: points.map((point) => point.scores[score]), y: points.map((point) => point.quality), mode: "markers",
      marker: { size: 13, color: points.map((point) => point.fill), line: { color: "#fff", width: 1 } },
    }],
    { xaxis: axis(label, { type, minorloglabels: "complete" }), yaxis: axis(metric) },
    (_, index) => {
      const { name, details, quality, scores } = points[index];
      return [name, ...details, `${scores.clusters} clusters, ${percent(scores.noise)} noise`,
        `${metric} ${fixed(quality)}, ${label} ${fixed(scores[score])}`];
    },
  );
  return points.length > 1 && element(
    "div.card",
    element("h3", title),
    legend([...names].map(([name, fill]) => [fill, name])),
    element("div.columns", plot("silhouette", "Silhouette", "linear"), plot("calinski_harabasz", "Calinski-Harabasz", "log")),
  );
}

function modelsAgainstQuality(results) {
  const points = report.models.filter((model) => model.protocol === results.protocol).map((model) => ({
    name: model.name, details: [], fill: modelColour(model.name), scores: model.scores,
    quality: results.rows.find((row) => row.name === model.name).metrics[results.headline].mean,
  }));
  return scoresAgainstQuality("Do tidier clusters recommend better?", results.headline, points);
}

function trialsAgainstQuality({ trials, metric, requests }) {
  const pair = ({ settings }) => `${settings.encoder}+${settings.clusterer}`;
  const pairs = [...new Set([...report.models.map((model) => model.name), ...trials.map(pair)])];
  const points = trials.map((trial) => ({
    ...trial, name: pair(trial), fill: colour(pairs.indexOf(pair(trial))), details: [`${trial.settings.topic_count} topics`],
  }));
  const title = `${trials.length} tuning trials, on ${count(requests)} validation requests`;
  return scoresAgainstQuality(title, metric, points);
}
